"""Handling the SQLite files of the catalog, the index and the embeddings, with only the standard library."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pigcrawl.errors import PigcrawlError, StorageError

# Seconds for which `empty_logs` waits for readers.
_READERS_WAIT = 10


def check_version() -> None:
    """Raise PigcrawlError if SQLite is older than 3.35, which brought RETURNING and MATERIALIZED."""
    if sqlite3.sqlite_version_info < (3, 35):
        raise PigcrawlError(
            f"SQLite 3.35 or later is needed, and this Python has {sqlite3.sqlite_version}: upgrade the system's"
            " SQLite, or use a Python that brings its own, such as uv's or conda's"
        )


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StorageError(f"cannot use {path}: {error}") from error


@contextmanager
def reading(path: Path, timeout: float = 5) -> Iterator[sqlite3.Connection]:
    """A connection to a file that exists, whether or not it may be written."""
    if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        # A read-only connection would leave a -wal and a -shm file behind.
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout, isolation_level=None, uri=True)) as database:
            yield database
    else:
        with unchanged(path), closing(connect_read_only(path)) as database:
            yield database


def scratch(path: Path | str, schema: str) -> sqlite3.Connection:
    """A new database for one process, which need not outlive a crash. With an empty path, it goes once it is closed."""
    database = sqlite3.connect(path)
    database.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE")
    database.executescript(schema)
    return database


def connect_read_only(path: Path) -> sqlite3.Connection:
    """Connect without making any file, and see what a running or killed writer committed. Use `unchanged` too."""
    # A copied collection may lack the -shm file. In exclusive mode, SQLite keeps that data in memory.
    lacks_shm = _has(path, "-wal") and not _has(path, "-shm")
    uri = f"{path.as_uri()}?mode=ro&vfs=unix-none" if lacks_shm else read_only_uri(path)
    database = sqlite3.connect(uri, isolation_level=None, check_same_thread=False, uri=True)
    if lacks_shm:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
    return database


def read_only_uri(path: Path) -> str:
    """A URI for reading. With `mode=ro` alone, SQLite would have to make any missing -wal and -shm files."""
    return f"{path.as_uri()}?mode=ro" + "&immutable=1" * (not _is_shared(path))


@contextmanager
def unchanged(path: Path) -> Iterator[None]:
    """Raises StorageError if a writer has changed the file under a reader that had no -shm file to lock."""
    before = None if _is_shared(path) else _stamp(path)
    try:
        yield
    finally:
        if before and before != _stamp(path):
            raise StorageError(f"another user has changed {path} while it was being read: try again")


def state(path: Path) -> object:
    """A value that changes whenever anything is committed to the file."""
    return _stamp(path), _stamp(Path(f"{path}-wal"))


def copy(source: Path, target: Path) -> None:
    """Copy one consistent state of `source` over `target`, in one transaction. Others may have either open."""
    with reading(source) as original, closing(sqlite3.connect(target)) as duplicate:
        duplicate.execute("PRAGMA fullfsync = ON")
        original.backup(duplicate)


def vacuum(path: Path, timeout: float) -> None:
    """Rewrite the file without its free pages, in one transaction. That needs room for a second copy."""
    with errors(path), closing(sqlite3.connect(path, timeout, isolation_level=None)) as database:
        database.execute("PRAGMA fullfsync = ON")
        database.execute("VACUUM")


def delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def empty_logs(paths: Iterable[Path]) -> bool:
    """Cut the `-wal` files to nothing, since they keep old pages for as long as any process has the database open.

    Returns False if a reader still needs one of them.
    """
    deadline = time.monotonic() + _READERS_WAIT
    for path in paths:
        # A waiting checkpoint blocks writers, so try briefly and often.
        with errors(path), closing(sqlite3.connect(path, timeout=0.5)) as database:
            database.execute("PRAGMA fullfsync = ON")
            while database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.1)
    return True


def _is_shared(path: Path) -> bool:
    """Whether a writer has the file open, or had it open when it was killed."""
    return _has(path, "-wal") and _has(path, "-shm")


def _has(path: Path, suffix: str) -> bool:
    return os.access(f"{path}{suffix}", os.F_OK)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
