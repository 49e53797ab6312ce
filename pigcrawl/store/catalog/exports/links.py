"""Which pages of a job link to which."""

from collections import defaultdict
from functools import cached_property

from sqlalchemy import Connection, select

from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.items import NOT_RELEVANT
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import unpack
from pigcrawl.store.catalog.models import addresses, links

_LINKED = Role.SEED | Role.LINK | Role.DOWNLOAD | Role.FRAME


class LinkGraph:
    """The link graph of one job. A link points to where its redirects lead, as far as the job followed them."""

    def __init__(self, connection: Connection, job_id: int) -> None:
        self._urls: dict[int, str] = {}
        self._embedded: set[int] = set()
        self._redirects: dict[str, str] = {}
        #: The sites of the seeds, and the sites that the seeds redirected to.
        self.seed_sites: set[str] = set()
        #: By number, the URLs of pages that did not match the topic, but whose links were followed.
        self.crossed: dict[int, str] = {}
        query = select(*addresses.c["number", "url", "location", "facts", "roles", "nesting", "reason"])
        for number, url, location, facts, roles, nesting, reason in connection.execute(query.filter_by(job_id=job_id)):
            self._urls[number] = url
            if target := location or (facts or {}).get("leads_to"):
                self._redirects[url] = target
            elif reason == NOT_RELEVANT:
                self.crossed[number] = url
            if roles & Role.SEED:
                self.seed_sites.add(urls.site(url))
            # A skipped URL has no role, so its nesting decides: only embedded URLs are nested.
            if not (roles & _LINKED if roles else not nesting):
                self._embedded.add(number)
        self._targets = {row.number: row.targets for row in connection.execute(select(links).filter_by(job_id=job_id))}

    def from_page(self, number: int) -> list[str]:
        targets = sorted(set(unpack(self._targets.get(number, b""))) - self._embedded)
        found = (self._landing(self._urls[target]) for target in targets if target in self._urls)
        return [url for url in dict.fromkeys(found) if url != self._urls[number]]

    def to_page(self, url: str) -> list[str]:
        return self._sources.get(url, [])

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for number in (number for number in sorted(self._targets) if self._urls[number] not in self._redirects):
            for url in self.from_page(number):
                found[url].append(self._urls[number])
        return found

    def _landing(self, url: str) -> str:
        for _ in range(MAX_HOPS):
            if url not in self._redirects:
                break
            url = self._redirects[url]
        return url
