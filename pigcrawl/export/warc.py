"""WARC 1.1 (ISO 28500). Only a POST has a request record, because no other request is stored."""

import base64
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
from pigcrawl.extract import formats, packed, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.http import unpacking
from pigcrawl.extract.http.headers import REDIRECTS, RENDERABLE, SUCCESS
from pigcrawl.extract.http.warcs import (
    LOCATION_FIELD,
    RENDERED_PREFIX,
    SCRIPTED_FIELD,
    SHELL_FIELD,
    SIGNED_IN_FIELD,
    SOFTWARE,
    SPELLING_FIELD,
)
from pigcrawl.extract.urls import routes
from pigcrawl.items import PostedRequest, Type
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
    request: PostedRequest | None = None


class PageEntry(NamedTuple):
    """A page that has been written, with the time of its response record. An app's routes share that record."""

    capture: CatalogRow
    seen: datetime


class _Record(NamedTuple):
    """A response or revisit record that later ones may refer to."""

    url: str
    seen: datetime
    id: str
    digest: str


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
        #: For each body that will occur again: the record that holds it.
        self._originals: dict[str, _Record] = {}
        #: By URL and body, the record of each page that may be the shell of a later route.
        self._pages: dict[tuple[str, str], _Record] = {}
        facts = {"software": SOFTWARE + __version__, "format": "WARC File Format 1.1"}
        self.write_record(self.create_warcinfo_record(re.sub(r"[^ -~]", "_", name), facts))

    def captures(self) -> Iterator[IndexEntry | PageEntry]:
        """Write the job's captures, or without a job every capture of each URL, and yield what a WACZ lists."""
        stored = site_queries.Captures(self._source.connection)
        plan, is_intact = self._work.plan, "problem IS NOT 'damaged'"
        # Routes go last, so that each finds the record of its shell.
        items = plan.each(is_intact, by="instr(url, '#') > 0, position")
        for item in self._work.counted("writing", items, plan.count(is_intact)):
            for capture in self._source.allowed(stored.of_url(item.url)):
                # An inline image has no URL of its own, and is already in its page's record.
                has_url = capture.request or not inline.is_inline(item.url)
                if has_url and (capture.id == item.capture or not self._work.order.job):
                    yield from self._capture(item, capture)

    def spelling(self, url: str, stored: PlanRow) -> IndexEntry:
        """Write a redirect that no server sent, from another spelling of a URL to the `stored` one."""
        assert stored.seen
        start, fields = self._file.tell(), {"WARC-Date": _date(stored.seen), SPELLING_FIELD: "true"}
        head = _Head("302 Found", [("Content-Length", "0"), ("Location", stored.url)], "HTTP/1.1")
        record = self.create_warc_record(url, "response", io.BytesIO(), 0, "", fields, http_headers=head)
        self.write_record(record)
        digest = record.rec_headers["WARC-Payload-Digest"]
        return IndexEntry(url, stored.seen, 302, "unk", digest, start, self._file.tell() - start, stored.url, False)

    def _capture(self, item: PlanRow, capture: CatalogRow) -> Iterator[IndexEntry | PageEntry]:
        """Write one capture. If it was seen again later, it is written again with the last time."""
        is_planned = capture.id == item.capture
        path = item.path if is_planned else capture.sha256 and self._source.intact(capture.sha256)
        if not (path or capture.location):
            self._work.failed[f"{item.url} as of {capture.first_seen:%Y-%m-%d}"] = "damaged"
            return
        times = [capture.first_seen] if self._work.order.job else sorted({capture.first_seen, capture.last_seen})
        key = routes.without_route(item.url), capture.sha256
        for seen in times:
            fields = {"WARC-Date": _date(seen)} | ({SIGNED_IN_FIELD: "true"} if capture.signed_in else {})
            if _moves_within_the_browser(capture):
                self._write(RENDERED_PREFIX + item.url, "metadata", b"", fields | {LOCATION_FIELD: capture.location})
                continue
            if routes.route_of(item.url) and (held := self._pages.get(key)):
                fields |= {SHELL_FIELD: held.digest}
            else:
                held, entry = self._response(capture, Path(path) if path else None, seen, fields)
                fields |= {"WARC-Concurrent-To": held.id}
                yield entry
            if capture.request:
                self._request(held.url, capture.request, fields)
            if capture.rendered and (rendered := self._source.intact(capture.rendered)):
                self._write(RENDERED_PREFIX + item.url, "resource", packed.read(rendered), fields, formats.RENDERED)
            if capture.type == Type.PAGE:
                self._pages.setdefault(key, held)
                yield from [PageEntry(capture, held.seen)] * (seen == capture.first_seen and not item.is_part)
        if capture.sha256 not in self._repeated:
            self._originals.pop(capture.sha256, None)
            self._pages.pop(key, None)

    def _response(
        self, capture: CatalogRow, path: Path | None, seen: datetime, fields: dict[str, str]
    ) -> tuple[_Record, IndexEntry]:
        content, url, start = packed.content(path) if path else b"", capture.url.partition("#")[0], self._file.tell()
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        head = _head(capture, size)
        # Replay tools find a revisit's original by its URL alone, which does not name the response to a POST.
        original = self._originals.get(capture.sha256) if size and not capture.request else None
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as body:
            if original:
                own = fields | {"WARC-Refers-To": original.id}
                record = self.create_revisit_record(url, original.digest, original.url, _date(original.seen), head, own)
            else:
                record = self.create_warc_record(url, "response", body, size, "", dict(fields), http_headers=head)
            self.write_record(record)
        held = _Record(url, seen, record.rec_headers["WARC-Record-ID"], record.rec_headers["WARC-Payload-Digest"])
        if not capture.request:
            self._originals.setdefault(capture.sha256, held)
        mime, length = "warc/revisit" if original else capture.mime or "unk", self._file.tell() - start
        facts = capture.location, capture.type == Type.PAGE, capture.request
        return held, IndexEntry(url, seen, int(head.get_statuscode()), mime, held.digest, start, length, *facts)

    def _request(self, url: str, request: PostedRequest, fields: dict[str, str]) -> None:
        body, origin = base64.b64decode(request["body"]), urls.origin(url)
        headers = [("Host", origin.partition("://")[2]), ("Content-Length", str(len(body)))]
        if content_type := re.sub(r"[^ -~]", " ", request["content_type"]):
            headers.append(("Content-Type", content_type))
        head = _Head(f"POST {url.removeprefix(origin)} HTTP/1.1", headers, is_http_request=True)
        self._write(url, "request", body, fields | {SCRIPTED_FIELD: "true"}, head=head)

    def _write(
        self, url: str, type: str, body: bytes, fields: dict[str, str], mime: str = "", head: "_Head | None" = None
    ) -> None:
        self.write_record(self.create_warc_record(url, type, io.BytesIO(body), len(body), mime, fields, None, head))


def _moves_within_the_browser(capture: CatalogRow) -> bool:
    """Whether it is a redirect that HTTP cannot express: from a route, or from an app's URL to one of its routes."""
    if not capture.location or capture.request:
        return False
    return bool(routes.route_of(capture.url)) or routes.without_route(capture.location) == capture.url


def _date(time: datetime) -> str:
    return f"{time.isoformat(timespec='microseconds')}Z"


def _head(capture: CatalogRow, size: int) -> StatusAndHeaders:
    """The status line and headers. A body that came in ranges, or that a 304 confirmed, becomes one whole response."""
    whole = REDIRECTS if capture.location else RENDERABLE if capture.rendered else SUCCESS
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
