"""A run's addresses by their keys, in memory that does not grow with those that are settled."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pigcrawl.errors import StorageError
from pigcrawl.items import Outcome
from pigcrawl.store.addresses import Address

#: So many more addresses than at the last time make it move some out of memory.
HEADROOM = 10_000

# The file lasts for one run, so it need not outlive a crash, and Python's own hash can index it.
_SETUP = """
    PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;
    CREATE TABLE addresses (number INTEGER PRIMARY KEY, hash INTEGER, packed BLOB);
    CREATE INDEX by_hash ON addresses (hash);
"""


class Overflow:
    """A settled address that nothing else refers to goes to a scratch file, and comes back when it is asked for.

    So there is never a second object for an address, and no change to one is lost. Raises StorageError.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: sqlite3.Connection | None = None
        #: Every pending address is among these.
        self.in_memory: dict[str, Address] = {}
        self._limit = HEADROOM

    def get(self, key: str) -> Address | None:
        if (address := self.in_memory.get(key)) or not self._file:
            return address
        with self._errors():
            rows = self._file.execute("SELECT packed FROM addresses WHERE hash = ?", (hash(key),)).fetchall()
        for its_key, values in (pickle.loads(packed) for (packed,) in rows):
            if its_key == key:
                return self.in_memory.setdefault(key, Address(*values))
        return None

    def trim(self) -> None:
        if len(self.in_memory) < self._limit:
            return
        known = self.in_memory
        # A session id is never written to a disk.
        keys = [key for key, each in known.items() if each.outcome != Outcome.PENDING and not each.written]
        rows = ((known[key].number, hash(key), pickle.dumps((key, known[key].values()))) for key in keys)
        with self._errors(), self._open() as file:
            file.executemany(
                "INSERT INTO addresses VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET packed = excluded.packed", rows
            )
        for key in keys:
            if in_use := weakref.ref(known.pop(key))():
                known[key] = in_use
        self._limit = len(known) + max(HEADROOM, len(known) // 10)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _open(self) -> sqlite3.Connection:
        if not self._file:
            file = sqlite3.connect(self._path)
            file.executescript(_SETUP)
            self._file = file
        return self._file

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"cannot use {self._path}: {error}") from error
