"""Running a job again for what it failed to get."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from pigcrawl.crawl.job.tickets import arguments_of
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract.urls import identity, repositories, routes
from pigcrawl.jobs.process import Event, Listener, Order, run_crawl
from pigcrawl.jobs.scrapyd import splitting
from pigcrawl.params import MODES
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.reports import summary
from pigcrawl.store.home import Home


def run_retry(
    home: Home,
    job_id: int,
    changes: Mapping[str, Any],
    settings: Mapping[str, Any],
    listener: Listener,
    nodes: Sequence[str] = (),
) -> Event:
    """Like `run_crawl`, with the job's own arguments and these `changes`, whose `url` can add passwords to seeds.

    Without `nodes`, a job's parts run on this machine in turn.
    """
    with closing(Catalog(home)) as catalog:
        job = jobs.find(catalog, job_id)
        if nodes or not job.parts:
            return run_crawl(home, *_crawl_arguments(job, changes, settings), listener, nodes)
        for order in _of_parts(catalog, job, changes, settings):
            if (ended := run_crawl(home, *order, listener)["job"])["status"] == "stopped" and not ended["obstacles"]:
                break
        job = jobs.find(catalog, job_id)
        return {"event": "ended", "job": job.row(), "summary": summary.at_the_end(catalog, job)}


def orders_to_retry(catalog: Catalog, job: jobs.Job, changes: Mapping[str, Any], *, on_nodes: bool) -> list[Order]:
    """The crawls that retry a job: one, or one for each of its parts. A stopped job also fetches its pending URLs."""
    if job.parts and not on_nodes:
        return _of_parts(catalog, job, changes, {})
    return [_crawl_arguments(job, changes, {})]


def _of_parts(catalog: Catalog, job: jobs.Job, changes: Mapping[str, Any], settings: Mapping[str, Any]) -> list[Order]:
    """The crawl arguments for each of the job's parts that is not running."""
    options = MODES[job.mode].parse(_crawl_arguments(job, changes, settings)[1]).options()
    parts = [jobs.find(catalog, part) for part in job.ids]
    if all(part.status == "running" for part in parts):
        raise PigcrawlError(f"job {job.id} is already running")
    return [
        _crawl_arguments(part, splitting.options_of(options, number, len(parts)), settings)
        for number, part in enumerate(parts)
        if part.status != "running"
    ]


def _crawl_arguments(job: jobs.Job, changes: Mapping[str, Any], settings: Mapping[str, Any]) -> Order:
    if job.spider:
        how = f" with the same arguments and -s PIGCRAWL_RETRY_JOB={job.id}" if job.traits.is_crawl else ""
        raise ArgumentError(f"job {job.id} is another project's: there, run `scrapy crawl {job.spider}`{how}")
    if not job.traits.is_crawl:
        raise ArgumentError(
            f"job {job.id} is an import, and fetches nothing: import its files again, or crawl the site"
        )
    own = arguments_of(job)
    seeds = {seed: seed for seed in own["url"]}
    given = changes.get("url", ())
    for written in given.split() if isinstance(given, str) else given:
        if job.traits.has_repositories:
            url = (repository := repositories.parse(written)) and repository.seed
        else:
            url = (url := routes.resolve(written, written)) and identity.clean(url).url
        if not url or url not in seeds:
            raise ArgumentError(f"wrong url: it is not a seed of job {job.id}")
        seeds[url] = written
    arguments = {**own, **changes, "url": list(seeds.values())}
    return Order(job.mode, arguments, {**settings, "PIGCRAWL_RETRY_JOB": job.id})
