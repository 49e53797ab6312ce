"""robots.txt, by RFC 9309: fetched once for each origin, before anything else there."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass

from protego import Protego
from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from pigcrawl.crawl import failures, requests
from pigcrawl.crawl.rules import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.extract import urls
from pigcrawl.items import Outcome
from pigcrawl.store.addresses import Address

logger = logging.getLogger(__name__)

_SIZE_LIMIT = 512 * 1024
_MAX_REDIRECTS = 5
# Seconds for which the rules hold, and for which a failure to get them does.
_RULES_LAST, _FAILURE_LASTS = 24 * 3600, 60
_FETCH = "pigcrawl_robots"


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

    def knows(self, url: str) -> bool:
        answer = self._answers.get(urls.origin(url))
        return answer is not None and answer.expires > time.monotonic()

    def refusal(self, url: str) -> Refusal | None:
        """Why `url` may not be requested, once `knows` it."""
        answer = self._answers[urls.origin(url)]
        if answer.rules and not answer.rules.can_fetch(url, self._agent):
            return Refusal(Outcome.SKIPPED, "robots")
        return answer.refusal

    def ask(self, address: Address) -> Request | None:
        """Hold `address` until its rules are known. Returns the request for them, unless that is under way."""
        origin = urls.origin(address.url)
        if origin in self._fetches:
            self._fetches[origin].waiting.append(address)
            return None
        fetch = self._fetches[origin] = _Fetch(origin, [address])
        return self._request(f"{origin}/robots.txt", fetch)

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
                yield self._request(target, fetch)
            else:
                self._end(fetch, _Answer())
        elif response.status >= 500 or response.status == 429:
            self._retry_or_end(fetch, Refusal(Outcome.FAILED, "robots_unreachable"), may_pass=True)
        elif response.status < 300:
            self._end(fetch, _Answer(parse(response.body)))
        else:
            self._end(fetch, _Answer())

    def _failed(self, failure: Failure) -> None:
        fetch: _Fetch = failure.request.meta[_FETCH]  # type: ignore[attr-defined]
        if not isinstance(failure.value, failures.Interrupted):
            refusal = failures.as_refusal(failure.value)
            self._retry_or_end(fetch, refusal, may_pass=failures.may_pass(refusal.reason))

    def _retry_or_end(self, fetch: _Fetch, refusal: Refusal, *, may_pass: bool) -> None:
        wait = self._run.outcomes.retry_delay(fetch.origin, fetch.waiting[0], refusal) if may_pass else None
        if wait is None:
            self._end(fetch, _Answer(refusal=refusal))
            return
        del self._fetches[fetch.origin]
        for address in reversed(fetch.waiting):
            self._run.frontier.hosts.add(address, first=True)
        self._run.frontier.hosts.pause(fetch.waiting[0].url, wait)

    def _end(self, fetch: _Fetch, answer: _Answer) -> None:
        answer.expires = time.monotonic() + (_FAILURE_LASTS if answer.refusal else _RULES_LAST)
        self._answers[fetch.origin] = answer
        del self._fetches[fetch.origin]
        hosts = self._run.frontier.hosts
        host = hosts.of(fetch.waiting[0].url)
        if answer.rules and (delay := answer.rules.crawl_delay(self._agent) or 0) > host.crawl_delay:
            host.crawl_delay = delay
            if delay > host.delay:
                logger.info("%s asks for %g s between requests.", fetch.origin, delay)
        for address in reversed(fetch.waiting):
            hosts.add(address, first=True)


def parse(body: bytes) -> Protego:
    return Protego.parse(body.decode("utf-8-sig", "replace"))
