"""Cuts pages and documents into passages that can be cited."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pigcrawl.extract import packed
from pigcrawl.extract.boilerplate.hiding import Linked, nothing_linked
from pigcrawl.extract.boilerplate.repetition import Repeated
from pigcrawl.extract.documents import headings
from pigcrawl.extract.readable import reading, sections
from pigcrawl.extract.readable.sections import Line, Section
from pigcrawl.items import PAGE_BREAK

# Where a long line may be cut, the best first.
_CUTS = [re.compile(each, re.S) for each in (r".*\n", r".*(?:[.!?][\"'”’)]? |[。！？])", r".*\s")]


@dataclass(frozen=True)
class Passage:
    """A part of a page or a document, from one section."""

    #: It stays the same while the section keeps its URL and its headings.
    id: str
    #: The URL with the anchor that leads to the passage, and without.
    url: str
    source: str
    title: str
    #: The headings that it is under, outermost first.
    headings: list[str]
    #: For a PDF, the page on which it begins.
    page: int | None
    text: str


class Stored(NamedTuple):
    """A stored page or document. `text` is its whole text, which serves if there is no file."""

    url: str
    title: str
    is_page: bool
    path: Path | None
    content_type: str
    text: str
    repeated: Repeated = frozenset()
    linked: Linked = nothing_linked


def passages_of(stored: Stored, size: int) -> list[Passage]:
    """No passage has more than `size` characters."""
    found, seen = [], Counter[tuple[str, ...]]()
    for section in _sections(stored):
        # The headline is no part of the id, so a page can be renamed.
        name = tuple(title for level, title in section.trail if level > 1 or not stored.is_page)
        seen[name] += 1
        for number, lines in enumerate(_packed(section.lines, size)):
            id = hashlib.sha256(repr((stored.url, name, seen[name], number)).encode()).hexdigest()[:16]
            trail, text = [title for _, title in section.trail], "\n".join(line.text for line in lines)
            found.append(
                Passage(id, _cited(stored.url, lines[0].anchor), stored.url, stored.title, trail, lines[0].page, text)
            )
    return found


def _sections(stored: Stored) -> Iterator[Section]:
    url, _, is_page, path, content_type, text, repeated, linked = stored
    if is_page and path:
        return sections.of_tree(reading.tree_of(packed.read(path), url, content_type, repeated, linked))
    found = [] if is_page else headings.headings_of(path, content_type, url, text)
    return sections.of_document(text, found, has_pages=headings.is_pdf(path) if path else PAGE_BREAK in text)


def _cited(url: str, anchor: str) -> str:
    if "#" in url:
        # A route is the URL's fragment already, and only a text fragment can follow it.
        return url + anchor * anchor.startswith(":~:")
    return f"{url}#{anchor}" if anchor else url


def _packed(lines: Iterable[Line], size: int) -> Iterator[list[Line]]:
    """Yield groups of whole lines. One that continues a table begins with its header."""
    group, length = list[Line](), 0
    for whole in lines:
        # A little room is left, so that a long paragraph's start fits under its heading.
        room = size - length if 0 < length < size // 4 and len(whole.text) > size - length else size
        for text in _parts(whole.text, room, size):
            if group and length + len(text) > size:
                yield group
                has_header = whole.header not in ("", text) and len(whole.header) + len(text) < size
                group = [whole._replace(text=whole.header)] * (has_header and group[-1].header == whole.header)
                length = sum(len(line.text) + 1 for line in group)
            group.append(whole._replace(text=text))
            length += len(text) + 1
    yield from [group] * bool(group)


def _parts(text: str, room: int, size: int) -> Iterator[str]:
    """Cut a text at lines, sentences or words. The first part has `room` characters at most, and the others `size`."""
    start = 0
    while len(text) - start > room:
        ends = (found.end() for cut in _CUTS if (found := cut.match(text, start, start + room)))
        end = next((end for end in ends if end - start > room // 2), start + room)
        yield from filter(None, [text[start:end].rstrip()])
        start, room = end, size
    yield from filter(str.strip, [text[start:]])
