"""Files named by the SHA-256 of their bytes."""

import asyncio
import ctypes
import io
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.extract.formats import sniff
from pigcrawl.store import locks
from pigcrawl.store.body import MEMORY, Body

_DIGEST = re.compile(r"[0-9a-f]{64}")
_DEPTHS = range(10)


class Vault:
    """A folder of read-only files, `ab/cd/<digest>.<ext>`, safe to share between threads and processes.

    `depth` is the number of folder levels. It counts only when the vault is made.
    """

    def __init__(self, root: str | os.PathLike[str], depth: int | str | None = None) -> None:
        self.root = Path(root)
        self.incoming = self.root / ".incoming"
        marker = self.root / ".depth"
        if not marker.exists():
            self._create(marker, str(os.environ.get("PIGCRAWL_VAULT_DEPTH", 2) if depth is None else depth))
        self.depth = int(marker.read_text())

    def _create(self, marker: Path, depth: str) -> None:
        if depth not in map(str, _DEPTHS):
            raise ArgumentError(f"wrong PIGCRAWL_VAULT_DEPTH {depth!r}: give a whole number from 0 to {_DEPTHS[-1]}")
        self.incoming.mkdir(parents=True, exist_ok=True)
        with locks.deleting(self.root):
            if not marker.exists():
                draft = self.incoming / marker.name
                draft.write_text(depth)
                _fsync(draft)
                draft.replace(marker)

    def put(self, content: bytes | BinaryIO) -> str:
        """Store bytes, or the rest of an open file, durably. Returns the digest."""
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        self.incoming.mkdir(exist_ok=True)
        body = Body(self.incoming)
        try:
            while chunk := source.read(MEMORY):
                body.write(chunk)
            with locks.relying(self.root):
                self._sync_each([self.admit(body, sniff(body.head).extension)])
        finally:
            body.discard()
        return body.sha256

    def get(self, digest: str) -> bytes:
        """The file's bytes; NotFoundError if there is none. For a large file, open its `path`."""
        return self.path(digest).read_bytes()

    def path(self, digest: str) -> Path:
        if path := self._find(digest):
            return path
        raise NotFoundError(f"the vault has no file {digest}")

    def exists(self, digest: str) -> bool:
        return self._find(digest) is not None

    def delete(self, digest: str) -> bool:
        """Remove the file, and return whether it was there. The catalog is not told."""
        with locks.deleting(self.root):
            return self.discard(digest)

    async def aput(self, content: bytes | BinaryIO) -> str:
        return await asyncio.to_thread(self.put, content)

    async def aget(self, digest: str) -> bytes:
        return await asyncio.to_thread(self.get, digest)

    async def aexists(self, digest: str) -> bool:
        return await asyncio.to_thread(self.exists, digest)

    async def adelete(self, digest: str) -> bool:
        return await asyncio.to_thread(self.delete, digest)

    def __iter__(self) -> Iterator[str]:
        """Yield the digest of every file."""
        for path in self.root.glob("??/" * self.depth + "*.*"):
            if _DIGEST.fullmatch(digest := path.name.partition(".")[0]):
                yield digest

    def admit(self, body: Body, extension: str) -> Path:
        """Give `body` its place, unless the same bytes are there. It is durable only after `sync`."""
        existing = self._find(body.sha256)
        if existing and _holds(existing, body):
            return existing
        path = existing or self._folder(body.sha256) / f"{body.sha256}.{extension}"
        draft = body.as_file()
        draft.chmod(draft.stat().st_mode & 0o444)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(path)
        return path

    def discard(self, digest: str) -> bool:
        """`delete`, for a caller that holds the lock for deleting."""
        if path := self._find(digest):
            path.unlink()
        return path is not None

    def set_aside(self, digest: str) -> None:
        """Move a damaged file to `.damaged`: it may be all that is left of something. Needs the same lock."""
        if path := self._find(digest):
            (self.root / ".damaged").mkdir(exist_ok=True)
            path.replace(self.root / ".damaged" / path.name)

    def sync(self, paths: Collection[Path]) -> None:
        """Make these files durable. Linux does any number of them in one call."""
        if paths and not _syncfs(self.root):
            self._sync_each(paths)

    def _sync_each(self, paths: Collection[Path]) -> None:
        for part in {part for path in paths for part in (path, *path.parents[: self.depth + 1])}:
            _fsync(part)

    def _folder(self, digest: str) -> Path:
        return self.root / "/".join(digest[2 * level : 2 * level + 2] for level in range(self.depth))

    def _find(self, digest: str) -> Path | None:
        digest = digest.lower()
        if not _DIGEST.fullmatch(digest):
            raise ArgumentError(f"{digest!r} is not a SHA-256 digest")
        folder = self._folder(digest)
        try:
            names = os.listdir(folder)  # noqa: PTH208 (a Path for each name is most of the cost)
        except FileNotFoundError:
            return None
        return next((folder / name for name in names if name.startswith(digest)), None)


def sync_disk(path: Path) -> None:
    """Make a file durable, or a folder with all that is in it."""
    if not path.is_dir():
        _fsync(path)
    elif not _syncfs(path):
        os.sync()


def _syncfs(folder: Path) -> bool:
    """Returns False where the system has no such call."""
    if not (syncfs := getattr(ctypes.CDLL(None, use_errno=True), "syncfs", None)):
        return False
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    finally:
        os.close(descriptor)
    return True


def _holds(path: Path, body: Body) -> bool:
    """A power cut before a sync can leave a file short, and a disk can rot. Large files are left to `verify`."""
    return path.stat().st_size == body.size and (not body.is_in_memory or path.read_bytes() == body.read())


def _fsync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
