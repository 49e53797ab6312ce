"""Writing a book as Markdown: one file with a folder of images beside it, or a folder with a file for each page."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from pigcrawl.errors import PigcrawlError
from pigcrawl.export import output
from pigcrawl.export.books.book import MOST_ENTRIES, Book, Chapter, parse
from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import LOCAL
from pigcrawl.export.work import SECONDS, ExportRun
from pigcrawl.extract import urls
from pigcrawl.extract.readable import commonmark
from pigcrawl.extract.readable.commonmark import escaped
from pigcrawl.extract.readable.reading import strict_url
from pigcrawl.extract.readable.tidying import HEADINGS, Element
from pigcrawl.workers.processes import WorkerError

_CONTENTS = "index.md"
_LONGEST_NAME = 50
_UNPRINTED = re.compile("[\x7f-\x9f\u2028\u2029\ufeff]")


def images_beside(path: Path) -> Path:
    return path.with_name(f"{path.stem}_files")


def write_file(work: ExportRun, path: Path) -> None:
    """Write the book as one file. The images are published first, so the file never appears without them."""
    book, images = Book(work), images_beside(work.order.path)

    def text(chapter: Chapter) -> Element:
        root = book.text(chapter, lambda _, id: f"#{id}", f"{names.reference('', images.name)}/")
        for heading in root.iter(*HEADINGS):
            heading.tag = f"h{min(6, int(heading.tag[1]) + 1 + min(chapter.level, 2))}"
        root[0].set("id", chapter.id)
        return root

    with path.open("w", encoding="utf-8") as file:
        file.write(_opening(book, lambda _, id: f"#{id}"))
        file.writelines(f"\n{written}" for _, written in _chapters(work, book, text))
    if any(book.images.iterdir()):
        output.mark(book.images)
        output.publish(book.images, images, force=work.order.force)


def write_folder(work: ExportRun, folder: Path) -> None:
    book = Book(work, is_numbered=False)

    def link(chapter: Chapter, id: str) -> str:
        return names.reference("", _file_name(chapter)) + f"#{id}" * (id != chapter.id)

    output.place(folder, _CONTENTS).write_text(_opening(book, link), "utf-8")
    for chapter, written in _chapters(work, book, lambda chapter: book.text(chapter, link, "pictures/")):
        (folder / _file_name(chapter)).write_text(_front_matter(chapter) + written, "utf-8")
    if any(book.images.iterdir()):
        book.images.rename(folder / "pictures")
    output.mark(folder)


def _file_name(chapter: Chapter) -> str:
    """The name depends on the URL alone. Its digest keeps apart URLs that differ only in case or in punctuation."""
    url = _url(chapter)
    path = re.sub(r"(?:index)?\.(?:x?html?|php|aspx?)\b", "", unquote(urls.local(url) if "://" in url else url).lower())
    words = "-".join(re.findall(r"[^\W_]+", path))[-_LONGEST_NAME:].strip("-") or "home"
    return names.legal(f"{words}-{hashlib.sha256(url.encode()).hexdigest()[:8]}") + ".md"


def _url(chapter: Chapter) -> str:
    """The page's URL. For a mirror that does not say, the file's path within it."""
    return chapter.item.origin or chapter.item.url.removeprefix(f"{LOCAL}/")


def _front_matter(chapter: Chapter) -> str:
    item = chapter.item
    digest = item.sha256 or hashlib.sha256(item.shown()[0]).hexdigest()
    dates = {name: f"{date:%Y-%m-%d}" for name, date in (("date", item.seen), ("published", chapter.published)) if date}
    fields = {"url": _url(chapter), "title": chapter.title, **dates, "digest": f"sha256:{digest}"}
    # A JSON string is a YAML string too, once the characters that YAML does not print are escaped.
    quoted = {
        name: _UNPRINTED.sub(lambda it: f"\\u{ord(it[0]):04x}", json.dumps(value, ensure_ascii=False))
        for name, value in fields.items()
    }
    return "---\n" + "".join(f"{name}: {value}\n" for name, value in quoted.items()) + "---\n\n"


def _converted(xml: bytes) -> str:
    return f"{commonmark.written(parse(xml))}\n"


def _opening(book: Book, link: Callable[[Chapter, str], str]) -> str:
    source = f"From <{strict_url(book.source)}>" if book.source else ""
    source += f", as captured on {book.captured:%Y-%m-%d}" if book.captured and source else ""
    entries = (
        f"{'  ' * level}- [{escaped(title)}]({link(chapter, id)})"
        for level, title, chapter, id in book.contents(MOST_ENTRIES)
    )
    return "\n\n".join(filter(None, [f"# {escaped(book.title)}", source, "## Contents", "\n".join(entries)])) + "\n"


def _chapters(work: ExportRun, book: Book, text: Callable[[Chapter], Element]) -> Iterator[tuple[Chapter, str]]:
    def xml(chapter: Chapter) -> bytes:
        root = text(chapter)
        for heading in (block for block in root if block.get("id")):
            etree.SubElement(heading, "span", id=heading.get("id"))
        return bytes(etree.tostring(root))

    results = work.pool.each(_converted, map(xml, book.chapters), seconds=SECONDS)
    for chapter, (_, written) in zip(work.counted("writing", book.chapters, len(book.chapters)), results, strict=True):
        if isinstance(written, WorkerError):
            cause = str(written) or "it takes too long"
            raise PigcrawlError(f"could not write {chapter.item.url} as Markdown: {cause}")
        yield chapter, written
