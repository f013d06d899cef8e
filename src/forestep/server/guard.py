"""What every request must pass before the app sees it: who it is from, and how large it is."""

import hashlib
import ipaddress
import re
import secrets
from contextlib import suppress
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forestep.server import sign_in
from forestep.server.store import Busy, Store

MAX_UPLOAD_BYTES = 16 * 2**30
MAX_BODY_BYTES = 8 * 2**20
_COOKIE = "forestep"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def refusal(status: int, message: str) -> JSONResponse:
    headers = {429: {"Retry-After": "10"}, 401: {"WWW-Authenticate": "Bearer"}}.get(status)
    return JSONResponse({"error": message}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, store: Store) -> None:
        self._app, self._token, self._store = app, token, store
        self._cookie = hashlib.sha256(f"cookie {token}".encode()).hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, received = Request(scope, receive), 0
        is_upload = (request.method, scope["path"]) == ("POST", "/api/jobs")
        limit = MAX_UPLOAD_BYTES if is_upload else MAX_BODY_BYTES
        too_large = f"the request is larger than the limit of {limit // 2**20:,} MiB"

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._from_elsewhere(request) or await self._without_token(request)
        if answer is None and int(request.headers.get("content-length", 0)) > limit:
            answer = refusal(413, too_large)
        if answer is None and is_upload:
            try:
                self._store.check_room()  # before a long upload, and not only after it
            except Busy as error:
                answer = refusal(429, str(error))
        await (answer or self._app)(scope, counted, with_headers)

    def _from_elsewhere(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        # Another site could point its own name at this machine, and then its pages would count as ours.
        if self._token is None and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return refusal(403, "without a token, this server answers only to localhost")
        is_visit = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_visit
        if is_foreign or headers.get("origin", f"//{host}").partition("//")[2] != host:
            return refusal(403, "another site's page cannot use this server")
        return None

    async def _without_token(self, request: Request) -> Response | None:
        if self._token is None:
            return None
        offered = await sign_in.offered_tokens(request)
        if any(_same(token, self._token) for token in offered):
            welcome = RedirectResponse(quote("/" + request.scope["path"].lstrip("/")), 303)
            welcome.set_cookie(_COOKIE, self._cookie, httponly=True, samesite="lax")
            return welcome
        has_header = _same(request.headers.get("authorization", ""), f"Bearer {self._token}")
        if has_header or _same(request.cookies.get(_COOKIE, ""), self._cookie):
            return None
        if sign_in.is_for_a_page(request):
            return sign_in.form(was_wrong=bool(offered))
        return refusal(401, "give the server's token: open /?token=TOKEN, or send Authorization: Bearer TOKEN")


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
