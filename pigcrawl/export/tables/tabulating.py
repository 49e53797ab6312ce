"""Running the export of a table or a graph: choose the rows, write them and move the file into place."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from pigcrawl.errors import ArgumentError, PigcrawlError, missing_extra
from pigcrawl.export import output
from pigcrawl.export.orders import PASSAGE_SIZE, Exported, ExportOptions, Progress
from pigcrawl.export.tables import (
    documents,
    domains,
    formats,
    graph,
    media,
    overview,
    page_fields,
    pages,
    passages,
    products,
)
from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.export.work import CollectionSnapshot
from pigcrawl.extract.records import extractors, stored_pages
from pigcrawl.extract.urls import identity
from pigcrawl.search.index import Index
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.exports.sweeps import Walk
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import WorkerPool


def from_file(order: ExportOptions, progress: Progress) -> Exported:
    """Consolidate a file of page records."""
    assert order.from_file
    if not order.from_file.is_file():
        raise ArgumentError(f"wrong --from {order.from_file}: there is no such file")
    if order.from_file.resolve() == order.path:
        raise ArgumentError(f"{order.path} is the file that is read: give another name")
    with _publishing(order) as (done, made):
        records = _counted(domains.read(order.from_file, done.failed), progress)
        done.rows = _write(order, domains.DOMAINS, domains.consolidated(records, made.parent), made)
    return done


def from_collection(
    catalog: Catalog, vault: Vault, order: ExportOptions, secrets: Collection[str], progress: Progress
) -> Exported:
    if order.path.parent == catalog.home.catalog.parent.resolve() and order.path.suffix == ".db":
        raise PigcrawlError(f"{order.path} is among the collection's own databases: give another folder")
    if order.addon:
        extractors.load(order.addon)
    against = None if order.against is None else jobs.find(catalog, order.against)
    if against and order.job is not None and against.id >= order.job:
        raise ArgumentError(f"wrong --against {against.id}: give a job from before job {order.job}")
    with _publishing(order) as (done, made), choosing(catalog, vault, order, secrets) as choice:
        if order.kind == "graph":
            done.rows, done.links = graph.write(choice, made)
        else:
            with WorkerPool(stored_pages.__name__, most=order.workers) as pool:
                table, rows = _table(order, choice, against, pool, done, made.parent, progress)
                done.rows = _write(order, table, (identity.without_secrets_within(row, secrets) for row in rows), made)
        done.withheld = len(choice.withheld)
        done.unfinished = [job.id for job in choice.jobs.values() if job.status in ("running", "stopped")]
    return done


@contextmanager
def choosing(catalog: Catalog, vault: Vault, order: ExportOptions, secrets: Collection[str]) -> Iterator[TableScope]:
    """Yield the scope of a table, within one read of the catalog. Raises NotFoundError if the job does not exist."""
    listed = jobs.listed(catalog) if order.job is None else [jobs.find(catalog, order.job)]
    if order.job is not None and listed[0].traits.has_repositories:
        raise ArgumentError(f"job {order.job} read a repository, and tables are of sites")
    matches = None if order.query is None else Index(catalog).matching_urls(order.query)
    with catalog.reading() as connection:
        choice = TableScope(
            CollectionSnapshot(connection, vault, order.with_signed_in is True, secrets), order, listed, matches
        )
        if choice.signed_in and callable(order.with_signed_in):
            choice.source.with_signed_in = order.with_signed_in(choice.signed_in)
        yield choice


def _table(
    order: ExportOptions,
    choice: TableScope,
    against: jobs.Job | None,
    pool: WorkerPool,
    done: Exported,
    scratch: Path,
    progress: Progress,
) -> tuple[TableLayout, Iterable[Record]]:
    if order.kind == "overview":
        return overview.OVERVIEW, _counted(overview.rows(choice), progress)
    if order.kind == "media":
        return media.MEDIA, _counted(media.rows(choice), progress)
    if order.kind == "documents":
        return documents.DOCUMENTS, _counted(documents.rows(choice), progress)
    if order.kind == "passages":
        cutter = passages.PassageRows(choice, pool, order.size or PASSAGE_SIZE, done.failed)
        if not against:
            return passages.PASSAGES, _counted(cutter.all(), progress)
        changes = cutter.changed_since(choice.of_job(against), is_one_job=order.job is not None)
        return passages.CHANGES, _counted(changes, progress)
    if order.kind == "products":
        return products.PRODUCTS, _counted(products.rows(choice, pool, done.failed), progress)
    outcomes: list[Record] = []

    def walks() -> Iterator[tuple[jobs.Job, Walk]]:
        for job, walk in choice.latest_walks():
            if order.kind == "domains" and choice.covers_domain(walk):
                outcomes.append(overview.domain_outcome(job, walk))
            yield job, walk

    def records() -> Iterator[Record]:
        columns = order.wanted_columns if order.kind == "pages" else None
        found = pages.pages(choice, pool, choice.copies(walks=walks()), order.addon, columns=columns)
        for row in _counted(found, progress):
            done.failed |= page_fields.failures(row)
            # A domain's outcome comes before its pages, which keeps the domains in the seed list's order.
            yield from outcomes
            outcomes.clear()
            yield row
        yield from outcomes

    if order.kind == "pages":
        return pages.layout(order.wanted_columns), records()
    return domains.DOMAINS, domains.consolidated(records(), scratch)


def _write(order: ExportOptions, table: TableLayout, rows: Iterable[Record], made: Path) -> int:
    return formats.write(table, rows, made, order.path.suffix.lower(), order.separator)


@contextmanager
def _publishing(order: ExportOptions) -> Iterator[tuple[Exported, Path]]:
    """Yield the result to fill in and the file to write. The file is moved into place after the block."""
    if order.path.suffix.lower() == ".duckdb" and not find_spec("duckdb"):
        raise missing_extra("DuckDB", "duckdb")
    with output.errors(order.path):
        output.check(order.path, is_folder=False, force=order.force)
        with output.workshop(order.path) as scratch:
            yield Exported(order.path), (made := scratch / "made")
            output.publish(made, order.path, force=order.force)


def _counted(rows: Iterable[Record], progress: Progress) -> Iterator[Record]:
    for count, row in enumerate(rows, 1):
        progress(count, None, f"record {count:,}")
        yield row
