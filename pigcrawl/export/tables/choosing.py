"""Choosing the jobs, domains and captures that a table covers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import groupby
from operator import attrgetter

from pigcrawl import modes
from pigcrawl.export.orders import ExportOptions
from pigcrawl.export.tables.formats import Record
from pigcrawl.export.work import CollectionSnapshot
from pigcrawl.extract import urls
from pigcrawl.items import KEPT, Type
from pigcrawl.search.query.filters import site_name
from pigcrawl.store.catalog.catalog import CatalogRow, timestamp
from pigcrawl.store.catalog.content import absences
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.exports import sweeps, table_queries
from pigcrawl.store.catalog.exports.links import LinkGraph
from pigcrawl.store.catalog.exports.sweeps import Walk


@dataclass(frozen=True)
class KeptCapture:
    """A capture, with the job that kept it and the seed list row or site that it belongs to."""

    capture_id: int
    url: str
    domain: str
    identifier: str
    #: When the job started. For an import, or if the job's record is gone, the time of the capture.
    time: str
    job: Job | None = None
    #: The job id in this URL's row of `addresses`. If the job has parts, it is the id of a part.
    part: int = 0
    number: int | None = None
    level: int | None = None
    referrer: str | None = None


class TableScope:
    """The scope of one table. `jobs` are all jobs or the one asked for, and `matches` are a query's URLs."""

    def __init__(
        self, source: CollectionSnapshot, order: ExportOptions, jobs: Sequence[Job], matches: Collection[str] | None
    ) -> None:
        self.source, self.connection, self._order, self._matches = source, source.connection, order, matches
        self._site = site_name(order.site.strip()) if order.site else None
        of_sites = (job for job in jobs if not job.traits.has_repositories)
        self.jobs = {job.id: job for job in of_sites if job.mode == modes.IMPORT or self._is_in(job.started_at)}
        #: Gives the links of a job, or of a part, by its id.
        self.links = cache(partial(LinkGraph, self.connection))
        self._owners = {part: job for job in self.jobs.values() for part in job.ids}
        self._signed_in = table_queries.signed_in(self.connection, self._owners if order.job else None)
        self._closed_sites = set(map(urls.site, self._signed_in.values()))
        #: The URLs that were left out because they were captured while signed in.
        self.withheld: set[str] = set()

    @property
    def signed_in(self) -> int:
        """How many captures were made while signed in, and so need the user's consent."""
        return len(self._signed_in)

    @cached_property
    def gone(self) -> dict[str, str]:
        """For each URL that is no longer on its site, the day on which that was found."""
        return {url: time[:10] for url, time in absences.all_gone(self.connection).items()}

    def of_job(self, job: Job) -> "TableScope":
        """The same sites and matches, as another job kept them."""
        other = TableScope(self.source, replace(self._order, job=job.id, since=None, until=None), [job], self._matches)
        other.withheld = self.withheld
        return other

    def lost_since(self, job_id: int) -> dict[str, str]:
        """The URLs that the scope's jobs after `job_id` last found gone, redirected or not relevant, with the day."""
        later = [id for id, job in self._owners.items() if job.id > job_id]
        lost = {row.url: row.job_id for row in table_queries.lost(self.connection, later)}
        for row in table_queries.kept(self.connection, (Type.PAGE, Type.FILE), later, with_orphans=False):
            if lost.get(row.url, row.job_id + 1) <= row.job_id:
                lost.pop(row.url, None)
        return {url: self._owners[id].started_at[:10] for url, id in lost.items()}

    def basics(self, copy: KeptCapture) -> Record:
        """The fields that the tables of media and of products share."""
        where = {"url": copy.url, "domain": copy.domain, "gone": self.gone.get(copy.url)}
        return where | {"date": copy.time[:10], "job": copy.job and copy.job.id}

    def may_name(self, url: str | None) -> bool:
        """Whether a table may show `url`. On a site crawled while signed in, even a URL not kept may be private."""
        return bool(url) and (self.source.with_signed_in or urls.site(url or "") not in self._closed_sites)

    def covers(self, domain: str, url: str | None = None) -> bool:
        """Whether the domain and the URL pass the `site` and `query` options."""
        is_there = self._site in (None, domain, domain.rpartition(":")[0], url and urls.site(url))
        return is_there and (self._matches is None or url in self._matches)

    def covers_domain(self, walk: Walk) -> bool:
        return any(self.covers(walk.row.domain, url) for url in (None, *(address.url for address, _ in walk.steps)))

    def sweeps(self) -> list[Job]:
        return [job for job in self.jobs.values() if job.traits.has_list]

    def latest_walks(self) -> Iterator[tuple[Job, Walk]]:
        """Yield the walks of each domain and identifier from the latest sweep whose seed list had them."""
        swept: dict[object, int] = {}
        for job in reversed(self.sweeps()):
            for walk in sweeps.walks(self.connection, job):
                row = walk.row
                # A row with no usable URL is the same as a later one with its identifier, or else with its cells.
                name = swept.setdefault(row.identifier or (row.written, *(row.cells or {}).values()), job.id)
                if (swept.setdefault((row.domain, row.name), job.id) if row.url else name) == job.id:
                    yield job, walk

    def copies_on(self, job: Job, walk: Walk, types: Collection[str] = (Type.PAGE,)) -> Iterator[KeptCapture]:
        row = walk.row
        for address, level in walk.steps:
            if address.outcome in KEPT and address.capture_id and address.type in types:
                facts = job.started_at, job, address.job_id, address.number, level, address.referrer
                if self._admits(copy := KeptCapture(address.capture_id, address.url, row.domain, row.name, *facts)):
                    yield copy

    def copies(
        self, types: Collection[str] = (Type.PAGE,), walks: Iterator[tuple[Job, Walk]] | None = None
    ) -> Iterator[KeptCapture]:
        """Yield what the latest sweeps kept, and then the latest copy of every other URL."""
        swept, owners = set(), set()
        for job, walk in self.latest_walks() if walks is None else walks:
            owners.add((walk.row.domain, walk.row.name))
            for copy in self.copies_on(job, walk, types):
                swept.add(copy.url)
                yield copy
        for copy in (copy for copy in self.unswept(types) if copy.url not in swept):
            # A row without an identifier goes by its domain. Pages from another crawl must not be added to its record.
            if (copy.domain, copy.identifier) not in owners or Type.PAGE not in types or _study(copy.job):
                yield copy

    def unswept(self, types: Collection[str], *, only_products: bool = False) -> Iterator[KeptCapture]:
        """The latest copy of each URL, from any job that is not a sweep, or only from the jobs that read products."""
        traits = {id: job.traits for id, job in self._owners.items()}
        ids = [id for id, own in traits.items() if (own.has_products if only_products else not own.has_list)]
        lost, with_orphans = self._lost(), not (self._order.job or only_products)
        kept = table_queries.kept(self.connection, types, ids, with_orphans=with_orphans)
        for url, rows in groupby(kept, attrgetter("url")):
            latest: dict[str | None, KeptCapture] = {}
            for copy in map(self._copy, reversed(list(rows))):
                study = _study(copy.job)
                is_lost = copy.job and lost.get((study, url), 0) > copy.job.id
                if study not in latest and not is_lost and self._is_in(copy.time) and self._admits(copy):
                    latest[study] = copy
            yield from (copy for study, copy in latest.items() if study or len(latest) == 1)

    def _lost(self) -> dict[tuple[str | None, str], int]:
        """For each study and URL, the id of the last job that found the URL gone, redirected or not relevant."""
        studies = {id: study for id, job in self._owners.items() if (study := _study(job))}
        rows = table_queries.lost(self.connection, studies)
        return {(studies[row.job_id], row.url): self._owners[row.job_id].id for row in rows}

    def _copy(self, row: CatalogRow) -> KeptCapture:
        job, site = self._owners.get(row.job_id), urls.site(row.url)
        time = job.started_at if job and job.mode != modes.IMPORT else timestamp(row.last_seen)
        return KeptCapture(row.id, row.url, site, site, time, job, row.job_id or 0, row.number, row.depth, row.referrer)

    def _admits(self, copy: KeptCapture) -> bool:
        if not self.covers(copy.domain, copy.url):
            return False
        if copy.capture_id in self._signed_in and not self.source.with_signed_in:
            self.withheld.add(copy.url)
            return False
        return True

    def _is_in(self, time: str) -> bool:
        since, until = self._order.period
        return time >= since and time[: len(until)] <= until


def _study(job: Job | None) -> str | None:
    """A key that is equal for jobs with the same query, or that both read products. None for any other job."""
    is_study = job and (job.traits.has_query or job.traits.has_products)
    return f"{job.mode} {job.arguments.get('query')}" if job and is_study else None
