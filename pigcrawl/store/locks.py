"""Locks between processes. The system lets go of a process's locks when it dies."""

import asyncio
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class FileLock:
    """A lock on a file, shared or exclusive. Two objects exclude each other even within one process."""

    def __init__(self, path: Path) -> None:
        # A user who may only read can still lock a file that is there.
        is_read_only = not os.access(path, os.W_OK) and os.access(path, os.F_OK)
        self._descriptor = os.open(path, os.O_RDONLY if is_read_only else os.O_RDWR | os.O_CREAT, 0o666)

    def take(self, *, shared: bool = False, wait: bool = True) -> bool:
        try:
            fcntl.flock(self._descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        return True

    def fileno(self) -> int:
        """A child process that inherits this descriptor holds the lock too."""
        return self._descriptor

    def release(self) -> None:
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._descriptor)


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Hold the lock on `path` for the block. Yields whether it was taken, which is certain with `wait`."""
    lock = FileLock(path)
    try:
        yield lock.take(shared=shared, wait=wait)
    finally:
        lock.close()


@contextmanager
def deleting(folder: Path) -> Iterator[None]:
    """Wait until no writer relies on a file in `folder`, and keep writers out for the block."""
    with locked(folder / ".gate"), locked(folder / ".lock"):
        yield


def is_used(folder: Path) -> bool:
    """Whether the lock files of `deleting` exist."""
    return (folder / ".gate").exists() and (folder / ".lock").exists()


@contextmanager
def relying(folder: Path) -> Iterator[None]:
    """Keep `deleting` out for the block. A deleter that already waits goes first."""
    with locked(folder / ".gate", shared=True):
        pass
    with locked(folder / ".lock", shared=True):
        yield


class FileHolds:
    """The `databases.Holds` of a SQLite catalog, made of file locks."""

    def __init__(self, folder: Path) -> None:
        self._gate, self._lock = FileLock(folder / ".gate"), FileLock(folder / ".lock")
        self._count = 0

    async def take(self, count: int = 1) -> None:
        while not self._gate.take(shared=True, wait=False):
            await asyncio.sleep(0.05)
        if not self._count:
            self._lock.take(shared=True)
        self._count += count
        self._gate.release()

    def release(self, count: int) -> None:
        self._count -= count
        if not self._count:
            self._lock.release()

    def close(self) -> None:
        self._gate.close()
        self._lock.close()
