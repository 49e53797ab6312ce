"""Bringing together the records of one exchange, which a tool with many connections may have written apart."""

from collections import deque
from collections.abc import Iterable, Iterator

from pigcrawl.extract.http.warcs import RENDERED_PREFIX, SPELLING_FIELD
from pigcrawl.ingest.containers import Damage
from pigcrawl.ingest.records import Record

#: Any of a `request`, its `answer`, and our record of the page as it was `rendered`.
Exchange = dict[str, Record]

_ANSWERS = ("response", "revisit", "resource")
# So many exchanges wait for their other records.
_OPEN = 32


def exchanges(records: Iterable[Record | Damage]) -> Iterator[Exchange | Damage]:
    """Those that took place on the web, in order. Other records are discarded."""
    waiting: deque[tuple[str, Exchange]] = deque()
    for record in records:
        if isinstance(record, Damage):
            yield record
            continue
        url = record.target.removeprefix(RENDERED_PREFIX)
        part = "rendered" if url != record.target else "answer" if record.type in _ANSWERS else record.type
        is_of_the_web = url.lower().startswith(("http://", "https://")) and not record.fields.get_header(SPELLING_FIELD)
        if part not in ("rendered", "answer", "request") or not is_of_the_web:
            record.body.discard()
        elif own := _own(record, [each for other, each in waiting if other == url and part not in each]):
            own[part] = record
        else:
            waiting.append((url, {part: record}))
        if len(waiting) > _OPEN:
            yield waiting.popleft()[1]
    yield from (exchange for _, exchange in waiting)


def _own(record: Record, candidates: list[Exchange]) -> Exchange | None:
    """The one that it names or that names it. Where none is named, answers are in the order of their requests."""
    for exchange in candidates:
        if any(_id(a) in _named(b) for other in exchange.values() for a, b in ((record, other), (other, record))):
            return exchange
    candidates = candidates if record.type in _ANSWERS else candidates[::-1]
    return next((each for each in candidates if not any(map(_named, (record, *each.values())))), None)


def _id(record: Record) -> str:
    return str(record.fields.get_header("WARC-Record-ID"))


def _named(record: Record) -> list[str]:
    return [value for name, value in record.fields.headers if name.lower() == "warc-concurrent-to"]
