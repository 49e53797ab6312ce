"""The dedup pipeline."""

import asyncio

from itemadapter import ItemAdapter

from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.job.keeper import Keeper
from pigcrawl.pipelines.base import EntryPipeline
from pigcrawl.store.catalog.writing.writer import in_vault


class DedupPipeline(EntryPipeline):
    """Adds `sha256`, `md5` and `duplicate`. A duplicate is marked and never dropped: its context is still news."""

    switch = "PIGCRAWL_DEDUP_ENABLED"

    def __init__(self, run: Keeper) -> None:
        super().__init__(run)
        # Each question takes a connection, of which a server has few.
        self._asking = asyncio.Semaphore(2)

    async def process(self, item: ItemAdapter, entry: Entry) -> None:
        if entry.body:
            digest = item["sha256"] = entry.body.sha256
            item["md5"] = entry.body.md5
            item["duplicate"] = self.run.unstored.meet(digest) or await self._is_stored(digest)

    async def _is_stored(self, digest: str) -> bool:
        """The catalog answers sooner than a bucket, and for nothing."""
        if self.run.vault.is_local:
            return self.run.vault.exists(digest)

        def ask() -> bool:
            with self.run.catalog.reading() as connection:
                return bool(in_vault(connection, [digest]))

        async with self._asking:
            return await asyncio.to_thread(ask)
