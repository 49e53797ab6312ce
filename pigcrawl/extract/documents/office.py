"""Reading Word, PowerPoint, Excel, OpenDocument, RTF and EPUB files with anydoc."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress

import anydoc
import olefile

from pigcrawl.extract import safe_xml
from pigcrawl.extract.documents.contents import Contents, lines
from pigcrawl.items import TextProblem

_METADATA = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_LARGEST_METADATA = 2**20
_IN_RTF = r"\{{\\{} ([^{{}}]*)"


def read(body: bytes) -> Contents:
    try:
        document = anydoc.to_document(body)
    except anydoc.EncryptedError:
        return Contents(problem=TextProblem.ENCRYPTED)
    except anydoc.ResourceLimitError:
        return Contents(problem=TextProblem.TOO_LARGE)
    except anydoc.ConvertError:
        return Contents(problem=TextProblem.DAMAGED)
    found = Contents()
    blocks = [*document.blocks, *(block for note in document.notes for block in note.blocks)]
    found.text = lines("\n".join(_paragraphs(blocks, found.links)).splitlines())
    # The text is worth having without its metadata. None of these libraries has a base class for its errors.
    with suppress(Exception):
        found.title, found.author = _title_and_author(body)
    return found


def headings(body: bytes) -> list[tuple[int, str]]:
    """The level and the text of each heading. A file that cannot be read has none."""
    try:
        blocks = anydoc.to_document(body).blocks
    except anydoc.ConvertError:
        return []
    return [(block.level, " ".join(_words(block.content or (), []).split())) for block in blocks if block.level]


def _paragraphs(blocks: Iterable[anydoc.Block], links: list[str]) -> Iterator[str]:
    """Yield each paragraph and each row of a table, and add to `links`."""
    for block in blocks:
        yield block.text or _words(block.content or (), links)
        yield from _paragraphs(block.blocks or (), links)
        for item in block.list.items if block.list else ():
            yield from _paragraphs(item.blocks, links)
        for row in block.table.grid if block.table else ():
            yield " ".join(words for slot in row if slot.cell for words in _paragraphs(slot.cell.blocks, links))


def _words(inlines: Iterable[anydoc.Inline], links: list[str]) -> str:
    parts = []
    for each in inlines:
        if each.target and each.target.kind == "external":
            links.append(each.target.value)
        apart = "\n" if each.kind == "line_break" else f" {each.alt} " if each.alt else ""
        parts.append(each.text or apart or _words(each.content or (), links))
    return "".join(parts)


def _title_and_author(body: bytes) -> tuple[str, str]:
    if body.startswith(olefile.MAGIC):
        with olefile.OleFileIO(io.BytesIO(body)) as file:
            said = file.get_metadata()
        encoding = f"cp{said.codepage & 0xFFFF}"
        return (said.title or b"").decode(encoding, "replace"), (said.author or b"").decode(encoding, "replace")
    if body.startswith(b"{\\rtf"):
        return _in_rtf(body, "title"), _in_rtf(body, "author")
    package = zipfile.ZipFile(io.BytesIO(body))
    root = safe_xml.parse(package.open(next(filter(_METADATA.fullmatch, package.namelist()))).read(_LARGEST_METADATA))
    values = {
        safe_xml.name(each): each.text for each in reversed(list(() if root is None else root.iter())) if each.text
    }
    return values.get("title", ""), values.get("initial-creator") or values.get("creator", "")


def _in_rtf(body: bytes, name: str) -> str:
    """A field of the `info` group. Its escapes are those of any RTF, so it is read as a document of its own."""
    if not (found := re.search(_IN_RTF.format(name).encode(), body)):
        return ""
    code_page = re.search(rb"\\ansicpg\d+", body[:200])
    alone = b"{\\rtf1\\ansi%s %s}" % (code_page[0] if code_page else b"", found[1])
    return " ".join(_paragraphs(anydoc.to_document(alone).blocks, []))
