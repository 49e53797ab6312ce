"""One run of a job: what it opens, what stops it, and how it ends."""

import asyncio
import gc
import logging
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.crawler import Crawler

from pigcrawl.browser import launching
from pigcrawl.crawl import servers
from pigcrawl.crawl.cookiefile import CookieFile
from pigcrawl.crawl.copies import Copies
from pigcrawl.crawl.failures import Interrupted
from pigcrawl.crawl.frontier import Frontier
from pigcrawl.crawl.outcomes import UNREAD, Outcomes
from pigcrawl.crawl.preflight import Setup
from pigcrawl.crawl.recorder import Recorder
from pigcrawl.crawl.rules import Rules
from pigcrawl.crawl.scope import Scope
from pigcrawl.crawl.seeds import login_for, read_seeds
from pigcrawl.crawl.starting import start_job
from pigcrawl.errors import StorageError
from pigcrawl.extract import urls
from pigcrawl.items import KEPT, Outcome
from pigcrawl.params import WideArguments
from pigcrawl.store import addresses, feeds, jobs, summary
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.home import Home
from pigcrawl.store.locks import Holds
from pigcrawl.store.room import Room
from pigcrawl.store.vault import Vault
from pigcrawl.store.writer import Writer
from pigcrawl.workers.processes import USUAL_COUNT, Workers

if TYPE_CHECKING:
    from pigcrawl.crawl.scheduler import Scheduler
    from pigcrawl.crawl.walker import SiteWalker

logger = logging.getLogger(__name__)

#: Seconds between commits, and between lines of progress in the log.
_COMMIT_EVERY, _LOG_EVERY = 0.25, 30
NO_BROWSER = "The crawl had no browser for screenshots or JavaScript"


