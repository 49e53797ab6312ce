"""Time pigcrawl and other crawlers as whole processes, taking turns, on sites that nginx serves."""

import argparse
import os
import sqlite3
import statistics
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from generated import write_gallery
from measuring import BENCH, MANUAL, PIGCRAWL, SCRAPY, measure, peer
from nginx import serve

CONNECTIONS, LATENCY = 16, 0.05
PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")
#: The pages of the Python manual that nothing links to.
UNLINKED = {
    f"/{name}.html"
    for name in (
        "distutils/_setuptools_disclaimer",
        "distutils/packageindex",
        "distutils/uploading",
        "includes/wasm-notavail",
    )
}
SCRAPY_SETTINGS = (
    *(f"CONCURRENT_REQUESTS{kind}={CONNECTIONS}" for kind in ("", "_PER_DOMAIN")),
    *("LOG_LEVEL=WARNING", "TELNETCONSOLE_ENABLED=0", "REMOTE_CONTROL_ENABLED=0"),
)
timed = partial(measure, watch=False)


def scrapy(name, url, folder):
    """Time a peer spider. It runs in an empty folder, so that the project's settings do not apply."""
    settings = (f"--set={setting}" for setting in SCRAPY_SETTINGS)
    return timed([SCRAPY, "runspider", BENCH / "peers" / f"{name}.py", "-a", f"url={url}", *settings], folder)


def ours(spider, url, folder):
    arguments = (f"url={url}", "screenshots=false", "other_sites=false", f"connections={CONNECTIONS}")
    return timed([SCRAPY, "crawl", spider, *(f"-a{each}" for each in arguments), "-LWARNING"], folder, cwd=BENCH.parent)


TOOLS = {
    "site": partial(ours, "site"),
    "text": partial(ours, "text"),
    "images": partial(ours, "images"),
    "bare": partial(scrapy, "bare"),
    "ceiling": partial(scrapy, "fetching"),
    "ImagesPipeline": partial(scrapy, "pictures"),
    # wget exits with 8 after any broken link.
    "wget": lambda url, folder: timed(
        ["wget", "--no-config", "-q", "-r", "-p", "-l", "inf", url], folder, codes=(0, 8)
    ),
    "Crawlee": lambda url, folder: timed([*peer("crawlee"), "site", url], folder),
    "Crawl4AI": lambda url, folder: timed([*peer("crawl4ai"), url], folder),
    "WebSweep": lambda url, folder: timed([*peer("websweep"), "site", url], folder),
}
OURS, WITHOUT_PEERS = {"site", "text", "images"}, {"site", "bare", "text", "images", "ImagesPipeline"}
#: A peer that takes more seconds than this is run only once.
SLOW = 25


def unindexed(folder, url, paths):
    """Return the paths that the index lacks. This reads the file, since a search would first update the index."""
    with closing(sqlite3.connect(Path(folder, "data", "index.db"))) as index:
        found = {row[0] for row in index.execute("SELECT url FROM places WHERE document IS NOT NULL")}
    return {path for path in paths if url + path[1:] not in found}


