"""WARC 1.1 (ISO 28500). No request records are written, because requests are not stored."""

import io
import re
from collections.abc import Iterator
from datetime import datetime
from http import HTTPStatus
from pathlib import Path
from typing import IO, NamedTuple

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pigcrawl import __version__
from pigcrawl.export.planning.plan import PlanRow
from pigcrawl.export.work import CollectionSnapshot, ExportRun
from pigcrawl.extract import formats
from pigcrawl.extract.html import inline
from pigcrawl.extract.http import unpacking
from pigcrawl.extract.http.headers import REDIRECTS, SUCCESS
from pigcrawl.extract.http.warcs import RENDERED_PREFIX, SIGNED_IN_FIELD, SPELLING_FIELD
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.exports import site_queries

# These headers describe the body as it was sent, but a record holds it decoded. So they are renamed with _KEPT_AS, the
# prefix that replay tools use.
_TRANSFER_HEADERS = ("Transfer-Encoding", "Content-Length", "Content-Range")
_ENCODING_HEADERS = ("Content-Encoding", "Content-Md5", "Digest", "Content-Digest", "Repr-Digest")
_KEPT_AS = "X-Archive-Orig-"
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class IndexEntry(NamedTuple):
    """A response record that has been written, with the fields that a CDXJ index needs."""

    url: str
    seen: datetime
    status: int
    #: `warc/revisit` for a duplicate.
    mime: str
    digest: str
    offset: int
    length: int
    location: str | None
    is_page: bool


def write(work: ExportRun, source: CollectionSnapshot, path: Path) -> None:
    with path.open("wb") as file:
        name = work.order.path.name
        for _ in CaptureWriter(work, source, file, name, is_packed=not name.lower().endswith(".warc")).captures():
            pass


class CaptureWriter(WARCWriter):  # type: ignore[misc]
    """A WARC that is being written to `file`. `name` is the file name in its warcinfo record."""

    def __init__(
        self, work: ExportRun, source: CollectionSnapshot, file: IO[bytes], name: str, *, is_packed: bool = True
    ) -> None:
        super().__init__(file, gzip=is_packed, warc_version="1.1")
        self._work, self._source, self._file = work, source, file
        self._repeated = site_queries.repeated_files(source.connection)
        #: For each body that will occur again: the URL, date, id and digest of the record that holds it.
        self._originals: dict[str, tuple[str, str, str, str]] = {}
        facts = {"software": f"pigcrawl/{__version__}", "format": "WARC File Format 1.1"}
        self.write_record(self.create_warcinfo_record(re.sub(r"[^ -~]", "_", name), facts))

    def captures(self) -> Iterator[tuple[PlanRow, CatalogRow, IndexEntry]]:
        """Write the job's captures, or without a job every capture of each URL, and yield each record."""
        stored = site_queries.Captures(self._source.connection)
        # An inline image has no URL of its own, and is already in its page's record.
        for item in self._work.each("writing", "problem IS NOT 'damaged'"):
            for capture in () if inline.is_inline(item.url) else self._source.allowed(stored.of_url(item.url)):
                if capture.id == item.capture or not self._work.order.job:
                    yield from ((item, capture, record) for record in self._capture(item, capture))

    def spelling(self, url: str, stored: PlanRow) -> IndexEntry:
        """Write a redirect that no server sent, from another spelling of a URL to the `stored` one."""
        assert stored.seen
        start, fields = self._file.tell(), {"WARC-Date": _date(stored.seen), SPELLING_FIELD: "true"}
        head = _Head("302 Found", [("Content-Length", "0"), ("Location", stored.url)], "HTTP/1.1")
        record = self.create_warc_record(url, "response", io.BytesIO(), 0, "", fields, http_headers=head)
        self.write_record(record)
        digest = record.rec_headers["WARC-Payload-Digest"]
        return IndexEntry(url, stored.seen, 302, "unk", digest, start, self._file.tell() - start, stored.url, False)

    def _capture(self, item: PlanRow, capture: CatalogRow) -> Iterator[IndexEntry]:
        """Write one capture. If it was seen again later, it gets a second record with the last time."""
        is_planned = capture.id == item.capture
        path = item.path if is_planned else capture.sha256 and self._source.intact(capture.sha256)
        if not (path or capture.location):
            self._work.failed[f"{item.url} as of {capture.first_seen:%Y-%m-%d}"] = "damaged"
            return
        times = [capture.first_seen] if self._work.order.job else sorted({capture.first_seen, capture.last_seen})
        for seen in times:
            yield self._response(item, capture, Path(path) if path else None, seen)
        if capture.sha256 not in self._repeated:
            del self._originals[capture.sha256]

    def _response(self, item: PlanRow, capture: CatalogRow, path: Path | None, seen: datetime) -> IndexEntry:
        date = _date(seen)
        fields = {"WARC-Date": date} | ({SIGNED_IN_FIELD: "true"} if capture.signed_in else {})
        size, start = path.stat().st_size if path else 0, self._file.tell()
        head = _head(capture, size)
        with path.open("rb") if path else io.BytesIO() as body:
            if original := size and self._originals.get(capture.sha256):
                url, then, id, digest = original
                record = self.create_revisit_record(item.url, digest, url, then, head, fields | {"WARC-Refers-To": id})
            else:
                record = self.create_warc_record(item.url, "response", body, size, "", fields, http_headers=head)
            self.write_record(record)
        id, digest = record.rec_headers["WARC-Record-ID"], record.rec_headers["WARC-Payload-Digest"]
        self._originals.setdefault(capture.sha256, (item.url, date, id, digest))
        mime, length = "warc/revisit" if original else capture.mime or "unk", self._file.tell() - start
        if capture.rendered and (rendered := self._source.intact(capture.rendered)):
            fields["WARC-Concurrent-To"] = id
            with rendered.open("rb") as body:
                url, size = RENDERED_PREFIX + item.url, rendered.stat().st_size
                self.write_record(self.create_warc_record(url, "resource", body, size, formats.RENDERED, fields))
        status, is_page = int(head.get_statuscode()), capture.type == Type.PAGE
        return IndexEntry(item.url, seen, status, mime, digest, start, length, capture.location, is_page)


def _date(time: datetime) -> str:
    return f"{time.isoformat(timespec='microseconds')}Z"


def _head(capture: CatalogRow, size: int) -> StatusAndHeaders:
    """The status line and headers. A body that came in ranges, or that a 304 confirmed, becomes one whole response."""
    whole = REDIRECTS if capture.location else SUCCESS
    status = HTTPStatus(capture.status if capture.status in whole else whole[0])
    encoding = ",".join(value for name, value in capture.headers if name == "Content-Encoding")
    outdated = (*_TRANSFER_HEADERS, *(_ENCODING_HEADERS if unpacking.is_packed(encoding) else ()))
    headers = [("Content-Length", str(size)), *([("Location", capture.location)] if capture.location else [])]
    for name, value in capture.headers:
        if _TOKEN.fullmatch(name) and (name, value) not in headers and not (name == "Location" and capture.location):
            headers.append((_KEPT_AS + name if name in outdated else name, re.sub(r"[\r\n\0]", " ", value)))
    return _Head(f"{status.value} {status.phrase}", headers, "HTTP/1.1")


class _Head(StatusAndHeaders):  # type: ignore[misc]
    def to_ascii_bytes(self, filter_func: None = None) -> bytes:
        """The headers as the server sent them. warcio would percent-encode whole values."""
        return bytes(self.to_bytes(encoding="latin-1"))
