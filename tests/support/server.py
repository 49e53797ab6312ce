"""A web site on loopback whose responses the test decides."""

import http.server
import os
import random
import select
import socket
import socketserver
import string
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

HTML = "text/html; charset=utf-8"
#: The paths that a crawl requests from every site.
ROUTINE = ("/robots.txt", "/sitemap.xml")
#: Put this among the chunks of a body to reset the connection at that point.
RESET = object()


@dataclass
class Answer:
    """A response. `body` is text, bytes, or an iterable of chunks that is sent until the connection closes."""

    body: object = b""
    type: str | None = HTML
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Raw(Answer):
    """A response whose `body` includes the status line and the headers. The connection is closed after it."""


@dataclass
class Visit:
    """A request that the site received."""

    path: str
    headers: object
    time: float


def moved(location, status=302, **headers):
    return Answer(status=status, headers={"Location": location, **headers})


def anchors(*targets):
    return "".join(f'<li><a href="{target}">link</a></li>' for target in targets)


def word(seed):
    """A random word that is always the same for this seed, and differs for any other."""
    return "".join(random.Random(str(seed)).choices(string.ascii_lowercase, k=10))


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        answer = self.server.site.answer(Visit(self.path, self.headers, time.monotonic()))
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        if isinstance(answer, Raw):
            self.close_connection = True
            self.wfile.write(body)
            return
        is_whole = isinstance(body, bytes)
        headers = {"Content-Length": len(body)} if is_whole else {"Connection": "close"}
        self.send_response(answer.status)
        for name, value in {"Content-Type": answer.type, **headers, **answer.headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if is_whole else body:
            if chunk is RESET:
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                os.close(self.connection.detach())
            else:
                self.wfile.write(chunk)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.path = f"POST {self.path}"
        self.do_GET()

    def do_CONNECT(self):
        """Act as a proxy. If the route's status is 200, the tunnel leads to that port on this machine."""
        status = self.server.site.answer(Visit(f"CONNECT {self.path}", self.headers, time.monotonic())).status
        self.send_response(status)
        self.end_headers()
        self.close_connection = True
        if status == 200:
            with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as onward:
                other = {onward: self.connection, self.connection: onward}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(2**16):
                    other[source].sendall(data)

    def log_message(self, *_):
        pass


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 64

    def handle_error(self, *_):
        """Stay quiet: a crawl closes the connection on a response that it does not want."""


class Site:
    """A test site. `site[path] = …` takes HTML, image bytes, an Answer, or a function from a Visit to one of those."""

    def __init__(self, host="127.0.0.1", tls=None, port=0):
        self._server = _Server((host, port), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        self.routes = {path: Answer(status=404) for path in ROUTINE}
        self.otherwise = Answer("Nothing here", status=404)
        self.visits = []
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # This wakes the server, which otherwise checks for a shutdown only twice a second.
        with suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)
        self._server.shutdown()
        self._server.server_close()

    def __call__(self, path="/"):
        return self.origin + path

    def __setitem__(self, path, answer):
        self.routes[path] = answer

    def update(self, routes):
        self.routes.update(routes)

    def add_pages(self, *paths):
        self.update({path: f"<p>The page at {path} says {word(path)}</p>" for path in paths})

    def answer(self, visit):
        self.visits.append(visit)
        answer = self.routes.get(visit.path, self.otherwise)
        answer = answer(visit) if callable(answer) else answer
        if isinstance(answer, Answer):
            return answer
        return Answer(answer, "image/png" if isinstance(answer, bytes) else HTML)

    @property
    def asked(self):
        return [
            visit.path for visit in self.visits if visit.path != "/robots.txt" and not visit.path.endswith(ROUTINE[1])
        ]

    def visits_to(self, path):
        return [visit for visit in self.visits if visit.path == path]
