"""Writing a book as PDF. Laying it out at once takes gigabytes, so parts are typeset in parallel and then merged."""

import io
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from lxml import etree
from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.constants import PageLabelStyle
from pypdf.generic import ArrayObject, ContentStream, DictionaryObject, Fit, FloatObject, NameObject, NullObject

from pigcrawl.errors import PigcrawlError
from pigcrawl.export.books.book import MOST_ENTRIES, Book, ContentsEntry, styles
from pigcrawl.export.books.markup.tidying import Element
from pigcrawl.export.books.typesetting import IMAGE_SCHEME, TypesetPart, typeset
from pigcrawl.export.work import ExportRun
from pigcrawl.workers.processes import WorkerError

# A link's target may be in another part, so internal links have this scheme until the parts are merged.
_INSIDE = "book:"
# A part ends at the first page break after this many characters, or at any chapter after four times as many.
_PART = 100_000
# Seconds of processor time for a part.
_SECONDS = 1800
# About this many characters of a table's text fit across the page.
_ACROSS = 70
_FONT = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}

_Places = dict[str, tuple[int, float]]


def write(work: ExportRun, path: Path) -> None:
    book, writer, places = Book(work), PdfWriter(), _Places()
    for part in _typeset_parts(work, book, _parts(work, book)):
        places |= {id: (len(writer.pages) + page, height) for id, (page, height) in part.places.items()}
        for page in PdfReader(io.BytesIO(part.content)).pages:
            _number(writer.add_page(page), len(writer.pages))
    entries = [entry for entry in book.contents(MOST_ENTRIES) if entry.id in places]
    [opening] = _typeset_parts(work, book, iter([book.title_page() + _contents(entries, places)]))
    for number, page in enumerate(PdfReader(io.BytesIO(opening.content)).pages):
        writer.insert_page(page, number)
    pages = list(writer.pages)
    body = pages[opening.pages :]
    for page in pages:
        _point_links(page, body, places)
    above: list[Any] = []
    for entry in (entry for entry in book.contents() if entry.id in places):
        (number, height), above = places[entry.id], above[: entry.level]
        page, fit, parent = body[number], Fit.xyz(top=height), above[-1] if above else None
        item = writer.add_outline_item(title=entry.title, page_number=page, parent=parent, fit=fit, is_open=False)
        above.append(item)
    writer.set_page_label(0, opening.pages - 1, PageLabelStyle.LOWERCASE_ROMAN)
    writer.set_page_label(opening.pages, len(pages) - 1, PageLabelStyle.DECIMAL)
    writer.metadata = {"/Title": book.title, "/Producer": "pigcrawl"}
    writer.page_mode = "/UseOutlines"
    writer.write(path)


def _parts(work: ExportRun, book: Book) -> Iterator[str]:
    """Yield each part's HTML. A top-level chapter starts a page, and so does a second-level one with subchapters."""
    part = ""
    with_next = zip(book.chapters, [*book.chapters[1:], None], strict=True)
    for chapter, after in work.counted("setting", with_next, len(book.chapters)):
        starts_page = chapter.level == 0 or (chapter.level == 1 and after and after.level > 1)
        if len(part) > _PART * (1 if starts_page else 4):
            yield part
            part = ""
        text = book.text(chapter, lambda _, id: _INSIDE + id, IMAGE_SCHEME)
        text.set("class", "new-page" if starts_page else "")
        for table in text.iter("table"):
            if (width := _width(table)) > _ACROSS:
                table.set("class", "wide sideways" if width > 1.5 * _ACROSS and table.getparent() is text else "wide")
        part += etree.tostring(text, encoding="unicode", method="html")
    yield part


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


def _contents(entries: list[ContentsEntry], places: _Places) -> str:
    lines = (
        f'<p class="level{level}"><a href="{_INSIDE}{id}" data-page="{places[id][0] + 1}">{escape(title)}</a></p>'
        for level, title, _, id in entries
    )
    return f'<nav class="new-page"><h1>Contents</h1>{"".join(lines)}</nav>'


def _number(page: PageObject, number: int) -> None:
    """Stamp the page number, which a part cannot know when it is typeset. A digit is 5 points wide."""
    resources: Any = page["/Resources"]
    fonts = resources.setdefault(NameObject("/Font"), DictionaryObject()).get_object()
    fonts[NameObject("/Number")] = DictionaryObject({NameObject(key): NameObject(_FONT[key]) for key in _FONT})
    left = (page.mediabox.width - 5 * len(str(number))) / 2
    content, own = ContentStream(None, None), page.get_contents()
    stamp = f"q 0.4 g BT /Number 9 Tf {left:.1f} 38 Td ({number}) Tj ET Q\n"
    content.set_data(stamp.encode() + (own.get_data() if own is not None else b""))
    page.replace_contents(content.flate_encode())


def _point_links(page: PageObject, body: list[PageObject], places: _Places) -> None:
    for link in (each.get_object() for each in page.annotations or ()):
        if (target := str(link.get("/A", {}).get("/URI", ""))).startswith(_INSIDE):
            id = target.removeprefix(_INSIDE)
            number, height = places.get(id) or places[id.partition("_")[0]]
            del link["/A"]
            view = NameObject("/XYZ"), NullObject(), FloatObject(height), NullObject()
            link[NameObject("/Dest")] = ArrayObject([body[number].indirect_reference, *view])
