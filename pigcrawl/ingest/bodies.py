"""Turns the bytes in a WARC record into the body that a crawl would have stored.

Tools that record a browser keep the response's headers, but get its bytes only after the browser has unpacked them. So
`Transfer-Encoding` and `Content-Encoding` only say what to try, and the bytes decide.
"""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from warcio.bufferedreaders import ChunkedDataException, ChunkedDataReader

from pigcrawl.extract import formats
from pigcrawl.extract.http import unpacking
from pigcrawl.extract.http.headers import Stored
from pigcrawl.items import Outcome, Type
from pigcrawl.store.vault.body import Body

#: The largest unpacked size of one file, as in a crawl.
MAX_SIZE = 4 * 2**30

_FIRST_CHUNK = re.compile(rb"[\da-fA-F]+[ \t]*(;.*)?\r\n")
_TEXTUAL = re.compile(r"text/|[^;]*(?:json|xml|script)", re.I)
# Compressed bytes look random. This many of them are never valid UTF-8, and never free of control characters.
_SURELY_UTF8, _SURELY_TEXT = 20, 120
# What a stream adds to a small file that cannot be compressed.
_FRAMING = 16


class RefusalError(Exception):
    """A response has nothing to keep. The arguments are the outcome and the reason."""


def unpacked(raw: Body, headers: Stored, url: str, spool: Path) -> Body:
    """Undo chunking and compression. If the result is not `raw`, the caller must discard `raw`. Raises RefusalError."""
    sent, content_type = dict(headers), dict(headers).get("Content-Type", "")
    is_chunked = "chunked" in sent.get("Transfer-Encoding", "").lower() and _FIRST_CHUNK.match(raw.head)
    packing = unpacking.packing(",".join(value for name, value in headers if name == "Content-Encoding"), url)
    encodings = packing.split(", ") if packing else []
    declared = sent.get("Content-Length", "")
    length = int(declared) if re.fullmatch("[0-9]{1,18}", declared) and "Transfer-Encoding" not in sent else raw.size
    if (raw.size < length and not encodings) or len(encodings) > unpacking.MOST_LAYERS:
        raise RefusalError(Outcome.FAILED, "cut_off")
    try:
        body = _collected(_pieces(raw, is_chunked=True), content_type, spool) if is_chunked else raw
    except ChunkedDataException:
        raise RefusalError(Outcome.FAILED, "cut_off") from None
    for encoding in reversed(encodings):
        packed = body
        try:
            body = _decoded(packed, encoding, content_type, spool, missing=length - raw.size)
        except RefusalError:
            packed.discard()
            raise
        if packed is not raw and packed is not body:
            packed.discard()
    return body


def _decoded(packed: Body, encoding: str, content_type: str, spool: Path, *, missing: int) -> Body:
    """Undo one encoding, or return `packed` if it is not so encoded. It is `missing` bytes of its `Content-Length`."""
    unpacker = unpacking.Unpacker(encoding)
    try:
        body = _collected(_pieces(packed, unpacker=unpacker), content_type, spool)
    except unpacking.UnpackingError as error:
        is_cut = str(error) == "cut_off" and missing >= 0 and _is_a_stream(packed, encoding, content_type, missing)
        if _is_plain(packed.head, encoding, content_type, is_valid_so_far=is_cut):
            return packed
        raise RefusalError(Outcome.FAILED, "cut_off") from None
    # A plain file, or its start, may be a valid stream by chance. A single byte is how Brotli packs an empty body.
    is_chance = not unpacking.has_signature(packed.head, encoding) and (unpacker.has_rest or _is_utf8(packed.head))
    if is_chance and packed.size > 1 and _is_plain(packed.head, encoding, content_type, is_valid_so_far=False):
        body.discard()
        return packed
    return body


def _is_a_stream(packed: Body, encoding: str, content_type: str, missing: int) -> bool:
    """Whether bytes that end before their stream does were really compressed.

    One binary file in ten starts like a Brotli block that is to be skipped, or copied as it is. Deflate checks those.
    """
    try:
        start = next(unpacking.Unpacker(encoding).feed(packed.head), b"")
    except unpacking.UnpackingError:
        return False
    is_typed = _TEXTUAL.match(content_type) or content_type.startswith("image/")
    is_known = is_typed or (start and (encoding != "br" or formats.sniff(start).mime != "application/octet-stream"))
    return bool(is_known) or start not in packed.head or missing > _FRAMING + packed.size // 1000


def _is_plain(head: bytes, encoding: str, content_type: str, *, is_valid_so_far: bool) -> bool:
    """Whether bytes that do not decode fully are an uncompressed file, and not a broken stream."""
    mime = formats.sniff(head).mime
    if _is_utf8(head) or (mime == "text/plain" and (len(head) >= _SURELY_TEXT or not is_valid_so_far)):
        return True
    if unpacking.has_signature(head, encoding):
        return False
    if mime not in ("application/octet-stream", "text/plain"):
        return True
    # The format is unknown. Brotli and bare deflate have no signature, so this may be a damaged stream of either.
    return not (is_valid_so_far or (encoding in ("br", "deflate") and _TEXTUAL.match(content_type)))


def _is_utf8(head: bytes) -> bool:
    """Whether `head` is UTF-8 text. A long head may end in the middle of a character."""
    try:
        if len(head) < _SURELY_UTF8:
            return b"".join(head.split()).decode().isprintable()
        return bool(codecs.getincrementaldecoder("utf-8")().decode(head))
    except UnicodeDecodeError:
        return False


def _pieces(body: Body, *, is_chunked: bool = False, unpacker: unpacking.Unpacker | None = None) -> Iterator[bytes]:
    source = body.source()
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        reader: IO[bytes] = ChunkedDataReader(file, raise_exceptions=True) if is_chunked else file
        while chunk := reader.read(2**16):
            yield from unpacker.feed(chunk) if unpacker else [chunk]
    if unpacker:
        unpacker.end()


def _collected(pieces: Iterator[bytes], content_type: str, spool: Path) -> Body:
    body, limit = Body(spool), formats.PAGE_LIMIT
    try:
        for piece in pieces:
            body.write(piece)
            if body.size > limit and formats.sniff(body.head, content_type).type != Type.PAGE:
                limit = MAX_SIZE
            if body.size > limit:
                raise RefusalError(Outcome.SKIPPED, "too_large")
    except BaseException:
        body.discard()
        raise
    return body
