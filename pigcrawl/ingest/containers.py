"""Finds the plain WARC streams in a file, however it is packed. After damage, reading resumes at the next record."""

import copy
import gzip
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

from pigcrawl.extract.http import unpacking
from pigcrawl.extract.http.unpacking import UnpackingError

_STARTS = {"gzip": b"\x1f\x8b\x08", "zstd": b"\x28\xb5\x2f\xfd"}
# A .warc.zst may start with a frame that holds its dictionary.
_DICTIONARY = b"\x5d\x2a\x4d\x18"
_MEMBER = re.compile(r".*\.(?:warc(?:\.gz|\.zst)?(?:\.open)?|wacz)", re.I)
_CHUNK, _LONGEST_LINE, _NESTING = 2**16, 2**20, 2


class Damage(NamedTuple):
    """A damaged part of an archive, to be reported to the user."""

    #: The file, and where in it.
    place: str
    cause: str
    url: str | None = None


class WarcStream(io.BufferedReader):
    """A plain WARC stream. Its lines have a length limit, because damaged data may have no line ends."""

    def __init__(self, raw: io.RawIOBase, label: str) -> None:
        super().__init__(raw, _CHUNK)
        #: The file, and where in it the stream starts if it is packed.
        self.label = label

    def readline(self, size: int | None = -1, /) -> bytes:
        return super().readline(min(size, _LONGEST_LINE) if size is not None and size >= 0 else _LONGEST_LINE)


def problem_with(file: IO[bytes]) -> str | None:
    """The reason why the file is clearly not a WARC or a WACZ; None if it may be one."""
    head = file.read(_CHUNK)
    file.seek(0)
    if head.startswith(b"PK") and zipfile.is_zipfile(file):
        with suppress(zipfile.BadZipFile):
            return None if any(map(_MEMBER.fullmatch, zipfile.ZipFile(file).namelist())) else "it is a zip with no WARC"
    head = _unpacked(head)
    if head.startswith(b"filedesc://"):
        return "it is an ARC file, which `warcio recompress` turns into a WARC"
    is_packed = head.startswith((b"PK", _DICTIONARY, _STARTS["zstd"])) or _STARTS["gzip"] in head
    return None if is_packed or re.search(rb"WARC/[01]\.\d+\r?\n", head) else "it is not a WARC or a WACZ"


