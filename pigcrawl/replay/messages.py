"""A request and a response, in a form that any HTTP server can use."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

HTML = "text/html; charset=utf-8"
#: The longest request body that a server has to read for replay.
MAX_BODY = 2**20


class Request(NamedTuple):
    """`target` is the path with its query, as it was sent. The names in `headers` are in lower case."""

    method: str
    target: str
    headers: Mapping[str, str]
    body: bytes = b""


class Response(NamedTuple):
    """`headers` include the length. Reading the `pieces` may raise PigcrawlError, though not for the first."""

    status: int
    headers: dict[str, str]
    pieces: Iterable[bytes]


def whole(status: int, body: bytes = b"", content_type: str = HTML, **headers: str) -> Response:
    return Response(status, {"Content-Type": content_type, "Content-Length": str(len(body)), **headers}, [body])


def ranged(wanted: str, size: int, content_type: str, read: Callable[[int, int], Iterator[bytes]]) -> Response:
    """Respond with the part of a file that the `Range` header has `wanted`. `read` takes a start and a length."""
    status, start, end, headers = 200, 0, size, {"Content-Type": content_type, "Accept-Ranges": "bytes"}
    if part := re.fullmatch(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", wanted):
        start = int(part[1]) if part[1] else max(0, size - int(part[3]))
        end = min(size, int(part[2]) + 1) if part[2] else size
        status, headers["Content-Range"] = 206, f"bytes {start}-{end - 1}/{size}"
        if start >= end:
            status, start, headers["Content-Range"] = 416, end, f"bytes */{size}"
    pieces = read(start, end - start)
    return Response(status, headers | {"Content-Length": str(end - start)}, chain([next(pieces, b"")], pieces))


def read_part(path: Path, start: int, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        while piece := file.read(min(size, 2**18)):
            size -= len(piece)
            yield piece
