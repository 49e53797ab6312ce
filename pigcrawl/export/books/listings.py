"""Recognises the pages that only list other pages, such as a blog's tags and a wiki's categories."""

import re
from collections.abc import Callable

from pigcrawl.export.planning.plan import PlanRow
from pigcrawl.extract.readable.tidying import HEADINGS, Element, words
from pigcrawl.items import PageRole

_LISTING_URL = re.compile(
    r"/(?:tags?|categor(?:y|ies)|kategorien?|labels?|topics?|authors?|archives?|archiv)(?:/[^/]*)?/?(?:index\.html?|\.html?)?$"
    r"|/page/?\d+/?(?:index\.html?)?$|/(?:19|20)\d\d(?:/\d\d){0,2}/?(?:index\.html?)?$|[?&](?:tag|cat|category|author|paged?)=",
    re.I,
)
# A listing has less than this of its own to say, in paragraphs of at least that length.
_INTRODUCTION, _PARAGRAPH = 400, 60


def is_listing(section: Element, item: PlanRow, role: str, find: Callable[[str], PlanRow | None]) -> bool:
    """Whether the tidied page has little but the titles and teasers of pages that `find` gives for their URLs."""
    said, teasers, titles, links = 0, 0, 0, 0
    for block in section.iter("p", "li", "dt", "dd", "td", "pre", *HEADINGS):
        own = [link for link in block.xpath("a | */a[parent::strong or parent::em]") if words(link)]
        others = [(link, page) for link in own if (page := find(link.get("file", ""))) and page.url != item.url]
        titles += sum(_is_title(link, page) for link, page in others)
        links += len(own)
        is_heading = block.tag in HEADINGS or block.get("class") == "label"
        teasers += is_heading and len(others) == 1 and words(others[0][0]) == words(block)
        if not teasers and block.find("p") is None and (size := len(words(block))) >= _PARAGRAPH:
            said += size - sum(len(words(link)) for link in block.iter("a"))
    if said >= _INTRODUCTION:
        return False
    if _LISTING_URL.search(item.origin or item.url):
        return bool(teasers or titles) or (role == PageRole.INDEX and not links)
    if role == PageRole.INDEX:
        return bool(teasers) or 2 * titles >= links
    return teasers > 1 and not item.depth and not said


def _is_title(link: Element, page: PlanRow) -> bool:
    """A mirror's pages have no titles yet, so any link to a whole page counts there."""
    is_whole = page.type == "page" and not link.get("fragment")
    return is_whole and (not page.title or words(link).casefold() in page.title.casefold())
