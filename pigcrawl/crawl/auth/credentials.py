"""The user's cookies and passwords, and which requests carry them."""

import logging
import re
from collections.abc import Callable

from scrapy import Request

from pigcrawl.crawl.auth.cookiefile import SECRET, CookieFile
from pigcrawl.crawl.fetch import headers, requests
from pigcrawl.crawl.fetch.transfer import TRANSFER
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.seeds.seeds import GivenSeeds, login_for
from pigcrawl.store.catalog.crawls.addresses import Address

logger = logging.getLogger(__name__)

_CREDENTIAL_HEADER = re.compile(rb"authorization|.*api-?key|.*(?<![cx]srf)-token", re.I)


class Credentials:
    """The cookie file and the seeds' passwords. It adds its doubts to the seeds' notes. Raises ArgumentError."""

    def __init__(self, policy: Policy, given: GivenSeeds, note: Callable[[str], None]) -> None:
        self._policy, self._note, doubts = policy, note, []
        #: The origins that have been sent a header with the user's credentials.
        self._origins: set[str] = set()
        self.cookies = CookieFile(policy.arguments.cookies, [seed.url for seed in given.seeds])
        #: The cookie values that must not be stored. More are added as the site sets them.
        self.secrets = self.cookies.secrets
        #: Gives a URL's cookies against CSRF, as `name=value`. The cookie middleware sets it.
        self.csrf_cookies: Callable[[str], list[str]] = lambda url: []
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
        url, seed = address.url, self._policy.seeds[address.seed]
        return self.cookies.covers(url) or bool(
            login_for(url, seed) or (self._origins and urls.origin(url) in self._origins)
        )

    def inspect(self, request: Request) -> None:
        """Notice a credential that a setting, a middleware or a subclass has put into a request's headers."""
        transfer, url = request.meta.get(TRANSFER), request.url
        # A key that a page's own script sends is one that any visitor gets.
        if not (request.meta.get(requests.IS_CHOSEN) or (transfer and not transfer.address.roles & Role.RESOURCE)):
            return
        cookies = "" if requests.FROM_THE_JAR in request.meta else headers.value(request.headers, "Cookie")
        has_session = cookies and any(SECRET.fullmatch(pair.partition("=")[2].strip()) for pair in cookies.split(";"))
        has_credential = has_session or any(map(_CREDENTIAL_HEADER.fullmatch, request.headers))
        if has_credential and not self.is_signed_in(Address(0, url, 0, request.meta[requests.SEED])):
            self._origins.add(urls.origin(url))
            self.note_sign_in(url)

    def note_sign_in(self, url: str) -> None:
        self._note(
            f"The spider's requests may have signed in to {urls.host(url)}."
            " Exports leave out what was captured there since, unless you give --with-signed-in."
        )

    def has_session(self, url: str) -> bool:
        """Whether this URL is on a site of the crawl that gets the user's cookies."""
        return self.cookies.covers(url) and self._policy.scope.is_own_site(url)
