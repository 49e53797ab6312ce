"""One run of a spider's job: what it starts from, what stops it, and how it ends."""

import asyncio
import gc
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.crawler import Crawler

from pigcrawl.browser import launching
from pigcrawl.crawl.auth.cookiefile import CookieFile
from pigcrawl.crawl.failures import Interrupted, explain
from pigcrawl.crawl.fetch import partials
from pigcrawl.crawl.fetch.previous import PreviousCaptures
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.commits import Commits
from pigcrawl.crawl.job.keeper import Keeper
from pigcrawl.crawl.job.outcomes import UNREAD, Outcomes
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.job.setup import Setup
from pigcrawl.crawl.job.starting import headline, start_job
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness import servers
from pigcrawl.crawl.scope import Scope
from pigcrawl.extract import urls
from pigcrawl.items import WALLS, Outcome
from pigcrawl.params import WideArguments
from pigcrawl.seeds.seeds import login_for, read_seeds
from pigcrawl.store.catalog.catalog import storage_errors
from pigcrawl.store.catalog.content import feeds
from pigcrawl.store.catalog.crawls import addresses, jobs
from pigcrawl.store.catalog.reports import summary
from pigcrawl.store.catalog.writing.writer import Writer

if TYPE_CHECKING:
    from pigcrawl.components.scheduler import Scheduler
    from pigcrawl.spiders.base import SiteWalker

logger = logging.getLogger(__name__)

#: Seconds between lines of progress in the log.
_LOG_EVERY = 30
NO_BROWSER = "The crawl had no browser for screenshots or JavaScript"


