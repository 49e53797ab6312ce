"""Noticing, in a retry, that a link which still fails has been corrected on its page."""

import asyncio
import hashlib
from collections.abc import Awaitable, Container, Iterable

from pigcrawl.crawl import failures
from pigcrawl.crawl.policy import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.walls.judge import Walls
from pigcrawl.crawl.walls.probes import Probes
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import WALLS, WITH_BYTES, Outcome
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.crawls import addresses
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.reports import report

# A link in a footer is on every page. Only if one of so many has lost it are the others asked for too.
_FIRST_PAGES, _AT_ONCE = 10, 64


class Corrections:
    """The last part of a retry. It probes the pages that held a broken link, and reads again those that lost it."""

    def __init__(self, run: Run, probes: Probes, walls: Walls) -> None:
        self._run, self._frontier, self._probes, self._walls = run, run.frontier, probes, walls
        self._steps = [self._look, self._conclude] if run.is_retry else []
        #: The broken links that some page no longer holds.
        self._corrected: set[str] = set()

    def next_step(self) -> Awaitable[None] | None:
        """For when there is nothing else to do."""
        return self._run.take_step(self._steps.pop(0)) if self._steps else None

    async def _look(self) -> None:
        holders = {url: pages for url, pages in self._holders().items() if self._may_be_a_slip(url)}
        await self._check_redirects(holders)
        asked: set[str] = set()
        for is_first in (True, False):
            wanted = {
                url: pages[:_FIRST_PAGES] if is_first else pages
                for url, pages in holders.items()
                if is_first or url in self._corrected
            }
            held: dict[str, list[str]] = {page: [] for pages in wanted.values() for page in pages if page not in asked}
            for url, pages in holders.items():
                for page in held.keys() & pages:
                    held[page].append(url)
            asked.update(held)
            for some in models.chunks(held, _AT_ONCE):
                await asyncio.gather(*(self._check(page, held[page]) for page in some))

    async def _check_redirects(self, broken: Container[str]) -> None:
        """The slip may have been a redirect's."""
        with self._run.catalog.reading() as connection:
            is_redirect = models.addresses.c.outcome == Outcome.REDIRECTED
            found = addresses.load(connection, addresses.of_job(self._run.job.id), is_redirect)
            sources = [address.url for address in found if address.location in broken]
        for source in filter(None, map(self._frontier.find, sources)):
            if (old := source.location) and not self._frontier.hosts.of(source.url).is_suspended:
                answer = await self._probes.ask(source)
                if not answer.reason and identity.key(answer.location or source.url) != identity.key(old):
                    self._corrected.add(old)
                    self._frontier.reopen(source)

    async def _check(self, url: str, broken: Iterable[str]) -> None:
        page = self._frontier.find(url)
        if not page or page.outcome not in WITH_BYTES or self._frontier.hosts.of(url).is_suspended:
            return
        answer = await self._probes.ask(page)
        if not answer.body or hashlib.sha256(answer.body).hexdigest() == page.sha256 or self._walls.in_answer(answer):
            return
        links = {identity.key(part) for part in answer.gist.parts} if answer.gist else set()
        if lost := [link for link in broken if identity.key(link) not in links]:
            self._corrected.update(lost)
            self._frontier.reopen(page)

    async def _conclude(self) -> None:
        for address in filter(None, map(self._frontier.find, self._corrected - self._holders().keys())):
            if address.outcome == Outcome.FAILED and not address.roles & Role.SEED:
                self._drop(address)

    def _drop(self, address: Address) -> None:
        """If it was ever stored, that it has gone is still news."""
        self._frontier.add_mark(address, Mark.UNLINKED)
        if not self._run.copies.of(address.url, (), signed_in=False):
            self._frontier.mark(address, Outcome.SKIPPED, "unlinked")

    def _holders(self) -> dict[str, list[str]]:
        with self._run.catalog.reading() as connection:
            return report.holders(connection, self._run.job.id)

    def _may_be_a_slip(self, url: str) -> bool:
        """A busy server or a wall says nothing against the link."""
        address = self._frontier.find(url)
        if not address or address.outcome != Outcome.FAILED or address.reason in WALLS:
            return False
        return address.reason in ("dns", "connection") or not failures.may_pass(Refusal(Outcome.FAILED, address.reason))