class Race:
    """A comparison of tools, each of which crawls the same site for some rounds."""

    def __init__(self, rounds, with_peers):
        self._rounds, self._with_peers = rounds, with_peers

    def run(self, title, root, tools, latency=0, again=False):
        """Return each tool's median seconds. With `again`, also time a recrawl by `site`, and searches."""
        wanted = {
            f"/{path.relative_to(root)}"
            for kind in ("html", *["jpg"] * ("images" in tools))
            for path in root.rglob(f"*.{kind}")
        }
        wanted -= UNLINKED
        costs = {}
        with serve(root, latency) as site, tempfile.TemporaryDirectory() as scratch:
            for turn in range(self._rounds):
                for name in tools if self._with_peers else [name for name in tools if name in WITHOUT_PEERS]:
                    if name not in OURS and turn and costs[name][0].seconds > SLOW:
                        continue
                    # Nothing is deleted until the end: that would keep the disk busy for the next tool.
                    folder = tempfile.mkdtemp(dir=scratch)
                    costs.setdefault(name, []).append(self._crawl(name, site, folder, wanted))
                    if again and name == "site":
                        for step, cost in self._again(site, folder, wanted):
                            costs.setdefault(step, []).append(cost)
        print(f"{title} ({len(wanted):,} URLs)")
        medians = {name: statistics.median(cost.seconds for cost in each) for name, each in costs.items()}
        for name, each in costs.items():
            least, most, processor = min(each).seconds, max(each).seconds, statistics.median(c.processor for c in each)
            print(
                f"  {name:<16}{medians[name]:6.2f} s ({least:.2f} to {most:.2f} in {len(each)}), CPU {processor:.2f} s"
            )
        return medians | {"the least possible": len(wanted) * latency / CONNECTIONS}

    @staticmethod
    def _crawl(name, site, folder, wanted):
        os.sync()
        cost = TOOLS[name](site.url + "index.html", folder)
        if missed := wanted - site.take_paths():
            # A peer that misses pages only looks faster for it, so the comparison can go on.
            say = sys.exit if name in OURS else print
            say(f"{name} missed {len(missed)} URLs, such as {min(missed)}")
        if name in OURS and (missed := unindexed(folder, site.url, wanted)):
            sys.exit(f"{name} left {len(missed)} URLs out of the index, such as {min(missed)}")
        return cost

    @staticmethod
    def _again(site, folder, wanted):
        os.sync()
        yield "recrawl", TOOLS["site"](site.url + "index.html", folder)
        responses = site.take_responses()
        if missed := wanted - {path for status, _, path in responses if status == 304}:
            sys.exit(f"the recrawl did not confirm {len(missed)} URLs, such as {min(missed)}")
        if sent := [path for status, size, path in responses if size and status < 400]:
            sys.exit(f"the recrawl downloaded {len(sent)} bodies, such as {sent[0]}")
        for query in ("vacuum", "foreign key", '"write-ahead log"'):
            yield "pigcrawl search", timed([PIGCRAWL, "search", query], folder)
            yield "scrapy version", timed([SCRAPY, "version"], folder)


def print_ratio(seconds, name, other):
    if other in seconds:
        print(f"  {name} takes {seconds[name] / seconds[other]:.2f} of {other}", flush=True)


def postgresql(race):
    tools = "site", "bare", "ceiling", "wget", "Crawlee", "text", "Crawl4AI", "WebSweep"
    seconds = race.run("The PostgreSQL manual", MANUAL, tools, again=True)
    print_ratio(seconds, "site", "bare")
    print_ratio(seconds, "site", "Crawlee")
    print_ratio(seconds, "text", "Crawl4AI")
    print_ratio(seconds, "recrawl", "site")
    print_ratio(seconds, "pigcrawl search", "scrapy version")


def python(race):
    tools = "site", "bare", "ceiling", "wget", "Crawlee", "Crawl4AI", "WebSweep"
    print_ratio(race.run("The Python manual", PYTHON_MANUAL, tools), "site", "bare")


def latency(race):
    tools = "site", "bare", "ceiling", "wget", "Crawlee", "Crawl4AI", "WebSweep"
    seconds = race.run(f"The PostgreSQL manual, with {1000 * LATENCY:.0f} ms latency", MANUAL, tools, LATENCY)
    print_ratio(seconds, "site", "the least possible")


def pictures(race):
    with tempfile.TemporaryDirectory() as site:
        write_gallery(Path(site))
        seconds = race.run("3,000 images", Path(site), ("images", "ImagesPipeline", "wget"))
    print_ratio(seconds, "images", "ImagesPipeline")


def main():
    works = {work.__name__: work for work in (postgresql, python, latency, pictures)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"Any of {', '.join(works)}. Default: all.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--without-peers", action="store_true", help="Run only pigcrawl and the plain Scrapy peers.")
    options = parser.parse_args()
    race = Race(options.rounds, not options.without_peers)
    for name in options.works or works:
        works[name](race)


if __name__ == "__main__":
    main()
