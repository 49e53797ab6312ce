"""robots.txt, by RFC 9309: fetched once for each origin, before anything else there."""

import asyncio
import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import LRUCache
from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import requests, statuses
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.crawl.politeness.retries import Retries
from pigcrawl.crawl.recent import REMEMBERED
from pigcrawl.crawl.stopper import Interrupted
from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.crawls.addresses import Address

logger = logging.getLogger(__name__)

_SIZE_LIMIT = 512 * 1024
_MAX_REDIRECTS = 5
# Seconds for which the rules are remembered, and a failure to get them.
_RULES_LAST, _FAILURE_LASTS = 24 * 3600, 60
_FETCH = "pigcrawl_robots"
# People copy a whole User-Agent from their logs, but only its name counts.
_VERSION = re.compile(r"(?im)^([ \t]*user-agent[ \t]*:[ \t]*[\w-]+)/[^\r\n]*")


@dataclass
class _Fetch:
    origin: str
    #: The URL that needed the rules first, and the queued URLs that wait for them.
    address: Address
    waiting: list[Address] = field(default_factory=list)
    redirects: int = 0


@dataclass
class _Result:
    rules: Protego | None = None
    refusal: Refusal | None = None
    expires: float = 0


class Robots:
    """The robots.txt rules of every origin. With `ROBOTSTXT_OBEY` off, everything is allowed."""

    def __init__(self, crawler: Crawler, policy: Policy, hosts: Hosts, retries: Retries) -> None:
        self._crawler, self._policy, self._hosts, self._retries = crawler, policy, hosts, retries
        settings = crawler.settings
        agent = settings["ROBOTSTXT_USER_AGENT"] or (settings["USER_AGENT"] or "*").partition("/")[0]
        self._agent: str = agent if settings.getbool("ROBOTSTXT_OBEY") else ""
        #: Called with each sitemap that a robots.txt names, and with the root of its origin.
        self.on_sitemap: Callable[[str, str], None] = lambda url, root: None
        self._results = LRUCache[str, _Result](REMEMBERED)
        self._fetches: dict[str, _Fetch] = {}
        # Pairs of a private origin and a seed that may not reach it. Another seed may be allowed to.
        self._barred: set[tuple[str, int]] = set()

    def knows(self, address: Address) -> bool:
        rules = self._results.get(origin := urls.origin(address.url))
        return (
            not self._agent
            or bool(rules and rules.expires > time.monotonic())
            or (origin, address.seed) in self._barred
        )

    def refusal(self, address: Address) -> Refusal | None:
        """Why a URL may not be requested; None if it may. Call it only when `knows` is true."""
        if not self._agent:
            return None
        if ((origin := urls.origin(address.url)), address.seed) in self._barred:
            return Refusal(Outcome.SKIPPED, "private_address")
        result = self._results[origin]
        if result.rules and not result.rules.can_fetch(address.url.partition("#")[0], self._agent):
            return Refusal(Outcome.SKIPPED, "robots")
        return result.refusal

    def hold(self, address: Address) -> Request | None:
        """Queue a URL again once its rules are known. Returns the request for them, unless that is under way."""
        request = self._start(address)
        self._fetches[urls.origin(address.url)].waiting.append(address)
        return request

    async def check(self, address: Address) -> Refusal | None:
        """`refusal` for a request from outside the queues. It fetches the rules first if they are unknown."""
        host = self._hosts.of(address.url)
        while not (host.is_suspended or host.is_given_up):
            if self.knows(address):
                return self.refusal(address)
            if time.monotonic() >= host.next_turn(is_page=False) and (request := self._start(address)):
                self._crawler.engine.crawl(request)
            await asyncio.sleep(0.02)
        return Refusal(Outcome.FAILED, "host_given_up")

    def give_up(self) -> None:
        """End the fetches whose request a middleware dropped. Call it only when the spider is idle."""
        for fetch in list(self._fetches.values()):
            self._end(fetch, _Result(refusal=Refusal(Outcome.FAILED, "robots_unreachable")))

    def _start(self, address: Address) -> Request | None:
        if (origin := urls.origin(address.url)) in self._fetches:
            return None
        fetch = self._fetches[origin] = _Fetch(origin, address)
        return self._request(f"{origin}/robots.txt", fetch)

    def _request(self, url: str, fetch: _Fetch) -> Request:
        if server := self._hosts.of(fetch.address.url).server:
            server.occupy(connections=0 if fetch.redirects else 1)
        meta, seed = {_FETCH: fetch, requests.READ_AT_MOST: _SIZE_LIMIT}, self._policy.seeds[fetch.address.seed]
        request = requests.build(url, fetch.address, seed, meta, callback=self._read, errback=self._failed)
        request.headers.pop("Referer", None)
        return request

    def _read(self, response: Response) -> None:
        fetch: _Fetch = response.meta[_FETCH]
        if requests.is_redirect(response):
            target = requests.location(response)
            fetch.redirects += 1
            if target and fetch.redirects <= _MAX_REDIRECTS and self._policy.may_ask(target):
                self._crawler.engine.crawl(self._request(target, fetch))
            else:
                self._end(fetch, _Result())
        elif response.status >= 500 or response.status == 429:
            self._retry_or_end(fetch, statuses.refusal_for(response))
        else:
            self._end(fetch, _Result(parse(response.body) if response.status < 300 else None))

    def _failed(self, failure: Failure) -> None:
        fetch: _Fetch = requests.of_failure(failure).meta[_FETCH]
        if isinstance(failure.value, Interrupted):
            return
        refusal = statuses.as_refusal(failure.value)
        if refusal.reason != "private_address":
            self._retry_or_end(fetch, refusal)
        elif fetch.redirects:
            self._end(fetch, _Result())
        else:
            self._barred.add((fetch.origin, fetch.address.seed))
            self._release(fetch)

    def _retry_or_end(self, fetch: _Fetch, refusal: Refusal) -> None:
        if (wait := self._retries.delay(fetch.origin, fetch.address, refusal)) is not None:
            self._hosts.of(fetch.address.url).pause(wait)
            self._release(fetch)
        elif (old := self._results.get(fetch.origin)) and not old.refusal:
            # The rules of a day ago still serve (RFC 9309, 2.4).
            self._end(fetch, old)
        else:
            # A copy has no traceback, which would keep the whole request in memory.
            own = Refusal(refusal.outcome, refusal.reason, refusal.retry_after)
            is_status = (refusal.reason or "").startswith("http_")
            self._end(fetch, _Result(refusal=Refusal(Outcome.FAILED, "robots_unreachable") if is_status else own))

    def _end(self, fetch: _Fetch, result: _Result) -> None:
        result.expires = time.monotonic() + (_FAILURE_LASTS if result.refusal else _RULES_LAST)
        self._results[fetch.origin] = result
        host = self._hosts.of(fetch.address.url)
        if result.rules and (delay := result.rules.crawl_delay(self._agent) or 0) > host.crawl_delay:
            host.crawl_delay = delay
            if delay > host.delay:
                logger.info("%s asks for %g s between requests.", fetch.origin, delay)
        for written in result.rules.sitemaps if result.rules else ():
            if url := urls.resolve(f"{fetch.origin}/", written):
                self.on_sitemap(url, f"{fetch.origin}/")
        self._release(fetch)

    def _release(self, fetch: _Fetch) -> None:
        del self._fetches[fetch.origin]
        if server := self._hosts.of(fetch.address.url).server:
            server.vacate()
        for address in reversed(fetch.waiting):
            self._hosts.add(address, first=True)


def parse(body: bytes) -> Protego:
    # Part of a byte-order mark would hide the first line.
    rules = text.decode(body, "text/plain; charset=utf-8")[1].lstrip("\ufffd")
    return Protego.parse(_VERSION.sub(r"\1", rules))