class Run(Keeper):
    """Made before the first request. Raises PigcrawlError if the job cannot start.

    What is not settled when it stops stays pending.
    """

    #: It sets this itself.
    scheduler: "Scheduler"

    def __init__(self, crawler: Crawler, spider: "SiteWalker", setup: Setup) -> None:
        arguments = spider.arguments
        given = read_seeds(arguments, spider.read_seed, spider.seed_form)
        self.cookies = CookieFile(arguments.cookies, [seed.url for seed in given.seeds])
        if arguments.cookies and given.seeds and not self.cookies.fits:
            host = urls.host(given.seeds[0].url)
            given.notes.append(f"The cookie file has no cookie for {host}, so this crawl is not signed in.")
            logger.warning("%s", given.notes[-1])
        if odd := self.cookies.odd_lines:
            lines = f"line {odd[0]}" + f" and {len(odd) - 1:,} more" * (len(odd) > 1)
            given.notes.append(f"Left out {lines} of the cookie file: that is no cookie in the Netscape format.")
            logger.warning("%s", given.notes[-1])
        super().__init__(crawler, setup, **spider.command(given))
        self.is_complete = False
        #: What is left to do when every address is settled, in order.
        self.last_steps: list[Callable[[], Awaitable[None]]] = []
        #: What it is busy with once every address is settled, and who is told how many of how many are done.
        self.activity: str | None = None
        self.activity_listeners: list[Callable[[int, int], None]] = []
        #: The headers with which a page's scripts have asked for addresses.
        self.script_headers: dict[addresses.Address, dict[str, str]] = {}
        #: The browser, or why there is none.
        self.browser = launching.choose(crawler.settings.get("PIGCRAWL_BROWSER"))
        self._has_missed_browser = False
        self.copies = PreviousCaptures(self.catalog, self.vault)
        start = start_job(self._claim, arguments, given, setup.wish)
        self.job, self.is_resumed, self.seeds, notes = start
        with storage_errors(self.home):
            partials.clear(self.spool, keep=self.is_resumed)
            self.spool.mkdir(exist_ok=True)
            #: By URL, the large downloads that the job's last run had begun.
            self.partials = partials.restored(self.spool)
        #: What the user should hear before a long job, since it may mean that a list or a query was misread.
        self.first_notes = notes if isinstance(arguments, WideArguments) else []
        seed_urls, is_retry = [seed.url for seed in self.seeds], bool(setup.wish.retried_job)
        self.is_retry = is_retry
        scope = Scope(arguments.scope, seed_urls, self.job.prefixes)
        self.rules: Policy = spider.rules_class(arguments, spider.keeps, scope, only_entries=spider.only_entries)
        if self.job.part_of:
            whole = jobs.find(self.catalog, self.job.part_of)
            self.rules.join(Scope(arguments.scope, whole.seeds), len(whole.parts))
        self.completes_entries = spider.only_entries and arguments.download
        with self.catalog.reading() as connection:
            has_work_left = addresses.has_work_left(connection, self.job.id)
            saved = addresses.load(connection, addresses.of_job(self.job.id))
            self.frontier = Frontier(
                self.rules, seed_urls, saved, self.spool, is_retry=is_retry, has_work_left=has_work_left
            )
            remembered = feeds.remembered(connection)
        self.commits = Commits(
            Writer(self.catalog, self.vault, self.job.id, self.job.part_of), self.holds, self.unstored
        )
        # What is asked for again will say so again if it fails again.
        endings = ("",) if is_retry else tuple(f"{explain(wall, '')}." for wall in WALLS)
        notes = [
            each
            for each in dict.fromkeys([*self.job.notes, *notes])
            if not (each.startswith(UNREAD) and each.endswith(endings))
        ]
        self.recorder = Recorder(self.frontier, self.rules, self.seeds, self.commits, notes, remembered)
        if (delays := setup.retry_delays) is None:
            delays = [1] if self.rules.is_wide else [0.5, 1.5, 4]
        self.outcomes = Outcomes(self.recorder, self.rules, self.seeds, delays)
        for position, seed in enumerate(self.seeds):
            self.frontier.add_seed(seed.url, position, seed.written)
            if is_retry and seed.is_bare:
                self.frontier.try_https_again(seed.url)
        self._downloads: set[asyncio.Timeout] = set()
        self._logged = time.monotonic()
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._item_error, signals.item_error)

    def headline(self) -> str:
        return headline(self.job, self.rules.scope, is_resumed=self.is_resumed)

    @property
    def is_behind(self) -> bool:
        """Whether so much waits to be stored that nothing more should be fetched."""
        return self.recorder.is_behind or self.vault.is_behind

    def is_signed_in(self, address: addresses.Address) -> bool:
        """Whether a request for it has the user's cookies or password."""
        return self.cookies.covers(address.url) or bool(login_for(address.url, self.seeds[address.seed]))

    def lacks_browser(self, why: str) -> None:
        """Say so, once."""
        if not self._has_missed_browser:
            self._has_missed_browser = True
            self.recorder.note(f"{NO_BROWSER}, because {why}.")

    async def take_step(self, step: Callable[[], Awaitable[None]]) -> None:
        """One that reads the catalog, and so needs all that has been settled."""
        with self.stopping_at_errors(), suppress(Interrupted):
            await self.flush()
            async with self.interruptible():
                with storage_errors(self.home):
                    await step()

    @asynccontextmanager
    async def interruptible(self) -> AsyncIterator[None]:
        """For a download: Scrapy would wait for it to end before it stops, however large the file."""
        if self.is_stopping:
            raise Interrupted
        try:
            async with asyncio.timeout(None) as download:
                self._downloads.add(download)
                yield
        except TimeoutError:
            if download.expired():
                raise Interrupted from None
            raise
        finally:
            self._downloads.discard(download)

    def _interrupt(self) -> None:
        super()._interrupt()
        for download in self._downloads:
            download.reschedule(0)

    def _open(self) -> None:
        for line in (self.headline(), *self.first_notes):
            logger.info("%s", line)
        if self._crawler.settings.getbool("PIGCRAWL_GC_FREEZE_ENABLED"):
            gc.freeze()
        if self.rules.is_wide:
            servers.make_room(self._crawler.settings.getint("CONCURRENT_REQUESTS"))
        super()._open()

    def _between_commits(self) -> None:
        super()._between_commits()
        if time.monotonic() - self._logged > _LOG_EVERY:
            self._logged, counts = time.monotonic(), self.frontier.counts
            logger.info("%s; %s.", summary.kept(counts), self.activity or f"{counts[Outcome.PENDING]:,} to go")

    async def _commit(self) -> bool:
        has_any = await self.recorder.flush()
        self.frontier.known.trim()
        return has_any

    def _conclude(self, reason: str) -> tuple[str, list[str]]:
        self.frontier.known.close()
        if self.rules.only_entries:
            with self.catalog.writing() as connection:
                feeds.reopen_incomplete(connection, self.job.id)
        return self._status(), list(self.outcomes.obstacles.values())

    def _status(self) -> str:
        counts = self.frontier.counts
        if self.error or counts[Outcome.PENDING] or not self.is_complete or self.outcomes.is_shut_out:
            return "stopped"
        was_read = counts[Outcome.LISTED] or self.frontier.typed or self.rules.arguments.max_pages == 0
        return "finished" if was_read else "failed"

    def _item_scraped(self, item: Any) -> None:
        self._settle(item, None)

    def _item_dropped(self, item: Any) -> None:
        self._settle(item, (Outcome.SKIPPED, "dropped"))

    def _item_error(self, item: Any) -> None:
        self._settle(item, (Outcome.FAILED, "pipeline_error"))

    def _settle(self, item: Any, ending: tuple[Outcome, str] | None) -> None:
        if entry := self.recorder.entry(item):
            with self.stopping_at_errors():
                self.recorder.settle(entry, ending)
