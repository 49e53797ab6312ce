"""Fetching, in a retry, what an audit found missing."""

import asyncio

from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.walls.judge import Walls
from pigcrawl.extract import urls
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls import identity
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import addresses, parts
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.catalog.reports import audits


class Repairs:
    """The step of a retry that asks for those files as the page would have."""

    def __init__(
        self, frontier: Frontier, recorder: Recorder, walls: Walls, catalog: Catalog, job_id: int, *, may_render: bool
    ) -> None:
        self._frontier, self._walls, self._catalog, self._job_id = frontier, walls, catalog, job_id
        self._recorder, self._may_render = recorder, may_render
        #: The URLs of the pages that need a visit.
        self.must_visit: set[str] = set()

    async def fetch(self) -> None:
        with self._catalog.reading() as connection:
            found = audits.of_job(connection, parts.whole(connection, self._job_id))
        posting = []
        for audit in found:
            gaps = [gap for gap in audit.gaps if not gap.is_dead]
            if not (gaps and (page := self._frontier.find(audit.url))):
                continue
            with self._catalog.reading() as connection:
                targets = addresses.target_numbers(connection, self._job_id, page.number)
            for gap in gaps:
                if gap.role and (url := urls.resolve(gap.url, gap.url)):
                    plain, written = identity.clean(url)
                    address = self._frontier.follow(page, Reference(plain, Role(gap.role)), None)
                    address.written = address.written or written
                    targets.add(address.number)
            self._recorder.set_links(page, targets)
            posting += [page] * any(not gap.role for gap in gaps)
        await asyncio.gather(*map(self._visit_again, posting))

    async def _visit_again(self, page: Address) -> None:
        """Only a visit can judge a POST and send it. If the site has closed meanwhile, the job keeps its copy."""
        if self._may_render and self._walls.is_still_there(page, await self._walls.probes.ask(page)):
            self.must_visit.add(page.url)
            self._frontier.reopen(page)
