"""The table with a row for each product, or for each of its variants."""

from collections.abc import Iterator
from decimal import Decimal

from pigcrawl.export.tables import page_fields
from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.extract.records import page_records, stored_pages
from pigcrawl.items import Type
from pigcrawl.store.catalog.exports import table_queries
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError

_FIRST = ("name", "price", "currency", "sku", "brand", "availability", "images")
_MORE = ("gtin", "category", "former_price")
_FIELDS = (*_FIRST, *_MORE)
_OF_A_VARIANT = ("price", "former_price", "sku", "gtin", "availability")
_CHANGE = ("previous_price", "previous_date", "price_change")
PRODUCTS = TableLayout(
    "products",
    ("url", "domain", *_FIRST, *(f"{name}_source" for name in _FIRST), "date", "job", "gone"),
    (*_MORE, *(f"{name}_source" for name in _MORE), *_CHANGE),
)


def rows(
    choice: TableScope, pool: WorkerPool, failed: dict[str, str], *, with_variants: bool = False
) -> Iterator[Record]:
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
            before = copy.job and table_queries.earlier_product(
                choice.connection, copy.url, copy.job.id, choice.source.with_signed_in
            )
            for fields in _each_variant(product) if with_variants else [product]:
                row = choice.basics(copy) | {name: fields.get(name) for name in _FIELDS}
                row |= {f"{name}_source": fields.get(name) and _source(product, name) for name in _FIELDS}
                row |= _price_change(fields, before.found, f"{before.started_at:%Y-%m-%d}") if before else {}
                # A shop shows the same product under each of its categories, and with any query string.
                canonical = product.get("canonical") or copy.url
                if (key := (canonical, row["name"], row["sku"], row["price"])) not in distinct or canonical == copy.url:
                    distinct[key] = row
    yield from distinct.values()


def _each_variant(product: Record) -> list[Record]:
    shared = {name: value for name, value in product.items() if name not in _OF_A_VARIANT}
    return [shared | variant for variant in product.get("variants", ())] or [product]


def _source(product: Record, name: str) -> str | None:
    """A variant may have a field that the chosen one lacks. It is from where the prices are."""
    sources = product.get("sources", {})
    return sources.get(name) or sources.get("price")  # type: ignore[no-any-return]


def _price_change(now: Record, before: Record, date: str) -> Record:
    """Only the same variant's price in the same currency is compared."""
    name = "sku" if now.get("sku") else "name"
    same = (each for each in (before, *_each_variant(before)) if each.get(name) == now.get(name))
    if not (old := next(same, None if "variants" in now or before.get("sku") else before)):
        return {}
    if not (old.get("price") and now.get("price")) or old.get("currency") != now.get("currency"):
        return {}
    change = float(Decimal(now["price"]) - Decimal(old["price"]))
    return dict(zip(_CHANGE, (old["price"], date, change), strict=True))
