"""The form that a browser gets in place of any page, until it has given the token."""

from urllib.parse import parse_qs, unquote

from starlette.requests import Request
from starlette.responses import HTMLResponse

from forestep.server.views import render

_LONGEST_FORM = 4096
_NOT_PAGES = ("/api/", "/pieces/")


def is_for_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith(_NOT_PAGES)


async def offered_tokens(request: Request) -> list[str]:
    """From the form, or from `/?token=`, where people paste a token as it is, with any +, & or % in it."""
    if request.method == "POST" and is_for_a_page(request):
        is_short = 0 < int(request.headers.get("content-length", 0)) <= _LONGEST_FORM
        typed = parse_qs((await request.body()).decode(errors="replace")).get("token", []) if is_short else []
        return [*typed, *(token.strip() for token in typed)]
    if request.scope["path"] != "/" or "token" not in request.query_params:
        return []
    pasted = request.scope["query_string"].decode(errors="replace").partition("token=")[2]
    return [request.query_params["token"], pasted, unquote(pasted)]


def form(*, was_wrong: bool) -> HTMLResponse:
    return HTMLResponse(render("sign_in.html", was_wrong=was_wrong), 401, {"WWW-Authenticate": "Bearer"})
