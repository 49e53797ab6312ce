"""Scrapy's scheduler, in front of the job's address table."""

import asyncio
from collections import deque
from collections.abc import Awaitable
from typing import TYPE_CHECKING, NoReturn, Self, cast

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from pigcrawl.crawl.fetch.transfer import TRANSFER
from pigcrawl.crawl.policy import Refusal
from pigcrawl.crawl.politeness.robots import Robots
from pigcrawl.crawl.recrawl.unlinked import Unlinked
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.crawls.addresses import Address

if TYPE_CHECKING:
    from pigcrawl.spiders.base import SiteWalker

# Entries wait until every feed is read, so that each is fetched with all that is said about it.
_FOR_FEEDS = "feeds"


class Scheduler(BaseScheduler):
    """Builds a request only when its host is ready for it, so that a waiting host holds up no other."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast("SiteWalker", crawler.spider)
        self._run = self._spider.run
        self._frontier = self._run.frontier
        settings = crawler.settings
        agent = settings["ROBOTSTXT_USER_AGENT"] or (settings["USER_AGENT"] or "*").partition("/")[0]
        self._robots = Robots(self._run, agent) if settings.getbool("ROBOTSTXT_OBEY") else None
        self._unlinked = Unlinked(self._run)
        # Requests that are already made: such as by a middleware or a subclass.
        self._made: deque[Request] = deque()
        self._alarm: asyncio.TimerHandle | None = None
        self._step: asyncio.Future[None] | None = None
        if self._run.rules.only_entries:
            self._frontier.page_waits.add(_FOR_FEEDS)
        self._run.scheduler = self
        crawler.signals.connect(self._left_downloader, signals.request_left_downloader)
        crawler.signals.connect(self._idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def close(self, reason: str) -> None:
        self._set_alarm(None)
        self._frontier.hosts.locator.close()
        self._spider.sessions.close()
        self._spider.lockouts.close()

    def has_pending_requests(self) -> bool:
        return bool(self._made) or self._alarm is not None

    def enqueue_request(self, request: Request) -> bool:
        self._made.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._made.popleft() if self._made else self._make()

    async def allows(self, address: Address) -> bool:
        """Whether robots.txt allows a request that is made outside the queues."""
        return not self._robots or await self._robots.allows(address, self._crawler.engine.crawl)

    def _make(self) -> Request | None:
        if self._run.is_behind:
            self._set_alarm(0.05)
            return None
        hosts = self._frontier.hosts
        hosts.locator.work(self.wake)
        with self._run.stopping_at_errors():
            while address := self._frontier.take():
                if request := self._request_for(address):
                    return request
        if self._run.error:
            return None
        is_checking = self._spider.sessions.is_checking or self._spider.lockouts.is_checking
        is_waiting = is_checking or (hosts.locator.is_busy and self._frontier.has_room)
        waits = [wait for wait in (hosts.wait(), 0.05 if is_waiting else None) if wait is not None]
        self._set_alarm(min(waits, default=None))
        return None

    def _request_for(self, address: Address) -> Request | None:
        """Its own request, or one for its robots.txt. With neither, it is settled or waits for that."""
        run, host = self._run, self._frontier.hosts.of(address.url)
        if run.recorder.follower.traps.cuts(address, signed_in=run.is_signed_in(address)):
            return None
        if host.is_given_up:
            run.outcomes.refuse(address, Refusal(Outcome.FAILED, "host_given_up"))
        elif self._robots and not self._robots.knows(address):
            return self._robots.ask(address)
        elif self._robots and (refusal := self._robots.refusal(address)):
            run.outcomes.refuse(address, refusal)
        elif reason := run.rules.reason_not_to_ask(address):
            self._frontier.settle(address, Outcome.SKIPPED, reason)
        else:
            self._frontier.begin(address)
            if host.crawl_delay > run.outcomes.longest_wait:
                run.outcomes.suspend(address.url, f"its robots.txt allows one request in {host.crawl_delay:,.0f} s")
            return self._spider.request_for(address)
        return None

    def _set_alarm(self, seconds: float | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = None if seconds is None else asyncio.get_event_loop().call_later(seconds, self.wake)

    def wake(self) -> None:
        # Left alone, the engine would ask again only after five seconds. No public call makes it ask.
        self._set_alarm(None)
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()

    def _left_downloader(self, request: Request) -> None:
        # A refusal keeps its connection until it has been read, since it may ask for a pause.
        if (transfer := request.meta.get(TRANSFER)) and transfer.format:
            self._frontier.hosts.disconnect(transfer.address)

    def _idle(self) -> None:
        """Nothing is on its way any more, so whatever is still awaited was dropped without a word."""
        if self._run.is_stopping:
            return
        if self._step and not self._step.done():
            raise DontCloseSpider
        with self._run.stopping_at_errors():
            self._look_for_more()

    def _look_for_more(self) -> None:
        if self._robots:
            self._robots.give_up()
        self._run.recorder.settle_lost()
        self._spider.sessions.decide()
        self._go_on()
        self._spider.lockouts.decide()
        self._go_on()
        self._run.recorder.follower.sources.discover()
        self._go_on()
        self._frontier.page_waits.discard(_FOR_FEEDS)
        self._run.recorder.follower.traps.reconsider()
        self._go_on()
        if step := self._spider.corrections.next_step():
            self._wait_for(step)
        self._unlinked.offer()
        self._go_on()
        if self._frontier.skip_some_of_the_rest():
            self._wait_for(self._run.flush())
        self._run.recorder.follower.sources.conclude()
        if self._run.last_steps and not self._frontier.counts[Outcome.PENDING]:
            self._wait_for(self._run.take_step(self._run.last_steps.pop(0)))
        self._run.is_complete = True

    def _wait_for(self, step: Awaitable[None]) -> NoReturn:
        self._step = asyncio.ensure_future(step)
        self._step.add_done_callback(lambda _: self.wake())
        raise DontCloseSpider

    def _go_on(self) -> None:
        if request := self._make():
            self._crawler.engine.crawl(request)
        if self.has_pending_requests():
            raise DontCloseSpider
