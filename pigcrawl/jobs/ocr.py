"""The built-in analyser `ocr`."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pigcrawl.errors import missing_extra
from pigcrawl.items import Type
from pigcrawl.jobs.analysing import Analyser, Analysis
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import TooSlowError, WorkerError

try:
    from pigcrawl.extract.images import ocr

    # RapidOCR would miss it only at its first image.
    __import__("onnxruntime")
except ImportError:
    raise missing_extra("OCR", "ocr") from None

T = TypeVar("T")

#: The limit on processor time for one image or page.
SECONDS = 180
#: Only so many pages of a PDF are looked at.
MOST_PAGES = 2000


class Ocr(Analyser):
    """An analyser that reads the text in images and scanned PDFs. The score is its mean confidence, from 0 to 1.

    A PDF's text has a form feed at each page boundary, and nothing for a page that has a text layer.
    """

    name = "ocr"
    # Not a bare number, so that it never passes for a user's own analyser of this name.
    version = "rapidocr-1"
    types = (Type.IMAGE, Type.FILE)

    def __init__(self, pool: WorkerPool) -> None:
        self._pool = pool

    def analyse(self, path: Path) -> Analysis | None:
        if path.suffix == ".pdf":
            [count] = _results(self._pool.each(ocr.count_pages, [path], seconds=SECONDS))
            pages = _results(self._pool.each(ocr.read_page, range(min(count, MOST_PAGES)), path, seconds=SECONDS))
        else:
            pages = _results(self._pool.each(ocr.read_image, [path], seconds=SECONDS))
        if not any(pages):
            return None
        text = "\f".join("\n".join(line for line, _ in lines) for lines in pages)
        return Analysis(text, round(statistics.mean(score for lines in pages for _, score in lines), 3))


@contextmanager
def analyser() -> Iterator[Ocr]:
    """The analyser, with the worker process in which it opens the files."""
    with WorkerPool(ocr.__name__, backlog=1, most=1) as pool:
        yield Ocr(pool)


def _results(outcomes: Iterator[tuple[object, T | WorkerError]]) -> list[T]:
    found = []
    for _, result in outcomes:
        if isinstance(result, TooSlowError):
            raise TimeoutError(f"an image or a page took more than {SECONDS} s")
        if isinstance(result, WorkerError):
            raise result
        found.append(result)
    return found
