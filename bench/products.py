"""Score product extraction on public test sets. Usage: python bench/products.py DATA_FOLDER

The folder holds `products` and `articles`: see docs/figures.md. F1 is 2 × right ÷ (given + expected).
It exits with 1 if the F1 of prices is below `LEAST_PRICE_F1`, or if over 2% of the articles are taken for products.
"""

import gzip
import json
import statistics
import sys
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

from pigcrawl.extract.shop import currencies
from pigcrawl.extract.shop.shop_page import read_shop_page

HTML = "text/html; charset=utf-8"
LEAST_PRICE_F1 = 0.84
# The test set only tells in stock from out of stock. These values count as out of stock.
GONE = ("OutOfStock", "SoldOut", "Discontinued")
AGREES = {
    "price": lambda got, wanted: Decimal(got) == Decimal(wanted),
    # The set has the symbol that the page shows, so this cannot tell one dollar from another.
    "currency": lambda got, wanted: got in currencies.meanings(wanted),
    "sku": lambda got, wanted: got == wanted,
    "brand": lambda got, wanted: got.casefold() == wanted.casefold(),
    "availability": lambda got, wanted: (got in GONE) == (wanted in GONE),
}


def read_all(folder):
    """Yield each page's labels, the fields that were extracted, and the CPU seconds that took."""
    for name, truth in sorted(json.loads((folder / "truth.json").read_text()).items()):
        body = gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes())
        start = time.process_time()
        got = read_shop_page(body, truth["url"], HTML)
        yield truth, got, time.process_time() - start


def score(pages, field):
    given = sum(field in got for _, got, _ in pages)
    expected = sum(bool(truth.get(field)) for truth, _, _ in pages)
    right = sum(
        any(AGREES[field](got[field], wanted) for wanted in truth.get(field, ()))
        for truth, got, _ in pages
        if field in got
    )
    f1 = 2 * right / (given + expected or 1)
    print(f"  {field}: F1 {f1:.3f} ({right} right, {given} given, {expected} expected)")
    return f1


def counted(values):
    return ", ".join(f"{count} {value}" for value, count in Counter(values).most_common())


def describe(name, pages):
    times = [1000 * seconds for _, _, seconds in pages]
    print(f"{name}: {len(pages)} pages, classified as {counted(got['page_type'] for _, got, _ in pages)}")
    print(f"  ms a page: median {statistics.median(times):.0f}, longest {max(times):.0f}")


def products(data):
    pages = list(read_all(data / "products"))
    describe("products", pages)
    scores = {field: score(pages, field) for field in AGREES}
    print(f"  prices from: {counted(got['sources']['price'] for _, got, _ in pages if 'price' in got)}")
    return scores["price"] >= LEAST_PRICE_F1


def articles(data):
    pages = list(read_all(data / "articles"))
    describe("articles", pages)
    return sum(got["page_type"] == "product" for _, got, _ in pages) <= 0.02 * len(pages)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(not all([check(Path(sys.argv[1])) for check in (products, articles)]))  # noqa: C419
