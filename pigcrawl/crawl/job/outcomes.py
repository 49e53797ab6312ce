"""What follows when an address gives no file: another try, a redirect's target, or a reason."""

import logging
from collections import Counter
from datetime import UTC, datetime, timedelta

from pigcrawl.crawl import failures
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.policy import Policy, Refusal
from pigcrawl.crawl.politeness.hosts import SUSPENDED
from pigcrawl.extract import formats, urls
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import Outcome, Wall
from pigcrawl.seeds.seeds import Seed
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import Capture

logger = logging.getLogger(__name__)

#: How a note about a failure starts.
UNREAD = "Could not read"
# A page that sets a cookie and redirects to itself answers properly the second time. Its spelling may take a third.
_LOOPS = 3
# Seconds that a host may ask us to wait in all, and addresses that it may fail, with no good answer in between.
_PATIENCE, _PATIENCE_AMONG_MANY = (15 * 60, 25), (120, 5)


def is_guess(address: Address) -> bool:
    return bool(address.marks & Mark.GUESSED) and address.roles == Role.FEED


class Outcomes:
    def __init__(self, recorder: Recorder, rules: Policy, seeds: list[Seed], retry_delays: list[float]) -> None:
        self._recorder, self._frontier, self._hosts = recorder, recorder.frontier, recorder.frontier.hosts
        self._rules, self._seeds, self.retry_delays = rules, seeds, retry_delays
        self.longest_wait, self._most_failures = _PATIENCE_AMONG_MANY if rules.is_wide else _PATIENCE
        self._tries: Counter[str] = Counter()
        #: A line for each host that this run has given up on.
        self.obstacles: dict[str, str] = {}
        #: Whether one of them refuses what it gave before. The job is then unfinished, even with nothing pending.
        self.is_shut_out = False

    def failed(self, address: Address, refusal: Refusal, *, has_advanced: bool = False) -> bool:
        """A request came to nothing. Returns whether it is tried again, which it always is if it `has_advanced`."""
        if has_advanced:
            self._tries.pop(address.url, None)
        if not failures.may_pass(refusal) or (is_guess(address) and refusal.reason != "http_429"):
            if refusal.reason != Wall.CHALLENGE:
                self._hosts.of(address.url).recover()
        elif (wait := self.retry_delay(address.url, address, refusal)) is not None:
            self._frontier.retry(address, 0 if has_advanced else wait)
            return True
        self.refuse(address, refusal)
        host = self._hosts.of(address.url)
        is_wide, is_down = self._rules.is_wide, refusal.reason in failures.OF_THE_HOST
        if (
            (is_down or refusal.reason == Wall.CHALLENGE)
            if is_wide
            else (is_down and self._rules.scope.is_own_site(address.url))
        ):
            host.failures += 1
            if host.failures >= self._most_failures:
                self.suspend(address.url, f"{self._most_failures} addresses in a row failed ({refusal.reason})")
        return False

    def retry_delay(self, url: str, address: Address, refusal: Refusal) -> float | None:
        """Seconds before another try of `url`, which was requested for `address`; None if that was the last."""
        host, tries, delays = self._hosts.of(address.url), self._tries[url], self.retry_delays
        # A page that is always unavailable says nothing more about its host.
        if refusal.reason == "http_429" or (refusal.reason in failures.BUSY and not tries):
            host.slow_down()
        if refusal.retry_after and host.waited + refusal.retry_after > self.longest_wait:
            until = datetime.now(UTC) + timedelta(seconds=refusal.retry_after + 60)
            self.suspend(address.url, f"it asks to be left alone until {until:%Y-%m-%d %H:%M} UTC")
        elif refusal.retry_after:
            host.pause(refusal.retry_after)
        if host.is_suspended:
            return 0
        if refusal.reason == "http_429" or refusal.retry_after:
            delays = delays + delays[-1:] * 2
        if tries >= len(delays) or host.is_given_up or self._falls_back(address, refusal):
            self._tries.pop(url, None)
            return None
        self._tries[url] += 1
        return 0 if refusal.retry_after else delays[tries]

    def suspend(self, url: str, why: str) -> None:
        """Ask the host of `url` for nothing more in this run. The others go on.

        Its addresses stay pending, unless the job has so many sites that it would then never finish.
        """
        if self._rules.is_wide:
            self._hosts.give_up(url)
            return
        host = urls.host(url)
        self._hosts.block(url, SUSPENDED)
        if host not in self.obstacles:
            self.obstacles[host] = f"Stopped asking {host}: {why}."
            logger.info("%s", self.obstacles[host])

    def refuse(self, address: Address, refusal: Refusal) -> None:
        is_narrow = not self._rules.is_wide
        if self._falls_back(address, refusal):
            self._frontier.add_seed(urls.on_http(address.url), address.seed)
            refusal = Refusal(Outcome.SKIPPED, "no_https")
        elif is_guess(address):
            refusal = Refusal(Outcome.SKIPPED, "absent")
        elif refusal.reason and (address.roles & Role.SEED or (refusal.reason == "certificate" and is_narrow)):
            why = failures.explain(refusal.reason, urls.host(address.url))
            self._recorder.note_on_a_site(
                f"{UNREAD} {address.url if address.roles & Role.SEED else urls.origin(address.url)}: {why}."
            )
        elif refusal.reason == "sign_in_required":
            self._recorder.note(f"{UNREAD} some pages, which ask to sign in. With other cookies, `retry` fetches them.")
        logger.debug("%s %s: %s", refusal.outcome, address.url, refusal.reason)
        self._frontier.settle(address, refusal.outcome, refusal.reason)

    def redirected(self, address: Address, capture: Capture, written: str | None) -> None:
        """`written` is the target as the server wrote it, with any session id."""
        target = capture.location
        if is_guess(address) and not (target and formats.is_named_like_a_feed(target)):
            self.refuse(address, Refusal(Outcome.SKIPPED, "absent"))
            return
        if target is None or address.hops >= MAX_HOPS:
            self.refuse(address, Refusal(Outcome.FAILED, "too_many_redirects" if target else "bad_redirect"))
            return
        target = capture.location = self._frontier.spelling(target)
        loops = self._leads_back(target, address)
        # Tracking parameters are left out of a request, unless the server sends us back for them.
        written = written if loops or not written else identity.without_tracking(written)
        if loops:
            self._tries[address.url] += 1
            if self._tries[address.url] > _LOOPS:
                self.refuse(address, Refusal(Outcome.FAILED, "redirect_loop"))
                return
        if target == address.url:
            address.written = written
            self._frontier.retry(address, 0)
            return
        self._recorder.follower.redirect(address, target, written)
        if loops and (start := self._frontier.find(target)):
            self._frontier.reopen(start)
        self._recorder.redirected(address, capture)

    def _leads_back(self, url: str | None, address: Address) -> bool:
        for _ in range(MAX_HOPS):
            step = self._frontier.find(url) if url else None
            if step is None or step is address:
                return step is address
            url = step.location
        return False

    def _falls_back(self, address: Address, refusal: Refusal) -> bool:
        seed = self._seeds[address.seed]
        return seed.is_bare and address.url == seed.url and refusal.reason in failures.NO_ANSWER
