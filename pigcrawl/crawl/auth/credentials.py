"""The user's cookies and passwords, and which requests carry them."""

import logging

from pigcrawl.crawl.auth.cookiefile import CookieFile
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract import urls
from pigcrawl.seeds.seeds import GivenSeeds, login_for
from pigcrawl.store.catalog.crawls.addresses import Address

logger = logging.getLogger(__name__)


class Credentials:
    """The cookie file and the seeds' passwords. It adds its doubts to the seeds' notes. Raises ArgumentError."""

    def __init__(self, policy: Policy, given: GivenSeeds) -> None:
        self._policy, doubts = policy, []
        self.cookies = CookieFile(policy.arguments.cookies, [seed.url for seed in given.seeds])
        #: The cookie values that must not be stored. More are added as the site sets them.
        self.secrets = self.cookies.secrets
        if policy.arguments.cookies and given.seeds and not self.cookies.fits:
            host = urls.host(given.seeds[0].url)
            doubts.append(f"The cookie file has no cookie for {host}, so this crawl is not signed in.")
        if odd := self.cookies.odd_lines:
            lines = f"line {odd[0]}" + f" and {len(odd) - 1:,} more" * (len(odd) > 1)
            doubts.append(f"Left out {lines} of the cookie file: that is no cookie in the Netscape format.")
        for doubt in doubts:
            logger.warning("%s", doubt)
        given.notes.extend(doubts)

    def is_signed_in(self, address: Address) -> bool:
        """Whether a request for this URL carries the user's cookies or password."""
        return self.cookies.covers(address.url) or bool(login_for(address.url, self._policy.seeds[address.seed]))

    def has_session(self, url: str) -> bool:
        """Whether this URL is on a site of the crawl that gets the user's cookies."""
        return self.cookies.covers(url) and self._policy.scope.is_own_site(url)
