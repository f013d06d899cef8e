"""Puts the server together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi import Request as HttpRequest
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import forestep
from forestep.errors import ForestepError, InputError
from forestep.request import Request
from forestep.server import cook_routes, cook_views, edit_routes, routes, views
from forestep.server.guard import Guard, refusal
from forestep.server.services import Services
from forestep.server.store import Busy, NoSuchJob, Outdated, Store
from forestep.server.worker import Worker, routed_warnings

_STATUSES: dict[type[Exception], int] = {InputError: 400, NoSuchJob: 404, Outdated: 409, Busy: 429}


def create_app(folder: Path, request: Request, token: str | None = None) -> FastAPI:
    services = Services(Store(folder), request)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        worker = Worker(services.store, request, services.turns)
        with routed_warnings():
            worker.start()
            yield
            worker.stop()
        services.copies.close()
        services.store.close()

    def explain(asked: HttpRequest, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            return refusal(422, f"{'.'.join(map(str, first['loc'][1:] or first['loc']))}: {first['msg']}")
        answer = refusal if asked.url.path.startswith(("/api/", "/pieces/")) else views.problem_page
        if isinstance(error, HTTPException):
            return answer(error.status_code, error.detail)
        return answer(_STATUSES.get(type(error), 503), services.store.without_paths(str(error)))

    app = FastAPI(title="Forestep", version=forestep.__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.services, app.state.needs_token = services, token is not None
    for kind in (ForestepError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, explain)
    app.add_middleware(Guard, token=token, store=services.store)
    app.include_router(routes.router)
    app.include_router(edit_routes.router)
    app.include_router(cook_routes.router)
    app.include_router(views.router)
    app.include_router(cook_views.router)
    for suffix, media in ((".js", "text/javascript"), (".css", "text/css")):  # Windows's registry may say otherwise
        mimetypes.add_type(media, suffix)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    return app
