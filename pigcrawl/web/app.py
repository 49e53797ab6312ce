"""The application: its routes, its guard, and the status that each kind of error gets."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from pigcrawl import __version__
from pigcrawl.api import Collection
from pigcrawl.errors import PigcrawlError
from pigcrawl.web.answers import problem, status_of, told
from pigcrawl.web.guard import Guard
from pigcrawl.web.routes import about, api, crawls, files, live, media, pages, search, sites, stored
from pigcrawl.web.security.access import Access
from pigcrawl.web.state import AppState
from pigcrawl.workers.processes import WorkerError

_MAX_BODY = 2**20


def create_app(collection: Collection, access: Access, max_crawls: int, nodes: Sequence[str] = ()) -> FastAPI:
    """Raises PigcrawlError if the collection cannot be opened, or may not be public."""
    state = AppState(collection, access, max_crawls, nodes)
    state.jobs()
    if access.is_public and state.must_stay_private():
        raise PigcrawlError(
            "--public would show what was captured while signed in: purge those jobs, or add --with-signed-in"
        )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        state.close()

    app = FastAPI(
        title="pigcrawl",
        version=__version__,
        description=api.__doc__ or "",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        max_body_size=_MAX_BODY,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.shared = state
    app.add_middleware(Guard, state=state)
    for module in (api, media):
        app.include_router(module.router)
    for module in (search, sites, files, pages, stored, crawls, live, about):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(packages=[(__package__ or "", "static")]))
    for kind in (PigcrawlError, WorkerError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(request, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = next(part for part in reversed(first["loc"]) if isinstance(part, str))
        if field == "body":
            return problem(request, 422, "wrong body: give a JSON object, with the Content-Type application/json")
        return problem(request, 422, f"wrong {field}: {first['msg'][0].lower()}{first['msg'][1:]}")
    if isinstance(error, WorkerError):
        return problem(request, 422, "this file is too large or too tangled to show in this way")
    assert isinstance(error, PigcrawlError)
    return problem(request, status_of(error), told(request, error))
