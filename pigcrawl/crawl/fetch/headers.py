"""Reading a response's headers."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from scrapy.http import Headers

from pigcrawl.extract.http.headers import Stored

_RENEWED = ("Etag", "Last-Modified", "Date", "Expires", "Cache-Control")


class Received(Headers):
    """Faster `Headers`. Scrapy's class checks each name and value again whenever they are copied or listed."""

    def __init__(self, seq: Any = None, encoding: str = "utf-8", *, raw: Iterable[tuple[bytes, bytes]] = ()) -> None:
        super().__init__(seq, encoding)
        for name, written in raw:
            dict.setdefault(self, name.title(), []).append(written)

    def items(self) -> Iterable[tuple[bytes, list[bytes]]]:  # type: ignore[override]
        return dict.items(self)


def value(headers: Headers, name: str) -> str:
    """A header's value, or its last if there are several."""
    values = dict.get(headers, name.title().encode())
    return str(values[-1].decode("latin-1").strip()) if values else ""


def is_chunked(headers: Headers) -> bool:
    """Whether the body comes in chunks. Any `Content-Length` then means nothing."""
    return b"chunked" in b"".join(dict.get(headers, b"Transfer-Encoding", ())).lower()


def pairs(headers: Headers) -> Stored:
    return [(name.decode("latin-1"), raw.decode("latin-1")) for name, values in headers.items() for raw in values]


def restored(old: Stored, renewal: Headers | None = None) -> Headers:
    """A stored capture's headers, updated by those of a 304."""
    headers = Received(raw=((name.encode(), written.encode("latin-1")) for name, written in old))
    for name in _RENEWED:
        if renewal and name in renewal:
            headers[name] = renewal[name]
    return headers


def modified(headers: Headers) -> str:
    """`Last-Modified`, unless the file could have changed again within that second (RFC 9110, 8.8.2.2)."""
    changed, sent = _time(headers, "Last-Modified"), _time(headers, "Date")
    return value(headers, "Last-Modified") if changed and (not sent or sent - changed >= timedelta(seconds=1)) else ""


def retry_after(headers: Headers) -> float | None:
    """`Retry-After` in seconds. A date is measured against the server's own clock."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", written := value(headers, "Retry-After")):
        return min(float(written), 1e9)
    until = _time(headers, "Retry-After")
    return max(0, (until - (_time(headers, "Date") or datetime.now(UTC))).total_seconds()) if until else None


def _time(headers: Headers, name: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(value(headers, name))
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
