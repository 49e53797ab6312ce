"""Writing a tar.gz that allows random access. `viewer/tarballs.py` describes the format and reads it."""

import io
import sqlite3
import struct
import tarfile
import time
import zlib
from collections import deque
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import BinaryIO

from pigcrawl.viewer.tarballs import COMMENT, TABLES

_BLOCK, _AHEAD = 2**19, 8
_TABLE = ".seek-table.db"
# The gzip header: deflate, with a comment, no timestamp and an unknown operating system.
_GZIP = b"\x1f\x8b\x08\x10\0\0\0\0\0\xff"


class Packer:
    """A tar.gz writer that appends to `file`, with every member in the folder `top`. `threads` compress the blocks."""

    def __init__(self, file: BinaryIO, top: str, scratch: Path, threads: Executor) -> None:
        self._file, self._top, self._threads, self._origin = file, top, threads, file.tell()
        self._table_path = scratch / _TABLE
        self._table = sqlite3.connect(self._table_path)
        for statement in TABLES:
            self._table.execute(statement)
        self._block, self._waiting = bytearray(), deque[tuple[int, bytearray, Future[bytes]]]()
        self._blocks: list[tuple[int, int, int, int]] = []
        self._size, self._checksum, self._time = 0, 0, int(time.time())
        self._write_header(0, 0, 0)

    def add(self, name: str, content: bytes | Path) -> None:
        """Add a file. A name that has been added before is skipped."""
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        header = self._header(name, size)
        row = f"{self._top}/{name}", self._size + len(header), size
        if self._table.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", row).rowcount:
            self._feed(header)
            self._feed_file(content)

    def finish(self) -> None:
        self._drain()
        self._table.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?)", self._blocks)
        self._table.commit()
        self._table.close()
        self._feed(self._header(_TABLE, size := self._table_path.stat().st_size))
        self._drain()
        place, checksum = self._file.tell() - self._origin, 0
        with self._table_path.open("rb") as table:
            while piece := table.read(_BLOCK):
                checksum = zlib.crc32(piece, checksum)
        self._feed_file(self._table_path)
        self._feed(bytes(2 * tarfile.BLOCKSIZE + -(self._size + 2 * tarfile.BLOCKSIZE) % tarfile.RECORDSIZE))
        self._drain()
        # An empty last block ends the stream.
        self._file.write(b"\x03\0" + struct.pack("<II", self._checksum, self._size % 2**32))
        self._file.seek(self._origin)
        self._write_header(place, size, checksum)

    def _write_header(self, place: int, size: int, checksum: int) -> None:
        self._file.write(_GZIP + COMMENT.format(place, size, checksum).encode() + b"\0")

    def _header(self, name: str, size: int) -> bytes:
        member = tarfile.TarInfo(f"{self._top}/{name}")
        member.size, member.mtime = size, self._time
        return member.tobuf(tarfile.PAX_FORMAT)

    def _feed_file(self, content: bytes | Path) -> None:
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
            while piece := file.read(_BLOCK):
                self._feed(piece)
        self._feed(bytes(-self._size % tarfile.BLOCKSIZE))

    def _feed(self, data: bytes) -> None:
        self._block += data
        self._size, self._checksum = self._size + len(data), zlib.crc32(data, self._checksum)
        if len(self._block) >= _BLOCK:
            self._drain(leave=_AHEAD)

    def _drain(self, leave: int = 0) -> None:
        """End the current block, and write out all the waiting blocks except the last `leave`."""
        if self._block:
            start = self._size - len(self._block)
            self._waiting.append((start, self._block, self._threads.submit(_packed, self._block)))
            self._block = bytearray()
        while len(self._waiting) > leave:
            start, block, packed = self._waiting.popleft()
            self._blocks.append((start, self._file.tell() - self._origin, len(block), zlib.crc32(block)))
            self._file.write(packed.result())


def _packed(block: bytearray) -> bytes:
    """Compress a block, unless a sample does not shrink: trying on images and video would take most of the time."""
    sample = b"".join(block[start : start + 2048] for start in range(0, len(block), 2**16))
    packer = zlib.compressobj(6 if len(zlib.compress(sample, 1)) < 0.97 * len(sample) else 0, wbits=-zlib.MAX_WBITS)
    return packer.compress(block) + packer.flush(zlib.Z_SYNC_FLUSH)
