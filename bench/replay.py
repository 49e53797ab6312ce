"""Archive real sites, shut their servers, and use each copy: in its `.run`, and in ReplayWeb.page's engine.

The arguments are names of sites; the default is all of them. With `--shots FOLDER`, each walk's last view is saved.
"""

import argparse
import contextlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import apps
import nginx
from measuring import BENCH, PIGCRAWL, measure
from playwright.sync_api import Error

from pigcrawl import Collection

sys.path.insert(0, str(BENCH.parent / "tests"))
from support.replaying import wabac
from support.web import chromium

MANUAL = Path("/usr/share/doc/python3.11/html")
#: What a reader does. `text` is clicked, `?text` is searched for, and the last step is what has to show.
WALKS = {
    "vue": ["Reject all", "Plants", "Load more", "Plant 3", "Harvest", "The harvest is known"],
    "mkdocs": ["Reject", "Glazes", "Wood", "?repairs", "matching document"],
    "next": ["Next", "Note 4", "Flood", "The flood is known"],
    "python": ["?defaultdict", "collections.defaultdict", "Return a new dictionary-like object"],
}


@contextlib.contextmanager
def live(name):
    if name == "python":
        with nginx.serve(MANUAL) as served:
            yield served.url
    else:
        with apps.serving(apps.BUILDS / name / "site") as (url, _):
            apps.build(name, url)
            yield url


def walk(page, frame, steps, shot, *, through_dialogs=False):
    """Take the steps in a frame's locator. Returns the first that failed, if any."""
    page.set_default_timeout(30_000)
    for step in steps:
        try:
            if step.startswith("?"):
                box = frame.locator("input[name=q], input[name=query]").filter(visible=True).first
                box.press_sequentially(step[1:])
                box.press("Enter" if box.get_attribute("name") == "q" else "End")
            else:
                found = frame.get_by_text(re.compile(rf"^\s*(\d+ )?{re.escape(step)}")).filter(visible=True).first
                found.wait_for()
                if step != steps[-1]:
                    found.dispatch_event("click") if through_dialogs else found.click()
                    page.wait_for_timeout(500)
        except Error:
            break
    else:
        step = None
    if shot:
        page.wait_for_timeout(500)
        page.screenshot(path=shot)
    return f"fails at {step}" if step else "works"


def audited(home):
    """The share of pages that replay whole, and the median matches."""
    with Collection(home) as collection:
        found = collection.audit()
    medians = (
        statistics.median(match for each in found if (match := getattr(each, name)) is not None)
        for name in ("text_match", "screenshot_match")
    )
    return f"{sum(not each.faults for each in found)} of {len(found)}, " + ", ".join(f"{each:.2f}" for each in medians)


def without(home, pattern):
    """The audit of a copy of the collection whose vault lacks the files with such URLs."""
    with tempfile.TemporaryDirectory() as folder, Collection(shutil.copytree(home, Path(folder, "home"))) as copy:
        rows = [row for row in copy.report() if row["type"] and re.search(pattern, row["url"])]
        for path in {copy.path(row["url"]) for row in rows}:
            path.unlink()
        return audited(copy.home.root) if rows else "it has none"


def cells(site, steps, shots):
    """`site` is a context manager that serves a site and gives its URL. `shots` begins the screenshots' paths."""
    with tempfile.TemporaryDirectory() as home:
        run, wacz = Path(home, "a.run"), Path(home, "a.wacz")
        with site as url:
            measure([PIGCRAWL, "archive", url, "--no-other-sites", "-o", run], home, watch=False)
            with chromium() as browser:
                (page := browser.new_page()).goto(url)
                yield walk(page, page, steps, shots and f"{shots}-live.png")
        measure([PIGCRAWL, "export", "wacz", "-o", wacz], home, watch=False)
        command = [sys.executable, "-I", "-S", run, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer, chromium() as browser:
            try:
                origin = viewer.stdout.readline().split()[-1]
                (page := browser.new_page()).goto(f"{origin}replay?url={url.replace('#', '%23')}")
                yield walk(page, page.frame_locator("body > iframe:visible"), steps, shots and f"{shots}-run.png")
            finally:
                viewer.terminate()
            with wabac(browser, wacz) as replay:
                replay.visit(url)
                replay.page.add_style_tag(content="iframe { width: 1260px; height: 700px }")
                # The engine alone keeps no storage from page to page, so MkDocs's consent dialog comes back.
                frame, shot = replay.page.frame_locator("iframe"), shots and f"{shots}-wacz.png"
                yield walk(replay.page, frame, steps, shot, through_dialogs=steps == WALKS["mkdocs"])
        yield audited(home)
        yield from (without(home, pattern) for pattern in (r"\.js\b|=scripts", r"\.css\b|=styles"))
        yield f"{measure([PIGCRAWL, 'audit'], home, watch=False).seconds:.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=list(WALKS))
    parser.add_argument("--shots", type=Path)
    options = parser.parse_args()
    print("| Site | Live | `.run` | WACZ | Audit | Without scripts | Without styles | Seconds |\n" + "| --- " * 8 + "|")
    for name in options.sites:
        row = cells(live(name), WALKS[name], options.shots and options.shots / name)
        print("|", " | ".join([name, *row]), "|", flush=True)
