"""Writing a run's batches, one at a time and off the event loop."""

import asyncio
from collections.abc import Callable

from pigcrawl.store.catalog.databases import Holds
from pigcrawl.store.catalog.writing.writer import Batch, Writer


class Unstored:
    """The bytes that a run has met, until the catalog has them as stored. Half a digest tells them apart."""

    def __init__(self) -> None:
        self._keys: set[bytes] = set()

    def meet(self, digest: str) -> bool:
        """Returns whether it was there already."""
        is_known = (key := bytes.fromhex(digest[:32])) in self._keys
        self._keys.add(key)
        return is_known

    def forget(self, digests: list[str]) -> None:
        self._keys.difference_update(bytes.fromhex(digest[:32]) for digest in digests)


class Commits:
    """After one failure nothing more is written: later work may rest on the lost."""

    def __init__(self, writer: Writer, holds: Holds, unstored: Unstored) -> None:
        self.writer, self._holds, self._unstored = writer, holds, unstored
        self._turn, self._is_broken = asyncio.Lock(), False

    async def save(self, take: Callable[[], Batch | None]) -> list[str] | None:
        """Commit what `take` gives in its turn. Returns the unchanged addresses, or None if nothing is written."""
        async with self._turn:
            if (batch := take()) is None or self._is_broken:
                return None
            self._is_broken = True
            unchanged = await asyncio.to_thread(self.writer.commit, batch)
            self._is_broken = False
            stored = [file.sha256 for file in batch.files if file.path]
            self._holds.release(len(stored))
            self._unstored.forget(stored)
            return unchanged
