"""Undoing a body's `Content-Encoding`, a bounded piece at a time.

aiohttp can do that, but takes a gzip, Brotli or Zstandard stream that stops short for a whole one.
"""

import sys
import zlib
from collections.abc import Iterator
from typing import Any

import brotli

from pigcrawl.extract import urls

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"

_PIECE = 2**18
_STARTS = {"gzip": b"\x1f\x8b", "x-gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}


# Servers often label these as compressed for transport, and unpacking them would change the file.
_ARCHIVES = ("gz", "tgz")


class UnpackingError(Exception):
    """With its reason: `bad_response` or `cut_off`."""


def is_packed(encoding: str) -> bool:
    return encoding in ("br", "deflate", *_STARTS)


def is_archive(url: str) -> bool:
    return urls.extension(url) in _ARCHIVES


def packing(content_encoding: str, url: str) -> str | None:
    """The encoding to undo for the file at `url`, given that header."""
    encoding = content_encoding.strip().lower()
    return encoding if is_packed(encoding) and not (is_archive(url) and encoding.endswith("gzip")) else None


class Unpacker:
    """Its methods raise UnpackingError."""

    def __init__(self, encoding: str) -> None:
        self._encoding, self._start = encoding, _STARTS.get(encoding)
        self._stream: Stream | None = None
        self._rest = b""

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        rest, stream = self._rest + chunk, self._stream
        # Streams may follow each other. Anything else after the end is ignored, as browsers do.
        while rest and (not stream or not stream.has_ended or (self._start and rest.startswith(self._start))):
            if not stream or stream.has_ended:
                stream = self._stream = Stream(self._encoding, rest)
            yield from stream.feed(rest)
            rest = stream.unused
        self._rest = rest[:4]

    def end(self) -> None:
        if self._stream and not self._stream.has_ended:
            raise UnpackingError("cut_off")


class Stream:
    """One gzip member, Zstandard frame or the like, which starts with `head`."""

    def __init__(self, encoding: str, head: bytes, dictionary: zstd.ZstdDict | None = None) -> None:
        self._encoding = encoding
        self._decoder: Any
        if encoding in ("br", "zstd"):
            self._decoder = brotli.Decompressor() if encoding == "br" else zstd.ZstdDecompressor(dictionary)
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
        try:
            if self._encoding == "br":
                return bytes(self._decoder.process(data, output_buffer_limit=_PIECE))
            return bytes(self._decoder.decompress(data, _PIECE))
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise UnpackingError("bad_response") from None


def zstd_dictionary(content: bytes) -> zstd.ZstdDict:
    """It may be packed itself. Raises UnpackingError."""
    try:
        is_frame = content.startswith(_STARTS["zstd"])
        return zstd.ZstdDict(zstd.ZstdDecompressor().decompress(content, 2**25) if is_frame else content)
    except (ValueError, zstd.ZstdError):
        raise UnpackingError("bad_response") from None
