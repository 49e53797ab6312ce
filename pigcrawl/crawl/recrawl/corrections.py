"""Noticing, in a retry, that a link which still fails has been corrected on its page."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Container, Iterable

from pigcrawl.crawl import failures
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.crawl.walls.judge import Walls
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import WALLS, WITH_BYTES, Outcome
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import addresses
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.reports import report
from pigcrawl.store.chunking import chunks

# A link in a footer is on every page. The other pages are probed only if one of the first few has lost the link.
_FIRST_PAGES, _AT_ONCE = 10, 64


class Corrections:
    """The last part of a retry. It probes the pages that held a broken link, and reads again those that lost it."""

    def __init__(self, frontier: Frontier, hosts: Hosts, walls: Walls, catalog: Catalog, job_id: int) -> None:
        self._frontier, self._hosts, self._catalog, self._job_id = frontier, hosts, catalog, job_id
        self._walls, self._probes, self._previous = walls, walls.probes, walls.previous
        #: What is left to do, in order. Each step waits until the spider is idle and all is committed.
        self.steps: list[Callable[[], Awaitable[None]]] = [self._look, self._conclude]
        #: The broken links that some page no longer holds.
        self._corrected: set[str] = set()

    async def _look(self) -> None:
        holders = {url: pages for url, pages in self._holders().items() if self._may_be_mistyped(url)}
        await self._check_redirects(holders)
        asked: set[str] = set()
        for is_first in (True, False):
            wanted = {
                url: list(pages)[:_FIRST_PAGES] if is_first else pages
                for url, pages in holders.items()
                if is_first or url in self._corrected
            }
            held: dict[str, list[str]] = {page: [] for pages in wanted.values() for page in pages if page not in asked}
            for url, pages in holders.items():
                for page in held.keys() & pages:
                    held[page].append(url)
            asked.update(held)
            for some in chunks(held, _AT_ONCE):
                await asyncio.gather(*(self._check(page, held[page]) for page in some))

    async def _check_redirects(self, broken: Container[str]) -> None:
        """Probe the redirects that lead to broken URLs, since the mistake may have been in the redirect."""
        with self._catalog.reading() as connection:
            sources = [each.url for each in addresses.redirects_of(connection, self._job_id) if each.location in broken]
        for source in filter(None, map(self._frontier.find, sources)):
            if (old := source.location) and not self._hosts.of(source.url).is_suspended:
                result = await self._probes.ask(source)
                if not result.reason and identity.key(result.location or source.url) != identity.key(old):
                    self._corrected.add(old)
                    self._frontier.reopen(source)

    async def _check(self, url: str, broken: Iterable[str]) -> None:
        page = self._frontier.find(url)
        if not page or page.outcome not in WITH_BYTES or self._hosts.of(url).is_suspended:
            return
        result = await self._probes.ask(page)
        if hashlib.sha256(result.body or b"").hexdigest() == page.sha256 or not self._walls.is_still_there(
            page, result
        ):
            return
        links = {identity.key(part) for part in result.gist.parts} if result.gist else set()
        if lost := [link for link in broken if identity.key(link) not in links]:
            self._corrected.update(lost)
            self._frontier.reopen(page)

    async def _conclude(self) -> None:
        for address in filter(None, map(self._frontier.find, self._corrected - self._holders().keys())):
            if address.outcome == Outcome.FAILED and not address.roles & Role.SEED:
                self._drop(address)

    def _drop(self, address: Address) -> None:
        """Skip a URL that nothing links to now. If it was ever stored it stays failed, since it has gone."""
        self._frontier.add_mark(address, Mark.UNLINKED)
        if not self._previous.of(address.url, (), signed_in=False):
            self._frontier.set_outcome(address, Outcome.SKIPPED, "unlinked")

    def _holders(self) -> dict[str, dict[str, str]]:
        with self._catalog.reading() as connection:
            return report.links_to_gaps(connection, self._job_id)

    def _may_be_mistyped(self, url: str) -> bool:
        """Whether the failure may be the fault of the link. A busy server or a wall says nothing against it."""
        address = self._frontier.find(url)
        if not address or address.outcome != Outcome.FAILED or address.reason in WALLS:
            return False
        return address.reason in ("dns", "connection") or not failures.is_temporary(
            Refusal(Outcome.FAILED, address.reason)
        )
