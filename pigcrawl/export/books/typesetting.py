"""Setting some chapters as PDF pages, with WeasyPrint. This runs in a worker process."""

from pathlib import Path
from typing import Any, NamedTuple

from weasyprint import HTML
from weasyprint.urls import URLFetcher, URLFetcherResponse

from pigcrawl.export.books.images import MIMES

#: The scheme of a picture's address.
PICTURE = "picture:"

_POINTS = 0.75


class Set(NamedTuple):
    content: bytes
    pages: int
    #: For each id: its page from 0, and its height above that page's foot, in points.
    places: dict[str, tuple[int, float]]


class _Fetcher(URLFetcher):  # type: ignore[misc]
    """It reads the book's pictures, and nothing else."""

    def __init__(self, pictures: Path) -> None:
        super().__init__(allowed_protocols=["data"])
        self._pictures = pictures

    def fetch(self, url: str, headers: Any = None) -> Any:
        if not url.startswith(PICTURE):
            return super().fetch(url, headers)
        path = self._pictures / Path(url.removeprefix(PICTURE)).name
        return URLFetcherResponse(url, path.read_bytes(), {"Content-Type": MIMES[path.suffix[1:]]})


def typeset(html: str, pictures: Path) -> Set:
    document = HTML(string=html, url_fetcher=_Fetcher(pictures)).render(presentational_hints=True)
    places: dict[str, tuple[int, float]] = {}
    for number, page in enumerate(document.pages):
        for id, (_, y, *_) in page.anchors.items():
            places.setdefault(id, (number, (page.height - y) * _POINTS))
    return Set(document.write_pdf(), len(document.pages), places)
