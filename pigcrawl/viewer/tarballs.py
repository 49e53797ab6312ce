"""Reading any part of an archive's tar without unpacking it.

Its one gzip stream is made of blocks that do not refer to each other, and the gzip header's comment says where a table
of the blocks and the files is. A tar that was packed again has none, and is read through once.
"""

import io
import re
import sqlite3
import tarfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from pigcrawl.viewer import databases

#: Where the table's first block is, from the start of the gzip stream, and the table's size.
COMMENT = "pigcrawl seek table {:020} {:020}"
#: `start` is a place in the tar.
TABLES = (
    "CREATE TABLE files (name TEXT PRIMARY KEY, start INTEGER, size INTEGER) WITHOUT ROWID",
    "CREATE TABLE blocks (start INTEGER PRIMARY KEY, packed INTEGER)",
)

_HEADER = re.compile(rb"(#![^\n]*\n)?\x1f\x8b\x08(?:\x10.{6}pigcrawl seek table (\d{20}) (\d{20})\0)?", re.S)
_PIECE = 2**16
# Without a table, the unpacker's state is kept after so many bytes. No header is longer than the other.
_STRIDE, _LONGEST_HEADER = 2**23, 2**20


class _Block(NamedTuple):
    start: int
    packed: int
    #: An unpacker as it is there; None if the tar is not packed.
    state: Any


class Tarball:
    """Its methods raise ValueError, or an error of `tarfile`, `zlib` or `sqlite3`, if the file is not what it seems."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self._path, self._table = path, scratch / "table.db"
        with path.open("rb") as file:
            header = _HEADER.match(file.read(512))
        origin = len(header[1] or b"") if header else 0
        if header and header[2]:
            raw = zlib.decompressobj(-zlib.MAX_WBITS)
            self._blocks = [_Block(0, origin + int(header[2]), raw)]
            databases.save(self._table, self.read(0, int(header[3])), int(header[3]))
            with databases.opened(self._table) as table:
                rows = table.execute("SELECT start, packed FROM blocks ORDER BY start LIMIT ?", (2**22,))
                self._blocks = [_Block(int(start), origin + int(packed), raw) for start, packed in rows]
        else:
            self._blocks = [_Block(0, origin, header and zlib.decompressobj(zlib.MAX_WBITS | 16))]
            self._scan()

    def names(self) -> Iterator[str]:
        with databases.opened(self._table, seconds=3600) as table:
            yield from (str(name) for (name,) in table.execute("SELECT name FROM files ORDER BY start"))

    def shortest(self, ending: str) -> str | None:
        with databases.opened(self._table) as table:
            query = "SELECT name FROM files WHERE name = ?1 OR name GLOB '*/' || ?1 ORDER BY length(name) LIMIT 1"
            return next((str(name) for (name,) in table.execute(query, (ending,))), None)

    def find(self, name: str) -> tuple[int, int] | None:
        """A file's start and size."""
        with databases.opened(self._table) as table:
            rows = table.execute("SELECT start, size FROM files WHERE name = ?", (name,))
            return next(((int(start), int(size)) for start, size in rows), None)

    def read(self, start: int, size: int) -> Iterator[bytes]:
        block = self._blocks[bisect_right(self._blocks, start, key=lambda block: block.start) - 1]
        block = block if block.state else _Block(start, start, None)
        position, end = block.start, start + size
        for piece in self._pieces(block) if size else ():
            if position + len(piece) > start:
                yield piece[max(0, start - position) : end - position]
            if (position := position + len(piece)) >= end:
                return
        if size:
            raise ValueError("it is cut short")

    def _pieces(self, block: _Block, *, remember: bool = False) -> Iterator[bytes]:
        position, state = block.start, block.state and block.state.copy()
        with self._path.open("rb") as file:
            file.seek(block.packed)
            while not (state and state.eof) and (data := file.read(_PIECE)):
                while piece := state.decompress(data, 16 * _PIECE) if state else data:
                    position, data = position + len(piece), state.unconsumed_tail if state else b""
                    yield piece
                if remember and state and position - self._blocks[-1].start > _STRIDE:
                    self._blocks.append(_Block(position, file.tell(), state.copy()))

    def _scan(self) -> None:
        stream = _Stream(self._pieces(self._blocks[0], remember=True))
        with closing(sqlite3.connect(self._table)) as table, table, tarfile.open(fileobj=stream, mode="r|") as tar:
            table.execute(TABLES[0])
            while member := tar.next():
                stream.allowance = member.size + _LONGEST_HEADER
                # A link or a device is never followed.
                if member.isreg() and not member.issparse() and member.name.isprintable():
                    row = member.name, member.offset_data, member.size
                    table.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", row)
                tar.members.clear()  # type: ignore[attr-defined]


class _Stream(io.RawIOBase):
    """`tarfile` would read a header of any length into memory."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, memoryview(b"")
        self.allowance = _LONGEST_HEADER

    def read(self, size: int = -1) -> bytes:
        rest = self._rest or memoryview(next(self._pieces, b""))
        self._rest, self.allowance = rest[size:], self.allowance - len(rest[:size])
        if self.allowance < 0:
            raise ValueError("a header in it is too long")
        return bytes(rest[:size])
