"""Reading a PDF with PDFium."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from pigcrawl.extract.documents.contents import MAX_CHARACTERS, Contents, lines
from pigcrawl.items import PAGE_BREAK, TextProblem

# PDFium puts one of these in the place of a hyphen that ends a line, and joins the lines.
_BROKEN_WORD = re.compile(r"\b(\w++)[\x02\ufffe](\w+)")
_WRITTEN_URL = re.compile(r"https?://[^\s<>\"]+[\w/](?=[.,;:)\]]*(?: |\Z|\n\f))")
# A page with an image and fewer characters than this may be a scan, with a stamp or a page number.
_STAMP = 20


def read(body: bytes | Path) -> Contents:
    try:
        document = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        return Contents(problem=TextProblem.ENCRYPTED if is_locked else TextProblem.DAMAGED)
    with closing(document):
        found = Contents(title=document.get_metadata_value("Title"), author=document.get_metadata_value("Author"))
        pages, size, scans = list[str](), 0, 0
        for number in range(len(document)):
            try:
                with closing(document[number]) as page, closing(page.get_textpage()) as words:
                    text = lines(words.get_text_range().splitlines())
                    scans += len(text) < _STAMP and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
                    found.links += _links(document, page)
            except pypdfium2.PdfiumError:
                text, found.problem = "", TextProblem.DAMAGED
            pages.append(text)
            if (size := size + len(text)) > MAX_CHARACTERS:
                break
    found.text = _rejoined(f"\n{PAGE_BREAK}".join(pages))
    found.links += _WRITTEN_URL.findall(found.text)
    found.problem = found.problem or (TextProblem.NEEDS_OCR if 2 * scans > len(pages) else None)
    return found


def _rejoined(text: str) -> str:
    """Join each word that a line's end has broken, unless the text has it with a hyphen elsewhere."""
    compounds = set(re.findall(r"\b\w++-\w+", text)) if "\x02" in text or "\ufffe" in text else set()
    joined = _BROKEN_WORD.sub(lambda it: it[1] + "-" * (f"{it[1]}-{it[2]}" in compounds) + it[2], text)
    return joined.replace("\ufffe", "")


def _links(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            url = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
            raw.FPDFAction_GetURIPath(document, action, url, len(url))
            yield url.value.decode(errors="replace")
