"""Telling a page that was cut short, where neither a length nor a broken connection shows it."""

import re

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.transfer import Transfer
from pigcrawl.items import Outcome, Type

_START, _END = re.compile(rb"<(?:html|body)[\s>]", re.I), re.compile(rb"</(?:html|body|frameset)\s*>", re.I)
_WITHIN_A_TAG = re.compile(rb"<[a-zA-Z/][^<>]{0,2000}\Z")
_SCRIPT_DIED = re.compile(rb"Fatal error(?:</b>)?: ")
_TAIL = 200


async def check(transfer: Transfer) -> None:
    """Raise Refusal for a page that was cut short. HTML may leave its end tags out, so that alone proves nothing."""
    body, previous = transfer.body.read(), transfer.previous
    if _END.search(body[-2000:]) or _END.search(body) or (previous and previous.sha256 == transfer.body.sha256):
        return
    has_start, old = _START.search(transfer.body.head), None
    if previous and previous.type == Type.PAGE and (has_start or not transfer.is_framed):
        old = await previous.read()
    if old and _stops_within(old, body) and (_END.search(old) or not transfer.is_framed):
        raise Refusal(Outcome.FAILED, "cut_off")
    if has_start and _SCRIPT_DIED.search(body[-2000:]):
        raise Refusal(Outcome.FAILED, "cut_off")
    if transfer.is_framed or not has_start:
        return
    # A connection that breaks does so in another place the next time, or not at all.
    is_steady, transfer.doubted = transfer.doubted == _ending(body), _ending(body)
    if not is_steady or _WITHIN_A_TAG.search(body[-2000:]):
        raise Refusal(Outcome.FAILED, "cut_off")


def _stops_within(old: bytes, new: bytes) -> bool:
    """Whether `new` ends at a place where `old` goes on with more than tags."""
    place = old.find(tail := new[-_TAIL:], max(0, len(new) // 2 - _TAIL))
    rest = b"" if place < 0 or old.rstrip().endswith(tail.rstrip()) else old[place + len(tail) :]
    return bool(re.sub(rb"</?\w{1,10}>|\s", b"", rest[:10_000]))


def _ending(body: bytes) -> bytes:
    """The last bytes without their digits, since a page may end with the time that it took."""
    return re.sub(rb"\d", b"", body[-_TAIL:])[-_TAIL // 4 :]
