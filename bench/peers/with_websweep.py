"""WebSweep. Usage: site URL | crawl DOMAINS_AT_ONCE TIMEOUT | extract. The last two are the steps for `list.csv`."""

import csv
import sys
from pathlib import Path

from websweep import Consolidator, Crawler, Extractor


def site(url):
    crawler = Crawler(Path.cwd(), max_level=100, max_pages_per_domain=10**6, max_concurrency_per_domain=16)
    # WebSweep's own rules stop at the second level.
    crawler.classifier = lambda link, *_, **__: link.startswith(url.rpartition("/")[0] + "/")
    crawler.crawl_base_urls([(url, "site")])
    Extractor(Path.cwd()).extract_urls()


def crawl(at_once, timeout):
    with Path("list.csv").open() as file:
        rows = [(row["url"], row["identifier"]) for row in csv.DictReader(file)]
    more = {"concurrency_base_urls": int(at_once), "threads_download": max(120, int(at_once))}
    Crawler(Path.cwd(), sock_connect=int(timeout), **more).crawl_base_urls(rows)


def extract():
    Extractor(Path.cwd()).extract_urls()
    Consolidator(target_folder_path=Path.cwd(), output_file=Path.cwd() / "domains.ndjson").consolidate()


if __name__ == "__main__":
    {"site": site, "crawl": crawl, "extract": extract}[sys.argv[1]](*sys.argv[2:])
