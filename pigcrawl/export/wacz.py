"""WACZ 1.1.1: a WARC with its index and its list of pages, in a zip that ReplayWeb.page reads by ranges."""

import gzip
import hashlib
import io
import json
import shutil
import string
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import quote, unquote_to_bytes, urlsplit

from pigcrawl import __version__
from pigcrawl.export import warc
from pigcrawl.export.work import Source, Work
from pigcrawl.extract import urls
from pigcrawl.items import Type
from pigcrawl.store.catalog import now

_WARC, _INDEX = "data.warc.gz", "index.cdx.gz"
# A reader fetches one block of the index for each look-up.
_LINES_IN_A_BLOCK = 1000


def write(work: Work, source: Source, path: Path) -> None:
    lines: list[bytes] = []
    with zipfile.ZipFile(path, "w") as archive, (work.scratch / "pages").open("w+b") as pages:
        package = _Package(archive)
        pages.write(_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}))
        with package.member(f"archive/{_WARC}") as file:
            for record in warc.records(work, source, file, _WARC):
                lines.append(_index_line(record))
                capture = record.capture
                if capture.type == Type.PAGE and not record.item.is_part and record.seen == capture.first_seen:
                    page = {"id": str(capture.id), "url": capture.url, "ts": _moment(capture.first_seen)}
                    pages.write(_line(page | {"title": capture.title or capture.url}))
        _write_index(package, sorted(lines))
        with package.member("pages/pages.jsonl") as file:
            pages.seek(0)
            shutil.copyfileobj(pages, file)
        facts: dict[str, Any] = {"profile": "data-package", "wacz_version": "1.1.1", "title": work.title()}
        facts |= {"created": _moment(now()), "software": f"pigcrawl {__version__}", "resources": package.resources}
        if (front := work.front_page()) and front.seen:
            facts |= {"mainPageUrl": front.url, "mainPageDate": _moment(front.seen)}
        archive.writestr("datapackage.json", described := json.dumps(facts, indent=2).encode())
        archive.writestr("datapackage-digest.json", _line({"path": "datapackage.json", "hash": _hash(described)}))


def search_key(url: str) -> str:
    """As pywb looks it up: in lower case, with its host reversed, no last slash and its parameters sorted."""
    host, port = urls.host(url), urlsplit(url).port
    labels = host.split(".")
    labels = labels[1:] if labels[0].rstrip("0123456789") == "www" and labels[1:] else labels
    path = "/" + "/".join(filter(None, _plainly(urls.path(url)).split("/")))
    query = "&".join(sorted(_plainly(url.partition("?")[2]).split("&"), key=lambda part: part.split("=", 1)))
    return f"{','.join(reversed(labels))}{f':{port}' * bool(port)}){path}{f'?{query}' * bool(query)}"


def _plainly(written: str) -> str:
    """With no more escapes than it needs."""
    plain = written.encode()
    while (plainer := unquote_to_bytes(plain)) != plain:
        plain = plainer
    return quote(plain, safe=string.punctuation.replace("%", "").replace("#", "")).lower()


class _Member(io.RawIOBase):
    """Counts and hashes what goes into the zip."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size, self.hash = file, 0, hashlib.sha256()

    def write(self, data: Any) -> int:
        self.hash.update(data)
        self._size += len(data)
        return self._file.write(data)

    def tell(self) -> int:
        return self._size


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.resources: list[dict[str, Any]] = []

    @contextmanager
    def member(self, path: str) -> Iterator[IO[bytes]]:
        """It is not compressed, so that any part of it can be fetched."""
        with self._archive.open(zipfile.ZipInfo(path, time.gmtime()[:6]), "w", force_zip64=True) as file:
            yield cast(IO[bytes], member := _Member(file))
        facts = {"hash": f"sha256:{member.hash.hexdigest()}", "bytes": member.tell()}
        self.resources.append({"name": path.rpartition("/")[2], "path": path, **facts})


def _write_index(package: _Package, lines: list[bytes]) -> None:
    """The lines in packed blocks, and a small index of where each block starts."""
    starts = [b"!meta 0 " + _line({"format": "cdxj-gzip-1.0", "filename": _INDEX})]
    with package.member(f"indexes/{_INDEX}") as file:
        for start in range(0, len(lines), _LINES_IN_A_BLOCK):
            block = gzip.compress(b"".join(lines[start : start + _LINES_IN_A_BLOCK]))
            place = {"offset": file.tell(), "length": len(block), "digest": _hash(block), "filename": _INDEX}
            starts.append(lines[start].partition(b" {")[0] + b" " + _line(place))
            file.write(block)
    with package.member("indexes/index.idx") as file:
        file.write(b"".join(starts))


def _index_line(record: warc.Record) -> bytes:
    facts = {"url": record.item.url, "mime": record.mime, "status": record.status, "digest": record.digest}
    facts |= {"length": record.length, "offset": record.offset, "filename": _WARC}
    start = f"{search_key(record.item.url)} {record.seen:%Y%m%d%H%M%S} "
    return start.encode() + _line({name: str(value) for name, value in facts.items()})


def _moment(time: datetime) -> str:
    return f"{time.isoformat(timespec='seconds')}Z"


def _hash(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _line(facts: dict[str, Any]) -> bytes:
    return json.dumps(facts).encode() + b"\n"
