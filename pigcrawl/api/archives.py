"""Reading an exported archive, with no collection."""

import mimetypes
import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pigcrawl.errors import NotFoundError
from pigcrawl.export.orders import PASSAGE_SIZE, checked_size
from pigcrawl.extract import document, formats
from pigcrawl.extract.boilerplate.repetition import SAMPLE, Repeated, Sample
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.readable.passages import Passage, Stored, passages_of
from pigcrawl.extract.urls import routes
from pigcrawl.items import Type
from pigcrawl.search.archived import archived_files, search_archive
from pigcrawl.search.results.rows import Result
from pigcrawl.store import untrusted
from pigcrawl.viewer.packages import Package

_HTML = "text/html; charset=utf-8"


class Archive:
    """A `.tar.gz`, a `.run` or an unpacked folder. Nothing in it is run. Its methods raise PigcrawlError."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="pigcrawl-", ignore_cleanup_errors=True)
        self._package = Package(Path(path).expanduser(), Path(self._scratch.name))
        #: Whether it may hold what was captured while signed in.
        self.has_signed_in = bool(self._package.metadata.get("with_signed_in"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._scratch.cleanup()

    def search(self, query: str = "", **options: Any) -> list[Result]:
        """Like `Collection.search`, with the options `type`, `limit`, `offset` and `ranker`."""
        rows, _ = search_archive(self._package.index(), {"q": query} | {name: str(options[name]) for name in options})
        return [Result(**{name: row[name] for name in row if name not in ("file", "page_file")}) for row in rows]

    def passages(self, url: str, *, size: int = PASSAGE_SIZE) -> list[Passage]:
        """Like `Collection.passages`."""
        url = routes.resolve(url, url) or url
        if not (name := self._files.get(url)) or (length := self._package.size(name)) is None:
            raise NotFoundError(f"the archive has no copy of {url}")
        with tempfile.TemporaryDirectory(dir=self._scratch.name) as folder:
            untrusted.save(path := Path(folder, "file"), self._package.read(name, 0, length), length)
            return passages_of(self._stored(url, name, path), checked_size(size))

    def _stored(self, url: str, name: str, path: Path) -> Stored:
        content_type = _HTML if name.endswith(".html") else mimetypes.guess_type(name)[0] or ""
        with path.open("rb") as file:
            found = formats.sniff(file.read(formats.HEAD), content_type)
        reader = document.reader_for(found, path.stat().st_size, url) if found.type != Type.IMAGE else None
        words = reader.apply(document.Source(url, path, content_type, found)).text if reader else {}
        if "text" not in words:
            raise NotFoundError(f"{url} has no text")
        if found.type == Type.PAGE:
            return Stored(url, words.get("title", ""), True, path, _HTML, words["text"], self._repeated)
        return Stored(url, words.get("title", ""), False, path, found.mime, words["text"])

    @cached_property
    def _files(self) -> dict[str, str]:
        return archived_files(self._package.index())

    @cached_property
    def _repeated(self) -> Repeated:
        pages = sorted({name for name in self._files.values() if name.endswith(".html")})
        some = (name for name in pages[:: max(1, len(pages) // SAMPLE)][:SAMPLE] if self._package.size(name))
        return Sample(
            read_page(self._package.whole(name), "http://archive.invalid/", _HTML).text for name in some
        ).repeated
