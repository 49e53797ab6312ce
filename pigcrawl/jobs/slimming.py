"""Freeing the room that a job's HTML takes, once its fields have been extracted."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

from sqlalchemy import select

from pigcrawl.export.tables import reading
from pigcrawl.export.tables.choosing import Copy
from pigcrawl.export.work import Source
from pigcrawl.extract import addons, identity, stored, urls
from pigcrawl.items import Outcome, Type
from pigcrawl.jobs.cookies import known_secrets
from pigcrawl.store import jobs, models, slimming
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.purge import Purge
from pigcrawl.store.vault import Vault
from pigcrawl.store.writer import save_by_address
from pigcrawl.workers.pool import Pool


@dataclass(frozen=True)
class Slimmed(Purge):
    #: Why each of these fields could not be extracted.
    failed: dict[str, str] = field(default_factory=dict)


def purge_html(
    catalog: Catalog, vault: Vault, job: jobs.Job, addon: Path | None, progress: Callable[[int, int], None] | None
) -> Slimmed:
    if addon:
        addons.load(addon)
    total, secrets, table = slimming.plan(catalog, job.id).addresses, known_secrets(catalog), models.addresses
    is_stored = table.c.outcome.in_([Outcome.STORED, Outcome.UNCHANGED]) & table.c.capture_id.is_not(None)
    own = select(table).filter_by(job_id=job.id, type=Type.PAGE).where(is_stored)
    with catalog.reading() as connection, Pool(stored.__name__) as pool:
        copies = (
            Copy(
                row.capture_id,
                row.url,
                urls.site(row.url),
                urls.site(row.url),
                job.started_at,
                job,
                row.number,
                row.depth,
            )
            for row in connection.execute(own)
        )
        pages = map(_as_listed, reading.loaded(Source(connection, vault, True, secrets), copies))
        extracted, done, failed = reading.with_records(pool, pages, addon), 0, dict[str, str]()
        while some := list(islice(extracted, 200)):
            found = {page.copy.number or 0: page.findings | {"record": fields} for page, fields in some}
            with catalog.writing() as writing:
                save_by_address(
                    writing, models.findings.c.found, job.id, identity.without_secrets_within(found, secrets)
                )
            for page, fields in some:
                failed |= reading.failures(page.known | fields)
            if progress:
                progress(done := done + len(some), max(total, done))
    return Slimmed(**asdict(slimming.drop_html(catalog, vault, job.id)), failed=failed)


def _as_listed(page: reading.Page) -> reading.Page:
    page.known |= {name: page.findings[name] for name in ("domain", "identifier") if name in page.findings}
    return page
