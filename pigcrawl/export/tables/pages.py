"""The tables with a row for each page, and for each product."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path

from pigcrawl.export.tables import reading
from pigcrawl.export.tables.choosing import Choice, Copy
from pigcrawl.export.tables.formats import Record, Table
from pigcrawl.export.tables.linking import Links
from pigcrawl.extract import addons, records, stored, urls
from pigcrawl.items import Type
from pigcrawl.workers.pool import Pool
from pigcrawl.workers.processes import WorkerError

PAGES = Table(
    "pages",
    ("domain", "identifier", "level", "website", "url", "title", "date", "path", "job", "language", "page_type"),
    ("zipcode", "address", "text"),
)
#: What a topic's results have besides.
OF_A_TOPIC = ("query", "matched", "matched_in", "snippet", "referrer", "linked_from", "outlinks", "cited_domains")
_OF_A_PRODUCT = ("name", "price", "currency", "sku", "brand", "availability", "images")
PRODUCTS = Table(
    "products", ("url", "domain", *_OF_A_PRODUCT, *(f"{name}_source" for name in _OF_A_PRODUCT), "date", "job")
)


def pages(
    choice: Choice, pool: Pool, copies: Iterable[Copy], addon: Path | None, *, with_links: bool = False
) -> Iterator[Record]:
    """A topic's results always have their links."""
    links = cache(partial(Links, choice.connection))
    for page, fields in reading.with_records(pool, reading.loaded(choice.source, copies), addon):
        copy, found = page.copy, page.findings
        row: Record = page.known | {"job": copy.job and copy.job.id, "language": page.language}
        row["page_type"] = found.get("page_type")
        is_result = "matched" in found
        if is_result and copy.job:
            row["query"] = copy.job.arguments["query"]
            row |= {name: found[name] for name in ("matched", "matched_in", "snippet")}
            row["referrer"] = copy.referrer if choice.may_name(copy.referrer) else None
            row["linked_from"] = list(filter(choice.may_name, links(copy.part).to_page(copy.url)))
        if (is_result or with_links) and copy.job and copy.number is not None:
            row["outlinks"] = links(copy.part).from_page(copy.number)
            row["cited_domains"] = sorted(set(map(urls.site, row["outlinks"])) - {copy.domain})
        own = found.get("fields", {}).items()
        yield row | fields | {f"spider_{n}" if addons.is_reserved(n) or n in fields else n: value for n, value in own}


def products(choice: Choice, pool: Pool, failed: dict[str, str]) -> Iterator[Record]:
    """What the `products` spider has found. If it has not run, the stored pages are read now."""
    has_run = any(job.mode == "products" for job in choice.jobs.values())
    copies = choice.unswept([Type.PAGE], ["products"]) if has_run else choice.copies()
    rows: dict[tuple[str | None, ...], Record] = {}
    for page, found in pool.where_needed(
        stored.shop_page,
        reading.loaded(choice.source, copies),
        lambda page: (page.html, page.copy.url) if page.html and "page_type" not in page.findings else None,
        seconds=records.SECONDS,
    ):
        copy = page.copy
        if isinstance(found, WorkerError):
            failed[copy.url] = str(found) or found.reason
        elif (product := found or page.findings).get("page_type") == Type.PRODUCT:
            row: Record = {
                "url": copy.url,
                "domain": copy.domain,
                "date": copy.time[:10],
                "job": copy.job and copy.job.id,
            }
            row |= {name: product.get(name) for name in _OF_A_PRODUCT}
            row |= {f"{name}_source": product.get("sources", {}).get(name) for name in _OF_A_PRODUCT}
            # A shop has a product under each of its categories, and with any query.
            canonical = product.get("canonical") or copy.url
            if (key := (canonical, row["name"], row["sku"], row["price"])) not in rows or canonical == copy.url:
                rows[key] = row
    yield from rows.values()
