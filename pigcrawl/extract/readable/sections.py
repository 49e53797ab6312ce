"""Divides a page's content or a document's text at its headings."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from pigcrawl.extract.documents.headings import Heading
from pigcrawl.extract.readable import plain
from pigcrawl.extract.readable.tidying import HEADINGS, Element
from pigcrawl.items import PAGE_BREAK

# A generator numbers these ids, so they move when the page changes.
_COUNTED_ID = re.compile(r"(?:index|id)-?[\d.]+")
_WORDS_IN_A_FRAGMENT = 8


class Line(NamedTuple):
    """A paragraph, an item or a row, with the fragment that leads to it or to what precedes it."""

    text: str
    anchor: str
    page: int | None = None
    #: For a row of a table: the table's header.
    header: str = ""


@dataclass
class Section:
    """What stands between one heading and the next. Its first line is the heading."""

    #: The level and the title of its heading, after those of the sections that it is within.
    trail: list[tuple[int, str]]
    lines: list[Line] = field(default_factory=list)
    has_body: bool = False

    def then(self, level: int, title: str) -> "Section":
        """The section that follows. If this one is only a heading, that goes into the next."""
        trail = [*(each for each in self.trail if each[0] < level), (level, title)]
        return Section(trail, [] if self.is_complete else self.lines)

    @property
    def is_complete(self) -> bool:
        return self.has_body or len(self.lines) >= len(HEADINGS)


def of_tree(root: Element) -> Iterator[Section]:
    section, anchor = Section([]), ""
    for block in root:
        if not (lines := plain.lines(block)):
            continue
        if block.tag in HEADINGS:
            yield from [section] * section.is_complete
            section = section.then(int(block.tag[1]), lines[0])
            anchor = _own_anchor(block, lines[0]) or _text_fragment(lines[0])
            section.lines = [line._replace(anchor=anchor) for line in section.lines]
        else:
            section.has_body = True
            # A manual's term, such as a function, has an anchor of its own.
            own = _own_anchor(block[0], "") if block.tag == "dl" else ""
            anchor = own or anchor or _text_fragment(lines[0])
        head = block.find("thead") if block.tag == "table" else None
        header = "" if head is None else "\t".join(" ".join(plain.lines(cell)) for cell in head[0])
        section.lines += (Line(line, anchor, header=header) for line in lines)
    yield from [section] * bool(section.lines)


def of_document(text: str, headings: list[Heading], *, has_pages: bool) -> Iterator[Section]:
    """A PDF's heading that is not found in its page's text begins at the top of the page."""
    section, waiting = Section([]), deque(sorted(headings, key=lambda heading: heading.page or 0))
    for number, page_text in enumerate(text.split(PAGE_BREAK), 1):
        page, lines = number if has_pages else None, [line for line in page_text.splitlines() if line.strip()]
        own = [waiting.popleft() for _ in range(len(waiting)) if (waiting[0].page or 0) <= number]
        starts = _starts(lines, own)
        if has_pages and not headings and section.has_body:
            yield section
            section = Section([])
        for position, line in enumerate(lines):
            for heading in starts.get(position, ()):
                yield from [section] * section.is_complete
                section = section.then(heading.level, heading.title)
            section.has_body |= not any(_key(each.title) == _key(line) for each in starts.get(position, ()))
            section.lines.append(Line(line, f"page={page}" if page else "", page))
    yield from [section] * bool(section.lines)


def _starts(lines: list[str], headings: list[Heading]) -> dict[int, list[Heading]]:
    """The headings that begin at each line. A line may have a number that its heading lacks."""
    positions: dict[str, deque[int]] = {}
    for position, line in enumerate(lines if headings else ()):
        positions.setdefault(_key(line), deque()).append(position)
    starts, last = dict[int, list[Heading]](), 0
    for heading in headings:
        found = positions.get(_key(heading.title), deque())
        while found and found[0] < last:
            found.popleft()
        if found or heading.page:
            last = found.popleft() if found else last
            starts.setdefault(last, []).append(heading)
    return starts


def _key(line: str) -> str:
    return re.sub(r"^[\W\d]+(?=\w\w)|\W", "", line).casefold()


def _own_anchor(block: Element, title: str) -> str:
    """The id that leads to the start of the block, preferring one that is made of its `title`."""
    ids = [span.get("id") for span in block.iter("span")]
    ids.sort(key=lambda id: (_key(id.replace("_", "")) != _key(title), bool(_COUNTED_ID.fullmatch(id))))
    return quote(ids[0], safe="/:?@!$&'*+,;=") if ids else ""


def _text_fragment(line: str) -> str:
    """A fragment that makes a browser look for the line's first words."""
    words = line.splitlines()[0].split("\t")[0].split()[:_WORDS_IN_A_FRAGMENT]
    return ":~:text=" + quote(" ".join(words)[:100], safe="").replace("-", "%2D") if words else ""
