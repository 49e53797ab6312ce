"""A job while it runs, whether its spider is ours or another project's."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from scrapy.crawler import Crawler

from pigcrawl import signals
from pigcrawl.crawl.fetch import partials
from pigcrawl.crawl.frontier.table import UrlTable
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.commits import Commits
from pigcrawl.crawl.job.intake import Intake
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.job.reporter import Reporter
from pigcrawl.crawl.job.storage import Storage
from pigcrawl.crawl.stopper import Stopper
from pigcrawl.errors import StorageError
from pigcrawl.items import Item
from pigcrawl.store.catalog.content import captures
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.reports import summary
from pigcrawl.store.catalog.writing.writer import BatchWriter

_REPLAYED_AT_ONCE = 200


class ActiveJob:
    """The parts that store a job's items, and the closing of the job. The pipelines work with these."""

    def __init__(
        self,
        crawler: Crawler,
        row: Job,
        storage: Storage,
        table: UrlTable,
        recorder: Recorder,
        intake: Intake,
        stopper: Stopper,
    ) -> None:
        self.row, self.storage, self.recorder, self.intake, self.stopper = row, storage, recorder, intake, stopper
        #: The `process` methods of those of our pipelines that are on, in order.
        self.stages: list[Callable[[CrawledItem], Awaitable[None]]] = []
        writer = BatchWriter(storage.catalog, storage.vault, row.id, row.part_of)
        self.commits = Commits(storage, writer, table, recorder, stopper, crawler.signals)
        self._table, self._bus, self._reporter = table, crawler.signals, Reporter(crawler, table)

    def start(self, on_tick: Callable[[], None] = lambda: None) -> None:
        """Begin to commit. `on_tick` is called before each commit."""
        self.commits.start([on_tick, self._reporter.log_progress])

    @property
    def is_behind(self) -> bool:
        """Whether so much waits to be stored that nothing more should be fetched."""
        return self.recorder.is_behind or self.storage.vault.is_behind

    async def earlier_items(self, numbers: Sequence[int]) -> AsyncIterator[Item]:
        """The items of the URLs with these numbers, which earlier runs have kept."""
        with self.stopper.at_errors():
            for start in range(0, len(numbers), _REPLAYED_AT_ONCE):
                with self.storage.catalog.reading() as connection:
                    items = captures.kept_items(
                        connection, self.row.id, list(numbers[start : start + _REPLAYED_AT_ONCE])
                    )
                digests = [item["sha256"] for item in items if "sha256" in item]
                places = await asyncio.to_thread(self.storage.vault.places, digests)
                for item in items:
                    if self.row.keywords:
                        item["keywords"] = self.row.keywords
                    if place := places.get(item.get("sha256", "")):
                        item["vault_path"] = str(place)
                    yield item

    async def close(self, conclude: Callable[[], tuple[str, list[str]]]) -> None:
        """Commit the rest and save the status. `conclude` returns it, with the reasons why the job is unfinished."""
        storage, stopper, lines = self.storage, self.stopper, list[str]()
        stopper.interrupt()
        await self.commits.close()
        self._table.known.close()
        storage.vault.close()
        try:
            status, obstacles = conclude()
            if stopper.error:
                status, obstacles = "stopped", [*obstacles, f"Stopped: {stopper.error}."]
            self.row = storage.claim.finish(self.row, status, obstacles if status == "stopped" else [])
            lines = summary.at_the_end(storage.catalog, self.row)
        except StorageError as error:
            stopper.error = stopper.error or error
        # After a failed write, the disk space is worth more than a half-downloaded file.
        partials.clear(storage.spool, keep=self.row.status == "stopped" and not stopper.error)
        self._bus.send_catch_log(signals.job_finished, job=self.row, summary=lines, error=stopper.error)
        storage.claim.close()
        storage.catalog.close()
