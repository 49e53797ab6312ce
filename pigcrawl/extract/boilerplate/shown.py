"""Which parts of the lines of a page's whole text are hidden, for a caller that has no use for the content's tree."""

import re
from collections import defaultdict, deque

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.boilerplate.hiding import Linked, mark_hidden
from pigcrawl.extract.boilerplate.signs import is_hidden
from pigcrawl.extract.boilerplate.unseen import mark_opened
from pigcrawl.extract.html import text
from pigcrawl.extract.html.elements import Elements

# Unicode keeps these two for a program's own use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARKS, _MARKED = re.compile(f"[{_OPEN}{_CLOSE}]"), re.compile(f"{_OPEN}[^{_OPEN}{_CLOSE}]*{_CLOSE}")
_MAY_BE_HIDDEN = "body :is([hidden], [style*=none i], [style*=hidden i], .hidden, .hide, .d-none, .is-hidden)"
# An element with this share of the text, or with one of these, is the page itself, which a script will show.
_WHOLE, _OF_THE_PAGE = 0.9, "main, h1"


def shown_parts(tree: LexborHTMLParser, whole: str, linked: Linked) -> dict[str, str]:
    """What is shown of each line of `whole` that has hidden text, by the line's number. This changes the tree."""
    mark_hidden(tree, linked)
    if not tree.css_first(_MAY_BE_HIDDEN):
        return {}
    mark_opened(tree)
    text.lay_out(Elements(tree))
    for node in _outermost_hidden(tree, _WHOLE * len(text.squeeze(whole))):
        node.insert_before(_OPEN)
        node.insert_after(_CLOSE)
    marked = text.page_text(tree)
    left = _MARKED.sub(lambda found: "\n" * found[0].count("\n"), marked)
    # A page may have a line twice, and hide only one.
    parts = defaultdict[str, deque[str]](deque)
    for line, part in zip(marked.split("\n"), left.split("\n"), strict=True):
        parts[_plain(line)].append(_plain(part))
    lines = enumerate(map(_plain, whole.split("\n")))
    return {str(number): part for number, line in lines if parts[line] and (part := parts[line].popleft()) != line}


def _outermost_hidden(tree: LexborHTMLParser, longest: float) -> list[LexborNode]:
    found, within = [], set[int]()
    for node in tree.css(_MAY_BE_HIDDEN):
        # Some pages have `aria-hidden` on what they show.
        is_new = node.mem_id not in within and is_hidden(node, node.attributes | {"aria-hidden": None})
        if is_new and len(text.words(node)) < longest and (node.tag == "h1" or not node.css_first(_OF_THE_PAGE)):
            found.append(node)
            within.update(each.mem_id for each in node.css(_MAY_BE_HIDDEN))
    return found


def _plain(line: str) -> str:
    return text.squeeze(_MARKS.sub("", line))
