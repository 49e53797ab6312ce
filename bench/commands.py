"""Time each command, Python call and web page on real pages. Usage: python bench/commands.py FOLDER

FOLDER has the test sets. The pages are those of `mixed_pages`: first a tenth of them, and then all.
"""

import sys
import tempfile
import time
from pathlib import Path

from generated import write_real_pages
from measuring import PIGCRAWL, measure
from nginx import serve
from web import timed_pages

from pigcrawl import Collection

EXPORTS = {"mirror": "", "warc": ".warc.gz", "wacz": ".wacz", "archive": ".run", "markdown": "", "epub": ".epub"}
EXPORTS |= {"pages": ".csv", "passages": ".jsonl", "media": ".csv"}
WORD = "search"


def timed(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def steps(folder, urls):
    """Yield the name of each step, with its seconds."""
    (home := folder / "home").mkdir(parents=True)
    (seeds := folder / "seeds.txt").write_text("\n".join(urls))
    crawl = ["crawl", "--urls-file", seeds, "--depth", "0", "--no-other-sites", "--no-screenshots", "--render", "never"]
    commands = {
        "crawl": crawl,
        "crawl again": crawl,
        "search": ["search", WORD],
        "show": ["show", urls[0], "--as", "main"],
    }
    commands |= {
        name: name.split() for name in ("jobs", "report", "report --json", "diff", "verify", "reindex", "compact")
    }
    commands |= {f"export {kind}": ["export", kind, "-o", folder / (kind + end)] for kind, end in EXPORTS.items()}
    commands |= {"backup": ["backup", folder / "spare"], "import": ["import", folder / "warc.warc.gz"]}
    for name, words in commands.items():
        yield name, measure([PIGCRAWL, *words], home, watch=False).seconds
    with Collection(home) as collection:
        collection.jobs()
        yield "Python: search", timed(lambda: collection.search(WORD))
        yield "Python: text", timed(lambda: collection.text(urls[0]))
        yield "Python: path", timed(lambda: collection.path(urls[0]))
        yield "Python: report", timed(lambda: list(collection.report(1)))
    yield from ((f"web: {name}", again) for name, _, again in timed_pages(home, WORD))
    yield "purge", measure([PIGCRAWL, "purge", "1", "--yes"], home, watch=False).seconds


def main(data):
    with tempfile.TemporaryDirectory() as scratch:
        names = write_real_pages(data, root := Path(scratch, "pages"), ["mixed_pages"])
        with serve(root) as site:
            urls = [site.url + name for name in names]
            small = dict(steps(Path(scratch, "small"), urls[::10]))
            print(f"{'pages':<40}{len(urls[::10]):>8}{len(urls):>10}")
            for name, seconds in steps(Path(scratch, "large"), urls):
                print(f"{name:<40}{small[name]:8.2f} s{seconds:8.2f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
