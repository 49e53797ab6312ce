"""Reads the records of a WARC stream. warcio parses each one, but its own iterator stops at the first damage."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader

from pigcrawl.extract.http.unpacking import UnpackingError
from pigcrawl.extract.http.warcs import SOFTWARE
from pigcrawl.ingest import containers
from pigcrawl.ingest.containers import Damage, WarcStream
from pigcrawl.store.vault.body import Body

_FIRST_LINE = re.compile(rb"WARC/(?:1\.[01]|0\.1[78])\r?\n$")
_WITH_A_BODY = ("response", "resource", "request", "warcinfo")
_CAUSES = {"cut_off": "it is cut short", "bad_response": "it cannot be unpacked"}


@dataclass
class WarcRecord:
    """One record of a WARC file."""

    type: str
    target: str
    #: The WARC headers, and the HTTP headers if the record has any. Both are warcio's `StatusAndHeaders`.
    fields: Any
    http: Any
    #: The payload, still chunked and compressed as it was sent. The caller must discard it.
    body: Body
    #: It follows a warcinfo record of pigcrawl's.
    is_ours: bool = False


class _BadRecordError(Exception):
    pass


def records(file: IO[bytes], name: str, spool: Path) -> Iterator[WarcRecord | Damage]:
    for stream in containers.streams(file, name):
        if isinstance(stream, Damage):
            yield stream
            continue
        reader = _Reader(stream, spool)
        try:
            yield from reader.each()
        except (UnpackingError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
            yield Damage(stream.label, _CAUSES.get(str(error), _CAUSES["bad_response"]), reader.target)


class _Reader:
    def __init__(self, stream: WarcStream, spool: Path) -> None:
        self._stream, self._spool = stream, spool
        self._loader = ArcWarcRecordLoader(verify_http=False)
        self._line, self._is_ours = b"", False
        #: The target URI of the record that is being read.
        self.target: str | None = None

    def each(self) -> Iterator[WarcRecord | Damage]:
        stream = self._stream
        self._skip_blank_lines()
        while self._line:
            after, body, self.target = stream.tell(), Body(self._spool), None
            place = f"{stream.label} at byte {after - len(self._line):,}" if stream.seekable() else stream.label
            try:
                record = self._read(body)
            except _BadRecordError as error:
                body.discard()
                # A wrong length may have swallowed good records.
                if stream.seekable():
                    stream.seek(after)
                    self._line = b"\n"
                while self._line and not _FIRST_LINE.search(self._line[-12:]):
                    self._line = stream.readline()
                self._line = self._line[self._line.rfind(b"WARC/") :]
                may_have_taken = ", and may have taken the next with it" * bool(self._line and not stream.seekable())
                yield Damage(place, f"{error}{may_have_taken}", self.target)
            except BaseException:
                body.discard()
                raise
            else:
                self.target = None
                yield record

    def _read(self, body: Body) -> WarcRecord:
        """Read the next record, and write its payload to `body`. Raises _BadRecordError."""
        line, self._line = self._line, b"\n"
        if not _FIRST_LINE.match(line):
            self._line = line
            raise _BadRecordError("no record starts there")
        try:
            parsed = self._loader.parse_record_stream(self._stream, line, "warc", check_digests=True)
            self.target = parsed.rec_headers.get_header("WARC-Target-URI")
            if not (parsed.rec_headers.get_header("Content-Length") or "").isdecimal():
                raise _BadRecordError("it has no length")
            # An interim response, such as 100 Continue, comes before the real one.
            while parsed.rec_type == "response" and parsed.http_headers and parsed.http_headers.statusline[:2] == "10":
                if not parsed.raw_stream.limit or parsed.http_headers.get_statuscode() == "101":
                    break
                parsed.http_headers = self._loader.http_parser.parse(parsed.raw_stream)
            while chunk := parsed.raw_stream.read(2**18):
                if parsed.rec_type in _WITH_A_BODY:
                    body.write(chunk)
        except (ArchiveLoadFailed, EOFError, ValueError, AttributeError):
            raise _BadRecordError("its header cannot be read") from None
        if parsed.raw_stream.limit:
            raise _BadRecordError(_CAUSES["cut_off"])
        # Tools disagree on whether a payload digest covers the chunked or the unchunked bytes.
        has_digest = bool(parsed.rec_headers.get_header("WARC-Block-Digest"))
        is_chunked = parsed.http_headers and parsed.http_headers.get_header("Transfer-Encoding")
        decisive = "block digest" if has_digest or is_chunked else "payload digest"
        if any(problem.startswith(decisive) for problem in parsed.digest_checker.problems):
            raise _BadRecordError("its digest does not match")
        self._skip_blank_lines()
        if self._line and not has_digest and not _FIRST_LINE.match(self._line):
            raise _BadRecordError("its length is wrong")
        if parsed.rec_type == "warcinfo":
            self._is_ours = f"software: {SOFTWARE}".encode() in body.head
        fields, http = parsed.rec_headers, parsed.http_headers
        return WarcRecord(parsed.rec_type, self.target or "", fields, http, body, self._is_ours)

    def _skip_blank_lines(self) -> None:
        while (line := self._stream.readline()) and not line.strip(b"\0\r\n \t"):
            pass
        self._line = line
