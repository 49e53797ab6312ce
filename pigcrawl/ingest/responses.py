"""Turns a WARC's records into responses, in the form that a crawl would have received them."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pigcrawl.extract import formats, urls
from pigcrawl.extract.http import headers
from pigcrawl.extract.http.warcs import LOCATION_FIELD, RENDERED_PREFIX, SCRIPTED_FIELD, SHELL_FIELD, SIGNED_IN_FIELD
from pigcrawl.extract.urls import identity, routes
from pigcrawl.ingest.bodies import RefusalError, unpacked
from pigcrawl.ingest.containers import Damage
from pigcrawl.ingest.cookies import CookieOrigins, Cookies, has_password, sent_with, unknown_at
from pigcrawl.ingest.exchanges import Exchange, exchanges, stands_alone
from pigcrawl.ingest.records import WarcRecord
from pigcrawl.items import Outcome, PostedRequest
from pigcrawl.store.catalog.catalog import now
from pigcrawl.store.vault.body import Body


@dataclass
class ArchivedResponse:
    """One response from an archive: a body, a redirect, a revisit, or a reason to keep nothing."""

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
    #: For a revisit record, which has no body: the URL of the original record, and its time if that is given.
    refers_to: tuple[str, datetime | None] | None = None
    signed_in: bool = False
    #: The request's cookies, which may or may not be a signed-in user's. They are never stored.
    cookies: Cookies = frozenset()
    #: The request is in the archive, and had neither such cookies nor a password.
    is_anonymous: bool = False
    #: For a revisit record: the URL of the capture that has its bytes, if that capture may turn out to be private.
    copy_of: str | None = None
    #: For the response to a POST of a page's script.
    request: PostedRequest | None = None

    @property
    def content_type(self) -> str:
        return dict(self.headers).get("Content-Type", "")

    def discard(self) -> None:
        for body in filter(None, (self.body, self.rendered)):
            body.discard()


def responses(
    records: Iterable[WarcRecord | Damage], spool: Path, origins: CookieOrigins
) -> Iterator[ArchivedResponse | Damage]:
    """Yield the response to each GET and to our own POSTs, and each piece of damage. `origins` notes every request."""
    for exchange in exchanges(records):
        yield from [exchange] if isinstance(exchange, Damage) else _of_exchange(exchange, spool, origins)


def _of_exchange(exchange: Exchange, spool: Path, origins: CookieOrigins) -> Iterator[ArchivedResponse | Damage]:
    record, request = exchange.get("response"), exchange.get("request")
    first = next(iter(exchange.values()))
    if stands_alone(first):
        yield _without_a_request(first)
        return
    url = urls.resolve(target := (record or first).target, target)
    seen = _parse_date((record or first).fields.get_header("WARC-Date"))
    posted = _posted(request) if request else None
    if request:
        request.body.discard()
        request = request if request.http else None
    if request and url:
        origins.note(url, seen or now(), request, record)
    # The response to a POST is not the content of its URL. Another tool's may be a form, with a password in it.
    if not (record and url) or (request and request.http.protocol.upper() != "GET" and not posted):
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
    response = ArchivedResponse(identity.without_session(url), min(seen, now()), int(status), stored)
    response.digest = record.fields.get_header("WARC-Payload-Digest", "")
    if rendered := exchange.get("rendered"):
        response.rendered = rendered.body
        response.url = routes.resolve(response.url, routes.route_of(rendered.target)) or response.url
    response.signed_in = bool(has_password(request or record) or record.fields.get_header(SIGNED_IN_FIELD))
    # Our own WARC has no requests, but marks what was signed in.
    response.cookies = sent_with(request) if request else frozenset() if record.is_ours else unknown_at(url)
    response.is_anonymous = bool(request and not (response.cookies or response.signed_in))
    try:
        _fill(response, record, spool)
    except RefusalError as refusal:
        response.refusal = refusal.args
    if response.body is not record.body:
        record.body.discard()
    if posted:
        response.url, response.request = identity.within(response.url, base64.b64decode(posted["body"])), posted
    yield response


def _posted(request: WarcRecord) -> PostedRequest | None:
    """The request's body, if a crawl of ours sent it for a page's script."""
    if not (request.http and request.fields.get_header(SCRIPTED_FIELD)) or request.body.size > formats.PAGE_LIMIT:
        return None
    body = base64.b64encode(request.body.read()).decode()
    return {"content_type": request.http.get_header("Content-Type", ""), "body": body}


def _without_a_request(record: WarcRecord) -> ArchivedResponse | Damage:
    """A route, which is read as a revisit of its app's shell, or a redirect that only the browser made."""
    field, target = record.fields.get_header, record.target.removeprefix(RENDERED_PREFIX)
    url, seen = routes.resolve(target, target), _parse_date(field("WARC-Date"))
    location = routes.resolve(target, field(LOCATION_FIELD)) if field(LOCATION_FIELD) else None
    if not (url and seen and (location or field(SHELL_FIELD))):
        record.body.discard()
        return Damage("", "it has no proper date or URL", target)
    response = ArchivedResponse(url, min(seen, now()), 200, [], signed_in=bool(field(SIGNED_IN_FIELD)))
    if location:
        record.body.discard()
        response.location = location
    else:
        response.rendered, response.digest = record.body, field(SHELL_FIELD)
        response.refers_to = routes.without_route(url), None
    return response


def _fill(response: ArchivedResponse, record: WarcRecord, spool: Path) -> None:
    sent = dict(response.headers)
    if response.status in headers.REDIRECTS and "Location" in sent:
        target = routes.resolve(response.url, record.http.get_header("Location"))
        response.location = target and identity.clean(target, response.url).url
        if response.location in (None, response.url):
            raise RefusalError(Outcome.FAILED, "redirect_loop" if target else "bad_redirect")
        return
    whole = re.fullmatch(r"bytes 0-(\d{1,18})/(\d{1,18})", sent.get("Content-Range", ""))
    if response.status == 206 and not (whole and int(whole[1]) + 1 == int(whole[2])):
        raise RefusalError(Outcome.FAILED, "cut_off")
    whole_statuses = headers.RENDERABLE if response.rendered else headers.SUCCESS
    if response.status not in (*whole_statuses, 206, 304):
        raise RefusalError(Outcome.FAILED, f"http_{response.status}")
    if record.type == "revisit" or response.status == 304:
        named = record.fields.get_header("WARC-Refers-To-Target-URI", "").strip("<>")
        then = _parse_date(record.fields.get_header("WARC-Refers-To-Date"))
        response.refers_to = identity.without_session(urls.resolve(named, named) or response.url), then
        if response.status == 304 or "server-not-modified" in record.fields.get_header("WARC-Profile", ""):
            response.digest = ""
    elif record.fields.get_header("WARC-Truncated") or record.fields.get_header("WARC-Segment-Number"):
        raise RefusalError(Outcome.FAILED, "cut_off")
    else:
        response.body = unpacked(record.body, response.headers, response.url, spool)
    response.status = response.status if response.status in whole_statuses else 200


def _parse_date(written: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(written or "")
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
