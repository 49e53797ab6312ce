"""Writing a book as Markdown: one file with a folder of images beside it, or a folder with a file for each page."""

from collections.abc import Callable, Iterator
from pathlib import Path

from lxml import etree

from pigcrawl.errors import PigcrawlError
from pigcrawl.export import output
from pigcrawl.export.books.book import MOST_ENTRIES, Book, Chapter, strict_url
from pigcrawl.export.books.commonmark import converted, escaped
from pigcrawl.export.books.markup.tidying import HEADINGS, Element
from pigcrawl.export.planning import names
from pigcrawl.export.work import SECONDS, ExportRun
from pigcrawl.workers.processes import WorkerError

_CONTENTS = "index.md"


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
    book = Book(work)
    digits = len(str(len(book.chapters)))

    def name(chapter: Chapter) -> str:
        words = "".join(letter if letter.isalnum() else " " for letter in chapter.title.lower()).split()
        return names.legal("-".join([f"{chapter.number:0{digits}}", *words])[:50].rstrip("-")) + ".md"

    def link(chapter: Chapter, id: str) -> str:
        return names.reference("", name(chapter)) + f"#{id}" * (id != chapter.id)

    output.place(folder, _CONTENTS).write_text(_opening(book, link), "utf-8")
    for chapter, written in _chapters(work, book, lambda chapter: book.text(chapter, link, "pictures/")):
        (folder / name(chapter)).write_text(written, "utf-8")
    if any(book.images.iterdir()):
        book.images.rename(folder / "pictures")
    output.mark(folder)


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

    results = work.pool.each(converted, map(xml, book.chapters), seconds=SECONDS)
    for chapter, (_, written) in zip(work.counted("writing", book.chapters, len(book.chapters)), results, strict=True):
        if isinstance(written, WorkerError):
            cause = str(written) or "it takes too long"
            raise PigcrawlError(f"could not write {chapter.item.url} as Markdown: {cause}")
        yield chapter, written
