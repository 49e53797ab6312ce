"""Time the web interface's pages on a collection. Usage: python bench/web.py FOLDER WORD

The search pages look for WORD. `bench/search_speed.py PAGES FOLDER` leaves a collection there.
"""

import re
import statistics
import subprocess
import sys
import time
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from selectolax.lexbor import LexborHTMLParser

RUNS = 5


def timed_pages(folder, word):
    """For each page, return its name, the seconds for the first request, and the median for the next ones."""
    command = [sys.executable, "-m", "pigcrawl", "serve", "--home", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            origin = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            return measure(
                lambda path: build_opener(ProxyHandler({})).open(origin + path).read(), urlencode({"q": word})
            )
        finally:
            server.terminate()


def measure(get, query):
    found = []

    def timed(name, *paths):
        times = []
        for _ in range(1 + RUNS):
            started = time.perf_counter()
            bodies = [get(path) for path in paths]
            times.append(time.perf_counter() - started)
        found.append((name, times[0], statistics.median(times[1:])))
        return LexborHTMLParser(bodies[0])

    def links(page, selector, attribute="href"):
        return [node.attrs[attribute] for node in page.css(selector)]

    get("/health")
    front = timed("the front page", "/")
    timed("a site's pages", links(front, ".sites a")[0])
    results = timed("a search", f"/?{query}")
    pictures = timed("a search for images", f"/?{query}&type=image")
    if thumbnails := links(pictures, ".grid img", "src"):
        timed("all of its thumbnails, in turn", *thumbnails)
        timed("an image's page", links(pictures, ".grid a")[0])
    stored = next(link for link in links(results, ".results h2 a") if link.startswith("/page"))
    timed("a stored page, with its frame", stored, *links(LexborHTMLParser(get(stored)), "iframe", "src"))
    timed("/live", "/live")
    timed("a job's report", links(timed("/crawl", "/crawl"), ".jobs h3 a")[0])
    return found


if __name__ == "__main__":
    for name, first, again in timed_pages(*sys.argv[1:]):
        print(f"{name:<32} first {1000 * first:6.0f} ms, then {1000 * again:6.0f} ms")
