"""Drops what is within a page's content, has no markup against it, and yet only leads elsewhere."""

import re

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract import formats, urls
from pigcrawl.extract.boilerplate.boxes import FLOW, HEADINGS, Box
from pigcrawl.extract.boilerplate.signs import is_article
from pigcrawl.extract.html import pagers, text

# With this much prose, a page is no list of other pages.
_PROSE = 1000
# So many lines at either end are checked for being a row of links or a notice.
_EDGE = 4
_LONGEST_NOTICE, _LONGEST_ITEM = 150, 25
_NOTICE = re.compile(r"©|\(c\) *\d{4}|^copyright\b|all rights reserved", re.I)
_CONTENTS = re.compile(r"toc\b|toctree|contents|index|see-?also", re.I)


def trim(tree: LexborHTMLParser, root: Box, headline: Box | None) -> None:
    spared = set(headline.lineage() if headline else ()) | {root}
    _drop_menus_before(root, headline)
    if root.prose >= _PROSE:
        _drop_teasers(root, spared, _url_of_article(tree))
    lines = [box for box in root.walk(enters_whole=False) if box.own and not box.children and box not in spared]
    for box in dict.fromkeys([*lines[:_EDGE], *lines[-_EDGE:]]):
        is_late = box is lines[-1] and root.prose > box.prose
        if box.size < root.size and (_is_pager(box) or (is_late and _is_footer(box))):
            box.drop()


def _drop_menus_before(root: Box, headline: Box | None) -> None:
    """Drop the links that come before the headline, or else before the first prose or heading."""
    boxes = list(root.walk(enters_whole=False))
    is_within = headline is not None and root in headline.lineage()
    first = headline if is_within else next((box for box in boxes if box.own_prose or box.tag in HEADINGS), None)
    if not first or (headline and not is_within):
        return
    holders = set(first.lineage())
    for box in root.walk(enters_whole=False):
        if box is first:
            break
        is_menu = (
            box.links >= (2 if is_within else 3) and box.link_share > 0.7 and box.linked < _LONGEST_ITEM * box.links
        )
        if (
            is_menu
            and box.tag not in ("li", "dt", "dd")
            and box not in holders
            and root.size > 2 * box.size * (not is_within)
            and not _is_contents(box)
        ):
            box.drop()


def _url_of_article(tree: LexborHTMLParser) -> str | None:
    """None unless the page says that it is an article. Empty if it does not say where."""
    if not is_article(tree):
        return None
    named = tree.css_first("link[rel=canonical][href], meta[property='og:url'][content]")
    return (named and (named.attrs.sget("href") or named.attrs.sget("content"))) or ""


def _drop_teasers(root: Box, spared: set[Box], article: str | None) -> None:
    prose = root.prose
    for box in root.walk(enters_whole=False):
        if box in spared or box.is_whole or not box.size or box.size > prose / 2:
            continue
        is_group = box.tag not in FLOW - {"ul"} and box.tag not in ("li", "dd", "dt") and box.links >= 2
        has_cards = is_group and box.pictures >= 2 and box.link_share > 0.3 and box.tag != "ul"
        is_list = is_group and article is not None and box.tag != "ul" and box.link_share > 0.6
        if ((has_cards or is_list) and not _is_contents(box)) or (article and _is_other_story(box, article)):
            box.drop()


def _is_other_story(box: Box, article: str) -> bool:
    """Whether a paragraph is only the headline of another of the site's pages, perhaps after "Read more:"."""
    if box.tag != "p" or box.link_share < 0.75 or box.linked <= _LONGEST_ITEM or box.pictures or not box.parent:
        return False
    own, targets = urls.resolve(article, article), (link.attrs.sget("href") for link in box.node.css("a[href]"))
    found = (own and urls.resolve(own, target) for target in targets)
    is_story = (
        own and url and url != own and urls.site(url) == urls.site(own) and not formats.type_by_name(url)
        for url in found
    )
    return box.parent.tag != "li" and all(is_story)


def _is_contents(box: Box) -> bool:
    """Whether the box is, or is within, a table of contents. Its links lead to parts of the same text."""
    links = box.node.css("a[href]")
    if 2 * sum("#" in link.attrs.sget("href")[:-1] for link in links) > len(links):
        return True
    return any(_CONTENTS.search(each.node.attrs.sget("class")) for each in list(box.lineage())[:3])


def _is_pager(box: Box) -> bool:
    if box.link_share < 0.5 or box.node.css_first("code"):
        return False
    labels = [text.words(link) for link in box.node.css("a[href]")]
    is_all_links = _letters("".join(labels)) == _letters("".join(box.pieces)) != ""
    return is_all_links and all(map(pagers.is_label, labels)) and box.tag not in ("li", "dt", "dd", *HEADINGS)


def _is_footer(box: Box) -> bool:
    said = text.words(box.node)
    is_row = box.links >= 3 and box.link_share > 0.7 and box.linked < _LONGEST_ITEM * box.links and " | " in said
    return is_row or (
        box.size < _LONGEST_NOTICE and box.tag in ("p", "div", "td", "center") and bool(_NOTICE.search(said))
    )


def _letters(written: str) -> str:
    return re.sub(r"\W", "", written)
