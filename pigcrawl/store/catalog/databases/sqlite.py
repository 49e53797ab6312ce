"""The catalog as a file, for the processes of one machine. Its writers take turns, and its locks are files."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, MetaData, create_engine, event

from pigcrawl.store import locks
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.databases import TransactionMode
from pigcrawl.store.home import Home

#: Seconds to wait for another process's write.
BUSY_TIMEOUT = 600
# Without `fullfsync`, macOS leaves a commit in the drive's cache. Other systems ignore it.
_PRAGMAS = ("fullfsync = ON", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON")


class SQLite:
    """The `Database` for a catalog in a SQLite file."""

    is_shared = False
    inbox = models.changes

    def __init__(self, home: Home) -> None:
        self._locks = home.locks
        self._engine = self._new_engine(home)

    def schema(self) -> MetaData:
        return models.metadata

    def opening(self) -> AbstractContextManager[object]:
        # Turning WAL on does not wait for other processes, so first connections take turns.
        return locks.locked(self._locks / "schema")

    @contextmanager
    def transaction(self, mode: TransactionMode) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            # Python's driver begins no transaction for reads or schema changes, so it is told to begin none at all.
            connection.exec_driver_sql("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
            yield connection

    def take_in_changes(self) -> None:
        """Nothing to do: writers commit in the order of their ids, so they write straight to the log."""

    def session(self) -> "_Session":
        return _Session(self, self._locks)

    def is_locked(self, name: str) -> bool:
        with locks.locked(self._locks / name, shared=True, wait=False) as is_free:
            return not is_free

    def deleting(self, vault: Path) -> AbstractContextManager[object]:
        return locks.deleting(vault)

    def relying(self, vault: Path) -> AbstractContextManager[object]:
        return locks.relying(vault)

    def ask_to_stop(self, key: str) -> None:
        _stop_request(self._locks, key).touch()

    def is_asked_to_stop(self, key: str) -> bool:
        return _stop_request(self._locks, key).exists()

    def is_sound(self) -> bool:
        with self.transaction("read") as connection:
            is_whole = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            return is_whole and not connection.exec_driver_sql("PRAGMA foreign_key_check").first()

    def close(self) -> None:
        self._engine.dispose()

    def _new_engine(self, home: Home) -> Engine:
        url = URL.create("sqlite", database=str(home.catalog))
        engine = create_engine(url, connect_args={"timeout": BUSY_TIMEOUT, "isolation_level": None})
        event.listen(engine, "connect", _configure)
        return engine


class _Session:
    def __init__(self, database: SQLite, folder: Path) -> None:
        self._database, self._folder = database, folder
        self._locks: dict[str, locks.FileLock] = {}
        self._open = ExitStack()

    def take(self, name: str) -> bool:
        if name not in self._locks:
            self._locks[name] = self._open.enter_context(closing(locks.FileLock(self._folder / name)))
        return self._locks[name].take(wait=False)

    def release(self, name: str) -> None:
        self._locks[name].release()

    def writing(self) -> AbstractContextManager[Connection]:
        return self._database.transaction("write")

    def holds(self, vault: Path) -> locks.FileHolds:
        return self._open.enter_context(closing(locks.FileHolds(vault)))

    def listen(self, key: str) -> Callable[[], bool]:
        (request := _stop_request(self._folder, key)).unlink(missing_ok=True)
        return request.exists

    def close(self) -> None:
        self._open.close()


def _stop_request(folder: Path, key: str) -> Path:
    return folder / f"{key}.stop"


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
