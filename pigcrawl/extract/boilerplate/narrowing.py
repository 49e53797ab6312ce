"""Finds the smallest box that holds a page's content, and the page's headline."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.boilerplate.boxes import FLOW, HEADINGS, Box, worths
from pigcrawl.extract.boilerplate.signs import BODY, MAIN, NOTES, THREAD, is_article
from pigcrawl.extract.html import text

# The least share of the worth that a box must have to be the content: if it is marked as the page's main part, as the
# headline's article, as an article's body, or not at all.
_OF_MAIN, _OF_ARTICLE, _OF_BODY, _OF_UNMARKED = 0.2, 0.15, 0.5, 0.75
_LEAST_ARTICLE, _LEAST_SUMMARY = 400, 15
_LISTS = ("ul", "ol", "dl")
# Text with less than this share in links is no menu and no teaser.
_FEW_LINKS = 0.3
_POST = re.compile("post|comment|message|reply|answer", re.I)


def narrow(tree: LexborHTMLParser, body: Box) -> tuple[Box, Box | None]:
    """The content's box, and the headline's, which may be before it."""
    worth = worths(boxes := list(body.walk()))
    by_id = {box.node.mem_id: box for box in body.walk(enters_whole=False)}

    def marked(root: Box, selector: str) -> list[Box]:
        found = (by_id.get(node.mem_id) for node in root.node.css(f":is({selector}):not(*:is({selector}) *)"))
        return list(filter(None, found))

    root = _sole(body, marked(body, MAIN), worth, _OF_MAIN)
    if headline := next((box for box in root.walk() if box.tag == "h1" and box.size), None):
        around = takewhile(lambda box: box is not root, headline.lineage())
        article = next((box for box in around if box.tag == "article" and box.prose >= _LEAST_ARTICLE), None)
        if article and not (
            article.parent and any(map(_is_article_with_headline, set(article.parent.kept()) - {article}))
        ):
            root = _sole(root, [article], worth, _OF_ARTICLE if _is_alone(article, root) else _OF_BODY)
    # Beside an article stand teasers and notices. On other pages, all plain text from the headline on belongs.
    has_teasers = is_article(tree)
    start = boxes.index(headline) if headline else 0
    position = {box: number for number, box in enumerate(boxes)}

    def belongs(box: Box) -> bool:
        if box.link_share >= _FEW_LINKS:
            return False
        if has_teasers:
            return any(each.is_whole or (each.tag in _LISTS and _is_plain_list(each)) for each in box.walk())
        return bool(box.prose) or any(each.own and position[each] > start for each in box.walk())

    inner = _sole(root, marked(root, BODY), worth, _OF_BODY)
    path = list(takewhile(lambda box: box is not root, inner.lineage()))
    for step in reversed(path):
        if any(belongs(box) for box in root.kept() if box is not step):
            break
        root = step
    while (child := _dominant_child(root, worth)) and not any(belongs(box) for box in root.kept() if box is not child):
        root = child
    return root, _headline(tree, boxes, root)


def lead_outside(root: Box, headline: Box | None) -> list[Box]:
    """The headline and the summary under it, if they stand before the content's box."""
    if not (headline and headline.parent) or root in headline.lineage():
        return []
    holders, siblings = set(root.lineage()), headline.parent.kept()
    after = takewhile(lambda box: box not in holders, siblings[siblings.index(headline) + 1 :])
    return [headline, *(box for box in islice(after, 2) if _is_summary(box))]


def _is_summary(box: Box) -> bool:
    return box.own - box.own_linked >= _LEAST_SUMMARY and box.link_share < _FEW_LINKS and not box.pictures


def _is_plain_list(box: Box) -> bool:
    return len(box.kept()) > 1 and box.link_share < _FEW_LINKS and not box.pictures


def notes_outside(tree: LexborHTMLParser, root: Box) -> list[LexborNode]:
    """The page's footnotes, where they stand apart from its content."""
    if not (found := tree.css(f":is({NOTES}):not(*:is({NOTES}) *, a, sup, span)")):
        return []
    own = {node.mem_id for node in root.node.css(NOTES)} | {box.node.mem_id for box in root.lineage()}
    return [node for node in found if node.mem_id not in own]


def _is_article_with_headline(box: Box) -> bool:
    return box.tag == "article" and bool(box.node.css_first("h1"))


def _is_alone(article: Box, root: Box) -> bool:
    """Whether the article is no post of a thread, which has more of its kind."""
    return not any(box is not article and _kind(box) == _kind(article) and box.prose for box in root.walk())


def _sole(root: Box, candidates: list[Box], worth: dict[Box, float], share: float) -> Box:
    """The candidate that has that `share` of the root's worth, and nearly all of the candidates'. Or else the root."""
    best = max(candidates, key=worth.__getitem__, default=root)
    return best if worth[best] >= max(share * worth[root], 0.8 * sum(worth[box] for box in candidates), 1) else root


def _dominant_child(root: Box, worth: dict[Box, float]) -> Box | None:
    """The child that has most of the worth, unless its siblings are parts of the same text."""
    if root.own_prose or not (children := root.kept()):
        return None
    best = max(children, key=worth.__getitem__)
    if best.tag in FLOW or best.is_whole or not worth[best] or worth[best] < _OF_UNMARKED * worth[root]:
        return None
    others = [box for box in children if box is not best]
    if any(box.is_whole or (box.tag in FLOW and (box.prose or _is_written(box))) for box in others):
        return None
    kind = _kind(best)
    kin = [box for box in others if _kind(box) == kind != ("div", "") and box.link_share < _FEW_LINKS]
    if len(kin) > 1 or any(
        box.prose or _headings([box]) or _POST.search(kind[1]) or box.node.css_first(THREAD) for box in kin
    ):
        return None
    first = next((box for box in best.walk() if box.own), best)
    before = _headings(children[: children.index(best)])
    is_section = first.tag in HEADINGS - {"h1"} and any(heading.tag <= first.tag for heading in before)
    return None if is_section else best


def _is_written(box: Box) -> bool:
    """Whether a short block looks like an author's. A template's have names, or are links."""
    return box.tag not in HEADINGS and box.link_share < 0.5 and not box.node.attrs.get("class")


def _headings(boxes: Iterable[Box]) -> list[Box]:
    return [box for each in boxes for box in each.walk() if box.tag in HEADINGS and box.size]


def _kind(box: Box) -> tuple[str, str]:
    return box.tag, box.node.attrs.sget("class").strip().partition(" ")[0]


def _headline(tree: LexborHTMLParser, boxes: list[Box], root: Box) -> Box | None:
    own = _headings([root])
    if found := next((box for box in own if box.tag == "h1"), None):
        return found
    title = text.words(node).casefold() if (node := tree.css_first("title")) else ""
    before = [box for box in boxes[: boxes.index(root)] if box.tag in HEADINGS and box.size]
    # The title begins with the page's own name more often than with the site's.
    near = [(box, text.words(box.node).casefold()) for box in (*own[:1], *reversed(before))]
    named = [box for box, said in near if title.startswith(said)] or [box for box, said in near[:2] if said in title]
    named = [box for box, _ in near if "entry-title" in box.node.attrs.sget("class")][:1] or named
    return next(iter(named), None) or next(
        (box for box in reversed(before) if box.tag == "h1" and box.link_share < 1), None
    )
