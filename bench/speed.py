"""Time the `site` spider beside a bare CrawlSpider, on the PostgreSQL manual from nginx."""

import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from nginx import serve

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
BENCH = Path(__file__).resolve().parent
ROUNDS, TARGET = 5, 0.65
SCRAPY = str(Path(sys.executable).with_name("scrapy"))
BARE_SETTINGS = ("LOG_LEVEL=WARNING", "CONCURRENT_REQUESTS_PER_DOMAIN=16", "TELNETCONSOLE_ENABLED=0")


def bare(url, folder):
    settings = (word for setting in (*BARE_SETTINGS, "REMOTE_CONTROL_ENABLED=0") for word in ("-s", setting))
    # From an empty folder, so that the project's settings do not apply.
    subprocess.run(
        [SCRAPY, "runspider", BENCH / "bare_spider.py", "-a", f"url={url}", *settings], cwd=folder, check=True
    )


def ours(url, folder):
    arguments = ("-a", f"url={url}", "-a", "screenshots=false", "-a", "other_sites=false")
    environment = os.environ | {"PIGCRAWL_HOME": folder}
    subprocess.run(
        [SCRAPY, "crawl", "site", *arguments, "-L", "WARNING"], cwd=BENCH.parent, env=environment, check=True
    )


def indexed_pages(folder):
    """Read directly, because a search would first bring the index up to date."""
    with closing(sqlite3.connect(Path(folder, "data", "index.db"))) as index:
        return index.execute("SELECT count(*) FROM documents WHERE type = 'page'").fetchone()[0]


def main():
    pages = {f"/{path.name}" for path in MANUAL.glob("*.html")}
    seconds = {bare: [], ours: []}
    with serve(MANUAL) as site:
        for _ in range(ROUNDS):
            for crawl, times in seconds.items():
                with tempfile.TemporaryDirectory() as folder:
                    os.sync()
                    started = time.perf_counter()
                    crawl(site.url + "index.html", folder)
                    times.append(time.perf_counter() - started)
                    if missed := pages - site.take_paths():
                        sys.exit(f"{crawl.__name__} missed {len(missed)} pages, such as {min(missed)}")
                    if crawl is ours and indexed_pages(folder) != len(pages):
                        sys.exit(f"{indexed_pages(folder)} of {len(pages)} pages are in the index")
    for crawl, times in seconds.items():
        print(f"{crawl.__name__}: {statistics.median(times):.2f} s (from {min(times):.2f} to {max(times):.2f})")
    ratio = statistics.median(seconds[ours]) / statistics.median(seconds[bare])
    print(f"{len(pages)} pages, median of {ROUNDS}: {ratio:.2f} of the bare spider's time; the target is {TARGET}")
    return ratio > TARGET


if __name__ == "__main__":
    sys.exit(main())
