"""The catalog's database: opening it, migrating it, and transactions."""

import copy
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from typing import Any, Self

from sqlalchemy import Connection as Connection
from sqlalchemy import Row, Table
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from pigcrawl.errors import NotFoundError, StorageError
from pigcrawl.store import sqlite_files
from pigcrawl.store.catalog import migrations
from pigcrawl.store.catalog.databases import Database, Session
from pigcrawl.store.catalog.databases.read_only import ReadOnlySQLite
from pigcrawl.store.catalog.databases.sqlite import SQLite
from pigcrawl.store.catalog.revisions import revisions
from pigcrawl.store.home import Home
from pigcrawl.store.vault.vault import RECEIPT, Vault

#: A row that a query returns. Code outside `store` annotates with this and `Connection`, and imports no SQLAlchemy.
CatalogRow = Row[Any]
HOW_TO_RESTORE = (
    "To get back, move data/ away, copy a backup's data/ into its place, and run `pigcrawl verify --repair`"
)


class DamagedCatalogError(StorageError):
    """An error for a catalog that cannot be read, or that has gone from beside its vault."""

    def __init__(self, home: Home, how: str) -> None:
        super().__init__(f"the catalog {home.catalog} is {how}. {HOW_TO_RESTORE}")


def now() -> datetime:
    """The current time as the catalog stores it: UTC, with no time zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def timestamp(stored: datetime) -> str:
    """Format a time from the catalog as users see it, in ISO 8601."""
    return stored.replace(tzinfo=UTC).isoformat(timespec="seconds")


def upsert(connection: Connection, table: Table) -> Any:
    """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`, on either database."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


@contextmanager
def storage_errors(home: Home) -> Iterator[None]:
    """Turn a failure of the disk or the database into a StorageError that names the collection."""
    try:
        yield
    except DBAPIError as error:
        if isinstance(error.orig, sqlite3.DatabaseError) and sqlite_files.is_damage(error.orig):
            raise DamagedCatalogError(home, "damaged") from error
        place = "the catalog's database" if home.database_url else f"the collection in {home.root}"
        cause, _, _ = str(error.orig).partition("\n")
        raise StorageError(f"cannot use {place}: {cause}") from error
    except OSError as error:
        raise StorageError(f"cannot use the collection in {home.root}: {error.strerror or error}") from error


class Catalog:
    """An open catalog, at this release's schema. Threads may share it."""

    def __init__(self, home: Home, *, create: bool = False) -> None:
        sqlite_files.check_version()
        self.home = home
        self._session: Session | None = None
        with storage_errors(home):
            if not (create or home.database_url or home.catalog.exists()):
                _check_not_lost(home, "missing")
                raise NotFoundError(f"there is no collection in {home.root}: crawl a site, or set PIGCRAWL_HOME")
            if create:
                home.check_writable()
            self.database = _database(home)
            if not home.is_read_only:
                home.locks.mkdir(parents=True, exist_ok=True)
            try:
                with self.database.opening():
                    self._migrate(create=create)
            except BaseException:
                self.close()
                raise

    def reading(self) -> AbstractContextManager[Connection]:
        """A read transaction, which sees one consistent state of the catalog."""
        return self._guarded(self.database.transaction("read"))

    def writing(self, *, alone: bool = False) -> AbstractContextManager[Connection]:
        """A write transaction. On PostgreSQL it runs beside other writers, unless it is `alone`."""
        if self._session and not alone:
            return self._guarded(self._session.writing())
        return self._guarded(self.database.transaction("alone" if alone else "write"))

    def within(self, session: Session) -> Self:
        """A copy of this catalog that can write only while `session` still holds its locks."""
        bound = copy.copy(self)
        bound._session = session
        return bound

    def check(self) -> None:
        """Check the whole database's integrity. Raises DamagedCatalogError."""
        with storage_errors(self.home):
            if not self.database.is_sound():
                raise DamagedCatalogError(self.home, "damaged")

    def is_locked(self, name: str) -> bool:
        with storage_errors(self.home):
            return self.database.is_locked(name)

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def _guarded(self, transaction: AbstractContextManager[Connection]) -> Iterator[Connection]:
        with storage_errors(self.home), transaction as connection:
            yield connection

    def _migrate(self, *, create: bool) -> None:
        known = revisions()
        with self.reading() as connection:
            revision = migrations.revision(connection)
        if revision is None and not create:
            if self.home.database_url:
                raise NotFoundError("the database of PIGCRAWL_DATABASE_URL has no collection yet: crawl a site")
            _check_not_lost(self.home, "empty")
        if revision is not None and revision not in known:
            raise StorageError(
                f"the collection in {self.home.root} is from a newer release: upgrade pigcrawl to open it"
            )
        if revision != known[-1]:
            with self.writing(alone=True) as connection:
                # Another machine may have migrated it meanwhile.
                if (revision := migrations.revision(connection)) is None:
                    migrations.create(connection, self.database.schema())
                elif revision != known[-1]:
                    migrations.upgrade(connection)


def _check_not_lost(home: Home, how: str) -> None:
    """Raise if there is no catalog but the vault has files. Those from `Vault.put` alone leave a blank receipt."""
    if not home.vault_url and any(vault := Vault(home.vault, create=False)) and vault.mark(RECEIPT) != "":
        raise DamagedCatalogError(home, f"{how}, although the vault has files")


def _database(home: Home) -> Database:
    if not home.database_url:
        return ReadOnlySQLite(home) if home.is_read_only else SQLite(home)
    from pigcrawl.store.catalog.databases.postgres import Postgres

    return Postgres(home.database_url)
