"""Making files survive a power cut."""

import ctypes
import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def sync_each(paths: Iterable[Path], folder: Path) -> None:
    """Make these files and folders durable. `folder` is on the same drive."""
    for path in paths:
        with _opened(path) as descriptor:
            os.fsync(descriptor)
    # On macOS, fsync leaves the data in the drive's cache. One F_FULLFSYNC then flushes it for all of them.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        # Some file systems, such as network shares, do not have it.
        with _opened(folder) as descriptor, suppress(OSError):
            fcntl.fcntl(descriptor, full_sync)


def sync_file_system(folder: Path) -> bool:
    """Make all of `folder`'s file system durable. Returns False where the system has no call for that."""
    if not (syncfs := getattr(ctypes.CDLL(None, use_errno=True), "syncfs", None)):
        return False
    with _opened(folder) as descriptor:
        if syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    return True


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
