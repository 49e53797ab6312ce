"""The catalog of a collection that this process may not write to. Another user's crawl may still be writing to it."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, create_engine

from pigcrawl.store import cache, locks, sqlite_files
from pigcrawl.store.catalog import migrations
from pigcrawl.store.catalog.databases import TransactionMode
from pigcrawl.store.catalog.databases.sqlite import SQLite
from pigcrawl.store.catalog.revisions import revisions
from pigcrawl.store.home import Home


class ReadOnlySQLite(SQLite):
    """A catalog file that is only read. If its schema is old, a migrated copy in the cache is read instead."""

    def __init__(self, home: Home) -> None:
        self._home = home
        #: The last seen state of the catalog's files, and the file to read until that state changes.
        self._chosen: tuple[object, Path] = (None, home.catalog)
        super().__init__(home)

    def opening(self) -> AbstractContextManager[object]:
        return nullcontext()

    @contextmanager
    def transaction(self, mode: TransactionMode) -> Iterator[Connection]:
        if mode != "read":
            raise self._home.read_only_error()
        with sqlite_files.unchanged(self._home.catalog), super().transaction(mode) as connection:
            yield connection

    def session(self) -> Any:
        raise self._home.read_only_error()

    def ask_to_stop(self, key: str) -> None:
        raise self._home.read_only_error()

    def is_locked(self, name: str) -> bool:
        return (self._locks / name).exists() and super().is_locked(name)

    def deleting(self, vault: Path) -> AbstractContextManager[object]:
        return locks.deleting(vault) if locks.is_used(vault) else nullcontext()

    def _new_engine(self, home: Home) -> Engine:
        # How the file must be opened depends on whether a writer has it just now, so no connection is kept.
        return create_engine("sqlite://", creator=self._connect, poolclass=NullPool)

    def _connect(self) -> sqlite3.Connection:
        state = sqlite_files.state(self._home.catalog)
        if state != self._chosen[0] or not self._chosen[1].exists():
            self._chosen = state, self._migrated(state) if self._is_outdated() else self._home.catalog
        return sqlite_files.connect_read_only(self._chosen[1])

    def _is_outdated(self) -> bool:
        engine = create_engine(
            "sqlite://", creator=lambda: sqlite_files.connect_read_only(self._home.catalog), poolclass=NullPool
        )
        with engine.connect() as connection:
            return migrations.revision(connection) in revisions()[:-1]

    def _migrated(self, state: object) -> Path:
        folder = cache.folder(self._home)
        copy = folder / f"catalog-{hashlib.sha256(repr((state, revisions())).encode()).hexdigest()[:16]}.db"
        with locks.locked(folder / "migrating"):
            if not copy.exists():
                for outdated in folder.glob("catalog-*"):
                    outdated.unlink()
                shutil.rmtree((draft := Home(folder / "draft")).root, ignore_errors=True)
                draft.catalog.parent.mkdir(parents=True)
                sqlite_files.copy(self._home.catalog, draft.catalog)
                with closing(SQLite(draft)) as database, database.transaction("alone") as connection:
                    migrations.upgrade(connection)
                draft.catalog.replace(copy)
        return copy
