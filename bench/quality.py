"""Score the extractors and the robots.txt rules on public test sets. Usage: python bench/quality.py DATA_FOLDER

The folder holds `articles`, `mixed_pages`, `srcset`, `lazy_images`, `robots`, `feeds` and `score_articles.py`: see
docs/figures.md. It exits with 1 if a score falls below the floor at the end of its function.
"""

import base64
import gzip
import json
import re
import runpy
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from pigcrawl.crawl.politeness.robots import parse
from pigcrawl.extract import urls
from pigcrawl.extract.feeds.syndication import read_feed
from pigcrawl.extract.html import srcset
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.readable.reading import read
from pigcrawl.extract.urls import identity

BASE = "http://fakehost/test/page.html"
HTML = "text/html; charset=utf-8"


def saved_page(folder, name):
    return gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes())


def articles(data):
    folder = data / "articles"
    truth = {name: page["articleBody"] for name, page in json.loads((folder / "truth.json").read_text()).items()}
    got = {name: read(saved_page(folder, name), BASE, HTML).main_text for name in truth}
    precision, recall, f1 = runpy.run_path(str(data / "score_articles.py"))["score"](truth, got)
    print(f"articles: F1 {f1:.3f} (precision {precision:.3f}, recall {recall:.3f}) on {len(truth)} pages")
    return f1 >= 0.95


def mixed_pages(data):
    """The pages whose number divides by three are held out: tune only on the others."""
    folder, scores = data / "mixed_pages", {True: [], False: []}
    for name, page in json.loads(gzip.decompress((folder / "truth.json.gz").read_bytes())).items():
        texts = page["main_content"], read(saved_page(folder, name), BASE, HTML).main_text
        wanted, found = (Counter(re.findall(r"\w+", text.lower())) for text in texts)
        both = wanted.total() + found.total()
        scores[int(name) % 3 == 0].append(2 * (wanted & found).total() / both if both else 1)
    held, tuned = scores[True], scores[False]
    print(f"mixed pages: F1 {fmean(held):.3f} on {len(held)} held out, {fmean(tuned):.3f} on the other {len(tuned)}")
    return fmean(held) >= 0.86


def srcsets(data):
    cases = json.loads((data / "srcset" / "cases.json").read_text())
    right = sum(next(srcset.candidates(case["srcset"]), "") == case["expect"] for case in cases)
    print(f"srcset: {right} of {len(cases)}")
    return right == len(cases)


def lazy_images(data):
    """An image counts as found if we find any of the URLs that the test set gives for it."""
    folder = data / "lazy_images"
    right = total = 0
    for name, pictures in json.loads((folder / "expected.json").read_text()).items():
        found = {sighting["url"] for sighting in read_page(saved_page(folder, name), BASE, HTML).sightings}
        for picture in pictures:
            lazy = picture["lazy_attrs"]
            sets = f"{picture['srcset'] or ''} , {lazy.get('data-srcset', '')}"
            written = filter(None, [picture["src"], lazy.get("data-src"), *srcset.candidates(sets)])
            right += any(urls.resolve(BASE, url) in found for url in written)
            total += 1
    print(f"lazy images: {right} of {total}")
    return right >= 175


def robots(data):
    cases = [case for case in json.loads((data / "robots" / "cases.json").read_text()) if case["standard"]]
    wrong = [
        case
        for case in cases
        if parse(base64.b64decode(case["robots_b64"])).can_fetch(case["url"], case["agent"]) != case["allowed"]
    ]
    print(f"robots.txt: {len(cases) - len(wrong)} of {len(cases)}")
    for case in wrong:
        print(f"  {case['file']}: {case['url']}")
    return len(cases) - len(wrong) >= 121


def feeds(data):
    """The test set has links as the feeds wrote them, so they are resolved and normalised before comparing."""
    right = total = 0
    for name, feed in json.loads((data / "feeds" / "expected.json").read_text()).items():
        parsed = read_feed((data / "feeds" / "files" / name).read_bytes(), BASE)
        found = {entry.url for entry in parsed.entries} if parsed else set()
        for link in filter(None, (entry["link"] for entry in feed["entries"])):
            is_found = identity.clean(urls.resolve(BASE, link)).url in found
            right, total = right + is_found, total + 1
            if not is_found:
                print(f"  {name}: {link}")
    print(f"feed links: {right} of {total}")
    return right == total


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    results = [check(Path(sys.argv[1])) for check in (articles, mixed_pages, srcsets, lazy_images, robots, feeds)]
    sys.exit(not all(results))
