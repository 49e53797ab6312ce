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
from pigcrawl.export.tables.firms import changes, domains, swept
from pigcrawl.export.tables.formats import Record, TableLayout, counted
from pigcrawl.export.work import CollectionSnapshot
from pigcrawl.extract.records import extractors, stored_pages
from pigcrawl.extract.urls import identity
from pigcrawl.search.index import Index
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import WorkerPool

_NEED_DUCKDB = {".duckdb": "DuckDB", ".parquet": "Parquet"}


def from_file(order: ExportOptions, progress: Progress) -> Exported:
    """Consolidate a file of page records."""
    assert order.from_file
    if not order.from_file.is_file():
        raise ArgumentError(f"wrong --from {order.from_file}: there is no such file")
    if order.from_file.resolve() == order.path:
        raise ArgumentError(f"{order.path} is the file that is read: give another name")
    with _publishing(order) as (done, made):
        records = counted(domains.read(order.from_file, done.failed), progress)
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
    all_jobs = jobs.listed(catalog)
    with _publishing(order) as (done, made), choosing(catalog, vault, order, secrets) as choice:
        if order.kind == "graph":
            done.rows, done.links = graph.write(choice, made, order.path.suffix.lower(), order.separator)
        else:
            with WorkerPool(stored_pages.__name__, most=order.workers) as pool:
                table, rows = table_of(order, choice, all_jobs, pool, done, made.parent, progress)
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
            CollectionSnapshot(connection, vault, catalog.home, order.with_signed_in is True, secrets),
            order,
            listed,
            matches,
        )
        if choice.signed_in and callable(order.with_signed_in):
            choice.source.with_signed_in = order.with_signed_in(choice.signed_in)
        yield choice


def table_of(
    order: ExportOptions,
    choice: TableScope,
    all_jobs: list[jobs.Job],
    pool: WorkerPool,
    done: Exported,
    scratch: Path,
    progress: Progress,
) -> tuple[TableLayout, Iterable[Record]]:
    if order.kind == "overview":
        return overview.OVERVIEW, counted(overview.rows(choice), progress)
    if order.kind == "media":
        return media.MEDIA, counted(media.rows(choice), progress)
    if order.kind == "documents":
        return documents.DOCUMENTS, counted(documents.rows(choice), progress)
    if order.kind == "passages":
        cutter = passages.PassageRows(choice, pool, order.size or PASSAGE_SIZE, done.failed)
        if not (against := next((job for job in all_jobs if job.id == order.against), None)):
            return passages.PASSAGES, counted(cutter.all(), progress)
        changed = cutter.changed_since(choice.of_job(against), is_one_job=order.job is not None)
        return passages.CHANGES, counted(changed, progress)
    if order.kind == "products":
        return products.PRODUCTS, counted(
            products.rows(choice, pool, done.failed, with_variants=bool(order.variants)), progress
        )
    if order.kind == "changes":
        return changes.table(order, choice, all_jobs, pool, done, scratch, progress)
    if order.kind == "domains":
        return swept.table(order, choice, pool, done, scratch, progress)

    def records() -> Iterator[Record]:
        for row in pages.pages(choice, pool, choice.copies(), order.addon, columns=order.wanted_columns):
            done.failed |= page_fields.failures(row)
            yield row

    return pages.layout(order.wanted_columns), counted(records(), progress)


def _write(order: ExportOptions, table: TableLayout, rows: Iterable[Record], made: Path) -> int:
    return formats.write(table, rows, made, order.path.suffix.lower(), order.separator)


@contextmanager
def _publishing(order: ExportOptions) -> Iterator[tuple[Exported, Path]]:
    """Yield the result to fill in and the file to write. The file is moved into place after the block."""
    if (name := _NEED_DUCKDB.get(order.path.suffix.lower())) and not find_spec("duckdb"):
        raise missing_extra(name, name.lower())
    with output.errors(order.path):
        output.check(order.path, is_folder=False, force=order.force)
        with output.workshop(order.path) as scratch:
            yield Exported(order.path), (made := scratch / "made")
            output.publish(made, order.path, force=order.force)
