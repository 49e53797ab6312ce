"""Crawl a generated site at two sizes, and then use each collection. Usage: python bench/scale.py [PAGES PAGES]

Each page has some of the manuals' paragraphs, a menu, a logo, an image of its own and a link to another site. One page
in a hundred has a broken link. A page links to up to fifty new pages, so nearly all are in the queue from early on.
"""

import html
import os
import random
import sys
import tempfile
from pathlib import Path

from generated import picture, real_text
from measuring import PIGCRAWL, Cost, measure
from nginx import serve
from web import timed_pages

SIZES, LINKS = (20_000, 200_000), 50
EXPORTS = {"mirror": "", "warc": ".warc.gz", "wacz": ".wacz", "archive": ".run", "pages": ".csv", "media": ".csv"}


def place(number):
    return f"/{number // 1000}/{number}"


def write_site(site, pages):
    chance, (headings, paragraphs) = random.Random(1), real_text()
    (site / "logo.jpg").write_bytes(picture(chance, (160, 120)))
    (site / "index.html").write_text(f"<a href={place(0)}.html>Enter</a>")
    menu = "".join(f"<a href={place(number)}.html>Part {number}</a>" for number in range(10))
    for number in range(pages):
        title, alt = (html.escape(chance.choice(headings)) for _ in range(2))
        start = chance.randrange(len(paragraphs))
        parts = [f"<!doctype html><meta charset=utf-8><title>{title}</title>"]
        parts.append(
            f'<nav><a href=/index.html><img src=/logo.jpg alt=Home></a>{menu}</nav><img src={number}.jpg alt="{alt}">'
        )
        parts += (f"<p>{html.escape(text)}</p>" for text in paragraphs[start : start + chance.randint(3, 12)])
        children = range(number * LINKS + 1, min(pages, (number + 1) * LINKS + 1))
        parts += (f"<a href={place(other)}.html>•</a>" for other in (*children, chance.randrange(number + 1)))
        parts.append(
            f"<a href=http://127.0.0.2/{number}>Source</a>"
            + f"<a href={number}-gone.html>Old</a>" * (number % 100 == 0)
        )
        (path := site / place(number)[1:]).parent.mkdir(exist_ok=True)
        path.with_suffix(".html").write_text("".join(parts))
        path.with_suffix(".jpg").write_bytes(picture(chance, (160, 120)))


def costs(scratch, pages):
    """Yield the name of each step, with its cost."""
    site, home = scratch / "site", scratch / "home"
    for folder in (site, home):
        folder.mkdir(parents=True)
    write_site(site, pages)

    def run(*words):
        os.sync()
        return measure([PIGCRAWL, *words], home)

    with serve(site) as served:
        yield "crawl", run("crawl", served.url + "index.html", "--no-screenshots", "--no-other-sites")
        wanted = {f"{place(number)}.{kind}" for number in range(pages) for kind in ("html", "jpg")}
        if missed := wanted - served.take_paths():
            sys.exit(f"the crawl missed {len(missed)} URLs, such as {min(missed)}")
    yield "report", run("report")
    yield "report --json", run("report", "--json")
    for name, first, again in timed_pages(home, "function"):
        yield f"web: {name}", Cost(first, 0, 0)
        yield f"web: {name}, again", Cost(again, 0, 0)
    for kind, extension in EXPORTS.items():
        yield f"export {kind}", run("export", kind, "-o", scratch / f"{kind}{extension}")
    yield "verify", run("verify")
    (again := scratch / "imported").mkdir()
    yield "import", measure([PIGCRAWL, "import", scratch / "warc.warc.gz"], again)
    yield "purge", run("purge", "1", "--yes")


def main(small=SIZES[0], large=SIZES[1]):
    found = {small: {}, large: {}}
    with tempfile.TemporaryDirectory() as scratch:
        for pages, steps in found.items():
            print(f"{pages:,} pages")
            for name, (seconds, processor, megabytes) in costs(Path(scratch, str(pages)), pages):
                steps[name] = seconds / pages
                memory = f", CPU {processor:.0f} s, {megabytes:.0f} MB" * bool(megabytes)
                growth = f"; for a page, {steps[name] / found[small][name]:.2f} times" * (pages == large)
                print(f"  {name:<40}{seconds:8.2f} s{memory}{growth}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
