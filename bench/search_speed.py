"""Time searches beside bare FTS5 queries on 100,000 pages. Usage: python bench/search_speed.py [FOLDER]

The pages are runs of paragraphs from three manuals. Each shows a logo that links home, and every twentieth has a
figure. Crawling them takes some minutes, so a FOLDER keeps the collection for the next run.
"""

import html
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

from generated import picture, real_text
from nginx import serve

from pigcrawl import Collection
from pigcrawl.search.query.languages import language

PAGES, LINKS, QUERIES = 100_000, 50, 60
BARE = "SELECT rowid, snippet(pages, 1, '', '', '…', 32) FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT 20"
PEAK = """import re, sys, pigcrawl.cli
pigcrawl.cli.main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)"""


def write_site(site, bare, headings, paragraphs):
    chance = random.Random(1)
    bare.execute("CREATE VIRTUAL TABLE pages USING fts5(title, body, tokenize='porter unicode61')")
    (site / "logo.jpg").write_bytes(picture(chance, (160, 120)))
    for number in range(PAGES):
        title, start = chance.choice(headings), chance.randrange(len(paragraphs))
        text = paragraphs[start : start + chance.randint(3, 12)]
        bare.execute("INSERT INTO pages VALUES (?, ?)", (title, "\n".join(text)))
        parts = [f"<title>{html.escape(title)}</title><header><a href=0.html><img src=logo.jpg alt=Home></a></header>"]
        parts += (f"<p>{html.escape(paragraph)}</p>" for paragraph in text)
        if number % 20 == 0:
            (site / f"{number}.jpg").write_bytes(picture(chance, (160, 120)))
            parts.insert(2, f'<img src={number}.jpg alt="{html.escape(chance.choice(headings))}">')
        children = range(number * LINKS + 1, min(PAGES, (number + 1) * LINKS + 1))
        parts += (f"<a href={child}.html>•</a>" for child in children)
        (site / f"{number}.html").write_text("<!doctype html><meta charset=utf-8>" + "".join(parts))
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


def main(folder):
    text = real_text()
    with closing(sqlite3.connect(folder / "bare.db")) as bare, Collection(folder) as collection:
        if not collection.home.catalog.exists():
            with tempfile.TemporaryDirectory() as site, serve(site) as served:
                write_site(Path(site), bare, *text)
                collection.crawl(served.url + "0.html", mode="images", other_sites=False, allow_traps="all")
        if (pages := collection.jobs()[-1].counts["page"]) != PAGES:
            sys.exit(f"the collection has {pages:,} pages")
        everything, kinds = [], queries(*text)
        for kind, pairs in kinds.items():
            times = [
                (
                    milliseconds(lambda each: bare.execute(BARE, (each,)).fetchall(), theirs),
                    milliseconds(collection.search, ours),
                )
                for ours, theirs in pairs * 3
            ][len(pairs) :]
            compare(kind, times)
            everything += times
        compare("all of them", everything)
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
        kept = Path(sys.argv[1] if sys.argv[1:] else scratch)
        kept.mkdir(parents=True, exist_ok=True)
        main(kept)
