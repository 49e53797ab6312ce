"""What follows when a request gives no item: another try, the target of a redirect, or a reason in the report."""

import logging
from collections import Counter

from pigcrawl.crawl import failures
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.follower import Follower
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.notes import UNREAD, Notes
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.retries import Retries
from pigcrawl.extract import formats, urls
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import Capture

logger = logging.getLogger(__name__)

# A page that sets a cookie and redirects to itself works the second time. A change of its spelling may take a third.
_LOOPS = 3


def is_guess(address: Address) -> bool:
    """Whether the URL is only a usual place for a feed or a sitemap, which nothing has named."""
    return bool(address.marks & Mark.GUESSED) and address.roles == Role.FEED


class Outcomes:
    """The part of a run that settles the URLs that failed, were skipped or redirected."""

    def __init__(
        self, frontier: Frontier, policy: Policy, retries: Retries, recorder: Recorder, follower: Follower, notes: Notes
    ) -> None:
        self._frontier, self._policy, self._retries = frontier, policy, retries
        self._recorder, self._follower, self._notes = recorder, follower, notes
        self._loops: Counter[str] = Counter()

    def retry_or_refuse(self, address: Address, refusal: Refusal, has_advanced: bool, is_in_doubt: bool) -> bool:
        """Queue a failed request again, or else settle its URL. Returns whether it is tried again.

        A download that `has_advanced` is always continued. One that `is_in_doubt` gets at least a second try.
        """
        if has_advanced:
            self._retries.forget(address.url)
        if is_guess(address) and refusal.reason != "http_429":
            self._retries.responded(address.url, refusal)
        elif (wait := self._retries.delay(address.url, address, refusal, int(has_advanced or is_in_doubt))) is not None:
            self._frontier.retry(address, 0 if has_advanced else wait)
            return True
        self.refuse(address, refusal)
        self._retries.count_failure(address.url, refusal)
        return False

    def refuse(self, address: Address, refusal: Refusal) -> None:
        """Settle a URL as failed or skipped, with a note in the summary if the user should know."""
        is_seed = address.roles & Role.SEED
        if self._retries.falls_back_to_http(address, refusal):
            self._frontier.add_seed(urls.on_http(address.url), address.seed)
            refusal = Refusal(Outcome.SKIPPED, "no_https")
        elif is_guess(address):
            refusal = Refusal(Outcome.SKIPPED, "absent")
        elif refusal.reason and (is_seed or (refusal.reason == "certificate" and self._policy.advises_on_sites)):
            why = failures.explain(refusal.reason, urls.host(address.url))
            self._notes.add_about_a_site(f"{UNREAD} {address.url if is_seed else urls.origin(address.url)}: {why}.")
        elif refusal.reason == "sign_in_required":
            self._notes.add(f"{UNREAD} some pages, which ask to sign in. With other cookies, `retry` fetches them.")
        logger.debug("%s %s: %s", refusal.outcome, address.url, refusal.reason)
        self._frontier.settle(address, refusal.outcome, refusal.reason)

    def redirected(self, address: Address, capture: Capture, written: str | None) -> None:
        """Follow a redirect. `written` is the target as the server wrote it, with any session id."""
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
            self._loops[address.url] += 1
            if self._loops[address.url] > _LOOPS:
                self.refuse(address, Refusal(Outcome.FAILED, "redirect_loop"))
                return
        if target == address.url:
            address.written = written
            self._frontier.retry(address, 0)
            return
        self._follower.redirect(address, target, written)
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
