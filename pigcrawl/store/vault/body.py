"""Bytes on their way into the vault."""

import hashlib
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from pigcrawl.extract.formats import HEAD

#: A body stays in memory up to this size.
MEMORY = 2**20


class Body:
    """A body that is hashed as it arrives. Past `memory` bytes it goes to a file in `folder`, for the vault to take."""

    def __init__(self, folder: Path, memory: int = MEMORY) -> None:
        self.memory = memory
        self.size = 0
        self.head = b""
        self._folder = folder
        self._chunks: list[bytes] = []
        self._file: BinaryIO | None = None
        #: None while the body is in memory.
        self.path: Path | None = None
        self._has_moved = False
        self._sha256, self._digest = hashlib.sha256(), ""
        self._md5 = hashlib.md5(usedforsecurity=False)

    @classmethod
    def of(cls, folder: Path, content: bytes) -> Self:
        (body := cls(folder, len(content))).write(content)
        return body

    @classmethod
    def continuing(cls, path: Path, steps: Iterable[tuple[int, str]]) -> Self:
        """Reopen an interrupted body's file, cut to the last of the `steps` (a size and a SHA-256) that it matches."""
        body = cls(path.parent, 0)
        path.chmod(0o644)
        body._file, body.path = path.open("r+b"), path
        path.chmod(0o444)
        for size, digest in steps:
            chunk = body._file.read(size - body.size)
            (hashed := body._sha256.copy()).update(chunk)
            if hashed.hexdigest() != digest:
                break
            body._count(chunk)
        body._file.truncate(body._file.seek(body.size))
        return body

    @property
    def sha256(self) -> str:
        self._digest = self._digest or self._sha256.hexdigest()
        return self._digest

    @property
    def md5(self) -> str:
        return self._md5.hexdigest()

    @property
    def is_in_memory(self) -> bool:
        return self.path is None

    def write(self, chunk: bytes) -> None:
        self._count(chunk)
        self._chunks.append(chunk)
        if self.size > self.memory:
            self._spill()

    def source(self) -> bytes | Path:
        """The bytes, or the file that holds them."""
        if self.path:
            return self.as_file()
        self._chunks = [b"".join(self._chunks)]
        return self._chunks[0]

    def read(self) -> bytes:
        source = self.source()
        return source if isinstance(source, bytes) else source.read_bytes()

    def as_file(self) -> Path:
        """A closed, read-only file with the whole body."""
        path = self._spill()
        if self._file:
            self._file.close()
        return path

    def move_to(self, path: str) -> None:
        """Rename the body's file to `path` atomically, and make any missing folders."""
        draft = self.as_file()
        if not os.access(folder := path.rpartition("/")[0], os.F_OK):
            os.makedirs(folder, exist_ok=True)  # noqa: PTH103
        os.replace(draft, path)  # noqa: PTH105
        self._has_moved = True

    def discard(self) -> None:
        """Free the memory and the file. The size and the digests remain."""
        self._chunks = []
        if self.path and not self._has_moved:
            self.path.unlink(missing_ok=True)
        if self._file:
            # On a full disk, closing tries once more to write what is left.
            with suppress(OSError):
                self._file.close()

    def _count(self, chunk: bytes) -> None:
        self._digest = ""
        self._sha256.update(chunk)
        self._md5.update(chunk)
        self.size += len(chunk)
        self.head += chunk[: HEAD - len(self.head)]

    def _spill(self) -> Path:
        if not self.path:
            path = self._folder / secrets.token_hex(12)
            self._file, self.path = open(path, "xb", opener=_read_only), path  # noqa: SIM115
        if self._file and self._chunks:
            self._file.writelines(self._chunks)
            self._file.flush()
            self._chunks = []
        return self.path


class Draft(Body):
    """Bytes that only have to become a file, and so are not hashed."""

    def __init__(self, folder: Path, content: bytes) -> None:
        super().__init__(folder)
        self._chunks = [content]


class StoredBody(Body):
    """A large file that the vault already has, and that is not read again."""

    def __init__(self, path: Path, sha256: str, md5: str, peeked: tuple[int, bytes] | None = None) -> None:
        """`peeked` is the file's size and first bytes. If it is given, `path` is not opened."""
        super().__init__(path.parent)
        self.path, self._digests = path, (sha256, md5)
        if peeked:
            self.size, self.head = peeked
        else:
            with path.open("rb") as file:
                self.size, self.head = path.stat().st_size, file.read(HEAD)

    @property
    def sha256(self) -> str:
        return self._digests[0]

    @property
    def md5(self) -> str:
        return self._digests[1]

    def discard(self) -> None:
        """Do nothing: the file belongs to the vault."""


def _read_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o444)
