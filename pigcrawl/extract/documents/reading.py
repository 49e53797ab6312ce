"""Giving a document to the reader that its first bytes call for."""

import io
import zipfile
from pathlib import Path

from pigcrawl.extract.document_types import is_document
from pigcrawl.extract.documents.contents import MAX_BYTES, Contents
from pigcrawl.items import TextProblem

#: So many bytes tell the type of a document.
HEAD = 1024
_OLE = b"\xd0\xcf\x11\xe0"


def read(body: bytes | Path, mime: str, url: str) -> Contents:
    """A file that proves to be no document gives empty contents."""
    with io.BytesIO(body) if isinstance(body, bytes) else body.open("rb") as file:
        head, size = file.read(HEAD), file.seek(0, io.SEEK_END)
        is_office = head.startswith(b"{\\rtf") or (head.startswith(b"PK") and _is_package(file))
        # Installers and mail have the old Office files' container too.
        is_office = is_office or (head.startswith(_OLE) and is_document(mime, url))
        if not (is_pdf(head) or is_office):
            return Contents(problem=TextProblem.DAMAGED if size and is_document(mime, url) else None)
        if size > MAX_BYTES:
            return Contents(problem=TextProblem.TOO_LARGE)
    if is_pdf(head):
        from pigcrawl.extract.documents import pdf

        return pdf.read(body)
    from pigcrawl.extract.documents import office

    return office.read(body if isinstance(body, bytes) else body.read_bytes())


def is_pdf(head: bytes) -> bool:
    return b"%PDF-" in head and not head.startswith(b"PK")


def _is_package(file: io.BufferedIOBase) -> bool:
    try:
        names = set(zipfile.ZipFile(file).namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False
    parts = ("word/document.xml", "ppt/presentation.xml", "xl/workbook.xml", "META-INF/container.xml")
    return not names.isdisjoint(parts) or names >= {"mimetype", "content.xml"}
