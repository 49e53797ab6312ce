"""The checks that every request passes first, and the headers that every response gets."""

from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, RedirectResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pigcrawl.errors import StorageError
from pigcrawl.web import posting
from pigcrawl.web.responses import error_message, error_response, status_of, wants_html
from pigcrawl.web.security import signing
from pigcrawl.web.state import AppState

#: The default policy. A route that shows crawled markup sets its own.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src 'self' data:;"
    " media-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    # With `no-referrer`, our own forms would be sent with the origin `null`.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
# These POST routes take an upload and change nothing, so they count as reading.
_READING_POSTS = ("/like", "/api/search")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_COOKIE_SECONDS = 30 * 86400
_NEEDS_TOKEN = "this needs the token that the server printed when it started"


class Guard:
    """The ASGI middleware that checks each request's Host, Origin and token."""

    def __init__(self, app: ASGIApp, state: AppState) -> None:
        self._app, self._state, self._access = app, state, state.access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            refusal = await self._refusal(request)
        except StorageError as error:
            refusal = error_response(request, status_of(error), error_message(request, error))
        # HEAD is routed as GET, and the server leaves the body out. /media/ has its own HEAD, which reads no file.
        is_file = scope["path"].startswith("/media/")
        scope = {**scope, "method": "GET"} if scope["method"] == "HEAD" and not is_file else scope
        await (refusal or self._explaining_size)(scope, receive, send_with_headers)

    async def _explaining_size(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Run the application. For a body that is too large, it would send three words of plain text."""
        is_too_large = False

        async def send_others(message: Message) -> None:
            nonlocal is_too_large
            if not (is_too_large := is_too_large or message.get("status") == 413):
                await send(message)

        await self._app(scope, receive, send_others)
        if is_too_large:
            await error_response(Request(scope), 413, posting.limits_in_words())(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        access, path, host = self._access, request.scope["path"], request.headers.get("host", "")
        request.state.is_owner = False
        if not access.accepts_host(host):
            message = "wrong Host: the server does not answer to this name. If it is yours, start it with --name"
            return JSONResponse({"detail": message}, 403)
        if not access.token and any(name in request.headers for name in _PROXY_HEADERS):
            return JSONResponse({"detail": "behind a proxy the server needs a token: start it with --name"}, 403)
        self._state.notice_replacement()
        if path.startswith((signing.PREFIX, "/static/")):
            return None
        if _is_from_another_site(request, host):
            return error_response(request, 403, "wrong Origin: another site's page may not use this server")

        cookie, in_url = cookie_name(request), request.query_params.get("token")
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        given = bearer if scheme.lower() == "bearer" else in_url
        request.state.is_owner = access.admits(request.cookies.get(cookie) if given is None else given)
        if request.state.is_owner:
            is_signing_in = access.token and in_url and request.method == "GET" and wants_html(request)
            return self._signed_in(request, cookie) if is_signing_in else None
        is_reading = request.method in ("GET", "HEAD") or (request.method == "POST" and path in _READING_POSTS)
        if given is not None:
            message = "wrong token: give the one that the server printed when it started"
        elif not (access.is_public and is_reading):
            message = _NEEDS_TOKEN
        elif await run_in_threadpool(self._state.must_stay_private):
            message = "the collection now has what was captured while signed in, so it needs the token"
        else:
            return None
        return error_response(request, 401, message, {"WWW-Authenticate": "Bearer"})

    def _signed_in(self, request: Request, cookie: str) -> Response:
        """Move the token from the URL into a cookie, with a redirect."""
        rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        # Two slashes would name another host.
        response = RedirectResponse("/" + request.scope["path"].lstrip("/\\") + f"?{rest}" * bool(rest), 303)
        is_secure = request.scope["scheme"] == "https"
        response.set_cookie(cookie, self._access.token or "", _COOKIE_SECONDS, secure=is_secure, httponly=True)
        return response


def cookie_name(request: Request) -> str:
    """Cookies are shared by all of a host's ports, so the name has the port."""
    return f"pigcrawl-{request.scope['server'][1]}"


async def _owner_only(request: Request) -> None:
    if not request.state.is_owner:
        raise HTTPException(401, _NEEDS_TOKEN, {"WWW-Authenticate": "Bearer"})


#: The `dependencies` of a route that a public visitor may not even read.
OWNER_ONLY = [Depends(_owner_only)]


def _is_from_another_site(request: Request, host: str) -> bool:
    """Whether another site's page sent the request, other than by a link. Only browsers send these headers."""
    headers = request.headers
    if "origin" in headers and headers["origin"].lower().partition("://")[2] != host.lower():
        return True
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and not is_link
