"""The viewer's HTTP server. None of an archive's scripts runs on its own origin, and nothing loads from elsewhere."""

import json
import mimetypes
import re
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl, unquote

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.replay import bar, messages, origins
from pigcrawl.replay.messages import Request, Response, whole
from pigcrawl.search.archived import search_archive
from pigcrawl.viewer import markup, pages
from pigcrawl.viewer.packages import Package, thumbnail_name
from pigcrawl.viewer.replays import PLAIN, Replays

_POLICY = "default-src 'self' data: 'unsafe-inline'; script-src 'none'; form-action 'self'; frame-ancestors 'self'"
_SANDBOX = "; sandbox allow-same-origin allow-forms allow-downloads"
# A browser's own player and PDF viewer do not start in a sandbox, and their types are never parsed as HTML. For HTML,
# see `markup.served`.
_WITHOUT_SANDBOX = ("video/", "audio/", "application/pdf", "text/html")
# Of our page that links to the live web. `Connection-Allowlist` would block that link.
_AWAY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
_LARGEST_PAGE = 64 * 2**20
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Connection-Allowlist": "(response-origin);redirects=allow",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
# Python's own table of types is used, and not the system's. It lacks some of these, or gives them another type.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    **{f".{name}": f"image/{name}" for name in ("webp", "avif", "apng", "jxl")},
    **{f".{name}": "text/plain" for name in ("md", "js", "mjs", "rst")},
    **{".m4a": "audio/mp4", ".ogg": "audio/ogg", ".flac": "audio/flac", ".weba": "audio/webm", ".ogv": "video/ogg"},
    **{".m4v": "video/mp4", ".ts": "video/mp2t", ".vtt": "text/vtt"},
}


@contextmanager
def opened(path: Path) -> Iterator[Package]:
    """Open an archive. Its temporary files are deleted after the block, even on SIGTERM."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with tempfile.TemporaryDirectory(prefix="pigcrawl-", ignore_cleanup_errors=True) as scratch:
        yield Package(path, Path(scratch))


def serve(package: Package, listener: socket.socket, *, is_public: bool, replay_domain: str | None) -> None:
    """Serve until interrupted. Unless `is_public`, a request is refused if its Host is not a loopback name."""

    def prepare() -> None:
        with suppress(PigcrawlError):
            package.index()

    threading.Thread(target=prepare, daemon=True).start()
    with _Server(package, listener, is_public, Replays(package, replay_domain)) as server, suppress(KeyboardInterrupt):
        server.serve_forever(0.1)


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, package: Package, listener: socket.socket, is_public: bool, replays: Replays) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.package, self.socket, self.is_public, self.replays = package, listener, is_public, replays

    def handle_error(self, *request: Any) -> None:
        # A browser closes the connection once it has enough of a video, which is not an error.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(*request)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    timeout = 120

    def do_GET(self) -> None:
        replayer, host = self.server.replays.replayer, self.headers.get("Host", "")
        if replayer.claims(host):
            headers = {name.lower(): value for name, value in self.headers.items()}
            # `self.path` has lost a second slash at its start.
            self._send(replayer.respond(Request(self.command, self.requestline.split()[1], headers, self._body())))
        elif self.command in ("GET", "HEAD"):
            status, headers, pieces = self._own_response(host)
            policy = _POLICY + _SANDBOX * (not headers["Content-Type"].startswith(_WITHOUT_SANDBOX))
            if "Content-Security-Policy" not in headers:
                headers |= {"Content-Security-Policy": policy, **_HEADERS}
            self._send(Response(status, headers, pieces))
        else:
            self.send_error(501)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *words: Any) -> None:
        """Requests are not logged."""

    def _body(self) -> bytes:
        size = int(length) if re.fullmatch(r"[0-9]{1,18}", length := self.headers.get("Content-Length", "0")) else -1
        if 0 <= size <= messages.MAX_BODY and "Transfer-Encoding" not in self.headers:
            return self.rfile.read(size)
        # What is left unread must not pass for the next request.
        self.close_connection = True
        return b""

    def _own_response(self, host: str) -> Response:
        # Any other Host may be DNS rebinding: a stranger's name, pointed here after the browser loaded their page.
        if not (origins.is_loopback(host) or self.server.is_public):
            return whole(403, b"wrong Host: use localhost or 127.0.0.1", "text/plain")
        path, _, query = self.path.partition("?")
        try:
            return self._routed(name := unquote(path[1:]), dict(parse_qsl(query)), host)
        except PigcrawlError as error:
            status = 404 if isinstance(error, NotFoundError) else 422
            message = str(error).replace(str(self.server.package.path), "the archive")
            return _json(status, {"detail": message}) if name == "api/search" else whole(status, pages.problem(message))

    def _routed(self, name: str, parameters: dict[str, str], host: str) -> Response:
        package, replays = self.server.package, self.server.replays
        if name == "api/search":
            return _json(200, {"results": search_archive(package.index(), parameters)[0]})
        if not name and (parameters.get("q", "").strip() or parameters.get("type")):
            parameters = {"limit": "60" if parameters.get("type") == "image" else "20", **parameters}
            rows, has_more = search_archive(package.index(), parameters)
            for row in rows:
                row["thumbnail"] = small if package.size(small := thumbnail_name(row["sha256"])) else row["file"]
            return whole(200, pages.results(str(package.metadata.get("title")), parameters, rows, has_more))
        if re.fullmatch(r"(index(-\d+)?\.html)?", name):
            sheet = markup.served(package.whole(name or "index.html"))
            return whole(200, sheet.replace(pages.SEARCH_BOX.encode(), pages.search_box().encode(), 1))
        if name == markup.AWAY and re.match("https?://", url := parameters.get("url", "")):
            return whole(
                200, pages.away(url), **{"Content-Security-Policy": _AWAY_POLICY, "X-DNS-Prefetch-Control": "off"}
            )
        if name == "favicon.ico":
            return whole(204)
        if f"/{name}" == bar.PATH:
            return replays.of_url(parameters.get("url", ""), host)
        is_visit = self.headers.get("Sec-Fetch-Dest") == "document" and name.startswith("html/")
        if is_visit and (replayed := replays.in_place_of(name, host)):
            return replayed
        if (size := package.size(name := name.removeprefix(PLAIN))) is None:
            raise NotFoundError("the archive has no such file")
        mime = _TYPES.get(Path(name).suffix.lower(), "application/octet-stream")
        if mime == "text/html":
            if size > _LARGEST_PAGE:
                raise PigcrawlError("this page is too large to show")
            return whole(200, markup.served(b"".join(package.read(name, 0, size))))
        mime += "; charset=utf-8" * mime.startswith("text/")
        return messages.ranged(self.headers.get("Range", ""), size, mime, partial(package.read, name))

    def _send(self, response: Response) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        try:
            for piece in () if self.command == "HEAD" else response.pieces:
                self.wfile.write(piece)
        except PigcrawlError:
            # The headers have been sent, so only closing the connection can tell the client that the file is damaged.
            self.close_connection = True


def _json(status: int, facts: dict[str, Any]) -> Response:
    return whole(status, json.dumps(facts, default=str).encode(), "application/json")
