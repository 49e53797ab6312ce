"""Telling the requests that only ask for data from those that act for the user, or report on them."""

import re
from enum import StrEnum
from urllib.parse import unquote_plus

from pigcrawl.extract import acting, urls
from pigcrawl.extract.html import account

# Beside those in `acting`: what is a page to a link, but a command to a POST.
_WRITES = re.compile(r"(?:create|update|increment|order|subscription|reply|register|mark|(?:log|sign) ?(?:in|up))\b")
# The names of the fields in a query, a form or JSON; those that choose a part of a list; and those of a questionnaire.
_FIELD = re.compile(r"""(?:^|[?&\["]|name=")([\w.-]{1,40})(?:]?=|"\s*:|"\r)""")
_PAGING = re.compile(
    r"(?:\w+ )?(?:paged?|offset|cursor|skip|limit)(?: (?:no|num|number|index|size|token))?|p|pg|start(?: index| row)?"
    r"|after|before|filters?|sort\b.*|query|continuation.*"
)
_ANSWER = re.compile(r"\b(?:answers?|choices?|votes?|rating|step|agreed?|confirm(?:ed)?|e ?mail)\b")
_READS = re.compile(r"\b(?:get|list|search|query|load|fetch|more|pages?|slides?|results)\b")
_ACTION_FIELD = re.compile(r"""(?:^|[?&"])(?:action|op|cmd|method|wc-ajax)"?[=:] ?"?([\w.-]+)""")
_MUTATION = re.compile(rb'"query"\s*:\s*"(?:\s|\\[nrt])*mutation\b|^\s*mutation\b')
_BEACON = re.compile(
    r"/(?:collect|beacons?|track(?:ing|er)?|analytics|telemetry|rum|pixel|ping|hit|log|page.?views?|impressions?"
    r"|views?.?count(?:er)?|count.?(?:view|visit)|incr"
    r"|envelope|matomo|piwik|api/event|csp-report|(?:cookie.?)?consents?(?:.?receipts?)?)(?:\.(?:php|gif|png))?/?$",
    re.I,
)
_EVENT = re.compile(rb'(?:^|[&"])(?:event|type|name|n|t)"?[=:] ?"?(?:page_?view|impression|heartbeat)\b', re.I)
_COUNTER = re.compile(rb"(?:^|&)action=[\w-]*(?:pvc|post_?views?|views?_count|track_(?:view|visit)|_hit\b)", re.I)
_OF_THE_VISITOR = re.compile(r"refer+er|screen(?: \w+)?|viewport|resolution|ua|user ?agent|(?:visitor|anonymous) id")
# A GET for a track or a log asks for one, unless its query describes the visit.
_MAY_BE_DATA = re.compile(r"/(?:track|log|event|analytics)/?\?")
_OF_THE_VISIT = re.compile(r"[?&](?:url|u|dl|page(?!=\d)|path|ref|referrer|event|e|idsite|tid|cid|uid|sid)=", re.I)
_READ = 4096


class Cause(StrEnum):
    """What was last done on a page that makes a request."""

    LOADING = "loading"
    #: A press on a control that can only reveal.
    REVEALING = "revealing"
    #: A press on "next", which turns a list's page, but may as well send an answer.
    GOING_ON = "going on"


def is_beacon(url: str, body: bytes | None = None) -> bool:
    """Whether a request that a script has made only reports on the visit. A GET has no `body`."""
    if body is None and ("?" not in url or (_MAY_BE_DATA.search(url) and not _OF_THE_VISIT.search(url))):
        return False
    start = (body or b"")[:_READ]
    if _BEACON.search(urls.path(url)) or _EVENT.search(start) or _COUNTER.search(start):
        return True
    fields = _fields(url, start) if body is not None else []
    return len(set(filter(_OF_THE_VISITOR.fullmatch, fields))) > 1 and not any(map(_PAGING.fullmatch, fields))


def acts(method: str, url: str, body: bytes, cause: Cause, *, is_known: bool = False) -> bool:
    """Whether a request other than a GET shows signs of changing something. Only a POST may just ask for data.

    It `is_known` if the page has posted to that path as it loaded.
    """
    if method != "POST" or account.is_sign_out(url, signed_in=True) or _MUTATION.search(body):
        return True
    *folders, last = re.sub(r"(?:/\d*)+$", "", urls.path(url)).split("/")
    # A longer name is that of a page, which may have any word in it.
    if any(acting.names_action(each) for each in folders if acting.words(each).count(" ") < 2):
        return True
    verbs, fields = _ACTION_FIELD.findall(_text(url, body)), _fields(url, body)
    # A plug-in puts its own name before the verb.
    if any(map(_writes, [last, *verbs, *(acting.words(each).partition(" ")[2] for each in verbs)])):
        return True
    is_for_a_list = cause == Cause.LOADING or is_known or any(map(_PAGING.fullmatch, fields))
    if cause == Cause.GOING_ON:
        reads = is_for_a_list or _READS.search(acting.words(" ".join([*folders[-1:], last, *verbs])))
        return not reads or any(map(_ANSWER.search, fields))
    # A POST to `/orders` places one, or asks for them.
    return not is_for_a_list and _writes(last.removesuffix("s"))


def _writes(name: str) -> bool:
    return bool(acting.is_command(name) or _WRITES.match(acting.words(name)))


def _fields(url: str, body: bytes) -> list[str]:
    return [acting.words(name) for name in _FIELD.findall(_text(url, body))]


def _text(url: str, body: bytes) -> str:
    return unquote_plus(f"{url}&{body[:_READ].decode(errors='replace')}")
