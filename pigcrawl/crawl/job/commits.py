"""Writing a run's batches to the catalog: four times a second, one at a time, and off the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from scrapy.signalmanager import SignalManager

from pigcrawl import signals
from pigcrawl.crawl.frontier.table import UrlTable
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.job.storage import Storage
from pigcrawl.crawl.stopper import Interrupted, Stopper
from pigcrawl.store.catalog.catalog import storage_errors
from pigcrawl.store.catalog.writing.writer import BatchWriter

#: Seconds between commits, and between checks for Ctrl-C or a request to stop.
_COMMIT_EVERY = 0.25


class Commits:
    """The loop that commits what the recorder has collected.

    After one failure it writes nothing more, because later work may depend on what was lost.
    """

    def __init__(
        self,
        storage: Storage,
        writer: BatchWriter,
        table: UrlTable,
        recorder: Recorder,
        stopper: Stopper,
        bus: SignalManager,
    ) -> None:
        self._storage, self._writer, self._table, self._recorder = storage, writer, table, recorder
        self._stopper, self._bus = stopper, bus
        self._turn, self._closing, self._is_broken = asyncio.Lock(), asyncio.Event(), False
        #: Half the SHA-256 of each body that has reached the dedup pipeline, until the catalog has it as stored.
        self._uncommitted: set[bytes] = set()

    def start(self, on_tick: list[Callable[[], None]]) -> None:
        self._ticker = asyncio.ensure_future(self._tick(on_tick))

    async def close(self) -> None:
        self._closing.set()
        await self._ticker
        await self.flush()

    def has_met(self, digest: str) -> bool:
        """Whether an earlier item of this run had these bytes, which the catalog may not show yet. Remembers them."""
        is_known = (key := bytes.fromhex(digest[:32])) in self._uncommitted
        self._uncommitted.add(key)
        return is_known

    async def expect_files(self, digests: list[str]) -> None:
        """Call before putting files into the vault. No purge can delete them until their rows are committed."""
        await self._storage.holds.take(len(digests))
        self._writer.loose.add(*digests)

    async def flush(self) -> None:
        """Commit now. A storage error stops the run."""
        with self._stopper.at_errors(), storage_errors(self._storage.home):
            if await self._commit():
                self._bus.send_catch_log(signals.batch_committed, counts=self._table.counts)
            self._table.known.trim()
            if not self._stopper.is_stopping:
                self._storage.disk_space.check()

    def flush_before_start(self) -> None:
        """Commit at once, while no item is under way. Raises StorageError."""
        with storage_errors(self._storage.home):
            if batch := self._recorder.take_batch():
                self._writer.commit(batch)
            self._table.known.trim()

    async def flush_and_run(self, step: Callable[[], Awaitable[None]]) -> None:
        """Run a step that reads the catalog, and so needs everything committed. A stop interrupts it."""
        with self._stopper.at_errors(), suppress(Interrupted):
            await self.flush()
            async with self._stopper.interruptible():
                with storage_errors(self._storage.home):
                    await step()

    async def _commit(self) -> bool:
        async with self._turn:
            if (batch := self._recorder.take_batch()) is None or self._is_broken:
                return False
            self._is_broken = True
            unchanged = await asyncio.to_thread(self._writer.commit, batch)
            self._is_broken = False
        self._storage.holds.release(sum(bool(file.path) for file in batch.files))
        self._uncommitted.difference_update(bytes.fromhex(file.sha256[:32]) for file in batch.files if file.is_kept)
        for url in unchanged:
            self._table.mark_unchanged(url)
        return True

    async def _tick(self, on_tick: list[Callable[[], None]]) -> None:
        while not self._closing.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), _COMMIT_EVERY)
            for call in on_tick:
                call()
            if self._storage.claim.is_asked_to_stop():
                self._stopper.stop()
            await self.flush()
