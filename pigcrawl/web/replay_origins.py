"""Passing the requests for a replay origin to its `Replayer`. None of the application's routes is on such an origin."""

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from pigcrawl.replay import messages
from pigcrawl.web.state import AppState


class ReplayOrigins:
    """The ASGI middleware that comes before the guard."""

    def __init__(self, app: ASGIApp, state: AppState) -> None:
        self._app, self._state = app, state

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive) if scope["type"] == "http" else None
        if not (request and self._state.replayers[True].claims(request.headers.get("host", ""))):
            await self._app(scope, receive, send)
            return
        body = b""
        async for piece in request.stream():
            if len(body := body + piece) > messages.MAX_BODY:
                break
        target = scope["raw_path"] + b"?" * bool(scope["query_string"]) + scope["query_string"]
        asked = messages.Request(request.method, target.decode("latin-1"), dict(request.headers), body)
        status, headers, pieces = await run_in_threadpool(self._respond, asked)
        await StreamingResponse(() if request.method == "HEAD" else pieces, status, headers)(scope, receive, send)

    def _respond(self, request: messages.Request) -> messages.Response:
        state = self._state
        state.notice_replacement()
        # A visitor's origin lapses when public reading does.
        is_visitors = state.replayers[False].knows(request.headers["host"]) and not state.must_stay_private()
        return state.replayers[not is_visitors].respond(request)
