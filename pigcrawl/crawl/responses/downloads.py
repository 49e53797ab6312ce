"""Building the request for a URL whose turn has come."""

from pathlib import Path
from typing import Any

from scrapy import Request

from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.fetch import partials, requests
from pigcrawl.crawl.fetch.previous import PreviousCaptures
from pigcrawl.crawl.fetch.transfer import TRANSFER, Transfer
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.crawls.addresses import Address


class Downloads:
    """The maker of the crawl's requests. A request is conditional or asks for a range, where that saves a download."""

    def __init__(
        self, policy: Policy, hosts: Hosts, credentials: Credentials, previous: PreviousCaptures, spool: Path
    ) -> None:
        self._policy, self._hosts, self._credentials, self._previous = policy, hosts, credentials, previous
        self._spool = spool
        #: By URL, the large downloads that the job's last run had begun.
        self._partials = partials.restored(spool)
        #: The downloads that wait for another try, with what they have got so far.
        self.interrupted: dict[Address, Transfer] = {}
        #: For a URL that a page's script or a subclass has asked for: that request, whose headers are used.
        self._templates: dict[Address, Request] = {}
        self._templates_kept = 0

    def use_template(self, address: Address, request: Request | None, written: str | None) -> None:
        """If the URL is pending, request it with these headers and `meta`, and with any session id in `written`."""
        if address.outcome == Outcome.PENDING:
            address.written = written or address.written
            self._templates |= {address: request} if request else {}
        if len(self._templates) > 2 * self._templates_kept + 100:
            self._templates = {each: like for each, like in self._templates.items() if each.outcome == Outcome.PENDING}
            self._templates_kept = len(self._templates)

    def request_for(self, address: Address, **callbacks: Any) -> Request:
        if not (transfer := self.interrupted.pop(address, None)):
            upcoming, signed_in = self._hosts.of(address.url).upcoming(), self._credentials.is_signed_in(address)
            previous = self._previous.of(address.url, upcoming, signed_in=signed_in)
            transfer = Transfer(address, self._policy, self._spool, previous, self._credentials.secrets)
            if begun := self._partials.pop(address.url, None):
                transfer.take_up(begun)
        meta, seed = {TRANSFER: transfer, requests.WRITTEN: address.written}, self._policy.seeds[address.seed]
        request = requests.build(address.url, address, seed, meta, self._templates.get(address), **callbacks)
        request.headers.update(transfer.request_headers())
        return request
