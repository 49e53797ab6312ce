"""Pages with scripts, and a look at a mirror's copy of one."""

import json

from support.server import Answer
from support.web import chromium

PROSE = "<p>The survey walked the whole shore at low water, and counted the birds on every bank twice.</p>"

_VISIBLE = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
    while (walker.nextNode()) {
        const element = walker.currentNode.parentElement;
        element.scrollIntoView({block: "center"});
        const {x, y, width, height} = element.getClientRects()[0] ?? {x: 0, y: 0, width: 0, height: 0};
        const top = document.elementFromPoint(x + width / 2, y + height / 2);
        const isSeen = element.checkVisibility({opacityProperty: true, visibilityProperty: true});
        if (isSeen && element.contains(top)) found.push(walker.currentNode.data.trim());
    }
    return found.filter(Boolean);
}"""


def data(value):
    return Answer(json.dumps(value), "application/json")


def script(source):
    return Answer(source, "text/javascript")


def page(body, source):
    return f"<!doctype html><title>Shore</title><main>{PROSE}{body}</main><script>{source}</script>"


def seen_in_mirror(crawls, url):
    """The pieces of text that a reader can see in the mirror's copy of a page, in order."""
    mirror = crawls.folder / "mirror"
    if not mirror.exists():
        crawls.output("export", "mirror", "-o", mirror)
    pages = json.loads((mirror / "mirror-manifest.json").read_text())["pages"]
    with chromium() as browser:
        tab = browser.new_page(offline=True)
        tab.goto((mirror / next(each["localHtmlPath"] for each in pages if each["url"] == url)).as_uri())
        return tab.evaluate(_VISIBLE)
