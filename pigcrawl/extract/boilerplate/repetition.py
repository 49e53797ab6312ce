"""What many pages of a site repeat is boilerplate, whatever its markup."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import takewhile

from pigcrawl.extract.boilerplate.boxes import FLOW, HEADINGS, Box

#: The lines that a site repeats, without their spaces.
Repeated = frozenset[str]
#: So many of a site's pages are compared.
SAMPLE = 24

# A line is repeated if at least so many of the pages have it, and at least this share.
_LEAST, _SHARE = 3, 0.6
_LONGEST_LINE = 2000
_SPACE = re.compile(r"\s+")


class Sample:
    """The first `SAMPLE` different texts that it is given, which are those of one site's pages."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._seen = set[int]()
        self._counts = Counter[str]()
        self.repeated: Repeated = frozenset()
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        if len(self._seen) < SAMPLE and text and hash(text) not in self._seen:
            self._seen.add(hash(text))
            self._counts.update({_SPACE.sub("", line) for line in text.splitlines() if len(line) <= _LONGEST_LINE})
            least = max(_LEAST, _SHARE * len(self._seen))
            self.repeated = frozenset(line for line, count in self._counts.items() if count >= least)
            if len(self._seen) == SAMPLE:
                self._counts.clear()


def mark(boxes: list[Box], repeated: Repeated) -> None:
    """Set `is_repeated`, unless the page has nothing else but headings and links."""
    if not repeated:
        return
    found = {box for box in boxes if 0 < box.own <= _LONGEST_LINE and _is_repeated(box, repeated)}
    # The whole text of a page has one line for each row of a table.
    rows = (box for box in boxes if box.tag == "tr" and 0 < box.size <= _LONGEST_LINE and not box.children[6:])
    for row in rows:
        if _SPACE.sub("", "".join(piece for cell in row.children for piece in cell.pieces)) in repeated:
            found.update(row.children)
    if any(box.own > box.own_linked and box.tag not in HEADINGS and box not in found for box in boxes):
        for box in found:
            box.is_repeated = True


def drop_repeated(body: Box) -> None:
    """Drop what is repeated before and after the page's own text, and containers within it that are repeated whole.

    A repeated heading, label or cell among the page's own text stays: a manual has "Examples" on every page.
    """
    boxes = [box for box in body.walk() if box.size]
    own = [box for box in boxes if box.own and not box.is_repeated]
    if not own or len(own) == sum(bool(box.own) for box in boxes):
        return
    holders = set[Box]()
    for box in own:
        holders.update(takewhile(lambda each: each not in holders, box.lineage()))
    position = {box: number for number, box in enumerate(boxes)}
    # A container's loose text may be anywhere among its children.
    own = [box for box in own if not box.kept()] or own
    is_mostly_own = cache(_is_mostly_own)
    has_title = own[0].tag in HEADINGS
    for box in body.walk(enters_whole=False):
        if box.size and box not in holders and box.parent in holders and box.parent:
            is_before, is_after = position[box] < position[own[0]], position[box] > position[own[-1]]
            if box.tag in HEADINGS:
                is_dropped = is_after or box.tag == "h1" or (is_before and has_title)
            elif box.pictures and not is_before and box.links < 2:
                is_dropped = False
            elif box.tag in FLOW or box.is_whole or box.tag in ("li", "dt", "dd", "figcaption", "summary"):
                is_dropped = (
                    box.tag in ("p", "ul", "table")
                    and (is_before or is_after)
                    and (box.link_share > 0.5 or not box.prose or is_mostly_own(box.parent))
                )
            else:
                is_dropped = is_before or is_after or bool(box.prose) or box.links > 1
            if is_dropped:
                box.drop()


def _is_repeated(box: Box, repeated: Repeated) -> bool:
    return all(line in repeated for line in _SPACE.sub("", "".join(box.pieces)).split("\0") if line)


def _is_mostly_own(holder: Box) -> bool:
    """Whether repeated paragraphs are the lesser part of a box. If not, the pages may be versions of one text."""
    return 2 * sum(box.size for box in holder.kept() if box.is_repeated and box.tag == "p") < holder.size
