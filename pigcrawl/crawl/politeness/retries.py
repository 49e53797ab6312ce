"""When a failed request is tried again, and when a failing host is given up."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pigcrawl.crawl import failures
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import SUSPENDED, Hosts
from pigcrawl.extract import urls
from pigcrawl.items import Wall
from pigcrawl.store.catalog.crawls.addresses import Address

logger = logging.getLogger(__name__)


class Retries:
    """The retry rules of one run. `delays` are the seconds before each further try."""

    def __init__(self, hosts: Hosts, policy: Policy, delays: Sequence[float]) -> None:
        self._hosts, self._policy, self.delays = hosts, policy, list(delays)
        self._tries: Counter[str] = Counter()
        #: A line for the summary about each host that this run has stopped asking.
        self.obstacles: dict[str, str] = {}

    def delay(self, key: str, address: Address, refusal: Refusal, least: int = 0) -> float | None:
        """Seconds before another try; None for no more. Retries count by `key`, and at `least` so many are made."""
        if not failures.is_temporary(refusal):
            self.responded(address.url, refusal)
            return None
        host, tries = self._hosts.of(address.url), self._tries[key]
        # A page that is always unavailable says nothing more about its host.
        if refusal.reason == "http_429" or (refusal.reason in failures.BUSY and not tries):
            host.slow_down()
        if refusal.retry_after and host.waited + refusal.retry_after > self._policy.longest_wait:
            until = datetime.now(UTC) + timedelta(seconds=refusal.retry_after + 60)
            self.suspend(address.url, f"it asks to be left alone until {until:%Y-%m-%d %H:%M} UTC")
        elif refusal.retry_after:
            host.pause(refusal.retry_after)
        if host.is_suspended:
            return 0
        if tries >= max(least, self._most(refusal)) or host.is_given_up or self.falls_back_to_http(address, refusal):
            self.forget(key)
            return None
        self._tries[key] += 1
        return self.delays[: tries + 1][-1] if self.delays and not refusal.retry_after else 0

    def forget(self, key: str) -> None:
        self._tries.pop(key, None)

    def responded(self, url: str, refusal: Refusal) -> None:
        """A failure such as a 404 shows that the host itself is well."""
        if refusal.reason != Wall.CHALLENGE:
            self._hosts.of(url).recover()

    def count_failure(self, url: str, refusal: Refusal) -> None:
        """Count a URL that has failed for good against its host, and suspend a host that keeps failing."""
        if self._policy.blames_host(url, refusal.reason):
            host, most = self._hosts.of(url), self._policy.most_failures
            host.failures += 1
            if host.failures >= most:
                self.suspend(url, f"{most} addresses in a row failed ({refusal.reason})")

    def suspend(self, url: str, why: str) -> None:
        """Make no more requests to the host of `url` in this run. Its URLs stay pending or fail, as the policy says."""
        if self._policy.gives_up_hosts:
            self._hosts.give_up(url)
            return
        host = urls.host(url)
        self._hosts.block(url, SUSPENDED)
        if host not in self.obstacles:
            self.obstacles[host] = f"Stopped asking {host}: {why}."
            logger.info("%s", self.obstacles[host])

    def falls_back_to_http(self, address: Address, refusal: Refusal) -> bool:
        """Whether this is a seed that was given with no scheme, and has not responded on https."""
        seed = self._policy.seeds[address.seed]
        return seed.is_bare and address.url == seed.url and refusal.reason in failures.NO_RESPONSE

    def _most(self, refusal: Refusal) -> int:
        if (given := self._policy.arguments.retries) is not None:
            return given
        is_asked_to_wait = refusal.reason == "http_429" or refusal.retry_after
        return len(self.delays) + (2 if is_asked_to_wait and self.delays else 0)
