"""Freeing the room that a job's HTML takes, once its fields have been extracted."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import Row, select

from pigcrawl.errors import PigcrawlError
from pigcrawl.export.tables import page_fields
from pigcrawl.export.tables.choosing import Copy
from pigcrawl.export.work import Source
from pigcrawl.extract import urls
from pigcrawl.extract.records import extractors, stored_pages
from pigcrawl.extract.urls import identity
from pigcrawl.items import WITH_BYTES, Type
from pigcrawl.jobs.cookies import known_secrets
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.models import chunks
from pigcrawl.store.catalog.writing.writer import save_findings
from pigcrawl.store.maintenance import slimming
from pigcrawl.store.maintenance.purge import Purge
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import Pool


def purge_html(
    catalog: Catalog, vault: Vault, job: jobs.Job, addon: Path | None, progress: Callable[[int, int], None] | None
) -> Purge:
    """Raises PigcrawlError, with nothing deleted, if the `addon` fails on any page."""
    if addon:
        extractors.load(addon)
    total, secrets, table = slimming.plan(catalog, job.id).addresses, known_secrets(catalog), models.addresses
    is_stored = table.c.outcome.in_(WITH_BYTES) & table.c.capture_id.is_not(None)
    own = select(table).where(table.c.job_id.in_(job.ids), table.c.type == Type.PAGE, is_stored)
    with catalog.reading() as connection, Pool(stored_pages.__name__) as pool:
        copies = (_copy(job, row) for row in connection.execute(own, execution_options=models.STREAM))
        pages = map(_as_listed, page_fields.loaded(Source(connection, vault, True, secrets), copies))
        extracted, done, failed = page_fields.with_records(pool, pages, addon), 0, dict[str, str]()
        for some in chunks(extracted, 200):
            found: dict[int, dict[int, Any]] = defaultdict(dict)
            for page, fields in some:
                clean = identity.without_secrets_within(page.findings | {"record": fields}, secrets)
                found[page.copy.part][page.copy.number or 0] = clean
            with catalog.writing() as writing:
                for part, findings in found.items():
                    save_findings(writing, part, findings)
            for page, fields in some:
                failed |= page_fields.failures(page.known | fields)
            if progress:
                progress(done := done + len(some), max(total, done))
    if addon and failed:
        what, why = next(iter(failed.items()))
        raise PigcrawlError(
            f"nothing was deleted, since {len(failed):,} of the fields failed, such as {what} ({why}). The others are"
            " saved: mend the add-on, or purge without it"
        )
    return slimming.drop_html(catalog, vault, job.id)


def _copy(job: jobs.Job, address: Row[Any]) -> Copy:
    site = urls.site(address.url)
    facts = job.started_at, job, address.job_id, address.number, address.depth
    return Copy(address.capture_id, address.url, site, site, *facts)


def _as_listed(page: page_fields.Page) -> page_fields.Page:
    page.known |= {name: page.findings[name] for name in ("domain", "identifier") if name in page.findings}
    return page
