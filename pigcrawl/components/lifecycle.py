"""The extension that builds a run, and takes it through Scrapy's signals from start to end."""

import asyncio
import gc
from collections.abc import Awaitable
from typing import NoReturn, Self, cast

import scrapy.signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from pigcrawl import signals
from pigcrawl.components.internals import Engine
from pigcrawl.crawl.fetch.transfer import TRANSFER
from pigcrawl.crawl.job.recorder import DROPPED
from pigcrawl.crawl.job.setup import exit_if_refused
from pigcrawl.crawl.politeness import servers
from pigcrawl.crawl.run import Run
from pigcrawl.items import Outcome
from pigcrawl.spiders.base import SiteWalker
from pigcrawl.store.catalog.crawls.addresses import Address

_FOR_FEEDS = "feeds"


def run_of(crawler: Crawler) -> Run:
    return cast(Run, cast(SiteWalker, crawler.spider).run)


class Lifecycle:
    """The extension that starts a job, finds it more work whenever the spider is idle, and saves its status."""

    def __init__(self, crawler: Crawler) -> None:
        spider, self._crawler, self._engine = cast(SiteWalker, crawler.spider), crawler, Engine(crawler)
        with exit_if_refused():
            self._run = spider.run = Run(crawler, spider.parts(), self._engine)
        if limit := crawler.settings.getint("CLOSESPIDER_ITEMCOUNT"):
            # A resumed job first yields its earlier items, and would use up the limit before it made any request.
            crawler.settings.set("CLOSESPIDER_ITEMCOUNT", limit + len(self._run.frontier.kept_before), "cmdline")
        self._step: asyncio.Future[object] | None = None
        #: The numbers of the URLs for whose response a callback or a spider middleware has raised.
        self._raised: set[int] = set()
        self._has_finished_urls = self._is_complete = False
        if self._run.policy.reads_feeds_first:
            self._run.frontier.page_waits.add(_FOR_FEEDS)
        crawler.signals.connect(self._opened, scrapy.signals.spider_opened)
        crawler.signals.connect(self._idle, scrapy.signals.spider_idle)
        crawler.signals.connect(self._error, scrapy.signals.spider_error)
        crawler.signals.connect(self._closed, scrapy.signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _opened(self) -> None:
        run, settings = self._run, self._crawler.settings
        self._crawler.signals.send_catch_log(signals.job_started, job=run.job.row, lines=run.first_lines)
        if settings.getbool("PIGCRAWL_GC_FREEZE_ENABLED"):
            gc.freeze()
        if run.policy.shares_servers:
            servers.make_room(settings.getint("CONCURRENT_REQUESTS"))
        run.job.start(on_tick=self._tick)

    def _tick(self) -> None:
        self._engine.drop_idle_slots()
        if self._engine.is_shutting_down:
            self._run.stopper.interrupt()

    def _error(self, failure: Failure, response: object) -> None:
        if response is None:
            self._run.notes.add(f"The spider's start() failed ({failure.getErrorMessage()}).")
        elif isinstance(response, Response) and (transfer := response.meta.get(TRANSFER)):
            self._raised.add(transfer.address.number)

    def _idle(self) -> None:
        if self._run.stopper.is_stopping:
            return
        if self._step and not self._step.done():
            raise DontCloseSpider
        with self._run.stopper.at_errors():
            self._look_for_more()

    def _look_for_more(self) -> None:
        """Try each source of further work in turn. The first that gives any raises DontCloseSpider."""
        run, frontier = self._run, self._run.frontier
        # The spider is idle, so a middleware has dropped whatever is still in flight.
        run.robots.give_up()
        run.job.recorder.settle_lost(self._outcome_of_lost)
        for address in list(frontier.in_flight):
            frontier.settle(address, *self._outcome_of_lost(address))
        run.custom.give_up()
        run.custom.is_starting &= run.custom.is_busy
        self._stay_open_for_work()
        for look in (run.sessions.check_when_idle, run.lockouts.check_when_idle, run.sources.discover):
            look()
            self._stay_open_for_work()
        frontier.page_waits.discard(_FOR_FEEDS)
        run.traps.reconsider()
        self._stay_open_for_work()
        if run.retry_steps:
            self._wait_for(run.job.commits.flush_and_run(run.retry_steps.pop(0)))
        # Pages that are pending on a suspended host may link to the previous run's URLs, so those are not checked yet.
        if not (frontier.counts[Outcome.PENDING] and run.retries.obstacles):
            run.unlinked.offer()
            self._stay_open_for_work()
        if frontier.skip_over_page_limit():
            self._wait_for(run.job.commits.flush())
        run.sources.conclude()
        run.hooks.conclude()
        if not (self._has_finished_urls or frontier.counts[Outcome.PENDING]):
            self._has_finished_urls = True
            self._wait_for(self._finish_urls())
        self._is_complete = True

    def _outcome_of_lost(self, address: Address) -> tuple[Outcome, str]:
        return (Outcome.FAILED, "error") if address.number in self._raised else DROPPED

    async def _finish_urls(self) -> None:
        for step in self._run.last_steps:
            await self._run.job.commits.flush_and_run(step)
        # Any screenshots that are still owed have a browser of their own.
        await self._run.visitor.close()
        await self._crawler.signals.send_catch_log_async(signals.urls_finished)

    def _stay_open_for_work(self) -> None:
        engine = self._crawler.engine
        assert engine.scheduler is not None
        if request := engine.scheduler.next_request():
            engine.crawl(request)
        if engine.scheduler.has_pending_requests():
            raise DontCloseSpider

    def _wait_for(self, step: Awaitable[object]) -> NoReturn:
        self._step = asyncio.ensure_future(step)
        self._step.add_done_callback(lambda _: self._engine.wake())
        raise DontCloseSpider

    async def _closed(self) -> None:
        run = self._run
        for part in (run.locator, run.sessions, run.lockouts, run.custom):
            part.close()
        await asyncio.gather(run.visitor.close(), run.job.close(self._conclude))

    def _conclude(self) -> tuple[str, list[str]]:
        run, counts = self._run, self._run.frontier.counts
        run.feed_items.job_ended(run.job.row.id)
        if counts[Outcome.PENDING] or not self._is_complete or run.lockouts.is_shut_out or run.custom.is_cut_short:
            return "stopped", list(run.retries.obstacles.values())
        # A repository's row is `listed` and has no type, and so is that of a subclass's own request.
        may_only_list = run.job.row.traits.has_repositories or not run.policy.arguments.has_seeds
        was_read = (
            run.frontier.typed_count
            or (may_only_list and counts[Outcome.LISTED])
            or run.policy.arguments.max_pages == 0
        )
        return "finished" if was_read else "failed", []
