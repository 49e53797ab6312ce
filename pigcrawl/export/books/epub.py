"""Writing a book as EPUB 3."""

import uuid
import zipfile
from html import escape
from pathlib import Path

from lxml import etree

from pigcrawl.export.books.book import Book, Chapter, styles
from pigcrawl.export.books.images import MIMES
from pigcrawl.export.work import ExportRun
from pigcrawl.store.catalog.catalog import now

_XML = '<?xml version="1.0" encoding="utf-8"?>\n'
_XHTML = "application/xhtml+xml"
_CONTAINER = f"""{_XML}<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
<rootfiles><rootfile full-path="book/package.opf" media-type="application/oebps-package+xml"/></rootfiles>
</container>"""


def write(work: ExportRun, path: Path) -> None:
    book = Book(work)
    images = sorted(book.images.iterdir())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as epub:
        epub.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        epub.writestr("META-INF/container.xml", _CONTAINER)
        epub.writestr("book/package.opf", _package(book, images))
        epub.writestr("book/book.css", styles("book"))
        epub.writestr("book/title.xhtml", _document(book, book.title, book.title_page()))
        epub.writestr("book/nav.xhtml", _document(book, "Contents", _navigation(book)))
        for chapter in work.counted("writing", book.chapters, len(book.chapters)):
            text = etree.tostring(book.text(chapter, _link, "pictures/"), encoding="unicode")
            epub.writestr(f"book/{chapter.id}.xhtml", _document(book, chapter.title, text))
        for image in images:
            epub.write(image, f"book/pictures/{image.name}")


def _link(chapter: Chapter, id: str) -> str:
    return f"{chapter.id}.xhtml" + f"#{id}" * (id != chapter.id)


def _document(book: Book, title: str, body: str) -> str:
    return f"""{_XML}<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops"
  lang="{book.language}" dir="{book.direction}">
<head><title>{escape(title)}</title><link rel="stylesheet" href="book.css"/></head>
<body>{body}</body></html>"""


def _navigation(book: Book) -> str:
    parts, level = [], -1
    for entry in book.contents():
        parts.append("<ol>" if entry.level > level else "</li>" + "</ol></li>" * (level - entry.level))
        parts.append(f'\n<li><a href="{_link(entry.chapter, entry.id)}">{escape(entry.title)}</a>')
        level = entry.level
    return f'<nav epub:type="toc"><h1>Contents</h1>{"".join(parts)}{"</li></ol>" * (level + 1)}</nav>'


def _package(book: Book, images: list[Path]) -> str:
    documents = ["title", "nav", *(chapter.id for chapter in book.chapters)]
    files = [(name, f"{name}.xhtml", _XHTML) for name in documents] + [("styles", "book.css", "text/css")]
    files += ((f"p{each.stem}", f"pictures/{each.name}", MIMES[each.suffix[1:]]) for each in images)
    items = "\n".join(
        f'<item id="{id}" href="{name}" media-type="{mime}"' + ' properties="nav"' * (id == "nav") + "/>"
        for id, name, mime in files
    )
    spine = "\n".join(f'<itemref idref="{name}"/>' for name in documents)
    source = f"<dc:source>{escape(book.source)}</dc:source>" if book.source else ""
    return f"""{_XML}<package xmlns="http://www.idpf.org/2007/opf" version="3.0" unique-identifier="identifier">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier id="identifier">{uuid.uuid4().urn}</dc:identifier>
<dc:title>{escape(book.title)}</dc:title><dc:language>{book.language}</dc:language>{source}
<meta property="dcterms:modified">{now():%Y-%m-%dT%H:%M:%SZ}</meta>
</metadata>
<manifest>{items}</manifest>
<spine page-progression-direction="{book.direction}">{spine}</spine></package>"""
