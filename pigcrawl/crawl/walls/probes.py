"""Requests whose responses are only evidence, and are not kept."""

import asyncio
import hashlib
import re
import secrets
from collections import defaultdict, deque
from dataclasses import replace
from typing import NamedTuple

from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from pigcrawl.crawl import failures
from pigcrawl.crawl.fetch import headers, requests
from pigcrawl.crawl.policy import Refusal
from pigcrawl.crawl.responses.reader import Reader
from pigcrawl.crawl.run import Run
from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import text
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.html.visitor import remove_visitor
from pigcrawl.extract.http.headers import SUCCESS
from pigcrawl.extract.walls.gists import LONG, Gist
from pigcrawl.items import KEPT, Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import Address

_PROBING = "probing"
# Kinds of URL on one site whose "not found" is asked for.
_MOST_KINDS = 20
# Pages that are remembered as witnesses. The last two may prove to be walls.
_WITNESSES = 4


class Answer(NamedTuple):
    """What a probe got: a failure's reason, a redirect's target, or a body with the gist of any text."""

    reason: str | None = None
    location: str | None = None
    gist: Gist | None = None
    body: bytes = b""


class Probes:
    """The maker of probes. They are as polite as other requests, and a host gets one at a time."""

    def __init__(self, crawler: Crawler, run: Run, reader: Reader) -> None:
        self._crawler, self._run, self._reader, self._hosts = crawler, run, reader, run.frontier.hosts
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._not_found: dict[str, dict[str, asyncio.Task[Answer]]] = defaultdict(dict)
        self._witnesses: dict[str, deque[tuple[Address, Gist]]] = defaultdict(lambda: deque(maxlen=_WITNESSES))

    def opened(self, address: Address, gist: Gist) -> None:
        """A page has been kept. One that leads on, and that no redirect has led to, is least likely to be a wall."""
        witnesses = self._witnesses[urls.site(address.url)]
        if not witnesses or (gist.leads and not address.hops):
            witnesses.appendleft((address, gist))

    def witness(self, url: str, unlike: Gist | None = None) -> Address | None:
        """A page on the site of `url` that has opened in this job. Asking for it again shows if the site still does."""
        site, frontier = urls.site(url), self._run.frontier
        # One that is pending is on its way through the pipelines.
        for address, gist in self._witnesses.get(site, ()):
            if address.outcome in (*KEPT, Outcome.PENDING) and not (unlike and gist.is_alike(unlike)):
                return address
        earlier = frontier.find(frontier.page_before[site]) if site in frontier.page_before else None
        return earlier if earlier and earlier.outcome in KEPT else None

    async def is_everywhere(self, gist: Gist) -> bool:
        """Whether a page that has opened as something else now gives the same."""
        if not (witness := self.witness(gist.url, unlike=gist)):
            return False
        now = await self.ask(witness)
        is_changed = hashlib.sha256(now.body).hexdigest() != witness.sha256
        return bool(is_changed and now.gist and now.gist.is_alike(gist))

    async def ask(self, address: Address) -> Answer:
        """Raises Interrupted."""
        url, run = address.url, self._run
        request = requests.build(url, address, run.seeds[address.seed])
        request.meta[requests.WRITTEN] = address.written
        try:
            async with run.interruptible(), self._turns[urls.host(url)]:
                host = self._hosts.of(url)
                self._hosts.block(url, _PROBING)
                try:
                    while host.active >= host.connections:
                        await asyncio.sleep(0.02)
                    await asyncio.sleep(self._hosts.gap(url))
                    self._hosts.reserve(url)
                    response = await self._crawler.engine.download_async(request)
                finally:
                    self._hosts.unblock(url, _PROBING)
                    run.scheduler.wake()
            if requests.is_redirect(response):
                return Answer(location=requests.location(response))
            if response.status not in SUCCESS:
                raise failures.of_status(response)
            gist = await self._gist(response.body, url, headers.value(response.headers, "Content-Type"))
            return Answer(gist=gist, body=response.body)
        except (Refusal, IgnoreRequest) as error:
            return Answer(failures.as_refusal(error).reason)

    async def not_found(self, address: Address) -> Gist | None:
        """The page that the site gives, with the status 200, for a URL like this one that cannot exist."""
        kind, known = kind_of(address.url), self._not_found[urls.site(address.url)]
        if kind not in known:
            if len(known) >= _MOST_KINDS:
                return None
            known[kind] = asyncio.create_task(self._ask_if_allowed(replace(address, url=_impossible(address.url))))
        return (await asyncio.shield(known[kind])).gist

    async def _ask_if_allowed(self, address: Address) -> Answer:
        address.written = None
        return await self.ask(address) if await self._run.scheduler.allows(address) else Answer()

    async def _gist(self, body: bytes, url: str, content_type: str) -> Gist | None:
        found = formats.sniff(body[: formats.HEAD], content_type)
        if found.type != Type.PAGE:
            return gist_of_text(body, found, url, content_type)
        remove_visitor(page := await self._reader.page(body, url, content_type), url, self._run.cookies.secrets)
        return Gist(page, url)


def gist_of_text(body: bytes, found: formats.Format, url: str, content_type: str) -> Gist | None:
    """For a file that is no page; None unless it is a short text, as an error message would be."""
    if (
        len(body) > LONG
        or found.type not in (Type.FILE, Type.ASSET)
        or not re.search("text/|json|xml|script", found.mime)
    ):
        return None
    said = text.decode(body, content_type, url)[1].strip()
    return Gist(Page(text=said, prose=said.splitlines()), url)


def kind_of(url: str) -> str:
    """Equal for the URLs of one folder, or of one script with the same parameters."""
    path, mark, query = url.partition("?")
    return re.sub(
        r"\d+", "#", path + re.sub("=[^&]*", "", mark + query) if mark else path.rstrip("/").rpartition("/")[0]
    )


def _impossible(url: str) -> str:
    def other(old: re.Match[str]) -> str:
        return str(9 * 10**8 + secrets.randbelow(10**8)) if old[0].isdigit() else f"no-such-page-{secrets.token_hex(4)}"

    origin, (path, mark, query) = urls.origin(url), url.removeprefix(urls.origin(url)).partition("?")
    if mark:
        return origin + path + mark + re.sub(r"(?<==)[^&]+", other, query)
    # A site may find a page by a number anywhere in its path, whatever name follows.
    path = re.sub(r"(?<=/)\d+(?=/.)", other, path)
    return origin + re.sub(r"(?<=/)[^/.]+(?=(?:\.\w+)?/?$)", other, path)
