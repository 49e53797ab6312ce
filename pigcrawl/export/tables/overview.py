"""The table of every URL with its status. Its column names and statuses are WebSweep's."""

from collections.abc import Iterator
from datetime import UTC, datetime

from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.extract import urls
from pigcrawl.items import KEPT, WITH_BYTES, Outcome
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.exports import sweeps, table_queries
from pigcrawl.store.catalog.exports.sweeps import Walk

OVERVIEW = TableLayout(
    "Overview",
    ("domain", "identifier", "level", "url", "status", "session_date", "crawl_date", "path"),
    ("outcome", "reason", "job", "line"),
)

_FAILURES = {
    "dns": "DNS lookup failed",
    "connection": "Connection failed",
    "tls": "Connection failed",
    "certificate": "Connection failed",
    "timeout": "Request timeout",
}


def status(address: CatalogRow | None) -> str:
    if address is None or address.outcome == Outcome.PENDING:
        return "Pending"
    if address.outcome == Outcome.FAILED and not (address.reason or "").startswith("http_"):
        return _FAILURES.get(address.reason, "Request failed")
    # Users' scripts take 200 to mean that the page was kept. An app's page may be kept with 404, and a skipped one not.
    if address.outcome in KEPT and address.status == 404:
        return "200"
    return "Skipped" if address.outcome == Outcome.SKIPPED or not address.status else str(address.status)


def domain_outcome(job: Job, walk: Walk) -> Record:
    """The outcome of one row of a seed list, as a record for the table of domains."""
    row, landing = walk.row, walk.landing
    site = urls.site(landing.url) if landing else row.domain
    return {
        "domain": row.domain,
        "identifier": row.name,
        "date": job.started_at[:10],
        "status": status(landing) if row.url else "Bad address",
        "reason": landing.reason if landing else None if row.url else "bad_address" if row.written else "no_address",
        "moved_to": site if site != row.domain else None,
        "failed_pages": sum(each.outcome == Outcome.FAILED for each, _ in walk.steps),
        "job": job.id,
        "line": row.line,
    }


def rows(choice: TableScope) -> Iterator[Record]:
    """Yield the rows of every chosen job, and not only of the latest."""
    for job in choice.jobs.values():
        for owner, address in _sweep_rows(choice, job) if job.traits.has_list else _crawl_rows(choice, job):
            if not choice.covers(owner["domain"], address and address.url):
                continue
            if address and not all(map(choice.may_name, filter(None, (address.url, address.referrer)))):
                choice.withheld.add(address.url)
            else:
                yield owner | {"job": job.id, "session_date": job.started_at[:10]} | _facts(choice, address)


def _sweep_rows(choice: TableScope, job: Job) -> Iterator[tuple[Record, CatalogRow | None]]:
    for row, landing, steps in sweeps.walks(choice.connection, job):
        owner = {"domain": row.domain, "identifier": row.name, "level": 0, "line": row.line}
        if not row.url:
            bad = {"url": row.written, "status": "Bad address", "outcome": Outcome.SKIPPED, "reason": "bad_address"}
            yield owner | bad, None
        elif landing is None:
            yield owner | {"url": row.url, "status": status(None), "outcome": Outcome.PENDING}, None
        elif not steps:
            yield owner | {"url": row.url, "status": "Skipped", "outcome": Outcome.SKIPPED, "reason": "repeated"}, None
        yield from ((owner | {"level": level}, address) for address, level in steps)


def _crawl_rows(choice: TableScope, job: Job) -> Iterator[tuple[Record, CatalogRow | None]]:
    for address in table_queries.addresses_of(choice.connection, job.id):
        site = urls.site(address.url)
        yield {"domain": site, "identifier": site, "level": address.depth}, address


def _facts(choice: TableScope, address: CatalogRow | None) -> Record:
    if address is None:
        return {}
    facts = {"url": address.url, "status": status(address), "outcome": address.outcome, "reason": address.reason}
    if address.settled_at:
        facts["crawl_date"] = datetime.fromtimestamp(address.settled_at, UTC).date().isoformat()
    is_stored = address.outcome in WITH_BYTES
    facts["path"] = choice.source.name_of(address.sha256 if is_stored else None)
    return facts
