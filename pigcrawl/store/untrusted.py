"""Opening an archive's SQLite databases safely, since a stranger may have made them."""

import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pigcrawl.errors import StorageError
from pigcrawl.store import sqlite_files

#: What reading a damaged or forged file may raise.
DAMAGE = (sqlite3.Error, ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)

_LONGEST_VALUE = 64 * 2**20


def save(path: Path, pieces: Iterable[bytes], size: int) -> None:
    """Copy a database out of an archive, because SQLite can only open a separate file."""
    if size > 0.9 * shutil.disk_usage(path.parent).free:
        raise StorageError(f"a part of the archive needs {size:,} bytes in the temporary folder: set TMPDIR to another")
    with path.open("wb") as file:
        file.writelines(pieces)


@contextmanager
def opened(path: Path, seconds: float = 20) -> Iterator[sqlite3.Connection]:
    """Open a database read-only. Its queries are interrupted once `seconds` have passed."""
    sqlite_files.check_version()
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
        deadline = time.monotonic() + seconds
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        for pragma in ("trusted_schema = OFF", "cell_size_check = ON"):
            connection.execute(f"PRAGMA {pragma}")
        # A view could pose as a table, and compute anything.
        if connection.execute("SELECT 1 FROM sqlite_master WHERE sql LIKE 'CREATE VIEW%' OR type = 'view'").fetchone():
            raise sqlite3.DatabaseError("it has views")
        yield connection
