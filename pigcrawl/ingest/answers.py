"""From a WARC's records to what each address answered, as a crawl would have had it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pigcrawl.extract import urls
from pigcrawl.extract.http import headers
from pigcrawl.extract.http.warcs import SIGNED_IN_FIELD
from pigcrawl.extract.urls import identity
from pigcrawl.ingest.bodies import RefusalError, unpacked
from pigcrawl.ingest.containers import Damage
from pigcrawl.ingest.cookies import Cookies, Jar, has_password, sent_with
from pigcrawl.ingest.exchanges import Exchange, exchanges
from pigcrawl.ingest.records import Record
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.catalog import now
from pigcrawl.store.vault.body import Body


@dataclass
class Answer:
    url: str
    seen: datetime
    status: int
    headers: headers.Stored
    body: Body | None = None
    rendered: Body | None = None
    location: str | None = None
    #: The outcome and the reason, if there is nothing to keep.
    refusal: tuple[Outcome, str] | None = None
    #: The digest that its record gives for the payload.
    digest: str = ""
    #: For a revisit record, which has no body: the address of the one that has, and its time if that is given.
    refers_to: tuple[str, datetime | None] | None = None
    signed_in: bool = False
    #: Those of the request, which may or may not be a member's. They are never stored.
    cookies: Cookies = frozenset()
    #: Its request is in the archive, and had neither such cookies nor a password.
    is_anonymous: bool = False
    #: For a revisit record: the URL of a capture from this import that has its bytes, and may prove to be a member's.
    copy_of: str | None = None

    @property
    def content_type(self) -> str:
        return dict(self.headers).get("Content-Type", "")

    def discard(self) -> None:
        for body in filter(None, (self.body, self.rendered)):
            body.discard()


def answers(records: Iterable[Record | Damage], spool: Path, jar: Jar) -> Iterator[Answer | Damage]:
    """The `jar` is told of every request."""
    for exchange in exchanges(records):
        yield from [exchange] if isinstance(exchange, Damage) else _of_exchange(exchange, spool, jar)


def _of_exchange(exchange: Exchange, spool: Path, jar: Jar) -> Iterator[Answer | Damage]:
    record, request = exchange.get("answer"), exchange.get("request")
    first = next(iter(exchange.values()))
    url = urls.resolve(target := (record or first).target, target)
    seen = _moment((record or first).fields.get_header("WARC-Date"))
    if request:
        request.body.discard()
        request = request if request.http else None
    if request and url:
        jar.note(url, seen or now(), request, record)
    # What a POST got is not what is at its address.
    if not (record and url) or (request and request.http.protocol.upper() != "GET"):
        for each in exchange.values():
            each.body.discard()
        return
    pairs = record.http.headers if record.http else [("Content-Type", record.fields.get_header("Content-Type", ""))]
    status = record.http.get_statuscode() if record.http else "200" * (record.type != "response")
    if not (seen and re.fullmatch("[1-5][0-9][0-9]", status)):
        record.body.discard()
        yield Damage("", "it has no proper date or status", record.target)
        return
    pairs = [] if record.type == "revisit" and not record.http else pairs
    stored = headers.stored(((name.title(), value.encode().decode("latin-1")) for name, value in pairs), url)
    answer = Answer(identity.without_session(url), min(seen, now()), int(status), stored)
    answer.digest = record.fields.get_header("WARC-Payload-Digest", "")
    answer.rendered = exchange["rendered"].body if "rendered" in exchange else None
    answer.signed_in = bool(has_password(request or record) or record.fields.get_header(SIGNED_IN_FIELD))
    answer.cookies = sent_with(request) if request else frozenset()
    answer.is_anonymous = bool(request and not (answer.cookies or answer.signed_in))
    try:
        _fill(answer, record, spool)
    except RefusalError as refusal:
        answer.refusal = refusal.args
    if answer.body is not record.body:
        record.body.discard()
    yield answer


def _fill(answer: Answer, record: Record, spool: Path) -> None:
    said = dict(answer.headers)
    if answer.status in headers.REDIRECTS and "Location" in said:
        target = urls.resolve(answer.url, record.http.get_header("Location"))
        answer.location = target and identity.clean(target, answer.url).url
        if answer.location in (None, answer.url):
            raise RefusalError(Outcome.FAILED, "redirect_loop" if target else "bad_redirect")
        return
    whole = re.fullmatch(r"bytes 0-(\d{1,18})/(\d{1,18})", said.get("Content-Range", ""))
    if answer.status == 206 and not (whole and int(whole[1]) + 1 == int(whole[2])):
        raise RefusalError(Outcome.FAILED, "cut_off")
    if answer.status not in (*headers.SUCCESS, 206, 304):
        raise RefusalError(Outcome.FAILED, f"http_{answer.status}")
    if record.type == "revisit" or answer.status == 304:
        named = record.fields.get_header("WARC-Refers-To-Target-URI", "").strip("<>")
        then = _moment(record.fields.get_header("WARC-Refers-To-Date"))
        answer.refers_to = identity.without_session(urls.resolve(named, named) or answer.url), then
        if answer.status == 304 or "server-not-modified" in record.fields.get_header("WARC-Profile", ""):
            answer.digest = ""
    elif record.fields.get_header("WARC-Truncated") or record.fields.get_header("WARC-Segment-Number"):
        raise RefusalError(Outcome.FAILED, "cut_off")
    else:
        answer.body = unpacked(record.body, answer.headers, answer.url, spool)
    answer.status = answer.status if answer.status in headers.SUCCESS else 200


def _moment(written: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(written or "")
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
