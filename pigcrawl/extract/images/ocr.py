"""Reading the text in an image or a scanned page, with RapidOCR. For a worker process; needs the extra `ocr`."""

import os
from contextlib import closing
from functools import cache
from pathlib import Path

import pypdfium2
from PIL import Image

from pigcrawl.extract.images.decoding import made_from
from pigcrawl.extract.images.pixels import upright

# Unless this is set before it loads, ONNX Runtime reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from rapidocr import RapidOCR

#: Lines of text, each with a confidence from 0 to 1.
Lines = list[tuple[str, float]]

# The longer side of what is read, in pixels. For a sheet of A4, that is 170 to the inch.
_SIDE = 2000
# RapidOCR enlarges an image until its shorter side is long enough, which would make a thin strip huge.
_THINNEST = 4
# A page with fewer characters has no text layer: a scanner or a library stamps a few words on each page.
_FEWEST_CHARACTERS = 50


def read_image(path: Path) -> Lines:
    """Empty if the file has no text, or cannot be decoded."""
    found: list[Image.Image] = []

    def keep(image: Image.Image) -> bytes:
        found.append(upright(image, _SIDE))
        return b""

    made_from(path, keep, even_if_cut=True)
    return _read(found[0]) if found else []


def count_pages(path: Path) -> int:
    """The pages of a PDF: 0 if it is damaged or encrypted."""
    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            return len(document)
    except pypdfium2.PdfiumError:
        return 0


def read_page(number: int, path: Path) -> Lines:
    """Read a PDF's page, counted from 0. Empty if it has a text layer, or is damaged."""
    with closing(pypdfium2.PdfDocument(path)) as document:
        try:
            page = document[number]
        except pypdfium2.PdfiumError:
            return []
        characters = len("".join(page.get_textpage().get_text_range().split()))
        has_image = any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
        if characters >= _FEWEST_CHARACTERS or (characters and not has_image):
            return []
        return _read(page.render(scale=_SIDE / max(page.get_size())).to_pil().convert("RGB"))


def _read(image: Image.Image) -> Lines:
    image.thumbnail((_SIDE, _SIDE))
    if image.getcolors(1):
        return []
    least = max(image.size) // _THINNEST
    canvas = Image.new("RGB", (max(image.width, least), max(image.height, least)), image.getpixel((0, 0)))
    canvas.paste(image)
    # Its classifier for lines that are upside down turns many that are not: a clean page lost a tenth of its words.
    found = _engine()(canvas, use_cls=False)
    lines = zip(getattr(found, "txts", None) or (), getattr(found, "scores", None) or (), strict=False)
    return [(" ".join(text.split()), float(score)) for text, score in lines if text.strip()]


@cache
def _engine() -> RapidOCR:
    # A call's limit is on the processor time of all its threads, so their number is fixed.
    threads = min(4, os.cpu_count() or 1)
    return RapidOCR(params={"Global.log_level": "critical", "EngineConfig.onnxruntime.intra_op_num_threads": threads})
