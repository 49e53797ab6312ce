"""The table with a row for each page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pigcrawl.export.tables import page_fields
from pigcrawl.export.tables.choosing import KeptCapture, TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.extract import urls
from pigcrawl.extract.records import extractors
from pigcrawl.workers.pool import WorkerPool

_LEADING = ("domain", "identifier", "level", "website", "url", "title", "date", "path", "job")
PAGES = TableLayout("pages", (*_LEADING, "language", "page_type", "gone"), ("zipcode", "address", "text"))
#: The extra fields of a page that matched a topic.
TOPIC_FIELDS = ("query", "matched", "matched_in", "snippet", "referrer", "linked_from", "outlinks", "cited_domains")


def layout(columns: Sequence[str]) -> TableLayout:
    return replace(PAGES, last=(*PAGES.last, *dict.fromkeys(columns)))


def pages(
    choice: TableScope,
    pool: WorkerPool,
    copies: Iterable[KeptCapture],
    addon: Path | None,
    *,
    with_links: bool = False,
    columns: Sequence[str] | None = None,
    without_menus: bool = False,
) -> Iterator[Record]:
    """Yield a record for each copy. A page that matched a topic has its links even without `with_links`.

    Unless `columns` is None, a record has those of READABLE, and any that its item had. With
    `without_menus`, its `main_text` is `StoredPage.without_menus`.
    """
    records = page_fields.with_records(
        pool, page_fields.loaded(choice.source, copies), addon, finds_hidden=without_menus
    )
    for page, fields in records if columns is None else page_fields.with_content(choice.source, pool, records, columns):
        copy, found = page.copy, page.findings
        row: Record = page.known | {"job": copy.job and copy.job.id, "language": page.language}
        row["page_type"], row["gone"] = found.get("page_type"), choice.gone.get(copy.url)
        is_result = "matched" in found
        if is_result and copy.job:
            row["query"] = copy.job.arguments["query"]
            row |= {name: found[name] for name in ("matched", "matched_in", "snippet")}
            row["referrer"] = copy.referrer if choice.may_name(copy.referrer) else None
            row["linked_from"] = list(filter(choice.may_name, choice.links(copy.part).to_page(copy.url)))
        if (is_result or with_links) and copy.job and copy.number is not None:
            row["outlinks"] = choice.links(copy.part).from_page(copy.number)
            row["cited_domains"] = sorted(set(map(urls.site, row["outlinks"])) - {copy.domain})
        row |= {"main_text": page.without_menus} | fields if without_menus and "main_text" not in fields else fields
        for name, value in found.get("fields", {}).items():
            row[f"spider_{name}" if extractors.is_reserved(name) or name in fields else name] = value
        yield row
