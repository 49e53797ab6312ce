"""A document's headings: a PDF's bookmarks, an Office file's heading styles, or Markdown's own."""

from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pigcrawl.extract import document_types, urls
from pigcrawl.extract.documents import reading


class Heading(NamedTuple):
    """A heading, with its level from 1. Only a PDF's has a page."""

    level: int
    title: str
    page: int | None = None


def headings_of(path: Path | None, mime: str, url: str, text: str) -> list[Heading]:
    """`text` is what was read from the file, which is not needed for Markdown."""
    if mime == "text/markdown" or urls.extension(url) in ("md", "markdown"):
        return list(_of_markdown(text))
    if not (path and document_types.may_be_document(mime)):
        return []
    if is_pdf(path):
        return list(_of_pdf(path))
    from pigcrawl.extract.documents import office

    return [Heading(*each) for each in office.headings(path.read_bytes())]


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return reading.is_pdf(file.read(reading.HEAD))


def _of_pdf(path: Path) -> Iterator[Heading]:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(path)) as document:
        for bookmark in document.get_toc():
            if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
                yield Heading(bookmark.level + 1, " ".join(bookmark.get_title().split()), index + 1)


def _of_markdown(text: str) -> Iterator[Heading]:
    from markdown_it import MarkdownIt

    for token, inner in pairwise(MarkdownIt().disable("inline").parse(text)):
        if token.type == "heading_open":
            yield Heading(int(token.tag[1]), inner.content)
