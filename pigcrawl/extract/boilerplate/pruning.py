"""Drops the boxes whose markup calls them boilerplate. Markup may be wrong, so the page's content is found first."""

from itertools import dropwhile, islice

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.boilerplate.boxes import FLOW, Box, worths
from pigcrawl.extract.boilerplate.signs import BODY, MAIN, THREAD, Sign, is_article, is_hidden, sign_of

# How far text is trusted to be the page's content, if it is within an element with this sign.
_TRUST = {Sign.ASIDE: 0.4, Sign.FORM: 0.6, Sign.AROUND: 0.2, Sign.COMMENTS: 0.1, Sign.HIDDEN: 0.1}
# The same for a `nav` or a `footer`, and for a wrapper that has the headline and only its name against it.
_LANDMARK_TRUST, _WRAPPER_TRUST = 0.03, 0.9
# In characters: the least prose of an article, and of a section that is only named like an aside; the longest label.
_ARTICLE, _SECTION, _LABEL = 300, 600, 300


def prune(tree: LexborHTMLParser, boxes: list[Box]) -> None:
    """`boxes` are all those of the `tree`, in document order."""
    marked = {node.mem_id for node in tree.css(MAIN)}
    mains = [box for box in boxes if box.node.mem_id in marked and box.size] if marked else []
    signs = _signs(tree, boxes, mains)
    # What stands beside the page's main part and is marked as boilerplate is that, however much text it has.
    is_certain = len(mains) == 1 and mains[0].node.css_first("h1")
    holders = set(_likeliest_content(list(mains[0].walk()) if is_certain else boxes, signs).lineage())
    for box in boxes[0].walk():
        if box in signs and box not in holders and _is_boilerplate(box, signs[box]):
            box.drop()
        elif box not in holders and signs.get(box) == Sign.FORM:
            _drop_fields(box)


def _signs(tree: LexborHTMLParser, boxes: list[Box], mains: list[Box]) -> dict[Box, Sign]:
    judged = [box for box in boxes[0].walk(enters_whole=False) if box.parent and (box.size or box.pictures)]
    signs = {box: sign for box in judged if (sign := sign_of(box))}
    # A table's column may be named "author" or "comments", and so may a line of code.
    for whole in (box for box in judged if box.is_whole):
        is_forum = whole.tag == "table" and whole.node.css_first(THREAD)
        for box in islice(whole.walk(), 1, None):
            if is_forum and box.tag != "td" and (sign := sign_of(box)):
                signs[box] = sign
            elif (attributes := box.node.attributes) and is_hidden(box.node, attributes):
                signs[box] = Sign.HIDDEN
    for main in mains:
        for box in main.lineage():
            if signs.get(box) != Sign.HIDDEN:
                signs.pop(box, None)
    has_posts = tree.css_first(THREAD) or (Sign.COMMENTS in signs.values() and _has_no_article(tree, boxes, signs))
    # A post keeps its author, and a product its facts.
    has_byline = is_article(tree) and not has_posts
    within = _within_the_text(boxes) if has_byline else set()
    return {
        box: sign
        for box, sign in signs.items()
        if not (sign == Sign.COMMENTS and has_posts) and (sign != Sign.BYLINE or (has_byline and box not in within))
    }


def _within_the_text(boxes: list[Box]) -> set[Box]:
    """The boxes between the first paragraph of prose and the end of the element that has most of it."""
    holder = max(boxes, key=lambda box: sum(child.prose for child in box.children if child.tag == "p"))
    after = dropwhile(lambda box: not (box.tag == "p" and box.prose), holder.walk())
    return set(after) - {box for last in holder.children[-1:] if last.size < _LABEL for box in last.walk()}


def _has_no_article(tree: LexborHTMLParser, boxes: list[Box], signs: dict[Box, Sign]) -> bool:
    """Whether the comments are what the page is for."""
    apart = set[Box | None]()
    for box in boxes:
        if box.parent in apart or signs.get(box, 0) >= Sign.COMMENTS or box.tag in ("footer", "nav", "aside"):
            apart.add(box)
    return sum(box.own_prose for box in boxes if box not in apart) < _ARTICLE and not tree.css_first(BODY)


def _likeliest_content(boxes: list[Box], signs: dict[Box, Sign]) -> Box:
    worth = worths(boxes, {box for box, sign in signs.items() if sign in _TRUST})
    # For each box: its trust, and the highest sign around it. A sign counts once, however deeply it is nested.
    trust: dict[Box | None, tuple[float, Sign]] = {boxes[0].parent: (1, Sign.NONE)}
    for box in boxes:
        share, highest = trust[box] = trust[box.parent]
        if (sign := signs.get(box, Sign.NONE)) in _TRUST:
            own = _trust(box, sign)
            is_wrapper = own == _WRAPPER_TRUST
            trust[box] = (
                share * own if sign > highest else min(share, own),
                highest if is_wrapper else max(sign, highest),
            )
    return max(boxes, key=lambda box: worth[box] * trust[box][0])


def _trust(box: Box, sign: Sign) -> float:
    if box.tag in ("footer", "nav"):
        return _LANDMARK_TRUST
    is_wrapper = sign <= Sign.AROUND and box.tag != "header" and box.prose and box.node.css_first("h1")
    return _WRAPPER_TRUST if is_wrapper else _TRUST[sign]


def _is_boilerplate(box: Box, sign: Sign) -> bool:
    if sign <= Sign.LABEL:
        return not box.prose and box.size < _LABEL and not box.node.css_first("h1")
    if sign == Sign.MENU:
        return box.link_share > 0.5 and not box.node.css_first("h1")
    if sign == Sign.FORM:
        return not any(map(_says_something, box.walk()))
    if sign == Sign.ASIDE:
        return box.prose < _SECTION or box.link_share > 0.15
    return True


def _drop_fields(form: Box) -> None:
    for box in form.walk(enters_whole=False):
        if box.tag not in FLOW - {"p"} and box.node.css_first("label") and not any(map(_says_something, box.walk())):
            box.drop()


def _says_something(box: Box) -> bool:
    """Whether a part of a form is more than its fields' labels."""
    return box.is_whole or bool(box.own_prose and not box.node.css_first("label"))
