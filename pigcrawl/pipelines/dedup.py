"""The dedup pipeline."""

import asyncio
from functools import cached_property

from pigcrawl.crawl.item import CrawledItem
from pigcrawl.pipelines.base import Stage
from pigcrawl.store.catalog.content import small_files
from pigcrawl.store.catalog.writing.writer import in_vault
from pigcrawl.store.vault.body import Body


class DedupPipeline(Stage):
    """The pipeline that adds `sha256`, `md5` and `duplicate`. It drops no duplicate, whose context is still new."""

    switch = "PIGCRAWL_DEDUP_ENABLED"

    async def process(self, item: CrawledItem) -> None:
        if body := item.content.body:
            item.rows.is_new = not (
                self.job.commits.has_met(body.sha256) or await self._is_stored(body, item.address.url)
            )
            item.update(sha256=body.sha256, md5=body.md5, duplicate=not item.rows.is_new)

    async def _is_stored(self, body: Body, url: str) -> bool:
        """For a bucket the catalog is asked, which is quicker and costs nothing."""
        storage, digest = self.job.storage, body.sha256
        if storage.vault.is_local:
            return (
                storage.vault.exists(digest)
                if small_files.is_small(url, body.size)
                else bool(storage.vault.place(digest))
            )

        def ask() -> bool:
            with storage.catalog.reading() as connection:
                return bool(in_vault(connection, [digest]))

        async with self._connections:
            return await asyncio.to_thread(ask)

    @cached_property
    def _connections(self) -> asyncio.Semaphore:
        """Each question takes a connection, of which a database server has few."""
        return asyncio.Semaphore(2)
