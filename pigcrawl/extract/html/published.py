"""When a page says that it was published."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.html import text

_STATED = (
    "meta:is([property='article:published_time'], [name='article:published_time'], [name=pubdate], [name=date])",
    "[itemprop~=datePublished]",
    ":is(.dt-published, .published, [pubdate], .entry-date, .post-date, [class*=post-date] > time)",
)
_IN_JSON = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
_OF_THE_ARTICLE = (
    "*:is(article, main) time[datetime]:not([class*=comment] *, [itemprop=dateModified], .updated, aside *)"
)
_DATE_LINES = (
    ":is(time, .post-meta, .post-date, .entry-date, .date-header, .date):not([class*=comment] *, aside *, li *)"
)
_WRITTEN = re.compile(
    r"[A-Z][a-z]+ \d\d?(?:\w\w)?,? \d{4}|\d\d?(?:\w\w)? [A-Z][a-z]+,? \d{4}|\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{4}"
)
_FORMS = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y", "%Y-%m-%d", "%d.%m.%Y")
_IN_URL = re.compile(r"/((?:19|20)\d\d)[/-](0[1-9]|1[0-2])(?:[/-](0[1-9]|[12]\d|3[01]))?[/-](?=.*[^\W\d])")


def published(tree: LexborHTMLParser, url: str) -> datetime | None:
    """In UTC, if the page gives its time zone. Metadata comes before the URL, and that before a date in words."""

    def said(selector: str) -> list[str]:
        return [node.attrs.sget(name) for node in tree.css(selector)[:1] for name in ("content", "datetime", "title")]

    in_json = (
        date for node in tree.css("script[type='application/ld+json']") for date in _IN_JSON.findall(node.text())
    )
    in_url = (f"{year}-{month}-{day or '01'}" for year, month, day in _IN_URL.findall(url))
    for written in (*said(_STATED[0]), *in_json, *said(_STATED[1]), *said(_STATED[2]), *said(_OF_THE_ARTICLE), *in_url):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(written.strip())
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return next(filter(None, map(_written_out, tree.css(_DATE_LINES)[:3])), None)


def _written_out(node: LexborNode) -> datetime | None:
    if not (found := _WRITTEN.search(text.words(node)[:200])):
        return None
    for form in _FORMS:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r",|(?<=\d)(?:st|nd|rd|th)\b", "", found[0]), form)
    return None
