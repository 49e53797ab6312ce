"""The catalog on a PostgreSQL server, for any number of machines. Writers run side by side, under advisory locks."""

import asyncio
import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, delete, exists, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from pigcrawl.errors import ArgumentError, StorageError, missing_extra
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.databases import TransactionMode
from pigcrawl.store.catalog.databases.postgres_schema import arrivals, schema, stop_requests

#: Seconds of silence after which a writer counts as dead, and loses its locks.
LEASE = 60
_HEARTBEAT = 0.25
_JOB = "pigcrawl job"
# A server that has vanished is given up after half a minute. The URL may say otherwise.
_CONNECTING = {
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_SETTINGS = {
    # The server drops a client machine that has vanished, and frees its locks.
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    # Cursors are read to their end.
    "cursor_tuple_fraction": "1",
}
_ACTIVITY = sa.table(
    "pg_stat_activity",
    *map(sa.column, ("pid", "datname", "application_name", "wait_event_type", "query_start", "state_change")),
)


def _key(name: str) -> ColumnElement[int]:
    return sa.literal(
        int.from_bytes(hashlib.sha256(f"pigcrawl {name}".encode()).digest()[:8], signed=True), sa.BigInteger
    )


_WRITING, _LOG, _GATE, _VAULT = map(_key, ("writing", "log", "vault gate", "vault"))


def parsed(url: str) -> sa.URL:
    """Parse a database URL. Raises ArgumentError, which never repeats the URL: it may have a password."""
    with suppress(sa.exc.ArgumentError, ValueError):
        found = sa.make_url(url)
        if found.get_backend_name() in ("postgresql", "postgres") and "@" not in (found.host or ""):
            return found.set(drivername="postgresql+psycopg")
    raise ArgumentError("wrong PIGCRAWL_DATABASE_URL: give postgresql://USER:PASSWORD@HOST/NAME, with %40 for an @")


def _lease(setting: str, *, is_local: bool) -> ColumnElement[Any]:
    return func.set_config(setting, f"{LEASE}s", is_local)


class Postgres:
    """The `Database` for a catalog on a PostgreSQL server."""

    is_shared = True
    inbox = arrivals

    def __init__(self, url: str) -> None:
        found = parsed(url)
        if not find_spec("psycopg"):
            raise missing_extra("PostgreSQL", "postgres")
        options = {name: value for name, value in _CONNECTING.items() if name not in found.query}
        options |= {"client_encoding": "utf8", "application_name": "pigcrawl"}  # type: ignore[dict-item]
        self._engine = sa.create_engine(found, connect_args=options, pool_pre_ping=True, pool_size=3, max_overflow=-1)
        sa.event.listen(self._engine, "connect", _configure)

    def schema(self) -> sa.MetaData:
        return schema()

    def opening(self) -> AbstractContextManager[object]:
        return nullcontext()

    @contextmanager
    def transaction(self, mode: TransactionMode) -> Iterator[Connection]:
        level = "REPEATABLE READ" if mode == "read" else "READ COMMITTED"
        with self._engine.connect().execution_options(isolation_level=level) as connection, connection.begin():
            if mode == "alone":
                connection.execute(select(func.pg_advisory_xact_lock(_WRITING)))
            elif mode == "write":
                _take_writer_lock(connection)
            yield connection

    def take_in_changes(self) -> None:
        """Only this step draws log ids. If writers did, an id could be committed behind what an index has read."""
        with self.transaction("write") as connection:
            if connection.scalar(select(exists(arrivals))):
                connection.execute(select(func.pg_advisory_xact_lock(_LOG)))
                taken = delete(arrivals).returning(arrivals.c.url).cte()
                connection.execute(insert(models.changes).from_select(["url"], select(taken.c.url)))

    def session(self) -> "_Session":
        self._end_silent_sessions()
        connection = self._engine.connect().execution_options(isolation_level="READ COMMITTED")
        # Closing the connection must free its locks, so it must not go back to the pool.
        connection.detach()
        return _Session(connection)

    def is_locked(self, name: str) -> bool:
        self._end_silent_sessions()
        with self._engine.begin() as connection:
            return not connection.scalar(select(func.pg_try_advisory_xact_lock_shared(_key(name))))

    @contextmanager
    def deleting(self, vault: Path) -> Iterator[None]:
        with self._engine.begin() as connection:
            for lock in (_GATE, _VAULT):
                connection.execute(select(func.pg_advisory_xact_lock(lock)))
            yield

    @contextmanager
    def relying(self, vault: Path) -> Iterator[None]:
        with self._engine.begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock_shared(_VAULT)))
            yield

    def ask_to_stop(self, key: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(insert(stop_requests).values(key=key).on_conflict_do_nothing())

    def is_asked_to_stop(self, key: str) -> bool:
        with self._engine.begin() as connection:
            return bool(connection.scalar(select(exists().where(stop_requests.c.key == key))))

    def is_sound(self) -> bool:
        """Always true: the server enforces foreign keys, and has its own tools for checking its pages."""
        return True

    def close(self) -> None:
        self._engine.dispose()

    def _end_silent_sessions(self) -> None:
        """End jobs that are past their lease. The server's time-outs miss a client that froze amid a batch."""
        last = func.greatest(_ACTIVITY.c.query_start, _ACTIVITY.c.state_change)
        silent = select(func.pg_terminate_backend(_ACTIVITY.c.pid, 1000)).where(
            _ACTIVITY.c.datname == func.current_database(),
            _ACTIVITY.c.application_name == _JOB,
            _ACTIVITY.c.wait_event_type == "Client",
            last < func.clock_timestamp() - timedelta(seconds=LEASE),
        )
        with self._engine.begin() as connection:
            connection.execute(silent)


class _Session:
    """A `Session` on one connection that both locks and writes, so that nothing commits once a lock is lost."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._turn, self._closing = threading.RLock(), threading.Event()
        self._loss: Exception | None = None
        self._job_key = ""
        self._is_asked_to_stop = self.deleter_waits = False
        self.ask(_lease("idle_session_timeout", is_local=False), func.set_config("application_name", _JOB, False))
        threading.Thread(target=self._heartbeat, daemon=True).start()

    def take(self, name: str) -> bool:
        return bool(self.ask(func.pg_try_advisory_lock(_key(name)))[0])

    def release(self, name: str) -> None:
        self.ask(func.pg_advisory_unlock(_key(name)))

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._transaction() as connection:
            _take_writer_lock(connection)
            yield connection

    def holds(self, vault: Path) -> "_Holds":
        return _Holds(self)

    def listen(self, key: str) -> Callable[[], bool]:
        with self._transaction() as connection:
            connection.execute(delete(stop_requests).filter_by(key=key))
            self._job_key = key
        return lambda: self._is_asked_to_stop or bool(self._loss)

    def close(self) -> None:
        self._closing.set()
        with self._turn:
            # Otherwise the server would free the locks only a moment after the connection has closed.
            with suppress(DBAPIError, StorageError):
                self.ask(func.pg_advisory_unlock_all())
            self._connection.close()

    def ask(self, *values: ColumnElement[Any]) -> Any:
        with self._transaction() as connection:
            return connection.execute(select(*values)).one()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._turn:
            # SQLAlchemy would connect again, without the locks.
            if self._loss:
                raise self._loss
            try:
                with self._connection.begin():
                    yield self._connection
            except BaseException as error:
                # An interrupt in the middle of a statement closes the connection too.
                if self._connection.invalidated:
                    interrupt = StorageError("an interrupt has closed the connection to the catalog's database")
                    self._loss = error if isinstance(error, DBAPIError) else interrupt
                raise

    def _heartbeat(self) -> None:
        """Renew the lease and poll for requests. It runs in a thread, so a merely busy process keeps its locks."""
        while not self._closing.wait(_HEARTBEAT) and not self._loss:
            with self._turn, suppress(DBAPIError, StorageError):
                if not self._closing.is_set():
                    is_asked = exists().where(stop_requests.c.key == self._job_key)
                    self._is_asked_to_stop, is_open = self.ask(is_asked, func.pg_try_advisory_xact_lock_shared(_GATE))
                    self.deleter_waits = not is_open


class _Holds:
    def __init__(self, session: _Session) -> None:
        self._session, self._count, self._taking = session, 0, asyncio.Lock()

    async def take(self, count: int = 1) -> None:
        async with self._taking:
            while self._count and self._session.deleter_waits:
                await asyncio.sleep(0.05)
            # The server, too, refuses the shared lock while a deleter waits.
            taking = func.pg_try_advisory_lock_shared(_VAULT)
            while not self._count and not (await asyncio.to_thread(self._session.ask, taking))[0]:
                await asyncio.sleep(0.05)
            self._count += count

    def release(self, count: int) -> None:
        self._count -= count
        if count and not self._count:
            self._session.ask(func.pg_advisory_unlock_shared(_VAULT))


def _take_writer_lock(connection: Connection) -> None:
    # A frozen writer must time out, since others may be waiting for the rows that it has locked.
    lease = _lease("idle_in_transaction_session_timeout", is_local=True)
    connection.execute(select(lease, func.pg_advisory_xact_lock_shared(_WRITING)))


def _configure(connection: Any, _: object) -> None:
    if connection.info.server_version < 140000 or connection.info.parameter_status("server_encoding") != "UTF8":
        raise StorageError("the catalog needs PostgreSQL 14 or later, and a database with the encoding UTF8")
    for setting in _SETTINGS.items():
        connection.execute("SELECT set_config(%s, %s, false)", setting)
    connection.commit()
