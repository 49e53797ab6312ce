"""Groups WARC records into HTTP exchanges. A tool with many connections may write an exchange's records far apart."""

from collections import deque
from collections.abc import Iterable, Iterator

from pigcrawl.extract.http.warcs import LOCATION_FIELD, RENDERED_PREFIX, SHELL_FIELD, SPELLING_FIELD
from pigcrawl.extract.urls import routes
from pigcrawl.ingest.containers import Damage
from pigcrawl.ingest.records import WarcRecord

#: An exchange's records, by the keys `request`, `response` and `rendered` (our own record of the rendered page).
Exchange = dict[str, WarcRecord]

_RESPONSES = ("response", "revisit", "resource")
# At most this many exchanges wait for their other records.
_OPEN = 32


def exchanges(records: Iterable[WarcRecord | Damage]) -> Iterator[Exchange | Damage]:
    """Yield the http and https exchanges, in order. Other records are discarded."""
    waiting: deque[tuple[str, Exchange]] = deque()
    for record in records:
        if isinstance(record, Damage):
            yield record
            continue
        url = record.target.removeprefix(RENDERED_PREFIX)
        part = "rendered" if url != record.target else "response" if record.type in _RESPONSES else record.type
        is_http = url.lower().startswith(("http://", "https://")) and not record.fields.get_header(SPELLING_FIELD)
        url = routes.without_route(url)
        if part not in ("rendered", "response", "request") or not is_http:
            record.body.discard()
        elif stands_alone(record):
            waiting.append(("", {part: record}))
        elif own := _exchange_of(record, [each for other, each in waiting if other == url and part not in each]):
            own[part] = record
        else:
            waiting.append((url, {part: record}))
        if len(waiting) > _OPEN:
            yield waiting.popleft()[1]
    yield from (exchange for _, exchange in waiting)


def stands_alone(record: WarcRecord) -> bool:
    """Whether it is our own record of a route or a redirect that needed no request, and so has no response record."""
    return record.target.startswith(RENDERED_PREFIX) and any(
        map(record.fields.get_header, (SHELL_FIELD, LOCATION_FIELD))
    )


def _exchange_of(record: WarcRecord, candidates: list[Exchange]) -> Exchange | None:
    """The exchange that `WARC-Concurrent-To` links the record to. Without links, responses pair up in request order."""
    for exchange in candidates:
        if any(_id(a) in _linked_ids(b) for other in exchange.values() for a, b in ((record, other), (other, record))):
            return exchange
    candidates = candidates if record.type in _RESPONSES else candidates[::-1]
    return next((each for each in candidates if not any(map(_linked_ids, (record, *each.values())))), None)


def _id(record: WarcRecord) -> str:
    return str(record.fields.get_header("WARC-Record-ID"))


def _linked_ids(record: WarcRecord) -> list[str]:
    return [value for name, value in record.fields.headers if name.lower() == "warc-concurrent-to"]
