"""robots.txt, by RFC 9309: fetched once for each origin, before anything else there."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from protego import Protego
from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from pigcrawl.crawl import failures
from pigcrawl.crawl.fetch import requests
from pigcrawl.crawl.policy import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.crawls.addresses import Address

logger = logging.getLogger(__name__)

_SIZE_LIMIT = 512 * 1024
_MAX_REDIRECTS = 5
# Seconds for which the rules hold, and for which a failure to get them does.
_RULES_LAST, _FAILURE_LASTS = 24 * 3600, 60
_FETCH = "pigcrawl_robots"
# People copy a whole User-Agent from their logs, but only its name counts.
_VERSION = re.compile(r"(?im)^([ \t]*user-agent[ \t]*:[ \t]*[\w-]+)/[^\r\n]*")


@dataclass
class _Fetch:
    origin: str
    waiting: list[Address]
    redirects: int = 0


@dataclass
class _Answer:
    rules: Protego | None = None
    refusal: Refusal | None = None
    expires: float = 0


class Robots:
    def __init__(self, run: Run, agent: str) -> None:
        self._run, self._agent = run, agent
        self._answers: dict[str, _Answer] = {}
        self._fetches: dict[str, _Fetch] = {}
        # Origins that are private, with a seed that has no right to them. Another seed may have.
        self._barred: set[tuple[str, int]] = set()

    def knows(self, address: Address) -> bool:
        origin = urls.origin(address.url)
        answer = self._answers.get(origin)
        return (answer is not None and answer.expires > time.monotonic()) or (origin, address.seed) in self._barred

    def refusal(self, address: Address) -> Refusal | None:
        """Why `address` may not be requested, once `knows` it."""
        origin = urls.origin(address.url)
        if (origin, address.seed) in self._barred:
            return Refusal(Outcome.SKIPPED, "private_address")
        answer = self._answers[origin]
        if answer.rules and not answer.rules.can_fetch(address.url, self._agent):
            return Refusal(Outcome.SKIPPED, "robots")
        return answer.refusal

    def ask(self, address: Address) -> Request | None:
        """Hold `address` until its rules are known. Returns the request for them, unless that is under way."""
        origin = urls.origin(address.url)
        if origin in self._fetches:
            self._fetches[origin].waiting.append(address)
            return None
        fetch = self._fetches[origin] = _Fetch(origin, [address])
        self._run.frontier.hosts.occupy(address.url)
        return self._request(f"{origin}/robots.txt", fetch)

    async def allows(self, address: Address, send: Callable[[Request], None]) -> bool:
        """For an address that is in no queue. `send` makes a request for the rules, should they be unknown."""
        while not self.knows(address) and not self._run.frontier.hosts.of(address.url).is_suspended:
            if urls.origin(address.url) not in self._fetches:
                await asyncio.sleep(self._run.frontier.hosts.reserve(address.url))
                if request := self.ask(address):
                    send(request)
            await asyncio.sleep(0.02)
        return self.knows(address) and not self.refusal(address)

    def give_up(self) -> None:
        """End the fetches whose request someone dropped."""
        for fetch in list(self._fetches.values()):
            self._end(fetch, _Answer(refusal=Refusal(Outcome.FAILED, "robots_unreachable")))

    def _request(self, url: str, fetch: _Fetch) -> Request:
        address = fetch.waiting[0]
        meta = {_FETCH: fetch, requests.READ_AT_MOST: _SIZE_LIMIT}
        request = requests.build(url, address, self._run.seeds[address.seed], self._read, self._failed, **meta)
        request.headers.pop("Referer", None)
        return request

    def _read(self, response: Response) -> Iterator[Request]:
        fetch: _Fetch = response.meta[_FETCH]
        if requests.is_redirect(response):
            target = requests.location(response)
            fetch.redirects += 1
            if target and fetch.redirects <= _MAX_REDIRECTS and self._run.rules.may_ask(target):
                self._run.frontier.hosts.occupy(fetch.waiting[0].url, connections=0)
                yield self._request(target, fetch)
            else:
                self._end(fetch, _Answer())
        elif response.status >= 500 or response.status == 429:
            self._retry_or_end(fetch, failures.of_status(response))
        elif response.status < 300:
            self._end(fetch, _Answer(parse(response.body)))
        else:
            self._end(fetch, _Answer())

    def _failed(self, failure: Failure) -> None:
        fetch: _Fetch = failure.request.meta[_FETCH]  # type: ignore[attr-defined]
        if isinstance(failure.value, failures.Interrupted):
            return
        refusal = failures.as_refusal(failure.value)
        if refusal.reason != "private_address":
            self._retry_or_end(fetch, refusal)
        elif fetch.redirects:
            self._end(fetch, _Answer())
        else:
            self._barred.add((fetch.origin, failure.request.meta[requests.SEED]))  # type: ignore[attr-defined]
            self._release(fetch)

    def _retry_or_end(self, fetch: _Fetch, refusal: Refusal) -> None:
        address = fetch.waiting[0]
        may_pass = failures.may_pass(refusal)
        wait = self._run.outcomes.retry_delay(fetch.origin, address, refusal) if may_pass else None
        if wait is not None:
            self._run.frontier.hosts.of(address.url).pause(wait)
            self._release(fetch)
        elif (old := self._answers.get(fetch.origin)) and not old.refusal:
            # The rules of a day ago still serve (RFC 9309, 2.4).
            self._end(fetch, old)
        else:
            is_status = (refusal.reason or "").startswith("http_")
            self._end(fetch, _Answer(refusal=Refusal(Outcome.FAILED, "robots_unreachable") if is_status else refusal))

    def _end(self, fetch: _Fetch, answer: _Answer) -> None:
        answer.expires = time.monotonic() + (_FAILURE_LASTS if answer.refusal else _RULES_LAST)
        self._answers[fetch.origin] = answer
        host = self._run.frontier.hosts.of(fetch.waiting[0].url)
        if answer.rules and (delay := answer.rules.crawl_delay(self._agent) or 0) > host.crawl_delay:
            host.crawl_delay = delay
            if delay > host.delay:
                logger.info("%s asks for %g s between requests.", fetch.origin, delay)
        for written in answer.rules.sitemaps if answer.rules else ():
            if url := urls.resolve(f"{fetch.origin}/", written):
                self._run.recorder.follower.sources.remember(url, "sitemap", f"{fetch.origin}/")
        self._release(fetch)

    def _release(self, fetch: _Fetch) -> None:
        del self._fetches[fetch.origin]
        self._run.frontier.hosts.vacate(fetch.waiting[0].url)
        for address in reversed(fetch.waiting):
            if self._run.frontier.find(address.url) is address:
                self._run.frontier.hosts.add(address, first=True)


def parse(body: bytes) -> Protego:
    # Part of a byte-order mark would hide the first line.
    rules = text.decode(body, "text/plain; charset=utf-8")[1].lstrip("\ufffd")
    return Protego.parse(_VERSION.sub(r"\1", rules))
