"""Reading PDF, Office, EPUB, SVG and Markdown files, and finding a site's own."""

import pytest
from support import documents
from support.documents import encrypted, pdf, zipped

from pigcrawl.extract import formats
from pigcrawl.extract.document import Document, Source, reader_for
from pigcrawl.extract.documents import reading
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.references import Hint, Role

SITE = "http://www.a.example.org"


def read(body, name="get", content_type="application/octet-stream"):
    format, url = formats.sniff(body[: formats.HEAD], content_type), f"{SITE}/{name}"
    reader = reader_for(format, len(body), url)
    return reader.read(Source(url, body, content_type, format)) if reader else Document()


@pytest.mark.parametrize("kind", ["docx", "pptx", "xlsx", "odt", "rtf", "epub", "pdf"])
def test_each_format_gives_its_text_title_and_author_under_any_name(kind):
    words = "The breakwater needs dredging", "Café report", "Harbour board"
    body = pdf(words[0], title=words[1], author=words[2]) if kind == "pdf" else getattr(documents, kind)(*words)
    found = read(body).text
    assert words[0] in found.pop("text") and found == {"title": words[1], "author": words[2]}


def test_a_pdf_has_its_pages_whole_words_and_links():
    first = "The break-\nwater is well-\nknown, and well-known it stays.\nSee http://b.test/a."
    found = read(pdf(first, "", "Tides", title="Microsoft Word - a.doc", link=f"{SITE}/more.pdf"))
    pages = [page.split() for page in found.text["text"].split("\f")]
    assert (pages[0][:4], pages[1:], found.text.keys()) == (
        ["The", "breakwater", "is", "well-known,"],
        [[], ["Tides"]],
        {"text"},
    )
    assert found.references == [(f"{SITE}/more.pdf", Role.DOWNLOAD), ("http://b.test/a", Role.LINK)]


@pytest.mark.parametrize(
    ("body", "name", "problem"),
    [
        (encrypted(pdf("Tides"), "secret"), "a.pdf", "encrypted"),
        (pdf("Tides")[:60], "a.pdf", "damaged"),
        (pdf(None, None), "a.pdf", "needs_ocr"),
        (documents.docx("a", "b", "c")[:-30], "a.docx", "damaged"),
        (zipped({"word/document.xml": "<"}), "a.docx", "damaged"),
        (zipped({"a.txt": "Tides"}), "a.zip", None),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "a.msi", None),
    ],
)
def test_why_a_file_has_no_text(body, name, problem):
    assert read(body, name).text == ({"text_problem": problem} if problem else {})


def test_a_pdf_that_opens_with_no_password_is_read_and_a_large_one_is_not(monkeypatch):
    assert read(encrypted(pdf("Tides"), "")).text == {"text": "Tides"}
    monkeypatch.setattr(reading, "MAX_BYTES", 100)
    assert read(pdf("Tides")).text == {"text_problem": "too_large"}


def test_a_drawing_and_markdown():
    inside = '<title>Walk</title><text>North<tspan x="0">Pier</tspan></text><image href="a.png"/><use href="#b"/>'
    drawing = read(f'<svg xmlns="http://www.w3.org/2000/svg">{inside}</svg>'.encode())
    assert (drawing.text, drawing.references) == (
        {"title": "Walk", "text": "Walk\nNorth Pier"},
        [(f"{SITE}/a.png", Role.IMAGE)],
    )
    written = read(b"# Tides\n[a](b.md) [c](http://b.test/c)", "a.md")
    assert (written.text["title"], written.references) == ("Tides", [("http://b.test/c", Role.LINK)])


@pytest.mark.parametrize(
    ("embedded", "linked", "is_own"),
    [
        ("http://b.test/site-8/logo.png", "http://b.test/site-8/a.pdf", True),
        ("http://cdn.b.test/logo.png", "http://cdn.b.test/a.docx", True),
        ("/logo.png", "http://files.example.org/a.pdf", True),
        ("/logo.png", "https://club.s3.eu-west-1.amazonaws.com/a.pdf", True),
        ("http://b.test/site-8/logo.png", "http://b.test/site-9/a.pdf", False),
        ("http://b.test/badge.png", "http://b.test/a.pdf", False),
        ("http://b.test/site-8/logo.png", "http://b.test/site-8/a.exe", False),
    ],
)
def test_a_document_on_the_sites_file_host(embedded, linked, is_own):
    page = read_page(f'<img src="{embedded}"><a href="{linked}">Accounts</a>'.encode(), f"{SITE}/")
    assert bool(page.hints.get(linked, 0) & Hint.OWN) == is_own


def test_a_document_in_a_viewer():
    frames = ("/pdfjs/web/viewer.html?file=%2Fa.pdf", f"http://b.test/view?url={SITE}/b.pptx", "/view.php?file=c.pdf")
    page = read_page("".join(f'<iframe src="{each}"></iframe>' for each in frames).encode(), f"{SITE}/")
    assert [url for url, role in page.references if role == Role.DOWNLOAD] == [f"{SITE}/a.pdf", f"{SITE}/b.pptx"]
