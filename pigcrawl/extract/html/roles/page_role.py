"""A page's role, as far as the page itself shows it. Only a site's other pages can show that it is a duplicate."""

import re
from collections.abc import Iterable
from itertools import accumulate

from selectolax.lexbor import LexborNode

from pigcrawl.extract.html import account, text
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.html.roles.recognising import Installation
from pigcrawl.extract.references import Hint
from pigcrawl.items import PageRole

_OF_HINT = {Hint.REVISION: PageRole.REVISION, Hint.INDEX: PageRole.INDEX, Hint.MACHINERY: PageRole.MACHINERY}
_VERSION = re.compile(r"[?&;](?:rev|revision|version|oldid)=\d", re.I)
_MAIN = "main, [role=main], #content, #main"
_AROUND = "*:is(nav, header, footer, aside)"
# An index has so many links, and they are so much of its main text; or it has so many teasers.
_LEAST_LINKS, _LINK_SHARE, _LEAST_TEASERS = 8, 0.6, 3
# A page with more characters than this for each link need not be measured.
_LONG_LINK = 60
# An index has less text than this in paragraphs of at least that length.
_PROSE, _PARAGRAPH = 500, 100


def is_noindex(elements: Elements) -> bool:
    return bool(elements.in_head("meta[name=robots i]:is([content*=noindex i], [content=none i])"))


def read_role(
    elements: Elements, url: str, heading: str, size: int, software: list[Installation], *, is_variant: bool
) -> PageRole:
    """`size` is the length of the page's text. A page `is_variant` if it says `noindex`, or names another URL."""
    for each in software:
        hints = each.hint_for(url) or 0
        hints |= Hint.INDEX * each.is_index_page()
        if role := next((role for hint, role in _OF_HINT.items() if hints & hint), None):
            return role
    if is_variant and _VERSION.search(url):
        return PageRole.REVISION
    if elements.css_first("input[type=password i]") and (account.is_sign_in(url) or account.says_sign_in(heading)):
        return PageRole.MACHINERY
    is_list = _has_teasers(elements) or _is_mostly_links(elements, size)
    return PageRole.INDEX if is_list and not _names_a_subject(elements) else PageRole.CONTENT


def _has_teasers(elements: Elements) -> bool:
    """Whether the page is a row of articles that each link to their own page, with little text beside them."""
    articles = elements.named("article")
    if len(articles) < _LEAST_TEASERS:
        return False
    teasers = [each for each in articles if _is_teaser(each)]
    within = {paragraph.mem_id for teaser in teasers for paragraph in teaser.css("p")}
    return len(teasers) >= _LEAST_TEASERS and not _has_prose(p for p in elements.css("p") if p.mem_id not in within)


def _is_teaser(article: LexborNode) -> bool:
    """Whether its heading is a link with a title. A forum's post has its author's name there, or beside it."""
    link = article.css_first("*:is(h2, h3):not(aside *) a[href]:not([href^='#'])")
    return bool(link and " " in text.words(link) and not article.css_first("h1"))


def _is_mostly_links(elements: Elements, size: int) -> bool:
    count = len(elements.named("a"))
    if count < _LEAST_LINKS or count * _LONG_LINK < size or _has_prose(elements.named("p")):
        return False
    if not (main := elements.css_first(_MAIN) or elements.tree.body):
        return False
    links = main.css(f"a[href]:not([href^='#']):not({_AROUND} *)")
    linked = sum(len(text.words(link)) for link in links)
    around = sum(len(text.words(node)) for node in main.css(f"{_AROUND}:not({_AROUND} *)"))
    return len(links) >= _LEAST_LINKS and linked >= _LINK_SHARE * (len(text.words(main)) - around)


def _has_prose(paragraphs: Iterable[LexborNode]) -> bool:
    sizes = (size for paragraph in paragraphs if (size := len(text.words(paragraph))) >= _PARAGRAPH)
    return any(total >= _PROSE for total in accumulate(sizes))


def _names_a_subject(elements: Elements) -> bool:
    """Whether the page's metadata says that it is about one article or product."""
    if elements.in_head("meta[property='og:type']:is([content*=article i], [content*=product i])"):
        return True
    return len(elements.css("[itemtype]:is([itemtype$=Article], [itemtype$=Product], [itemtype$=BlogPosting])")) == 1