def streams(file: IO[bytes], name: str, nesting: int = _NESTING) -> Iterator[WarcStream | Damage]:
    """Yield the file's streams. Read each to its end, or until it raises UnpackingError, before taking the next."""
    file.seek(0)
    head = file.read(_CHUNK)
    if head.startswith(b"PK") and nesting:
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            # A WACZ stores its WARCs without further compression, so their records can still be found.
            yield Damage(name, "the zip's directory is missing, so the file is probably cut short")
        else:
            yield from _members(archive, name, nesting)
            return
    file.seek(0)
    if head.startswith((_DICTIONARY, _STARTS["zstd"])):
        yield from _Frames(file, name, "zstd").each()
    elif (
        nesting
        and head.startswith(_STARTS["gzip"])
        and (inner := _unpacked(head)) != head
        and _unpacked(inner) != inner
    ):
        # A server has gzipped the file a second time for transport.
        try:
            yield from streams(cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")), name, nesting - 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            yield Damage(name, str(error))
    elif head.startswith((b"PK", _STARTS["gzip"])) or not re.search(rb"WARC/[01]\.\d+\r?\nWARC-|^WARC/", head):
        yield from _Frames(file, name, "gzip").each(is_lost=head.startswith(b"PK"))
    else:
        yield WarcStream(_Raw(lambda: file.read(_CHUNK), file.seek), name)


def _unpacked(head: bytes) -> bytes:
    """The start of a gzip file's content, or `head` itself if it is not gzip."""
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(head, _CHUNK)
    except zlib.error:
        return head


def _members(archive: zipfile.ZipFile, name: str, nesting: int) -> Iterator[WarcStream | Damage]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if _MEMBER.fullmatch(member.filename) and not member.filename.startswith("__MACOSX/"):
            # Skip the zip's checksum, or one damaged record would lose the last record too. Each record has its own.
            unchecked, label = copy.copy(member), f"{member.filename} in {name}"
            unchecked.CRC = None  # type: ignore[assignment]
            try:
                with archive.open(unchecked) as file:
                    yield from streams(file, label, nesting - 1)
            except (zipfile.BadZipFile, NotImplementedError, RuntimeError, EOFError, zlib.error) as error:
                yield Damage(label, str(error) or "it is cut short")


class _Frames:
    """The gzip members or Zstandard frames of a file. Most tools write one for each record."""

    def __init__(self, file: IO[bytes], name: str, encoding: str) -> None:
        self._file, self._name, self._encoding = file, name, encoding
        #: Bytes that have been read ahead. Seeking back in a zip's member would read it again from its start.
        self._ahead = b""
        self._dictionary: Any = None
        self._has_ended = False

    def each(self, *, is_lost: bool = False) -> Iterator[WarcStream | Damage]:
        if is_lost:
            self._find_next(0)
        while len(ahead := self._peek()) > 0:
            start = self._file.tell() - len(ahead)
            place = f"{self._name} at byte {start:,}"
            if ahead.startswith(_DICTIONARY) and len(ahead) > 8:
                self._read_dictionary(start)
            elif ahead.startswith(_STARTS[self._encoding]):
                self._has_ended, pieces = False, self._pieces()
                yield WarcStream(_Raw(lambda: next(pieces, b"")), place)  # noqa: B023
                if not self._has_ended:
                    self._find_next(start + 1)
            else:
                # Tapes and some tools pad with zeros.
                if self._find_next(start + 1) or ahead.strip(b"\0\r\n"):
                    yield Damage(place, "no record starts there")

    def _peek(self) -> bytes:
        self._ahead += self._file.read(_CHUNK) if len(self._ahead) < 16 else b""
        return self._ahead

    def _read_dictionary(self, start: int) -> None:
        (size,) = struct.unpack("<I", self._ahead[4:8])
        self._file.seek(start + 8)
        self._ahead = b""
        with suppress(UnpackingError):
            self._dictionary = unpacking.zstd_dictionary(self._file.read(min(size, 2**25)))

    def _pieces(self) -> Iterator[bytes]:
        """Yield one frame's content. The last piece is held back until the checksum has been verified."""
        stream, held = unpacking.Stream(self._encoding, self._ahead, self._dictionary), b""
        while not stream.has_ended:
            data, self._ahead = self._ahead or self._file.read(_CHUNK), b""
            if not data:
                yield from filter(None, [held])
                raise UnpackingError("cut_off")
            for piece in stream.feed(data):
                yield from filter(None, [held])
                held = piece
        self._ahead, self._has_ended = stream.unused, True
        yield held

    def _find_next(self, position: int) -> bool:
        """Go to the next frame that starts a record. Returns False if there is none."""
        self._file.seek(position)
        window = self._file.read(4 * _CHUNK)
        while window:
            more = self._file.read(4 * _CHUNK)
            for found in re.finditer(re.escape(_STARTS[self._encoding]), window + more[:3]):
                self._ahead = (window + more)[found.start() :]
                with suppress(UnpackingError):
                    stream = unpacking.Stream(self._encoding, self._ahead, self._dictionary)
                    # Unpack no more than is needed, because this record may be damaged further on.
                    some = (self._ahead[start : start + 64] for start in range(0, len(self._ahead), 64))
                    first = next((piece for data in some for piece in stream.feed(data)), b"")
                    if first and b"WARC/".startswith(first[:5]):
                        return True
            window = more
        self._ahead = b""
        return False


class _Raw(io.RawIOBase):
    def __init__(self, take: Callable[[], bytes], seek: Callable[[int], int] | None = None) -> None:
        self._take, self._seek, self._rest, self._position = take, seek, memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self._seek)

    def tell(self) -> int:
        return self._position

    def seek(self, position: int, whence: int = 0) -> int:
        if self._seek and whence == io.SEEK_SET:
            self._position, self._rest = self._seek(position), memoryview(b"")
        return self._position

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(self._take())
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        self._position += size
        return size
