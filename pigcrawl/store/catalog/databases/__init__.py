"""What the catalog needs of a database beyond SQL: transactions, locks between processes, and the order of changes."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol

from sqlalchemy import Connection, MetaData, Table

#: An `alone` transaction is a write that keeps all other writers out.
TransactionMode = Literal["read", "write", "alone"]


class Holds(Protocol):
    """A writer's count of the files that it has stored but not yet recorded. Each keeps `Database.deleting` out.

    A busy writer always has some holds, so it takes no new one while a deleter waits.
    """

    async def take(self, count: int = 1) -> None: ...

    def release(self, count: int) -> None: ...


class Session(Protocol):
    """A set of locks that last until it is closed or its process dies, and the writes that depend on them."""

    def take(self, name: str) -> bool:
        """Take the named lock without waiting. Returns False if another session has it."""

    def release(self, name: str) -> None: ...

    def writing(self) -> AbstractContextManager[Connection]:
        """A write transaction. Once the locks have been lost, it always fails."""

    def holds(self, vault: Path) -> Holds: ...

    def listen(self, key: str) -> Callable[[], bool]:
        """Clear any request to stop the job with this key. Returns a function that tells whether it has to stop."""

    def close(self) -> None: ...


class Database(Protocol):
    """The interface that the SQLite and PostgreSQL back ends share."""

    #: Other machines may use it.
    is_shared: bool
    #: Where writers log changes: see `changes.py`.
    inbox: Table

    def schema(self) -> MetaData: ...

    def opening(self) -> AbstractContextManager[object]:
        """The context in which a process runs its first transactions."""

    def transaction(self, mode: TransactionMode) -> AbstractContextManager[Connection]: ...

    def take_in_changes(self) -> None:
        """Move what has been committed to the `inbox` to the end of the log."""

    def session(self) -> Session: ...

    def is_locked(self, name: str) -> bool:
        """Whether a session holds the named lock."""

    def deleting(self, vault: Path) -> AbstractContextManager[object]:
        """Wait until no writer relies on a file of the vault, and keep writers out for the block."""

    def relying(self, vault: Path) -> AbstractContextManager[object]:
        """Keep `deleting` out for the block. A deleter that already waits goes first."""

    def ask_to_stop(self, key: str) -> None: ...

    def is_asked_to_stop(self, key: str) -> bool: ...

    def is_sound(self) -> bool: ...

    def close(self) -> None: ...
