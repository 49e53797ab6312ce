"""Reading any part of an archive's tar without unpacking it.

The one gzip stream is made of independent blocks, and the comment in its header says where a table of the blocks and
files is. A tar that another tool has repacked has no such table, so it is scanned once.
"""

import io
import re
import sqlite3
import tarfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pigcrawl.store import untrusted

#: The gzip comment: the offset of the table's first block in the gzip stream, and the table's size and CRC-32.
COMMENT = "pigcrawl seek table {:020} {:020} {:010}"
#: `start` is an offset in the uncompressed tar, and `packed` an offset in the gzip stream.
TABLES = (
    "CREATE TABLE files (name TEXT PRIMARY KEY, start INTEGER, size INTEGER) WITHOUT ROWID",
    "CREATE TABLE blocks (start INTEGER PRIMARY KEY, packed INTEGER, size INTEGER, crc32 INTEGER)",
)

_HEADER = re.compile(rb"(#![^\n]*\n)?\x1f\x8b\x08(?:\x10.{6}pigcrawl seek table (\d{20}) (\d{20}) (\d{10})\0)?", re.S)
_PIECE = 2**16
# Without a table, the decompressor's state is saved every _STRIDE bytes. A longer tar header than this is refused.
_STRIDE, _LONGEST_HEADER = 2**23, 2**20


class _Block(NamedTuple):
    start: int
    packed: int
    #: The decompressor's state at the block's start. None if the tar is not compressed.
    state: Any
    #: Its size and its checksum, if a table gives them.
    check: tuple[int, int] | None = None


class Tarball:
    """A tar file with random access. A bad one raises ValueError, or an error of `tarfile`, `zlib` or `sqlite3`."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self._path, self._table = path, scratch / "table.db"
        with path.open("rb") as file:
            header = _HEADER.match(file.read(512))
        origin = len(header[1] or b"") if header else 0
        if header and header[2]:
            raw = zlib.decompressobj(-zlib.MAX_WBITS)
            self._blocks = [_Block(0, origin + int(header[2]), raw)]
            untrusted.save(self._table, _checked(self.read(0, int(header[3])), int(header[4])), int(header[3]))
            with untrusted.opened(self._table) as table:
                rows = table.execute("SELECT * FROM blocks ORDER BY start LIMIT ?", (2**22,))
                self._blocks = [_Block(int(start), origin + int(at), raw, (size, crc)) for start, at, size, crc in rows]
        else:
            self._blocks = [_Block(0, origin, header and zlib.decompressobj(zlib.MAX_WBITS | 16))]
            self._scan()

    def names(self) -> Iterator[str]:
        with untrusted.opened(self._table, seconds=3600) as table:
            yield from (str(name) for (name,) in table.execute("SELECT name FROM files ORDER BY start"))

    def shortest(self, ending: str) -> str | None:
        with untrusted.opened(self._table) as table:
            query = "SELECT name FROM files WHERE name = ?1 OR name GLOB '*/' || ?1 ORDER BY length(name) LIMIT 1"
            return next((str(name) for (name,) in table.execute(query, (ending,))), None)

    def find(self, name: str) -> tuple[int, int] | None:
        """A file's start and size."""
        with untrusted.opened(self._table) as table:
            rows = table.execute("SELECT start, size FROM files WHERE name = ?", (name,))
            return next(((int(start), int(size)) for start, size in rows), None)

    def read(self, start: int, size: int) -> Iterator[bytes]:
        first = bisect_right(self._blocks, start, key=lambda block: block.start) - 1
        block = self._blocks[first] if self._blocks[first].state else _Block(start, start, None)
        pieces = map(self._whole, islice(self._blocks, first, None)) if block.check else self._pieces(block)
        return _part(pieces, start - block.start, size)

    def _whole(self, block: _Block) -> bytes:
        size, checksum = block.check or (0, 0)
        return b"".join(_checked(_part(self._pieces(block), 0, min(size, _STRIDE)), checksum))

    def _pieces(self, block: _Block, *, remember: bool = False) -> Iterator[bytes]:
        position, state = block.start, block.state and block.state.copy()
        with self._path.open("rb") as file:
            file.seek(block.packed)
            while data := file.read(_PIECE):
                while piece := state.decompress(data, 2 * _PIECE) if state else data:
                    position, data = position + len(piece), state.unconsumed_tail if state else b""
                    yield piece
                    if state and state.eof:
                        break
                if state and state.eof:
                    # Some packers write several gzip streams in a row.
                    file.seek(after := file.tell() - len(state.unused_data))
                    if file.read(2) != b"\x1f\x8b":
                        return
                    file.seek(after)
                    state = zlib.decompressobj(zlib.MAX_WBITS | 16)
                if remember and state and position - self._blocks[-1].start > _STRIDE:
                    self._blocks.append(_Block(position, file.tell(), state.copy()))

    def _scan(self) -> None:
        stream = _Stream(pieces := self._pieces(self._blocks[0], remember=True))
        with closing(sqlite3.connect(self._table)) as table, table, tarfile.open(fileobj=stream, mode="r|") as tar:
            table.execute(TABLES[0])
            while member := tar.next():
                stream.allowance = member.size + _LONGEST_HEADER
                # A link or a device is never followed.
                if member.isreg() and not member.issparse() and member.name.isprintable():
                    row = member.name, member.offset_data, member.size
                    table.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", row)
                tar.members.clear()  # type: ignore[attr-defined]
        # The stream's checksum is at its end.
        for _ in islice(pieces, 64):
            pass


def _part(pieces: Iterator[bytes], start: int, size: int) -> Iterator[bytes]:
    while size:
        if (piece := next(pieces, None)) is None:
            raise ValueError("it is cut short")
        wanted, start = piece[start : start + size], max(0, start - len(piece))
        size -= len(wanted)
        yield wanted


def _checked(pieces: Iterator[bytes], checksum: int) -> Iterator[bytes]:
    found = 0
    for piece in pieces:
        found = zlib.crc32(piece, found)
        yield piece
    if found != checksum:
        raise ValueError("a checksum does not match")


class _Stream(io.RawIOBase):
    """A stream that fails after `allowance` bytes, because `tarfile` would read a header of any length into memory."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, memoryview(b"")
        self.allowance = _LONGEST_HEADER

    def read(self, size: int = -1) -> bytes:
        rest = self._rest or memoryview(next(self._pieces, b""))
        self._rest, self.allowance = rest[size:], self.allowance - len(rest[:size])
        if self.allowance < 0:
            raise ValueError("a header in it is too long")
        return bytes(rest[:size])
