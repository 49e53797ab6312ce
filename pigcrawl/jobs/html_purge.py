"""Freeing the room that a job's HTML takes, once its fields have been extracted."""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from pigcrawl.errors import PigcrawlError
from pigcrawl.export.tables import page_fields
from pigcrawl.export.tables.choosing import KeptCapture
from pigcrawl.export.work import CollectionSnapshot
from pigcrawl.extract import urls
from pigcrawl.extract.records import extractors, stored_pages
from pigcrawl.extract.records.page_records import SHOWN_PARTS
from pigcrawl.extract.urls import identity
from pigcrawl.jobs.cookies import known_secrets
from pigcrawl.store.catalog.catalog import Catalog, CatalogRow
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.reports import report
from pigcrawl.store.catalog.writing.writer import save_findings
from pigcrawl.store.maintenance import html_purge
from pigcrawl.store.maintenance.purge import Purge
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import WorkerPool


def purge_html(
    catalog: Catalog, vault: Vault, job: jobs.Job, extractor: Path | None, progress: Callable[[int, int], None] | None
) -> Purge:
    """Save each page's fields, then delete the HTML. Raises PigcrawlError, deleting none, if `extractor` fails."""
    if extractor:
        extractors.load(extractor)
    total, secrets = html_purge.plan(catalog, job.id).addresses, known_secrets(catalog)
    with catalog.reading() as connection, WorkerPool(stored_pages.__name__) as pool:
        copies = (_copy(job, row) for row in report.stored_pages(connection, job.id))
        pages = map(
            _with_list_fields,
            page_fields.loaded(CollectionSnapshot(connection, vault, catalog.home, True, secrets), copies),
        )
        extracted = page_fields.with_records(pool, pages, extractor, finds_hidden=True)
        done, failed = 0, dict[str, str]()
        while some := list(islice(extracted, 200)):
            found: dict[int, dict[int, Any]] = defaultdict(dict)
            for page, fields in some:
                record = fields | {SHOWN_PARTS: page.shown_parts} if page.shown_parts else fields
                clean = identity.without_secrets_within(page.findings | {"record": record}, secrets)
                found[page.copy.part][page.copy.number or 0] = clean
            with catalog.writing() as writing:
                for part, findings in found.items():
                    save_findings(writing, part, findings)
            for page, fields in some:
                failed |= page_fields.failures(page.known | fields)
            if progress:
                progress(done := done + len(some), max(total, done))
    if extractor and failed:
        what, why = next(iter(failed.items()))
        raise PigcrawlError(
            f"nothing was deleted, since {len(failed):,} of the fields failed, such as {what} ({why}). The others are"
            " saved: mend the add-on, or purge without it"
        )
    return html_purge.drop_html(catalog, vault, job.id)


def _copy(job: jobs.Job, address: CatalogRow) -> KeptCapture:
    site = urls.site(address.url)
    facts = job.started_at, job, address.job_id, address.number, address.depth
    return KeptCapture(address.capture_id, address.url, site, site, *facts)


def _with_list_fields(page: page_fields.StoredPage) -> page_fields.StoredPage:
    page.known |= {name: page.findings[name] for name in ("domain", "identifier") if name in page.findings}
    return page
