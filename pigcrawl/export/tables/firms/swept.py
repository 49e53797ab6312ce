"""The table of domains, from a collection: the records of each firm's pages and documents, and its outcome."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from pigcrawl.export.orders import Exported, ExportOptions, Progress
from pigcrawl.export.tables import overview, page_fields, pages
from pigcrawl.export.tables.choosing import KeptCapture, TableScope
from pigcrawl.export.tables.firms import domains, listed
from pigcrawl.export.tables.formats import Record, TableLayout, as_json, counted
from pigcrawl.extract.records import page_records
from pigcrawl.items import Type
from pigcrawl.search.query import languages
from pigcrawl.search.results.judging import QueryMatcher
from pigcrawl.store.catalog.crawls import lists
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.exports import sweeps, table_queries
from pigcrawl.store.catalog.exports.sweeps import Walk
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError

_OF_A_SWEEP = ("status", "reason", "moved_to", "failed_pages", "job", "line", "documents")
_matcher = cache(QueryMatcher)


def table(
    order: ExportOptions, choice: TableScope, pool: WorkerPool, done: Exported, scratch: Path, progress: Progress
) -> tuple[TableLayout, Iterable[Record]]:
    found = counted(_records(order, choice, pool, done), progress)
    if queries := order.queries:
        found = _with_matches(found, pool, queries, done.failed)
    rows = spooled(domains.consolidated(found, scratch, queries), scratch, ours := set[str]())
    ours |= {*domains.DOMAINS.first, *domains.DOMAINS.last, *_OF_A_SWEEP}
    return with_list(domains.DOMAINS, rows, choice, choice.sweeps(), ours, done)


def spooled(rows: Iterable[Record], scratch: Path, names: set[str]) -> Iterator[Record]:
    """Read all the rows now, and add their fields' names to `names`. An add-on's are known only then."""
    with (spool := scratch / "firms.rows").open("w", encoding="utf-8") as file:
        for row in rows:
            names.update(row)
            file.write(f"{as_json(row)}\n")

    def again() -> Iterator[Record]:
        with spool.open("rb") as lines:
            yield from map(json.loads, lines)

    return again()


def with_list(
    layout: TableLayout, rows: Iterable[Record], choice: TableScope, jobs: Sequence[Job], ours: set[str], done: Exported
) -> tuple[TableLayout, Iterable[Record]]:
    """Add the columns of these jobs' lists."""
    own = (row for job in reversed(jobs) for row in lists.load(choice.connection, job.id, with_cells=True))
    columns = listed.ListColumns((name for row in own for name in row.cells or ()), ours)
    done.notes += columns.notes
    return replace(layout, first=(*layout.first, *columns.names.values())), map(columns.placed, rows)


def _records(order: ExportOptions, choice: TableScope, pool: WorkerPool, done: Exported) -> Iterator[Record]:
    waiting: list[Record] = []

    def walks(found: Iterable[tuple[Job, Walk]]) -> Iterator[tuple[Job, Walk]]:
        for job, walk in found:
            run = {domains.RUN: job.id} if order.every_run else {}
            if choice.covers_domain(walk):
                waiting.append(overview.domain_outcome(job, walk) | run | {listed.CELLS: walk.row.cells})
            yield job, walk
            documents.extend(choice.copies_on(job, walk, [Type.FILE]))

    documents: list[KeptCapture] = []
    copies: Iterable[KeptCapture] = choice.copies(walks=walks(choice.latest_walks()))
    if order.every_run:
        every = walks((job, walk) for job in choice.sweeps() for walk in sweeps.walks(choice.connection, job))
        copies = chain.from_iterable(choice.copies_on(job, walk) for job, walk in every)
    for row in chain(
        pages.pages(choice, pool, copies, order.addon, without_menus=True), _of_documents(choice, documents)
    ):
        done.failed |= page_fields.failures(row)
        # A domain's outcome comes before its pages, which keeps the domains in the seed list's order.
        yield from waiting
        waiting.clear()
        yield row | {domains.RUN: row["job"]} if order.every_run else row
    yield from waiting


def _of_documents(choice: TableScope, copies: list[KeptCapture]) -> Iterator[Record]:
    for copy in copies:
        if (found := table_queries.document(choice.connection, copy.capture_id)) and found.text:
            owner = {"domain": copy.domain, "identifier": copy.identifier, "job": copy.job and copy.job.id}
            yield page_records.known(owner, copy.url, found.title or "", found.text, copy.time) | {
                domains.IS_DOCUMENT: True
            }


def _with_matches(
    records: Iterable[Record], pool: WorkerPool, queries: Sequence[str], failed: dict[str, str]
) -> Iterator[Record]:
    def call_for(record: Record) -> tuple[Any, ...] | None:
        if domains.STATUS in record:
            return None
        return (
            queries,
            record["url"],
            record["title"] or "",
            record.get("main_text") or record["text"],
            record.get("language"),
        )

    for record, found in pool.where_needed(_matching, records, call_for, seconds=page_records.SECONDS):
        if isinstance(found, WorkerError):
            failed[f"the counts of {record['url']}"] = found.reason
        yield record | {domains.MATCHES: found} if isinstance(found, list) else record


def _matching(queries: Sequence[str], url: str, title: str, text: str, language: str | None) -> list[str]:
    """Runs in a worker process."""
    code = languages.detect(text, language)
    return [query for query in queries if _matcher(query).page(url, title, text, code).is_match]
