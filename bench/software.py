"""Crawl real wikis and forges with `site` and with `wget -r -p`, and count what each asked for and what it got.

The arguments are names of sites; the default is all of them.
"""

import sys
import tempfile
from pathlib import Path

from measuring import BENCH, PIGCRAWL, measure

sys.path.insert(0, str(BENCH.parent / "tests"))
from support.server import Answer
from support.software import SITES

#: A site answers so many requests. After that, it says only that it has nothing.
MOST_REQUESTS = 2000
COMMANDS = {
    "pigcrawl": [PIGCRAWL, "crawl", "--other-sites=false", "--screenshots=false"],
    # Most of these sites say `nofollow` on every page, which would stop wget at the first. None has a robots.txt.
    "wget": ["wget", "-q", "-r", "-p", "-l", "inf", "--no-parent", "-e", "robots=off"],
}


def figures(name, command):
    """The cells of one tool's row: requests, current pages, old ones, files, and when the last current page came."""
    with (
        tempfile.TemporaryDirectory() as ours,
        tempfile.TemporaryDirectory() as home,
        SITES[name](Path(ours)) as served,
    ):
        site, software = served.site, served.site.otherwise
        site.otherwise = lambda visit: software(visit) if len(served.responses) < MOST_REQUESTS else Answer(status=404)
        # wget ends with 8 after any error response, and with 3 if a file and a folder have the same name.
        measure([*command, served.url], home, watch=False, codes=(0, 3, 8))
    current, old = ([served.arrival(page) for page in pages] for pages in (served.current, served.old))
    bodies = {body for _, body in served.responses}
    files = [body in bodies for body in served.files + served.old_files]
    requests = f"{len(served.responses):,}" + (", stopped" if len(served.responses) >= MOST_REQUESTS else "")
    shares = (f"{sum(map(bool, each))} of {len(each)}" for each in (current, old, files))
    return [requests, *shares, f"{max(current):,}" if all(current) else "never"]


if __name__ == "__main__":
    print(
        "| Site | Tool | Requests | Current pages | Old revisions | Files | Last current page |\n" + "| --- " * 7 + "|"
    )
    for name in sys.argv[1:] or SITES:
        for tool, command in COMMANDS.items():
            print("|", " | ".join([name, tool, *figures(name, command)]), "|", flush=True)
