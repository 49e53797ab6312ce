"""Time searches beside bare FTS5 queries. Usage: python bench/search_speed.py [PAGES [FOLDER]]

The pages are runs of paragraphs from three manuals. Each shows a logo that links home, and every twentieth has a
figure. They are written straight into the catalog, as a crawl would write them. A FOLDER keeps them for the next run.
"""

import hashlib
import math
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

from generated import picture, real_text
from measuring import PIGCRAWL, measure

from pigcrawl import Collection
from pigcrawl.extract.images.fingerprints import fingerprint
from pigcrawl.search.matching import ordering
from pigcrawl.search.query.languages import language
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls.claims import JobClaim
from pigcrawl.store.catalog.writing.writer import Batch, BatchWriter, Capture, File

SITE, AT_ONCE, QUERIES, COMPARED = "http://a.test/", 2000, 60, 10
#: Above this many pages, scoring every match takes too long to compare with.
MOST_COMPARED = 200_000
BARE = "SELECT rowid, snippet(pages, 1, '', '', '…', 32) FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT 20"
PEAK = """import re, sys, pigcrawl.cli
pigcrawl.cli.main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)"""


def add(batch, number, capture, body, **facts):
    capture.sha256, md5 = hashlib.sha256(body).hexdigest(), hashlib.md5(body).hexdigest()
    batch.files.append(File(capture.sha256, md5, len(body), "image/jpeg" if facts else "text/html", **facts))
    batch.captures[number] = capture


def add_image(batch, number, url, chance):
    body = picture(chance, (160, 120))
    add(batch, number, Capture(url, "image", 200), body, width=160, height=120, fingerprint=fingerprint(body))


def fill(collection, bare, pages, headings, paragraphs):
    chance, catalog = random.Random(1), Catalog(collection.home, create=True)
    bare.execute("CREATE VIRTUAL TABLE pages USING fts5(title, body, tokenize='porter unicode61')")
    with closing(JobClaim(catalog, "images", [SITE], {})) as claim:
        job = claim.start({"options": {}, "typed_seeds": 1, "keywords": []}, None)
        writer, logo = BatchWriter(catalog, collection.vault, job.id), {"alt": "Home", "detail_url": f"{SITE}0.html"}
        for first in range(0, pages, AT_ONCE):
            batch = Batch(job={"counts": Counter()})
            if not first:
                add_image(batch, 2 * pages, f"{SITE}logo.jpg", chance)
            for number in range(first, min(pages, first + AT_ONCE)):
                title, start = chance.choice(headings), chance.randrange(len(paragraphs))
                text = "\n".join(paragraphs[start : start + chance.randint(3, 12)])
                bare.execute("INSERT INTO pages VALUES (?, ?)", (title, text))
                page = Capture(f"{SITE}{number}.html", "page", 200, text={"title": title, "text": text}, role="content")
                page.sightings = [{"url": f"{SITE}logo.jpg", "context": logo | {"file_name": "logo.jpg"}}]
                if number % 20 == 0:
                    add_image(batch, pages + number, url := f"{SITE}{number}.jpg", chance)
                    words = {"alt": chance.choice(headings), "file_name": f"{number}.jpg", "nearby": text[:300]}
                    page.sightings.append({"url": url, "context": words})
                add(batch, number, page, f"{number} {title} {text}".encode())
            writer.commit(batch)
        claim.finish(job, "finished", [])
    bare.commit()


def queries(headings, paragraphs):
    """For each kind of query, return pairs of our query and its FTS5 form. Plain words are joined by OR there."""
    chance, stop_words = random.Random(2), language("en").stop_words
    counts = Counter(word for text in paragraphs for word in set(re.findall(r"\b[a-z]{3,}\b", text.lower())))
    words = [word for word, _ in counts.most_common() if word not in stop_words]
    several = [found for text in sorted(set(headings)) if 2 <= len(found := re.findall(r"[a-z]+", text.lower())) <= 5]
    pairs = [pair for text in chance.sample(paragraphs, 300) for pair in re.findall(r"\b[a-z]{4,} [a-z]{4,}\b", text)]
    pick = partial(chance.sample, k=QUERIES)
    return {
        "a common word": [(word, word) for word in words[:QUERIES]],
        "two common words": [(" ".join(pair), " OR ".join(pair)) for pair in pick(list(combinations(words[:100], 2)))],
        "a rare word": [(word, word) for word in pick(words[3000:10000])],
        "2 to 5 words": [(" ".join(each), " OR ".join(each)) for each in pick(several)],
        "a phrase": [(f'"{pair}"', f'"{pair}"') for pair in pick(pairs)],
        "a three-letter prefix": [(f"{word[:3]}*", f"{word[:3]}*") for word in pick(words[:1000])],
    }


def milliseconds(function, *arguments):
    started = time.perf_counter()
    if not function(*arguments):
        sys.exit(f"{arguments} found nothing")
    return 1000 * (time.perf_counter() - started)


def compare(kind, times):
    bare, ours = (statistics.quantiles(each, n=20)[-1] for each in zip(*times, strict=True))
    print(f"{kind:<22} p95: bare {bare:6.1f} ms, ours {ours:6.1f} ms, {ours / bare:.2f} times")


def peak_megabytes(home, *words):
    command = [sys.executable, "-c", PEAK, "search", "--home", home, *words]
    return int(subprocess.run(command, capture_output=True, text=True, check=True).stderr) // 1024


def agreement(collection, some):
    """The share of the 20 results that scoring every match would have given too. Only scores are compared."""
    shares = []
    for query in some:
        found = [round(result.score, 9) for result in collection.search(query)]
        with patch.object(ordering, "_MOST_SCORED", math.inf):
            exact = [round(result.score, 9) for result in collection.search(query)]
        shares.append((Counter(found) & Counter(exact)).total() / len(exact))
    return statistics.fmean(shares)


def main(pages, folder):
    text = real_text()
    with closing(sqlite3.connect(folder / "bare.db")) as bare, Collection(folder) as collection:
        if not collection.home.catalog.exists():
            fill(collection, bare, pages, *text)
            cost = measure([PIGCRAWL, "search", "anything"], folder)
            print(f"indexing {pages:,} pages: {cost.seconds:.0f} s, with {cost.megabytes:.0f} MB at most")
        everything, kinds = [], queries(*text)
        for kind, pairs in kinds.items():
            times = [
                (
                    milliseconds(lambda each: bare.execute(BARE, (each,)).fetchall(), theirs),
                    milliseconds(collection.search, ours),
                )
                for ours, theirs in pairs * 2
            ][len(pairs) :]
            compare(kind, times)
            everything += times
        compare("all of them", everything)
        for kind, pairs in kinds.items() if pages <= MOST_COMPARED else ():
            share = agreement(collection, [ours for ours, _ in pairs[:COMPARED]])
            print(f"{kind:<22} {share:.0%} of the results are those of scoring every match")
    rare, common = (kinds[kind][0][0] for kind in ("a rare word", "a common word"))
    for words in (
        [rare],
        [common],
        [common, "--ranker", "cosine"],
        [*(word for word, _ in kinds["a common word"][:10])],
    ):
        print(f"pigcrawl search {' '.join(words)}: {peak_megabytes(folder, *words)} MB at most")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(sys.argv[2] if sys.argv[2:] else scratch)
        kept.mkdir(parents=True, exist_ok=True)
        main(int(sys.argv[1]) if sys.argv[1:] else MOST_COMPARED, kept)
