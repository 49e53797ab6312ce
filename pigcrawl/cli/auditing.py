"""`pigcrawl audit`, and the audit and repair within `pigcrawl archive`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pigcrawl.cli import crawl, progress
from pigcrawl.cli.opening import collection_of
from pigcrawl.cli.output import json_lines, say
from pigcrawl.store.wording import counted

if TYPE_CHECKING:
    from pigcrawl.api import Collection
    from pigcrawl.store.catalog.reports.audits import PageAudit

# A script that has just been fetched may ask for more.
_ROUNDS = 3


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("job", nargs="?", type=int, help="The job; the latest unless given.")
    parser.add_argument("--all", action="store_true", help="Every page of a large job, and not a sample.")


def audit(options: Namespace) -> None:
    """Open each page's replay with no network, and report what it lacks and how well it matches the crawl."""
    from pigcrawl.store.catalog.crawls import jobs

    crawl.handle_sigterm()
    collection = collection_of(options)
    job = jobs.find(collection.catalog, options.job).id
    with progress.counter("auditing page") as tell:
        found = collection.audit(job, every_page=options.all, progress=tell)
    json_lines(each.row() for each in found) if options.json else _summarise(collection, job, found)


def audit_and_repair(options: Namespace, job_id: int, retry: Callable[[], bool]) -> bool:
    """Audit a job as it will be exported, and `retry` while that finds more to fetch. False if a retry was stopped."""
    from pigcrawl.browser.offline import BrowserError
    from pigcrawl.jobs.audit import auditor
    from pigcrawl.store.catalog.crawls import jobs
    from pigcrawl.store.catalog.reports import audits

    collection, tried, again = collection_of(options), set[str](), list[int]()
    catalog = collection.catalog
    for left in reversed(range(_ROUNDS + 1)):
        try:
            with progress.counter("auditing page") as tell:
                auditor.audit(catalog, collection.vault, jobs.find(catalog, job_id), tell, only=again, borrows=False)
        except BrowserError as error:
            say(f"The copy was not audited, because {error}.")
            return True
        with catalog.reading() as connection:
            found = audits.of_job(connection, job_id)
        wanted = {gap.url for each in found for gap in each.gaps if gap.can_be_fetched}
        if not (left and wanted - tried):
            break
        say(f"An audit found {counted(len(wanted), 'file')} missing. Fetching what it can.")
        if not retry():
            return False
        tried |= wanted
        with catalog.reading() as connection:
            # A page that was visited again may have a new capture.
            lacking = {each.url for each in found if not wanted.isdisjoint(each.missing)}
            again = [page.id for page, _ in audits.pages(connection, job_id) if page.url in lacking]
    _summarise(collection, job_id, found)
    return True


def _summarise(collection: "Collection", job_id: int, found: Sequence["PageAudit"]) -> None:
    from pigcrawl.store.catalog.reports import audits

    with collection.catalog.reading() as connection:
        say(*audits.lines(job_id, found, audits.page_count(connection, job_id)))