class Run:
    """Made before the first request. Raises PigcrawlError if the job cannot start."""

    #: It sets this itself.
    scheduler: "Scheduler"

    def __init__(self, crawler: Crawler, spider: "SiteWalker") -> None:
        self._crawler, arguments = crawler, spider.arguments
        self._setup = Setup.read(crawler.settings, is_wide=isinstance(arguments, WideArguments))
        given = read_seeds(arguments, spider.read_seed, spider.seed_form)
        self.cookies = CookieFile(arguments.cookies, [seed.url for seed in given.seeds])
        if arguments.cookies and given.seeds and not self.cookies.fits:
            host = urls.host(given.seeds[0].url)
            given.notes.append(f"The cookie file has no cookie for {host}, so this crawl is not signed in.")
            logger.warning("%s", given.notes[-1])
        self.home = Home.find(crawler.settings.get("PIGCRAWL_HOME"))
        #: What stopped the run, if the collection could not be written.
        self.error: StorageError | None = None
        self.is_stopping = self.is_complete = False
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
        self.summary: list[str] = []
        self.parsers = Workers("pigcrawl.extract.page", most=USUAL_COUNT)
        with storage_errors(self.home):
            self.vault = Vault(self.home.vault, crawler.settings.get("PIGCRAWL_VAULT_DEPTH"))
            self.catalog = Catalog(self.home, create=True)
            self._room = Room(self.home, self._setup.min_free)
            self._room.check()
            self._holds = Holds(self.vault.root)
            self._claim = jobs.Claim(
                self.catalog, spider.name, [seed.name for seed in given.seeds], arguments.defining()
            )
            self.spool = self.vault.incoming / self._claim.key
            # A run that was killed may have left part of a large file.
            shutil.rmtree(self.spool, ignore_errors=True)
            self.spool.mkdir(parents=True)
        self.copies = Copies(self.catalog, self.vault)
        start = start_job(self.catalog, self._claim, arguments, given, self._setup)
        self.job, self.is_resumed, self.seeds, notes = start
        #: What the user should hear before a long job, since it may mean that a list or a query was misread.
        self.first_notes = notes if isinstance(arguments, WideArguments) else []
        seed_urls, is_retry = [seed.url for seed in self.seeds], bool(self._setup.retried_job)
        scope = Scope(arguments.scope, seed_urls, self.job.prefixes)
        self.rules: Rules = spider.rules_class(arguments, spider.keeps, scope, only_entries=spider.only_entries)
        with self.catalog.reading() as connection:
            self.frontier = Frontier(self.rules, seed_urls, addresses.load(connection, self.job.id), is_retry=is_retry)
            remembered = feeds.remembered(connection)
        #: The numbers of the addresses that earlier runs kept.
        self.kept_before = [address.number for address in self.frontier if address.outcome in KEPT]
        writer = Writer(self.catalog, self.vault, self.job.id)
        notes = [
            note for note in dict.fromkeys([*self.job.notes, *notes]) if not (is_retry and note.startswith(UNREAD))
        ]
        self.recorder = Recorder(self.frontier, self.rules, self.seeds, writer, self._holds, notes, remembered)
        self.outcomes = Outcomes(self.recorder, self.rules, self.seeds, self._setup.retry_delays)
        for position, seed in enumerate(self.seeds):
            self.frontier.add_seed(seed.url, position, seed.written)
            if is_retry and seed.is_bare:
                self.frontier.try_https_again(seed.url)
        self._downloads: set[asyncio.Timeout] = set()
        self._closing = asyncio.Event()
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._item_error, signals.item_error)

    def headline(self) -> str:
        aim = self.rules.scope.describe()
        aim = aim.replace("pages", "new feed entries", 1) if self.rules.only_entries else aim
        aim = f"a few {aim}" if self.job.mode == "sweep" else aim
        if self.seeds[0].repository:
            aim = f"the files of {self.seeds[0].name}" + (
                f" and {len(self.seeds) - 1:,} more" if self.seeds[1:] else ""
            )
        return f"Job {self.job.id} {'resumes' if self.is_resumed else 'starts'}: {aim}."

    def is_signed_in(self, address: addresses.Address) -> bool:
        """Whether a request for it has the user's cookies or password."""
        return self.cookies.covers(address.url) or bool(login_for(address.url, self.seeds[address.seed]))

    def lacks_browser(self, why: str) -> None:
        """Say so, once."""
        if not self._has_missed_browser:
            self._has_missed_browser = True
            self.recorder.note(f"{NO_BROWSER}, because {why}.")

    def stop(self, error: StorageError | None = None) -> None:
        """End the run soon. What is not settled by then stays pending."""
        self.error = self.error or error
        if not self.is_stopping:
            self._interrupt()
            self._stopper = asyncio.ensure_future(self._crawler.engine.close_spider_async(reason="stopped"))

    async def flush(self) -> None:
        try:
            with storage_errors(self.home):
                await self.recorder.flush()
                if not self.is_stopping:
                    self._room.check()
        except StorageError as error:
            self.stop(error)

    async def take_last_step(self) -> None:
        try:
            await self.flush()
            async with self.interruptible():
                with storage_errors(self.home):
                    await self.last_steps.pop(0)()
        except Interrupted:
            return
        except StorageError as error:
            self.stop(error)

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
        self.is_stopping = True
        for download in self._downloads:
            download.reschedule(0)

    def _open(self) -> None:
        for line in (self.headline(), *self.first_notes):
            logger.info("%s", line)
        if self._crawler.settings.getbool("PIGCRAWL_GC_FREEZE_ENABLED"):
            gc.freeze()
        if self.rules.is_wide:
            servers.make_room(self._crawler.settings.getint("CONCURRENT_REQUESTS"))
        self._ticker = asyncio.ensure_future(self._tick())

    async def _tick(self) -> None:
        loop = asyncio.get_running_loop()
        logged = loop.time()
        while not self._closing.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), _COMMIT_EVERY)
            if self._crawler.engine.start_time and not self._crawler.engine.running and not self.is_stopping:
                self._interrupt()
            if self._claim.is_asked_to_stop:
                self.stop()
            await self.flush()
            if loop.time() - logged > _LOG_EVERY:
                logged, counts = loop.time(), self.frontier.counts
                logger.info("%s; %s.", summary.kept(counts), self.activity or f"{counts[Outcome.PENDING]:,} to go")

    async def _close(self) -> None:
        self.is_stopping = True
        self._closing.set()
        await self._ticker
        await self.flush()
        self.parsers.close()
        self._holds.close()
        shutil.rmtree(self.spool, ignore_errors=True)
        try:
            if self.rules.only_entries:
                with self.catalog.writing() as connection:
                    feeds.reopen_wanting(connection, self.job.id)
            status = self._status()
            obstacles = [*self.outcomes.obstacles.values(), *([f"Stopped: {self.error}."] if self.error else [])]
            self.job = jobs.finish(self.catalog, self.job.id, status, obstacles if status == "stopped" else [])
            self.summary = [*summary.lines(self.catalog, self.job), summary.advice(self.job)]
            for line in self.summary:
                logger.info("%s", line)
        except StorageError as error:
            self.error = self.error or error
        if self.error:
            logger.error("Stopped: %s", self.error)
        self._claim.release()
        self.catalog.close()

    def _status(self) -> str:
        counts = self.frontier.counts
        if self.error or counts[Outcome.PENDING] or not self.is_complete:
            return "stopped"
        was_read = (
            counts[Outcome.LISTED]
            or any(address.type for address in self.frontier)
            or self.rules.arguments.max_pages == 0
        )
        return "finished" if was_read else "failed"

    def _item_scraped(self, item: Any) -> None:
        self._settle(item, None)

    def _item_dropped(self, item: Any) -> None:
        self._settle(item, (Outcome.SKIPPED, "dropped"))

    def _item_error(self, item: Any) -> None:
        self._settle(item, (Outcome.FAILED, "pipeline_error"))

    def _settle(self, item: Any, ending: tuple[Outcome, str] | None) -> None:
        if entry := self.recorder.entry(item):
            self.recorder.settle(entry, ending)
