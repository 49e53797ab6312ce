"""Scrapy's scheduler, in front of the job's frontier."""

import asyncio
from collections import deque
from typing import Self

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from pigcrawl.components.lifecycle import run_of
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.requests import SEED
from pigcrawl.crawl.fetch.transfer import TRANSFER
from pigcrawl.crawl.frontier.order import VARIANT
from pigcrawl.crawl.politeness.hosts import is_page_request
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.crawls.addresses import Address

# Seconds between looks at work that cannot wake the engine itself.
_POLL = 0.05
_LEAST_IN_FLIGHT = 128


class Scheduler(BaseScheduler):
    """A scheduler that builds a request only when its host is ready, so that a waiting host holds up no other."""

    def __init__(self, crawler: Crawler) -> None:
        self._run = run = run_of(crawler)
        self._frontier, self._hosts, self._policy = run.frontier, run.hosts, run.policy
        # The requests that have passed our guards already, such as one that a downloader middleware has replaced.
        self._ready: deque[Request] = deque()
        self._most_in_flight = max(_LEAST_IN_FLIGHT, 2 * crawler.settings.getint("CONCURRENT_REQUESTS"))
        self._alarm: asyncio.TimerHandle | None = None
        crawler.signals.connect(self._left_downloader, signals.request_left_downloader)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def close(self, reason: str) -> None:
        self._set_alarm(None)

    def has_pending_requests(self) -> bool:
        return bool(self._ready) or self._alarm is not None

    def enqueue_request(self, request: Request) -> bool:
        if SEED in request.meta:
            self._ready.append(request)
            return True
        # The spider must not count as idle before the engine has asked for this one.
        self._set_alarm(_POLL)
        with self._run.stopper.at_errors():
            return self._run.custom.add(request)
        return False

    def next_request(self) -> Request | None:
        run = self._run
        if self._ready:
            return self._ready.popleft()
        if run.job.is_behind or run.custom.is_starting:
            self._set_alarm(_POLL if run.job.is_behind or run.custom.is_busy else None)
            return None
        run.locator.work()
        with run.stopper.at_errors():
            while address := self._frontier.take(self._most_in_flight):
                if request := self._request_for(address):
                    return request
        is_checking = run.sessions.is_checking or run.lockouts.is_checking
        is_waiting = is_checking or run.custom.is_busy or (run.locator.is_busy and self._frontier.has_room)
        waits = [wait for wait in (self._hosts.wait(), _POLL if is_waiting else None) if wait is not None]
        self._set_alarm(None if run.stopper.error else min(waits, default=None))
        return None

    def _request_for(self, address: Address) -> Request | None:
        """The URL's own request, or one for its robots.txt. None if it is skipped, or waits for robots.txt."""
        run, host = self._run, self._hosts.of(address.url)
        if is_page_request(address) and self._hosts.rank(address) >= VARIANT:
            run.sources.look_early()
        if run.traps.cuts(address, signed_in=run.credentials.is_signed_in(address)):
            return None
        if host.is_given_up:
            run.outcomes.refuse(address, Refusal(Outcome.FAILED, "host_given_up"))
        elif not run.robots.knows(address):
            return run.robots.hold(address)
        elif refusal := run.robots.refusal(address):
            run.outcomes.refuse(address, refusal)
        elif reason := self._policy.reason_not_to_ask(address):
            self._frontier.settle(address, Outcome.SKIPPED, reason)
        else:
            self._frontier.begin(address)
            if host.crawl_delay > self._policy.longest_wait:
                run.retries.suspend(address.url, f"its robots.txt allows one request in {host.crawl_delay:,.0f} s")
            return run.handler.request_for(address)
        return None

    def _set_alarm(self, seconds: float | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = None if seconds is None else asyncio.get_event_loop().call_later(seconds, self._hosts.wake)

    def _left_downloader(self, request: Request) -> None:
        # An error response keeps its connection until it has been read, since it may ask for a pause.
        if (transfer := request.meta.get(TRANSFER)) and transfer.format:
            self._hosts.disconnect(transfer.address)
