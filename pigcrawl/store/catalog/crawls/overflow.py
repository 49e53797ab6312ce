"""Holding a job's URLs by their keys, in memory that does not grow with their number."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pigcrawl.items import Outcome
from pigcrawl.store import sqlite_files
from pigcrawl.store.catalog.crawls.addresses import Address

#: How many URLs may be added in memory before some are moved out again.
HEADROOM = 10_000
_RANGES = 2**23

# The file lasts for one run, so Python's own hash can index it.
_SCHEMA = """
    CREATE TABLE addresses (number INTEGER PRIMARY KEY, hash INTEGER, is_pending INTEGER, packed BLOB);
    CREATE INDEX by_hash ON addresses (hash);
    CREATE INDEX pending ON addresses (number) WHERE is_pending;
"""
_SAVE = """
    INSERT INTO addresses VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET is_pending = excluded.is_pending, packed = excluded.packed
"""


class Overflow:
    """A dict of `Address` objects that overflows into a scratch file. Raises StorageError.

    Only an object that nothing else refers to leaves memory, and it comes back when it is asked for. So no URL ever has
    two objects, and no change to one is lost.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: sqlite3.Connection | None = None
        self._in_memory: dict[str, Address] = {}
        # The URLs with their session ids, by number. A session id is never written to a disk.
        self._written: dict[int, str] = {}
        self._limit = HEADROOM
        # A byte for each range of hashes, set once the file has a URL in it. It spares most new URLs a query.
        self._may_have = bytearray()

    def add(self, key: str, address: Address) -> None:
        self._in_memory[key] = address

    def get(self, key: str) -> Address | None:
        if (address := self._in_memory.get(key)) or not (self._file and self._may_have[hash(key) % _RANGES]):
            return address
        with sqlite_files.errors(self._path):
            rows = self._file.execute("SELECT packed FROM addresses WHERE hash = ?", (hash(key),)).fetchall()
        for its_key, values in (pickle.loads(packed) for (packed,) in rows):
            if its_key == key:
                return self._bring_back(key, values)
        return None

    def pending(self) -> Iterator[Address]:
        """Yield the pending URLs, loading each only when it is reached. Do not call `trim` meanwhile."""
        yield from [address for address in self._in_memory.values() if address.outcome == Outcome.PENDING]
        with sqlite_files.errors(self._path):
            for (packed,) in self._file.execute("SELECT packed FROM addresses WHERE is_pending") if self._file else ():
                key, values = pickle.loads(packed)
                if key not in self._in_memory:
                    yield self._bring_back(key, values)

    def trim(self) -> None:
        if len(known := self._in_memory) < self._limit:
            return
        keys = list(known)
        with sqlite_files.errors(self._path), self._open() as file:
            file.executemany(_SAVE, (_row(key, known[key]) for key in keys))
        for key in keys:
            number, written = known[key].number, known[key].written
            self._may_have[hash(key) % _RANGES] = 1
            if in_use := weakref.ref(known.pop(key))():
                known[key] = in_use
            elif written:
                self._written[number] = written
        self._limit = len(known) + max(HEADROOM, len(known) // 10)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _bring_back(self, key: str, values: tuple[Any, ...]) -> Address:
        address = self._in_memory[key] = Address(*values)
        address.written = self._written.pop(address.number, None)
        return address

    def _open(self) -> sqlite3.Connection:
        if not self._file:
            self._file, self._may_have = sqlite_files.scratch(self._path, _SCHEMA), bytearray(_RANGES)
        return self._file


def _row(key: str, address: Address) -> tuple[int, int, bool, bytes]:
    return address.number, hash(key), address.outcome == Outcome.PENDING, pickle.dumps((key, address.values()))
