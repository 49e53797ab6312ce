"""What the catalog, the index and the embeddings share as SQLite files. It needs only the standard library."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pigcrawl.errors import PigcrawlError, StorageError

# Seconds for which `empty_logs` waits for readers.
_READERS_WAIT = 10


def check_version() -> None:
    """RETURNING and MATERIALIZED came with SQLite 3.35."""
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


def empty_logs(paths: Iterable[Path]) -> bool:
    """Cut the `-wal` files to nothing, since they keep old pages for as long as any process has the database open.

    Returns False if a reader still needs one of them.
    """
    deadline = time.monotonic() + _READERS_WAIT
    for path in paths:
        # Writers have to wait while it waits, so it tries briefly and often.
        with errors(path), closing(sqlite3.connect(path, timeout=0.5)) as database:
            database.execute("PRAGMA fullfsync = ON")
            while database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.1)
    return True
