"""A project's export: its results, sources and logs in a zip, with the field names that crawtext has."""

import json
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pigcrawl import modes
from pigcrawl.export import output
from pigcrawl.export.orders import Exported, ExportOptions
from pigcrawl.export.tables import formats, overview, pages, products, tabulating
from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.export.work import CollectionSnapshot
from pigcrawl.extract import urls
from pigcrawl.extract.records import stored_pages
from pigcrawl.extract.urls import identity
from pigcrawl.jobs.cookies import known_secrets
from pigcrawl.seeds.seeds import repository_seed, web_seed
from pigcrawl.store.catalog.catalog import Catalog, timestamp
from pigcrawl.store.catalog.crawls import jobs, projects
from pigcrawl.store.catalog.crawls.projects import Project
from pigcrawl.store.catalog.reports import report
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import WorkerPool

_RESULTS = TableLayout(
    "results", ("url", "domain", "title", "depth", "outlinks", "cited_domains", "date", "job"), ("text",)
)
_SOURCES = TableLayout("sources", ("url", "origin", "status", "date", "identifier", "source"))
_LOGS = TableLayout("logs", ("url", "status", "code", "msg", "date", "job"))


def pack(
    catalog: Catalog, vault: Vault, project: Project, facts: dict[str, Any], path: Path, ending: str, **how: bool
) -> Exported:
    """Write the zip for all of the project's jobs. `facts` describe it; `how` has `force` and `with_signed_in`."""
    done, secrets, withheld = Exported(path), known_secrets(catalog), set[str]()

    def choices() -> Iterator[TableScope]:
        for job in (job for job in facts["jobs"] if not modes.traits(job["mode"]).has_repositories):
            order = ExportOptions("pages", Path("pages.json"), job["id"], with_signed_in=how["with_signed_in"])
            with tabulating.choosing(catalog, vault, order, secrets) as choice:
                yield choice
                withheld.update(choice.withheld)

    with output.errors(path), output.workshop(path) as scratch, WorkerPool(stored_pages.__name__) as pool:
        output.check(path, is_folder=False, force=how["force"])
        tables: list[tuple[TableLayout, Iterable[Record]]] = [
            (_RESULTS, (row for choice in choices() for row in _results(choice, pool))),
            (_SOURCES, sources(catalog, project.name)),
            (_LOGS, (_log(row) for choice in choices() for row in overview.rows(choice))),
        ]
        if any(modes.traits(job["mode"]).has_products for job in facts["jobs"]):
            tables.append((products.PRODUCTS, (row for c in choices() for row in products.rows(c, pool, done.failed))))
        sweeps = [job["id"] for job in facts["jobs"] if modes.traits(job["mode"]).has_list]
        with zipfile.ZipFile(scratch / "made", "w", zipfile.ZIP_DEFLATED) as archive:
            for table, rows in tables:
                part, clean = scratch / table.name, (identity.without_secrets_within(row, secrets) for row in rows)
                count = formats.write(table, clean, part, ending)
                done.rows = count if table is _RESULTS else done.rows
                archive.write(part, table.name + ending)
            for kind in ("domains", "changes") if sweeps else ():
                with _of_the_sweeps(catalog, vault, kind, sweeps, secrets, how["with_signed_in"]) as (
                    order,
                    choice,
                    all_jobs,
                ):
                    (place := scratch / kind).mkdir()
                    table, rows = tabulating.table_of(order, choice, all_jobs, pool, done, place, lambda *_: None)
                    formats.write(
                        table, (identity.without_secrets_within(row, secrets) for row in rows), place / kind, ending
                    )
                    archive.write(place / kind, kind + ending)
            archive.writestr("project.json", json.dumps(facts, ensure_ascii=False, indent=2))
            if project.addon:
                archive.writestr("addon.py", project.addon)
        output.publish(scratch / "made", path, force=how["force"])
    done.withheld = len(withheld)
    return done


@contextmanager
def _of_the_sweeps(
    catalog: Catalog, vault: Vault, kind: str, ids: list[int], secrets: Collection[str], with_signed_in: bool
) -> Iterator[tuple[ExportOptions, TableScope, list[jobs.Job]]]:
    """Yield what a table needs to cover the project's sweeps, and no other job. `domains` has each of them."""
    order = ExportOptions(kind, Path("table.json"), every_run=True if kind == "domains" else None)
    own = [jobs.find(catalog, id) for id in ids]
    with catalog.reading() as connection:
        yield (
            order,
            TableScope(CollectionSnapshot(connection, vault, catalog.home, with_signed_in, secrets), order, own, None),
            own,
        )


def sources(catalog: Catalog, name: str) -> list[Record]:
    """A row for each seed. Its `status` is `removed`, `bad_address`, its outcome in the last job, or `new`."""
    with catalog.reading() as connection:
        seeds, last = projects.seeds_of(connection, name), projects.jobs_of(connection, name)[-1:]
        has_repositories = modes.traits(projects.find(connection, name).mode).has_repositories
        met = report.seeds(connection, last[0]) if last else {}
    rows = []
    for seed in seeds:
        url = read.url if (read := web_seed(seed.written)) else seed.written
        if url in met and met[url].reason == "no_https":
            url = urls.on_http(url)
        status = "removed" if seed.is_removed else met[url].outcome if url in met else "new"
        is_usable = repository_seed(seed.written) if has_repositories else read
        status = "bad_address" if seed.origin == "file" and not is_usable else status
        source = Path(seed.source or "").name if seed.origin == "file" else seed.source
        facts = url, seed.origin, status, timestamp(seed.added_at)[:10], seed.identifier, source
        rows.append(dict(zip(_SOURCES.first, facts, strict=True)))
    return rows


def _results(choice: TableScope, pool: WorkerPool) -> Iterator[Record]:
    for row in pages.pages(choice, pool, choice.copies(), None, with_links=True):
        kept = {name: value for name, value in row.items() if name not in ("level", "website", "path")}
        yield kept | {"depth": row["level"]}


def _log(row: Record) -> Record:
    code = int(row["status"]) if row["status"].isdigit() else None
    date = row.get("crawl_date") or row["session_date"]
    return dict(zip(_LOGS.first, (row["url"], row["outcome"], code, row.get("reason"), date, row["job"]), strict=True))
