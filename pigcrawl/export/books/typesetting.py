"""Typesetting some chapters as PDF pages, with WeasyPrint. Runs in a worker process."""

import gc
from pathlib import Path
from typing import Any, NamedTuple

from weasyprint import HTML
from weasyprint.urls import URLFetcher, URLFetcherResponse

from pigcrawl.export.books.images import MIMES

#: The URL scheme of the book's images.
IMAGE_SCHEME = "picture:"

_POINTS = 0.75


class TypesetPart(NamedTuple):
    """One part of a book, as a PDF."""

    content: bytes
    pages: int
    #: For each id: its page from 0, and its height above that page's foot, in points.
    places: dict[str, tuple[int, float]]


class _Fetcher(URLFetcher):  # type: ignore[misc]
    """A URL fetcher that reads the book's images and `data:` URLs, and nothing else."""

    def __init__(self, images: Path) -> None:
        super().__init__(allowed_protocols=["data"])
        self._images = images

    def fetch(self, url: str, headers: Any = None) -> Any:
        if not url.startswith(IMAGE_SCHEME):
            return super().fetch(url, headers)
        path = self._images / Path(url.removeprefix(IMAGE_SCHEME)).name
        return URLFetcherResponse(url, path.read_bytes(), {"Content-Type": MIMES[path.suffix[1:]]})


def typeset(html: str, images: Path) -> TypesetPart:
    # The last part's layout is full of cycles, and a worker seldom collects them.
    gc.collect()
    document = HTML(string=html, url_fetcher=_Fetcher(images)).render(presentational_hints=True)
    places: dict[str, tuple[int, float]] = {}
    for number, page in enumerate(document.pages):
        for id, (_, y, *_) in page.anchors.items():
            places.setdefault(id, (number, (page.height - y) * _POINTS))
    return TypesetPart(document.write_pdf(), len(document.pages), places)
