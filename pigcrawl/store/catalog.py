"""The catalog's database: opening it, migrating it, and transactions."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from pigcrawl.errors import NotFoundError, StorageError
from pigcrawl.store import locks, migrations
from pigcrawl.store.home import Home

#: Seconds to wait for another process's write.
PATIENCE = 600


def now() -> datetime:
    """The time, as the catalog stores it."""
    return datetime.now(UTC).replace(tzinfo=None)


def timestamp(stored: datetime) -> str:
    """A time from the catalog, as users get it."""
    return stored.replace(tzinfo=UTC).isoformat(timespec="seconds")


@contextmanager
def storage_errors(home: Home) -> Iterator[None]:
    """Turn a failure of the disk or the database into a StorageError that names the collection."""
    try:
        yield
    except (OSError, DBAPIError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error.strerror or error
        is_read_only = isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS)
        advice = "; even reading it needs the right to write in data/" * is_read_only
        raise StorageError(f"cannot use the collection in {home.root}: {cause}{advice}") from error


class Catalog:
    """An open catalog, at this release's schema. Threads may share it."""

    def __init__(self, home: Home, *, create: bool = False) -> None:
        self.home = home
        with storage_errors(home):
            if not create and not home.catalog.exists():
                raise NotFoundError(f"there is no collection in {home.root}: crawl a site, or set PIGCRAWL_HOME")
            home.locks.mkdir(parents=True, exist_ok=True)
            url = URL.create("sqlite", database=str(home.catalog))
            self._engine = create_engine(url, connect_args={"timeout": PATIENCE, "isolation_level": None})
            event.listen(self._engine, "connect", _configure)
            # Turning WAL on does not wait for other processes, so first connections take turns.
            with locks.locked(home.locks / "schema"):
                self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that sees one state of the catalog."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that no other writer can come between."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with storage_errors(self.home), self._engine.begin() as connection:
            # Python's driver begins no transaction for reads or schema changes, so it is told to begin none at all.
            connection.exec_driver_sql(begin)
            yield connection

    def _migrate(self) -> None:
        known = migrations.revisions()
        with self.reading() as connection:
            revision = migrations.revision(connection)
        if revision is not None and revision not in known:
            raise StorageError(
                f"the collection in {self.home.root} is from a newer release: upgrade pigcrawl to open it"
            )
        if revision != known[-1]:
            with self.writing() as connection:
                (migrations.upgrade if revision else migrations.create)(connection)


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
