"""Undoing a body's `Content-Encoding`, a bounded piece at a time.

aiohttp can do that, but takes a gzip, Brotli or Zstandard stream that stops short for a whole one.
"""

import sys
import zlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

import brotli

from pigcrawl.crawl.rules import Refusal
from pigcrawl.items import Outcome

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"

_PIECE = 2**18
_STARTS = {"gzip": b"\x1f\x8b", "x-gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}


def is_packed(encoding: str) -> bool:
    return encoding in ("br", "deflate", *_STARTS)


async def unpacked(chunks: AsyncIterator[bytes], encoding: str) -> AsyncIterator[bytes]:
    """Raises Refusal if the stream is broken or incomplete."""
    stream: _Stream | None = None
    start, rest = _STARTS.get(encoding), b""
    try:
        async for chunk in chunks:
            rest += chunk
            # Streams may follow each other. Anything else after the end is ignored, as browsers do.
            while rest and (not stream or not stream.has_ended or (start and rest.startswith(start))):
                if not stream or stream.has_ended:
                    stream = _Stream(encoding, rest)
                for piece in stream.feed(rest):
                    yield piece
                rest = stream.unused
            rest = rest[:4]
    except (zlib.error, brotli.error, zstd.ZstdError):
        raise Refusal(Outcome.FAILED, "bad_response") from None
    if stream and not stream.has_ended:
        raise Refusal(Outcome.FAILED, "cut_off")


class _Stream:
    def __init__(self, encoding: str, head: bytes) -> None:
        self._encoding = encoding
        self._decoder: Any
        if encoding in ("br", "zstd"):
            self._decoder = brotli.Decompressor() if encoding == "br" else zstd.ZstdDecompressor()
        else:
            # "deflate" means zlib's format, whose first byte ends in 8, but some servers leave that header out.
            is_raw = encoding == "deflate" and head[0] & 0xF != 8
            self._decoder = zlib.decompressobj(-zlib.MAX_WBITS if is_raw else zlib.MAX_WBITS | 32)

    @property
    def has_ended(self) -> bool:
        return bool(self._decoder.is_finished() if self._encoding == "br" else self._decoder.eof)

    @property
    def unused(self) -> bytes:
        return bytes(getattr(self._decoder, "unused_data", b""))

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self.has_ended and (piece := self._next(data)):
            yield piece
            data = getattr(self._decoder, "unconsumed_tail", b"")

    def _next(self, data: bytes) -> bytes:
        if self._encoding == "br":
            return bytes(self._decoder.process(data, output_buffer_limit=_PIECE))
        return bytes(self._decoder.decompress(data, _PIECE))
