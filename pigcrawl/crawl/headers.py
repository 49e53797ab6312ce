"""Reading an answer's headers."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from scrapy.http import Headers

from pigcrawl.extract.headers import Stored

_RENEWED = ("Etag", "Last-Modified", "Date", "Expires", "Cache-Control")


def value(headers: Headers, name: str) -> str:
    return (headers.get(name) or b"").decode("latin-1").strip()


def pairs(headers: Headers) -> Stored:
    return [(name.decode("latin-1"), raw.decode("latin-1")) for name, values in headers.items() for raw in values]


def restored(old: Stored, renewal: Headers | None = None) -> Headers:
    """A stored copy's headers, with the news of a 304."""
    headers = Headers()
    for name, written in old:
        headers.appendlist(name, written.encode("latin-1"))
    for name in _RENEWED:
        if renewal and name in renewal:
            headers[name] = renewal[name]
    return headers


def modified(headers: Headers) -> str:
    """`Last-Modified`, unless the file could have changed again within that second (RFC 9110, 8.8.2.2)."""
    changed, sent = _time(headers, "Last-Modified"), _time(headers, "Date")
    return value(headers, "Last-Modified") if changed and (not sent or sent - changed >= timedelta(seconds=1)) else ""


def retry_after(headers: Headers) -> float | None:
    """In seconds. A date is measured against the server's own clock."""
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
