"""The built-in analyser `ocr`, with RapidOCR's real models."""

import hashlib
import io

import pypdfium2
import pytest
import weasyprint
from PIL import Image, ImageDraw
from support.media import saved
from support.models import without


def sign(words, mode="RGB", ground="white"):
    image = Image.new(mode, (600, 400), ground)
    ImageDraw.Draw(image).text((30, 150), words, "black", font_size=50)
    return image


def mixed_pdf():
    """Pages with a text layer around a scanned one."""
    typed = pypdfium2.PdfDocument(weasyprint.HTML(string="A page that was typed").write_pdf())
    sign("Tide tables 1911").save(scan := io.BytesIO(), "PDF")
    whole = pypdfium2.PdfDocument.new()
    for part in (typed, typed, pypdfium2.PdfDocument(scan.getvalue()), typed):
        whole.import_pages(part)
    whole.save(file := io.BytesIO())
    return file.getvalue()


def test_pictures_and_scanned_pages_are_read_once(site, crawls, lean):
    files = {
        "/sign.png": saved(sign("Danger quicksand", "RGBA", 0)),
        "/rule.png": saved(Image.new("RGB", (3000, 2), "red")),
        "/cut.png": saved(sign("Lost"))[:60],
        "/mixed.pdf": mixed_pdf(),
        "/broken.pdf": b"%PDF-1.4\nnothing more",
    }
    site.update({"/": "".join(f"<a href={path}>more</a>" for path in files), **files})
    crawls.takes_screenshots = False
    crawls.run("site", site())
    assert crawls.output("analyse", "ocr") == "ocr handled 5 files.\n"
    [row] = crawls.rows("search", "quicksand", "--min-score", "ocr=0.8")
    assert (row["url"], row["snippet"]) == (site("/sign.png"), "Danger quicksand")
    said = crawls.collection.file(hashlib.sha256(files["/mixed.pdf"]).hexdigest()).analyses["ocr"]
    assert said == {**said, "text": "\f\fTide tables 1911\f", "score": pytest.approx(1, abs=0.2)}
    assert crawls.found(site, "tide") == ["/mixed.pdf"]
    assert crawls.collection.analyse("ocr").handled == 0
    assert 'pip install ".[ocr]"' in without(crawls, "rapidocr", "analyse", "ocr")
