"""Time `site` on lists of pages beside Crawlee, and measure the collection's size. Usage: see --help.

Each page is a seed at depth 0. The tools run as whole processes and take turns.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from generated import write_real_pages
from measuring import BENCH, MANUAL, SCRAPY, measure, peer
from nginx import serve

from pigcrawl import Collection

SCREENSHOTS = 100


def ours(seeds, folder, *arguments):
    arguments = (f"urls_file={seeds}", "depth=0", "other_sites=false", *arguments)
    command = [SCRAPY, "crawl", "site", *(f"-a{each}" for each in arguments), "-LWARNING"]
    return measure(command, folder, cwd=BENCH.parent, watch=False)


def race(title, root, names, tools, rounds, scratch):
    """Print each tool's times. Returns the folder of each one's last run."""
    costs, folders = {name: [] for name in tools}, {}
    with serve(root) as site:
        (seeds := scratch / "seeds.txt").write_text("".join(f"{site.url}{name}\n" for name in names))
        for _ in range(rounds):
            for name, tool in tools.items():
                folders[name] = Path(tempfile.mkdtemp(dir=scratch))
                os.sync()
                costs[name].append(tool(seeds, folders[name]))
                if missed := {f"/{each}" for each in names} - site.take_paths():
                    sys.exit(f"{name} missed {len(missed)} pages, such as {min(missed)}")
    print(f"{title} ({len(names)} pages)")
    medians = {name: statistics.median(cost.seconds for cost in each) for name, each in costs.items()}
    for name, each in costs.items():
        spread, processor = f"{min(each).seconds:.2f} to {max(each).seconds:.2f}", min(c.processor for c in each)
        print(f"  {name:<10}{medians[name]:6.2f} s ({spread} in {len(each)}), CPU {processor:.2f} s")
    print(f"  site takes {medians['site'] / medians['Crawlee']:.2f} of Crawlee")
    return folders


def room(folder):
    """The megabytes that a folder takes on the disk, as `du` counts them."""
    return sum(path.stat().st_blocks * 512 for path in (folder, *folder.rglob("*"))) / 1e6


def screenshots(rounds, scratch):
    pages = sorted(path.name for path in MANUAL.glob("*.html"))
    tools = {
        "site": ours,
        "Crawlee": lambda seeds, folder: measure([*peer("crawlee"), "screenshots", seeds], folder, watch=False),
    }
    names = pages[:: len(pages) // SCREENSHOTS][:SCREENSHOTS]
    folders = race("The default job, with screenshots", MANUAL, names, tools, rounds, scratch)
    with Collection(folders["site"]) as collection:
        urls = (scratch / "seeds.txt").read_text().split()
        sizes = [collection.path(url, "screenshot").stat().st_size for url in urls]
    theirs = [path.stat().st_size for path in folders["Crawlee"].glob("*.png")]
    print(f"  a screenshot takes {sum(sizes) / len(urls) / 1e3:.0f} kB; Crawlee's, {sum(theirs) / len(urls) / 1e3:.0f}")


def real_pages(data, rounds, scratch):
    names = write_real_pages(data, root := scratch / "pages")
    warc = ["wget", "--no-config", "-q", "--warc-file=pages", "--no-warc-keep-log", "-O", os.devnull, "-i"]
    tools = {
        "site": lambda seeds, folder: ours(seeds, folder, "screenshots=false", "render=never", "connections=16"),
        "Crawlee": lambda seeds, folder: measure([*peer("crawlee"), "pages", seeds], folder, watch=False),
        "wget": lambda seeds, folder: measure([*warc, seeds], folder, watch=False),
    }
    folders = race("Pages from the web, with no browser", root, names, tools, rounds, scratch)
    home, theirs = folders["site"], room(folders["wget"])
    parts = ", ".join(f"{part.name} {room(part):.1f}" for part in (home / "vault", *sorted(home.glob("data/*"))))
    print(f"  the collection takes {room(home):.1f} MB ({parts})")
    print(f"  that is {room(home) / theirs:.2f} of wget's WARC, with {theirs:.1f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="The folder of test sets. Without it, time screenshots.")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.data:
            real_pages(options.data, options.rounds, Path(scratch))
        else:
            screenshots(options.rounds, Path(scratch))


if __name__ == "__main__":
    main()
