"""Running a job's command again, as a new job."""

import io
import json
from collections.abc import Mapping
from typing import Any

from pigcrawl.jobs.process import Order
from pigcrawl.jobs.uploads import Upload
from pigcrawl.seeds.lists.list_file import SAVED_ROWS, Row
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import jobs, lists
from pigcrawl.store.catalog.reports import report


def typed_seeds(catalog: Catalog, job: jobs.Job) -> list[str]:
    """The seeds that the user typed. One that had to be tried on http has no scheme, as when it was typed."""
    return _as_written(catalog, job)[: job.typed_seeds]


def order_to_repeat(catalog: Catalog, job: jobs.Job, changes: Mapping[str, Any], passwords: Mapping[str, str]) -> Order:
    """`passwords` has, for some seeds, the same URL with its password. A list is rebuilt with all its columns."""
    with catalog.reading() as connection:
        saved = [row for row in lists.load(connection, job.id, with_cells=True) if row.line is not None]
    seeds = _as_written(catalog, job)[: len(job.seeds) - job.found_seeds]
    seeds = [passwords.get(seed, written) for seed, written in zip(job.seeds, seeds, strict=False)]
    rows = [Row(row.line, passwords.get(row.url or "", row.written), row.identifier, row.cells) for row in saved]
    rows = rows or [Row(line, seed, None) for line, seed in enumerate(seeds[job.typed_seeds :], 1)]
    arguments = {**job.arguments, **job.options, **changes, "url": seeds[: job.typed_seeds], "fresh": True}
    if rows:
        arguments["urls_file"] = Upload(
            SAVED_ROWS, io.BytesIO(json.dumps([row._replace(file="the list") for row in rows]).encode())
        )
    return Order(job.mode, arguments, {})


def _as_written(catalog: Catalog, job: jobs.Job) -> list[str]:
    with catalog.reading() as connection:
        bare = report.seeds_without_https(connection, job.id, len(job.seeds))
    return [seed.removeprefix("https://") if seed in bare else seed for seed in job.seeds]
