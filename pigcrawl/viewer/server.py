"""The viewer's HTTP server. Nothing that it sends can run a script, or load anything from elsewhere."""

import json
import mimetypes
import re
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from itertools import chain
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl, unquote

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.search.archived import search_archive
from pigcrawl.viewer import pages
from pigcrawl.viewer.packages import Package

_HTML = "text/html; charset=utf-8"
_POLICY = "default-src 'self' data: 'unsafe-inline'; script-src 'none'; form-action 'self'; frame-ancestors 'self'"
# A browser's own player and PDF viewer do not start in a sandbox. Their types are never parsed as HTML, so need none.
_SANDBOX, _PLAYED = "; sandbox allow-same-origin allow-forms allow-downloads", ("video/", "audio/", "application/pdf")
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Connection-Allowlist": "(response-origin)",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
    "Accept-Ranges": "bytes",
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


def serve(package: Package, listener: socket.socket, *, is_public: bool) -> None:
    """Serve until interrupted. Unless `is_public`, a request is refused if its Host is not a loopback name."""

    def prepare() -> None:
        with suppress(PigcrawlError):
            package.index()

    threading.Thread(target=prepare, daemon=True).start()
    with _Server(package, listener, is_public) as server, suppress(KeyboardInterrupt):
        server.serve_forever(0.1)


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, package: Package, listener: socket.socket, is_public: bool) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.package, self.socket, self.is_public = package, listener, is_public

    def handle_error(self, *request: Any) -> None:
        # A browser closes the connection once it has enough of a video, which is not an error.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(*request)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    timeout = 120

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        package, parameters, name = self.server.package, dict(parse_qsl(query)), unquote(path[1:])
        # Any other Host may be DNS rebinding: a stranger's name, pointed here after the browser loaded their page.
        is_own = re.fullmatch(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", self.headers.get("Host", "").lower())
        try:
            if not (is_own or self.server.is_public):
                self._send(403, b"wrong Host: use localhost or 127.0.0.1", "text/plain")
            elif name == "api/search":
                self._send_json(200, {"results": search_archive(package.index(), parameters)[0]})
            elif not name and (parameters.get("q", "").strip() or parameters.get("type")):
                parameters = {"limit": "60" if parameters.get("type") == "image" else "20", **parameters}
                rows, has_more = search_archive(package.index(), parameters)
                self._send(200, pages.results(str(package.metadata.get("title")), parameters, rows, has_more))
            elif re.fullmatch(r"(index(-\d+)?\.html)?", name):
                sheet = package.whole(name or "index.html")
                self._send(200, sheet.replace(pages.SEARCH_BOX.encode(), pages.search_box().encode(), 1))
            elif name == "favicon.ico":
                self._send(204, b"")
            elif (size := package.size(name)) is None:
                raise NotFoundError("the archive has no such file")
            else:
                self._send_file(name, size)
        except PigcrawlError as error:
            status = 404 if isinstance(error, NotFoundError) else 422
            message = str(error).replace(str(package.path), "the archive")
            if name == "api/search":
                self._send_json(status, {"detail": message})
            else:
                self._send(status, pages.problem(message))

    do_HEAD = do_GET

    def log_message(self, *words: Any) -> None:
        """Requests are not logged."""

    def _send_file(self, name: str, size: int) -> None:
        mime = _TYPES.get(Path(name).suffix.lower(), "application/octet-stream")
        mime += "; charset=utf-8" * mime.startswith("text/")
        status, start, end, extra = 200, 0, size, {}
        if part := re.fullmatch(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", self.headers.get("Range", "")):
            start = int(part[1]) if part[1] else max(0, size - int(part[3]))
            end = min(size, int(part[2]) + 1) if part[2] else size
            status, extra = 206, {"Content-Range": f"bytes {start}-{end - 1}/{size}"}
            if start >= end:
                status, start, extra = 416, end, {"Content-Range": f"bytes */{size}"}
        pieces = self.server.package.read(name, start, end - start)
        pieces = chain([next(pieces, b"")], pieces)
        try:
            self._respond(status, mime, end - start, pieces, extra)
        except PigcrawlError:
            # The headers have been sent, so only closing the connection can tell the client that the file is damaged.
            self.close_connection = True

    def _send_json(self, status: int, facts: dict[str, Any]) -> None:
        self._send(status, json.dumps(facts, default=str).encode(), "application/json")

    def _send(self, status: int, body: bytes, mime: str = _HTML) -> None:
        self._respond(status, mime, len(body), [body], {})

    def _respond(self, status: int, mime: str, size: int, pieces: Iterable[bytes], extra: dict[str, str]) -> None:
        self.send_response_only(status)
        policy = _POLICY + _SANDBOX * (not mime.startswith(_PLAYED))
        own = {"Content-Type": mime, "Content-Length": str(size), "Content-Security-Policy": policy}
        for name, value in (_HEADERS | own | extra).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in pieces if self.command == "GET" else ():
            self.wfile.write(piece)
