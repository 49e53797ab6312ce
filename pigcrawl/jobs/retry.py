"""Running a job again for what it failed to get."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from pigcrawl.errors import ArgumentError
from pigcrawl.extract import identity, repositories, urls
from pigcrawl.jobs.process import Event, run_crawl, start_crawl
from pigcrawl.store import jobs
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.home import Home


def run_retry(
    home: Home, job_id: int, changes: Mapping[str, Any], settings: Mapping[str, Any], listener: Callable[[Event], None]
) -> Event:
    """As `run_crawl`, with the job's own arguments and these `changes`. Their `url` gives seeds with passwords."""
    return run_crawl(home, *_order(home, job_id, changes, settings), listener)


def start_retry(home: Home, job_id: int) -> int:
    """As `start_crawl`. A stopped job goes on with what is pending, too."""
    return start_crawl(home, *_order(home, job_id, {}, {}))


def _order(
    home: Home, job_id: int, changes: Mapping[str, Any], settings: Mapping[str, Any]
) -> tuple[str, dict[str, Any], dict[str, Any]]:
    with closing(Catalog(home)) as catalog:
        job = jobs.find(catalog, job_id)
    if job.mode == jobs.IMPORT:
        raise ArgumentError(
            f"job {job.id} is an import, and fetches nothing: import its files again, or crawl the site"
        )
    seeds = {seed: seed for seed in job.seeds[: len(job.seeds) - job.found_seeds]}
    given = changes.get("url", ())
    for written in given.split() if isinstance(given, str) else given:
        if job.mode == "repo":
            url = (repository := repositories.parse(written)) and repository.seed
        else:
            url = (url := urls.resolve(written, written)) and identity.clean(url).url
        if not url or url not in seeds:
            raise ArgumentError(f"wrong url: it is not a seed of job {job.id}")
        seeds[url] = written
    arguments = {**job.arguments, **job.options, **changes, "url": list(seeds.values())}
    return job.mode, arguments, {**settings, "PIGCRAWL_RETRY_JOB": job.id}
