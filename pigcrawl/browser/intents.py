"""Telling the requests that only ask for data from those that act for the user, or report on them."""

import re
from urllib.parse import unquote_plus

from pigcrawl.extract import acting, urls
from pigcrawl.extract.html import account

# Beside those in `acting`: what is a page to a link, but a command to a POST.
_WRITES = re.compile(r"(?:create|update|increment|order|subscription|reply|register|mark|(?:log|sign) ?(?:in|up))\b")
_ACTION_FIELD = re.compile(r"""(?:^|[?&"])(?:action|op|cmd|method|wc-ajax)"?[=:] ?"?([\w.-]+)""")
_MUTATION = re.compile(rb'"query"\s*:\s*"(?:\s|\\[nrt])*mutation\b|^\s*mutation\b')
_BEACON = re.compile(
    r"/(?:collect|beacons?|track(?:ing|er)?|analytics|telemetry|rum|pixel|ping|hit|log|page.?views?|impressions?"
    r"|envelope|matomo|piwik|api/event|csp-report|(?:cookie.?)?consents?(?:.?receipts?)?)(?:\.(?:php|gif|png))?/?$",
    re.I,
)
_EVENT = re.compile(rb'(?:^|[&"])(?:event|type|name|n|t)"?[=:] ?"?(?:page_?view|impression|heartbeat)\b', re.I)
_COUNTER = re.compile(rb"(?:^|&)action=[\w-]*(?:pvc|post_?views?|views?_count|track_(?:view|visit)|_hit\b)", re.I)
# A GET for a track or a log asks for one, unless its query describes the visit.
_MAY_BE_DATA = re.compile(r"/(?:track|log|event|analytics)/?\?")
_OF_THE_VISIT = re.compile(r"[?&](?:url|u|dl|page(?!=\d)|path|ref|referrer|event|e|idsite|tid|cid|uid|sid)=", re.I)
_READ = 4096


def is_beacon(url: str, body: bytes | None = None) -> bool:
    """Whether a request that a script has made only reports on the visit. A GET has no `body`."""
    if body is None and ("?" not in url or (_MAY_BE_DATA.search(url) and not _OF_THE_VISIT.search(url))):
        return False
    start = (body or b"")[:_READ]
    return bool(_BEACON.search(urls.path(url)) or _EVENT.search(start) or _COUNTER.search(start))


def acts(method: str, url: str, body: bytes) -> bool:
    """Whether a request other than a GET shows signs of changing something. Only a POST may just ask for data."""
    if method != "POST" or account.is_sign_out(url, signed_in=True) or _MUTATION.search(body):
        return True
    *folders, last = re.sub(r"(?:/\d*)+$", "", urls.path(url)).split("/")
    # A longer name is that of a page, which may have any word in it.
    if any(acting.names_action(each) for each in folders if acting.words(each).count(" ") < 2):
        return True
    fields = _ACTION_FIELD.findall(unquote_plus(f"{url}&{body[:_READ].decode(errors='replace')}"))
    # A plug-in puts its own name before the verb.
    names = [last, last.removesuffix("s"), *fields, *(acting.words(each).partition(" ")[2] for each in fields)]
    return any(acting.is_command(name) or _WRITES.match(acting.words(name)) for name in names)
