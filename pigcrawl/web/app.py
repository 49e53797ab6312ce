"""The application and its server: the routes, the guard, and the status that each kind of error gets."""

import asyncio
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from pigcrawl import __version__
from pigcrawl.api import Collection
from pigcrawl.errors import PigcrawlError
from pigcrawl.web.crawls import schedule
from pigcrawl.web.guard import Guard
from pigcrawl.web.posting import MAX_BODY
from pigcrawl.web.replay_origins import ReplayOrigins
from pigcrawl.web.responses import error_message, error_response, status_of
from pigcrawl.web.routes import about, api, files, live, media, pages, replays, search, signing_in, sites, stored
from pigcrawl.web.routes.work import crawls, exports, jobs, projects, purging, tasks
from pigcrawl.web.security.access import Access
from pigcrawl.web.state import AppState
from pigcrawl.workers.processes import WorkerError


def create_app(collection: Collection, access: Access, max_crawls: int, nodes: Sequence[str] = ()) -> FastAPI:
    """Build the application. Raises PigcrawlError if the collection cannot be opened, or must not be public."""
    state = AppState(collection, access, max_crawls, nodes)
    state.jobs()
    if access.is_public and state.must_stay_private():
        raise PigcrawlError(
            "--public would show what was captured while signed in: purge those jobs, or add --with-signed-in"
        )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        scheduling = asyncio.create_task(schedule.keep(state))
        yield
        scheduling.cancel()
        state.close()

    app = FastAPI(
        title="pigcrawl",
        version=__version__,
        description=api.__doc__ or "",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.shared = state
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY)
    app.add_middleware(Guard, state=state)
    app.add_middleware(ReplayOrigins, state=state)
    for router in (api.router, exports.api, media.router):
        app.include_router(router)
    reading = (search, sites, files, pages, replays, stored, live, about, signing_in)
    for module in (*reading, crawls, jobs, purging, exports, projects, tasks):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(packages=[(__package__ or "", "static")]))
    for kind in (PigcrawlError, WorkerError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def run_server(app: FastAPI, listener: socket.socket) -> None:
    """Serve `app` with uvicorn on a listening socket, until it is interrupted."""
    # No request is logged, since its URL may hold the token.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(request, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = next(part for part in reversed(first["loc"]) if isinstance(part, str))
        if field == "body":
            return error_response(
                request, 422, "wrong body: give a JSON object, with the Content-Type application/json"
            )
        return error_response(request, 422, f"wrong {field}: {first['msg'][0].lower()}{first['msg'][1:]}")
    if isinstance(error, WorkerError):
        return error_response(request, 422, "this file is too large or too tangled to show in this way")
    assert isinstance(error, PigcrawlError)
    return error_response(request, status_of(error), error_message(request, error))
