"""What the catalog needs of a database beyond SQL: transactions, locks between processes, and the order of changes."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol

from sqlalchemy import Connection, MetaData, Table

#: A writer is `alone` if no other may come between.
TransactionMode = Literal["read", "write", "alone"]


class Holds(Protocol):
    """A writer's side of `Database.deleting`: one hold for each file that it has stored but not yet recorded.

    A busy writer always has some, so it takes no new one while a deleter waits.
    """

    async def take(self, count: int = 1) -> None: ...

    def release(self, count: int) -> None: ...


class Session(Protocol):
    """Locks that last until it is closed or its process dies, and the writing that rests on them."""

    def take(self, name: str) -> bool:
        """Returns at once, with False if another has it."""

    def release(self, name: str) -> None: ...

    def writing(self) -> AbstractContextManager[Connection]:
        """Fails for good once the locks have been lost."""

    def holds(self, vault: Path) -> Holds: ...

    def listen(self, key: str) -> Callable[[], bool]:
        """Forget any request to stop the job with this key. The result tells whether it has to stop."""

    def close(self) -> None: ...


class Database(Protocol):
    #: Other machines may use it.
    is_shared: bool
    #: Where writers log changes: see `changes.py`.
    inbox: Table

    def schema(self) -> MetaData: ...

    def opening(self) -> AbstractContextManager[object]:
        """For the first transactions of a process."""

    def transaction(self, mode: TransactionMode) -> AbstractContextManager[Connection]: ...

    def take_in_changes(self) -> None:
        """Move what has been committed to the `inbox` to the end of the log."""

    def session(self) -> Session: ...

    def is_locked(self, name: str) -> bool:
        """Whether a session has it."""

    def deleting(self, vault: Path) -> AbstractContextManager[object]:
        """Wait until no writer relies on a file of the vault, and keep writers out for the block."""

    def relying(self, vault: Path) -> AbstractContextManager[object]:
        """Keep `deleting` out for the block, after any that already waits."""

    def ask_to_stop(self, key: str) -> None: ...

    def is_asked_to_stop(self, key: str) -> bool: ...

    def is_sound(self) -> bool: ...

    def close(self) -> None: ...
