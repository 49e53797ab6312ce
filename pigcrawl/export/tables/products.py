"""The table with a row for each product."""

from collections.abc import Iterator

from pigcrawl.export.tables import page_fields
from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.extract.records import page_records, stored_pages
from pigcrawl.items import Type
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError

_FIELDS = ("name", "price", "currency", "sku", "brand", "availability", "images")
_SOURCES = [f"{name}_source" for name in _FIELDS]
PRODUCTS = TableLayout("products", ("url", "domain", *_FIELDS, *_SOURCES, "date", "job", "gone"))


def rows(choice: TableScope, pool: WorkerPool, failed: dict[str, str]) -> Iterator[Record]:
    """Yield the products that the `products` spider found. If it has not run, the stored pages are read now."""
    has_run = any(job.traits.has_products for job in choice.jobs.values())
    copies = choice.unswept([Type.PAGE], only_products=True) if has_run else choice.copies()
    distinct: dict[tuple[str | None, ...], Record] = {}
    for page, found in pool.where_needed(
        stored_pages.shop_page,
        page_fields.loaded(choice.source, copies),
        lambda page: (page.html, page.copy.url) if page.html and "page_type" not in page.findings else None,
        seconds=page_records.SECONDS,
    ):
        copy = page.copy
        if isinstance(found, WorkerError):
            failed[copy.url] = str(found) or found.reason
        elif (product := found or page.findings).get("page_type") == Type.PRODUCT:
            row = choice.basics(copy) | {name: product.get(name) for name in _FIELDS}
            row |= {f"{name}_source": product.get("sources", {}).get(name) for name in _FIELDS}
            # A shop shows the same product under each of its categories, and with any query string.
            canonical = product.get("canonical") or copy.url
            if (key := (canonical, row["name"], row["sku"], row["price"])) not in distinct or canonical == copy.url:
                distinct[key] = row
    yield from distinct.values()
