"""Writing a book as PDF. Laying it out at once takes gigabytes, so it is typeset and bound in parts."""

import copy
from collections.abc import Iterator
from html import escape
from pathlib import Path

from lxml import etree

from pigcrawl.errors import PigcrawlError
from pigcrawl.export.books.binding import INSIDE, Binder, Bookmark
from pigcrawl.export.books.book import MOST_ENTRIES, Book, ContentsEntry, styles
from pigcrawl.export.books.typesetting import IMAGE_SCHEME, TypesetPart, typeset
from pigcrawl.export.work import ExportRun
from pigcrawl.extract.readable.tidying import HEADINGS, LINES, MARKS, Element
from pigcrawl.workers.processes import WorkerError

# A part ends at the first page break after so many characters of HTML, and before it has more than the second number.
_PART, _LONGEST_PART = 40_000, 80_000
_ENTRIES_IN_A_PART = 1200
# Seconds of processor time for a part.
_SECONDS = 1800
# About this many characters of a table's text fit across the page.
_ACROSS = 70


def write(work: ExportRun, path: Path) -> None:
    book = Book(work)
    with path.open("wb") as file:
        binder = Binder(file)
        for part in _typeset_parts(work, book, _parts(work, book)):
            binder.add(part.content, part.places)
        entries = [entry for entry in book.contents(MOST_ENTRIES) if entry.id in binder.places]
        openings = _typeset_parts(work, book, _opening_parts(book, entries, binder.places))
        bookmarks = (Bookmark(each.level, each.title, each.id) for each in book.contents() if each.id in binder.places)
        binder.finish((part.content for part in openings), book.title, bookmarks)


def _parts(work: ExportRun, book: Book) -> Iterator[str]:
    """Yield each part's HTML. A top-level chapter starts a page, and so does a second-level one with subchapters."""
    part = ""
    with_next = zip(book.chapters, [*book.chapters[1:], None], strict=True)
    for chapter, after in work.counted("setting", with_next, len(book.chapters)):
        starts_page = chapter.level == 0 or (chapter.level == 1 and after and after.level > 1)
        text = book.text(chapter, lambda _, id: INSIDE + id, IMAGE_SCHEME)
        text.set("class", "new-page" if starts_page else "")
        for table in text.iter("table"):
            if (width := _width(table)) > _ACROSS:
                table.set("class", "wide sideways" if width > 1.5 * _ACROSS and table.getparent() is text else "wide")
        for html in map(_html, _pieces(text)):
            if part and (len(part) + len(html) > _LONGEST_PART or (starts_page and len(part) > _PART)):
                yield part
                part = ""
            part += html
    yield part


def _pieces(element: Element) -> Iterator[Element]:
    """Yield the element, or copies of it that share its children if it is too long for a part."""
    if len(_html(element)) <= _LONGEST_PART or element.tag == "tr":
        yield element
        return
    if element.tag == "pre" and not len(element):
        yield from _listings(element)
        return
    if element.tag in LINES | MARKS:
        yield element
        return
    head, children = element.find("thead"), [child for child in element if child.tag != "thead"]
    piece, size = etree.Element(element.tag, element.attrib), 0
    piece.text = element.text
    for number, child in enumerate(children, int(element.get("start", 1))):
        for own in _pieces(child):
            if size and size + len(_html(own)) > _LONGEST_PART and piece[-1].tag not in HEADINGS:
                yield piece
                piece, size = etree.Element(element.tag, element.attrib), 0
                piece.attrib.pop("id", None)
                piece.attrib.update({"start": str(number)} if element.tag == "ol" else {})
            if head is not None and own.tag == "tbody":
                piece.append(copy.deepcopy(head))
            size += len(_html(own))
            piece.append(own)
    yield piece


def _listings(pre: Element) -> Iterator[Element]:
    """Cut a long listing of code between its lines."""
    text, start = pre.text, 0
    while start < len(text):
        end = text.find("\n", start + _PART) + 1 or len(text)
        piece = etree.Element("pre", pre.attrib)
        piece.text, start = text[start:end], end
        yield piece


def _html(element: Element) -> str:
    return str(etree.tostring(element, encoding="unicode", method="html"))


def _typeset_parts(work: ExportRun, book: Book, bodies: Iterator[str]) -> Iterator[TypesetPart]:
    head = f'<!DOCTYPE html><html lang="{book.language}" dir="{book.direction}">'
    head += f"<style>{styles('book', 'print')}</style><body>"
    for _, part in work.pool.each(typeset, (head + body for body in bodies), book.images, seconds=_SECONDS):
        if isinstance(part, WorkerError):
            raise PigcrawlError(f"could not lay out the PDF: {str(part) or 'it takes too long'}")
        yield part


def _width(table: Element) -> int:
    """The table's least width in characters: the sum of the longest word of each column."""
    longest: dict[int, int] = {}
    for row in table.iter("tr"):
        for column, cell in enumerate(row):
            words = " ".join(cell.itertext()).split()
            longest[column] = max(longest.get(column, 0), *map(len, words), 1)
    return sum(longest.values()) + 2 * len(longest)


def _opening_parts(book: Book, entries: list[ContentsEntry], places: dict[str, tuple[int, float]]) -> Iterator[str]:
    """Yield the title page with the table of contents, which may take several parts."""
    for start in range(0, max(1, len(entries)), _ENTRIES_IN_A_PART):
        lines = "".join(
            f'<p class="level{level}"><a href="{INSIDE}{id}" data-page="{places[id][0] + 1}">{escape(title)}</a></p>'
            for level, title, _, id in entries[start : start + _ENTRIES_IN_A_PART]
        )
        yield (
            f"<nav>{lines}</nav>"
            if start
            else f'{book.title_page()}<nav class="new-page"><h1>Contents</h1>{lines}</nav>'
        )
