"""What follows when an address gives no file: another try, a redirect's target, or a reason."""

import logging
from collections import Counter

from pigcrawl.crawl import failures
from pigcrawl.crawl.recorder import Recorder
from pigcrawl.crawl.rules import Refusal
from pigcrawl.crawl.seeds import Seed
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.items import Outcome
from pigcrawl.store.addresses import Address
from pigcrawl.store.captures import MAX_HOPS
from pigcrawl.store.writer import Capture

logger = logging.getLogger(__name__)

# A page that sets a cookie and redirects to itself answers properly the second time.
_LOOPS = 2


class Outcomes:
    def __init__(self, recorder: Recorder, seeds: list[Seed], retry_delays: list[float]) -> None:
        self._recorder, self._frontier = recorder, recorder.frontier
        self._seeds, self._retry_delays = seeds, retry_delays
        self._tries: Counter[str] = Counter()

    def failed(self, address: Address, refusal: Refusal) -> None:
        """A request came to nothing: try again later if that may help."""
        wait = self.retry_delay(address.url, address, refusal) if failures.may_pass(refusal.reason) else None
        if wait is None:
            self.refuse(address, refusal)
        else:
            self._frontier.retry(address, wait)

    def retry_delay(self, url: str, address: Address, refusal: Refusal) -> float | None:
        """Seconds before another try of `url`, which was requested for `address`; None if that was the last."""
        tries = self._tries[url]
        if tries >= len(self._retry_delays) or self._falls_back(address, refusal):
            self._tries.pop(url, None)
            return None
        self._tries[url] += 1
        return self._retry_delays[tries]

    def refuse(self, address: Address, refusal: Refusal) -> None:
        if self._falls_back(address, refusal):
            self._frontier.add_seed(address.url.replace("https:", "http:", 1), address.seed)
            refusal = Refusal(Outcome.SKIPPED, "no_https")
        elif address.roles & Role.SEED and refusal.reason:
            why = failures.explain(refusal.reason, urls.host(address.url))
            self._recorder.note(f"Could not read {address.url}: {why}.")
        logger.debug("%s %s: %s", refusal.outcome, address.url, refusal.reason)
        self._frontier.settle(address, refusal.outcome, refusal.reason)

    def redirected(self, address: Address, capture: Capture) -> None:
        target = capture.location
        if target is None or address.hops >= MAX_HOPS:
            self.refuse(address, Refusal(Outcome.FAILED, "too_many_redirects" if target else "bad_redirect"))
            return
        target = capture.location = self._frontier.spelling(target)
        loops = self._leads_back(target, address)
        if loops:
            self._tries[address.url] += 1
            if self._tries[address.url] > _LOOPS:
                self.refuse(address, Refusal(Outcome.FAILED, "redirect_loop"))
                return
        if target == address.url:
            self._frontier.retry(address, 0)
            return
        self._recorder.redirect(address, target)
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
