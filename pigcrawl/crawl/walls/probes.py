"""Probes: requests whose responses are only evidence, and are not stored."""

import asyncio
import hashlib
import re
from collections import deque
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from scrapy.exceptions import IgnoreRequest

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import headers, requests, statuses
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.politeness import Politeness
from pigcrawl.crawl.recent import Recent
from pigcrawl.crawl.stopper import Stopper
from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import text
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.http.headers import SUCCESS
from pigcrawl.extract.urls.chains import impossible_url
from pigcrawl.extract.walls.gists import LONG, Gist
from pigcrawl.items import KEPT, Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import Address

_PROBING = "probing"
# How many kinds of URL on one site are probed for their "not found" page.
_MOST_KINDS = 20
# How many pages of a site are remembered as witnesses. The last two may yet prove to be walls.
_WITNESSES = 4


class ProbeResult(NamedTuple):
    """The result of a probe: a failure's reason, a redirect's target, or a body with the gist of any text."""

    reason: str | None = None
    location: str | None = None
    gist: Gist | None = None
    body: bytes = b""
    content_type: str = ""


class Probes:
    """The maker of probes. They are as polite as other requests, and a host gets one at a time."""

    def __init__(
        self,
        frontier: Frontier,
        policy: Policy,
        politeness: Politeness,
        parsers: Parsers,
        secrets: Collection[str],
        stopper: Stopper,
    ) -> None:
        self._frontier, self._parsers, self._secrets, self._stopper = frontier, parsers, secrets, stopper
        self._policy = policy
        self._hosts, self._robots, self._fetch = politeness.hosts, politeness.robots, politeness.fetch
        self._turns = Recent(asyncio.Lock)
        self._not_found = Recent[dict[str, asyncio.Task[ProbeResult]]](dict)
        self._witnesses = Recent[deque[tuple[Address, Gist]]](lambda: deque(maxlen=_WITNESSES))

    def opened(self, address: Address, gist: Gist) -> None:
        """Remember a kept page as a witness. One with links and no redirect is least likely to be a wall."""
        witnesses = self._witnesses[urls.site(address.url)]
        if not witnesses or (gist.leads and not address.hops):
            witnesses.appendleft((address, gist))

    def witness(self, url: str, unlike: Gist | None = None) -> Address | None:
        """A page on the site of `url` that has opened in this job. Probing it shows if the site is still open."""
        site, frontier = urls.site(url), self._frontier
        # One that is pending is on its way through the pipelines.
        for address, gist in self._witnesses.get(site, ()):
            if address.outcome in (*KEPT, Outcome.PENDING) and not (unlike and gist.is_alike(unlike)):
                return address
        earlier = frontier.find(frontier.page_before[site]) if site in frontier.page_before else None
        return earlier if earlier and earlier.outcome in KEPT else None

    async def is_everywhere(self, gist: Gist) -> bool:
        """Whether a witness, which was a different page before, now gives this same response."""
        if not (witness := self.witness(gist.url, unlike=gist)):
            return False
        now = await self.ask(witness)
        is_changed = hashlib.sha256(now.body).hexdigest() != witness.sha256
        return bool(is_changed and now.gist and now.gist.is_alike(gist))

    async def ask(self, address: Address) -> ProbeResult:
        """Probe a URL. The host's queue waits meanwhile. Raises Interrupted."""
        url = address.url
        try:
            async with self._stopper.interruptible(), self._turns[urls.host(url)]:
                self._hosts.block(url, _PROBING)
                try:
                    response = await self._fetch(address)
                finally:
                    self._hosts.unblock(url, _PROBING)
            if requests.is_redirect(response):
                return ProbeResult(location=requests.location(response))
            if response.status not in SUCCESS:
                raise statuses.refusal_for(response)
            body, content_type = response.body, headers.value(response.headers, "Content-Type")
            return ProbeResult(gist=await self._gist(body, url, content_type), body=body, content_type=content_type)
        except (Refusal, IgnoreRequest) as error:
            return ProbeResult(statuses.as_refusal(error).reason)

    async def not_found(self, address: Address) -> Gist | None:
        """The page that the site gives, with the status 200, for a URL like this one that cannot exist."""
        kind, known = kind_of(address.url), self._not_found[urls.site(address.url)]
        if kind not in known:
            if len(known) >= _MOST_KINDS:
                return None
            known[kind] = asyncio.create_task(
                self.ask_if_allowed(replace(address, url=impossible_url(address.url), written=None))
            )
        return (await asyncio.shield(known[kind])).gist

    async def ask_if_allowed(self, address: Address) -> ProbeResult:
        """`ask`, for a URL that has not been checked against `exclude` and robots.txt."""
        is_forbidden = self._policy.reason_to_forbid(address.url) or await self._robots.check(address)
        return ProbeResult() if is_forbidden else await self.ask(address)

    async def _gist(self, body: bytes, url: str, content_type: str) -> Gist | None:
        found = formats.sniff(body[: formats.HEAD], content_type)
        if found.type != Type.PAGE:
            return gist_of_text(body, found, url, content_type)
        return Gist(await self._parsers.read_html(body, url, content_type, self._secrets), url)


def gist_of_text(body: bytes, found: formats.Format, url: str, content_type: str) -> Gist | None:
    """The gist of a file that is no page; None unless it is a short text, as an error message would be."""
    if (
        len(body) > LONG
        or found.type not in (Type.FILE, Type.ASSET)
        or not re.search("text/|json|xml|script", found.mime)
    ):
        return None
    said = text.decode(body, content_type, url)[1].strip()
    return Gist(Page(text=said, prose=said.splitlines()), url)


def kind_of(url: str) -> str:
    """A name that is the same for all URLs in one folder, or of one script with the same parameters."""
    path, mark, query = url.partition("?")
    return re.sub(
        r"\d+", "#", path + re.sub("=[^&]*", "", mark + query) if mark else path.rstrip("/").rpartition("/")[0]
    )
