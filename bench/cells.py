"""Compare a search of the nearest cells with one of every vector. Usage: python bench/cells.py [FOLDER]

Each page is another sentence of the manuals, and the queries are their headings. A FOLDER keeps them for the next run.
"""

import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from unittest.mock import patch

from generated import real_text
from search_speed import SITE, add

from pigcrawl import Collection
from pigcrawl.search.semantic import cells, hybrid
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls.claims import JobClaim
from pigcrawl.store.catalog.writing.writer import Batch, BatchWriter, Capture

PAGES, QUERIES, COMPARED = 20_000, 100, 10


def fill(collection, texts):
    catalog, batch = Catalog(collection.home, create=True), Batch(job={"counts": Counter()})
    with closing(JobClaim(catalog, "text", [SITE], {})) as claim:
        job = claim.start({"options": {}, "typed_seeds": 1, "keywords": []}, None)
        for number, text in enumerate(texts):
            page = Capture(f"{SITE}{number}.html", "page", 200, text={"text": text}, role="content")
            add(batch, number, page, text.encode())
        BatchWriter(catalog, collection.vault, job.id).commit(batch)
        claim.finish(job, "finished", [])


def results(collection, queries):
    """Return the best URLs for each query, and the mean milliseconds of a search."""
    started = time.perf_counter()
    found = [{each.url for each in collection.search(query, ranker="hybrid", limit=COMPARED)} for query in queries]
    return found, 1000 * (time.perf_counter() - started) / len(queries)


def compare(title, collection, queries):
    near, near_time = results(collection, queries)
    with patch.object(cells, "keys_near", lambda *_: None):
        exact, exact_time = results(collection, queries)
    share = statistics.fmean(len(one & other) / len(other) for one, other in zip(near, exact, strict=True) if other)
    print(f"{title}: {share:.1%} of the results in {near_time:.0f} ms; every vector takes {exact_time:.0f} ms")


def main(folder):
    chance, (headings, paragraphs) = random.Random(1), real_text()
    queries = chance.sample(sorted({text.lower() for text in headings if text.replace(" ", "").isalpha()}), QUERIES)
    sentences = {each for text in paragraphs for each in text.split(". ") if 40 < len(each) < 100}
    with Collection(folder) as collection:
        if not collection.home.catalog.exists():
            fill(collection, chance.sample(sorted(sentences), PAGES))
        collection.embed()
        results(collection, queries[:1])
        compare("hybrid", collection, queries)
        with patch.object(hybrid, "ranked", lambda *_: []):
            compare("by meaning alone", collection, queries)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
