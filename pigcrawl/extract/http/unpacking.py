"""Decompresses a body by its `Content-Encoding`, in pieces of bounded size.

HTTP clients accept a truncated gzip, Brotli or Zstandard stream as complete, and an import needs this code too.
"""

import zlib
from collections.abc import Iterator
from itertools import chain
from typing import Any

import brotli

from pigcrawl.extract import urls
from pigcrawl.extract.packed import zstd

ACCEPTED = "gzip, deflate, br, zstd"

_PIECE = 2**18
_STARTS = {"gzip": b"\x1f\x8b", "x-gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}
_KNOWN = ("br", "deflate", *_STARTS)
#: The most encodings on one body, since each takes memory. libcurl has the same limit.
MOST_LAYERS = 5

# Servers often label these as compressed for transport, and unpacking them would change the file.
_ARCHIVES = ("gz", "tgz")


class UnpackingError(Exception):
    """A body cannot be decompressed. The message is the reason: `bad_response` or `cut_off`."""


def is_packed(content_encoding: str) -> bool:
    return bool(_layers(content_encoding))


def has_signature(head: bytes, encoding: str) -> bool:
    """Whether `head` starts as a stream of this encoding does. Brotli has no signature, nor has bare deflate."""
    if encoding == "deflate":
        return len(head) > 1 and head[0] & 0x8F == 8 and int.from_bytes(head[:2]) % 31 == 0
    return encoding in _STARTS and head.startswith(_STARTS[encoding])


def is_archive(url: str) -> bool:
    return urls.extension(url) in _ARCHIVES


def packing(content_encoding: str, url: str) -> str | None:
    """The encodings to undo, in the header's order; None if there are none. A `.gz` file keeps its own gzip."""
    layers = _layers(content_encoding)
    is_own = layers and is_archive(url) and layers[0].endswith("gzip")
    return ", ".join(layers[1:] if is_own else layers) or None


def _layers(content_encoding: str) -> list[str]:
    """The encodings in the order in which they were applied. As in browsers, none is undone if any is unknown."""
    names = [name for name in map(str.strip, content_encoding.lower().split(",")) if name not in ("", "identity")]
    return names if all(name in _KNOWN for name in names) else []


class Unpacker:
    """A streaming decoder for the encodings that `packing` returns. Its methods raise UnpackingError."""

    def __init__(self, encodings: str) -> None:
        self._layers = [_Layer(name) for name in reversed(_layers(encodings))]

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        if len(self._layers) > MOST_LAYERS:
            raise UnpackingError("bad_response")
        pieces: Iterator[bytes] = iter([chunk])
        for layer in self._layers:
            pieces = chain.from_iterable(map(layer.feed, pieces))
        return pieces

    @property
    def has_rest(self) -> bool:
        """Whether bytes came after the end of a stream, and were ignored."""
        return any(layer.rest for layer in self._layers)

    def end(self) -> None:
        if any(layer.stream and not layer.stream.has_ended for layer in self._layers):
            raise UnpackingError("cut_off")


class _Layer:
    def __init__(self, encoding: str) -> None:
        self._encoding, self._start = encoding, _STARTS.get(encoding)
        self.stream: Stream | None = None
        self.rest = b""

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        rest, stream = self.rest + chunk, self.stream
        # Streams may follow each other. Anything else after the end is ignored, as browsers do.
        while rest and (not stream or not stream.has_ended or (self._start and rest.startswith(self._start))):
            if not stream or stream.has_ended:
                stream = self.stream = Stream(self._encoding, rest)
            yield from stream.feed(rest)
            rest = stream.unused
        self.rest = rest[:4]


class Stream:
    """A decoder for one gzip member, Zstandard frame or similar stream, which starts with `head`."""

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
    """Load a Zstandard dictionary, which may itself be compressed. Raises UnpackingError."""
    try:
        is_frame = content.startswith(_STARTS["zstd"])
        return zstd.ZstdDict(zstd.ZstdDecompressor().decompress(content, 2**25) if is_frame else content)
    except (ValueError, zstd.ZstdError):
        raise UnpackingError("bad_response") from None
