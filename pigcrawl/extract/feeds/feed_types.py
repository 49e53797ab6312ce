"""The types for feeds and sitemaps, and repairs for the broken XML that sites serve."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from html.entities import html5
from typing import Literal

from pigcrawl.extract.html import text
from pigcrawl.extract.references import Reference
from pigcrawl.items import Context

_START = re.compile(
    r"<!--.*?-->|(?P<page><html[\s>]|<!doctype\s+html)|<(?:\w+:)?(?P<root>rss|feed|RDF|urlset|sitemapindex|entry)[\s>]",
    re.S | re.I,
)
_DECLARES = re.compile(rb"(?:\xef\xbb\xbf)?\s*<\?xml[^>]*encoding")
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(\w+;)|#(\d{1,7});|#x([\da-fA-F]{1,6});)?", re.S)


@dataclass(slots=True)
class FeedItem:
    """One entry of a feed or a sitemap. Its dates are in UTC, as ISO 8601."""

    url: str | None
    #: Identifies an entry that has no URL.
    id: str = field(default="", kw_only=True)
    title: str = ""
    author: str = ""
    published: str = ""
    updated: str = ""
    #: The entry's text, if the feed includes it.
    text: str = ""
    media: list[tuple[Reference, Context]] = field(default_factory=list)


@dataclass
class Feed:
    """A parsed feed or sitemap."""

    kind: Literal["feed", "sitemap"]
    title: str = ""
    entries: list[FeedItem] = field(default_factory=list)
    #: For a sitemap index: the URLs of its sitemaps.
    parts: list[str] = field(default_factory=list)


def repaired_xml(body: bytes, content_type: str) -> tuple[str, bytes] | None:
    """The name of a feed's or a sitemap's root element, and the document from there on; None if it has no such root.

    The document is in UTF-8, with stray `&` and HTML's entities put right.
    """
    # A server's default charset is wrong more often than the document's own.
    written = text.NOT_XML.sub("", text.decode(body, None if _DECLARES.match(body) else content_type)[1])
    start = next((found for found in _START.finditer(written) if found.lastgroup), None)
    if not start or start["page"]:
        return None
    return start["root"], _AMPERSAND.sub(_repair, written[start.start() :]).strip().encode()


def _repair(found: re.Match[str]) -> str:
    if found[0].startswith("<"):
        return found[0]
    if found[1] in html5:
        return "".join(f"&#{ord(character)};" for character in html5[found[1]])
    if found[2] or found[3]:
        code = int(found[2]) if found[2] else int(found[3], 16)
        return "" if code > 0x10FFFF or 0xD800 <= code < 0xE000 or text.NOT_XML.match(chr(code)) else found[0]
    return "&amp;" + found[0][1:]


def iso_date(written: object) -> str:
    """A date as ISO 8601 in UTC; empty if `written` is not a valid date."""
    try:
        parsed = datetime.fromisoformat(str(written).strip())
        return (parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)).isoformat(timespec="seconds")
    except (ValueError, OverflowError):
        return ""
