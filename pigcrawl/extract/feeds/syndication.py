"""Parses RSS, Atom and JSON Feed. `read_feed` also recognises sitemaps."""

import gzip
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract import urls
from pigcrawl.extract.feeds import sitemaps
from pigcrawl.extract.feeds.feed_types import Feed, FeedItem, iso_date, repaired_xml
from pigcrawl.extract.html import inline, text
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.references import MEDIA_ROLES, Reference, Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import Context

#: The largest unpacked size that the sitemap protocol allows.
MAX_BYTES = 50 * 2**20
#: The message of the ValueError for a larger feed. Only an error's message leaves a worker process.
TOO_LARGE = "too large once unpacked"

_JSON_ITEMS = re.compile(r'"items"\s*:\s*\[')
_SUMMARY = 300


def read_feed(body: bytes, url: str, content_type: str = "") -> Feed | None:
    """As much of a feed or a sitemap as can be read; None if `body` is neither. Raises ValueError."""
    if body.startswith(b"\x1f\x8b"):
        body, content_type = _unpacked(body), ""
    if b"jsonfeed.org" in body and (written := text.decode(body, content_type)[1].lstrip()).startswith("{"):
        feed: Feed | None = _json_feed(_json(written), url)
    elif found := repaired_xml(body, content_type):
        root, xml = found
        feed = sitemaps.read_sitemap(xml, url) if root in ("urlset", "sitemapindex") else _xml_feed(xml, url)
    else:
        feed = sitemaps.read_lines(body, content_type)
    for entry in feed.entries if feed else ():
        entry.url = entry.url and identity.clean(entry.url).url
    return feed


def _unpacked(body: bytes) -> bytes:
    unpacked = bytearray()
    with gzip.GzipFile(fileobj=io.BytesIO(body)) as file, suppress(EOFError, gzip.BadGzipFile):
        while len(unpacked) <= MAX_BYTES and (piece := file.read1()):
            unpacked += piece
    if len(unpacked) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    return bytes(unpacked)


def _json(written: str) -> dict[str, Any]:
    """Parse a JSON Feed. If it is broken, return the items before the break."""
    decoder = json.JSONDecoder(strict=False)
    with suppress(ValueError):
        return dict(decoder.raw_decode(written)[0])
    items, position = [], found.end() if (found := _JSON_ITEMS.search(written)) else len(written)
    with suppress(ValueError):
        while True:
            item, position = decoder.raw_decode(written, written.index("{", position))
            items.append(item)
    return {"items": items}


def _xml_feed(xml: bytes, url: str) -> Feed:
    import feedparser

    # feedparser gets a file object: given bytes that look like a path, it would open that file.
    headers = {"content-location": url, "content-type": "application/xml; charset=utf-8"}
    parsed = feedparser.parse(io.BytesIO(xml), response_headers=headers, sanitize_html=False)
    feed = Feed("feed", _plain(parsed.feed.get("title", "")))
    for item in parsed.entries:
        links = item.get("links", [])
        alternates = [link for link in links if link.get("rel") == "alternate" and link.get("href")]
        link = min(alternates, key=lambda link: "html" not in link.get("type", ""))["href"] if alternates else None
        entry = FeedItem(_url(url, link or _permalink(xml, item)), _plain(item.get("title", "")), id=item.get("id", ""))
        entry.author = item.get("author") or parsed.feed.get("author", "")
        entry.published, entry.updated = _time(item, "published_parsed"), _time(item, "updated_parsed")
        files = [(each.get("href"), each.get("type")) for each in links if each.get("rel") == "enclosure"]
        files += [(each.get("url"), each.get("medium") or each.get("type")) for each in item.get("media_content", [])]
        files += [(each.get("url"), "image") for each in item.get("media_thumbnail", [])]
        files += [(item.get("image", {}).get("href"), "image")]
        html = item["content"][0].get("value", "") if item.get("content") else item.get("summary", "")
        feed.entries.append(_complete(entry, html, files, url))
    return feed


def _permalink(xml: bytes, item: Any) -> str | None:
    """The RSS `guid`, if it serves as the link. Some are plain numbers, which feedparser wrongly makes into URLs."""
    guid = str(item.get("id", ""))
    if not xml.startswith(b"<rss") or "://" not in guid:
        return None
    may_be_one = item.get("guidislink") or (item.get("link") == "" and b'isPermaLink="false"' not in xml)
    return guid if may_be_one and any(form.encode() in xml for form in (guid, guid.replace("&", "&amp;"))) else None


def _json_feed(parsed: dict[str, Any], url: str) -> Feed:
    feed = Feed("feed", _string(parsed, "title"))
    for item in _objects(parsed.get("items")):
        authors = _authors(item) or _authors(parsed)
        link = _string(item, "url") or _string(item, "external_url")
        entry = FeedItem(_url(url, link), _string(item, "title"), authors, id=_string(item, "id"))
        entry.published, entry.updated = iso_date(item.get("date_published")), iso_date(item.get("date_modified"))
        entry.text = _string(item, "content_text") or _string(item, "summary")
        files = [(_string(each, "url"), _string(each, "mime_type")) for each in _objects(item.get("attachments"))]
        files += [(_string(item, name), "image") for name in ("image", "banner_image")]
        feed.entries.append(_complete(entry, _string(item, "content_html"), files, url))
    return feed


def _complete(entry: FeedItem, html: str, files: Iterable[tuple[str | None, str | None]], base: str) -> FeedItem:
    """Add the entry's text and media. `files` has each URL with the media type that the feed gives for it."""
    content = read_page(html.encode(errors="replace"), entry.url or base, "text/html; charset=utf-8")
    entry.text = content.text or entry.text
    said = Context(title=entry.title, nearby=text.squeeze(entry.text)[:_SUMMARY])
    for written, kind in files:
        if url := _url(base, written):
            role = next((role for type, role in MEDIA_ROLES.items() if (kind or "").startswith(type)), Role.DOWNLOAD)
            entry.media.append((Reference(url, role), said))
    embedded = {reference.url: reference for reference in content.references if reference.role in MEDIA_ROLES.values()}
    for sighting in content.sightings:
        if sighting["url"] in embedded and not inline.is_inline(sighting["url"]):
            entry.media.append((embedded[sighting["url"]], Context(heading=entry.title) | sighting["context"]))
    return entry


def _url(base: str, written: str | None) -> str | None:
    return urls.resolve(base, written) if written and written.strip() else None


def _time(item: Any, name: str) -> str:
    # Read it as a plain dict, since feedparser substitutes `published` for a missing `updated`.
    parts = dict.get(item, name)
    return iso_date("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*parts)) if parts else ""


def _plain(html: str) -> str:
    """A title as plain text. Feeds mislabel markup, so only an end tag counts as a sign of it: `Vec<T>` has none."""
    return text.squeeze(LexborHTMLParser(html).text() if "</" in html else unescape(html))


def _authors(owner: dict[str, Any]) -> str:
    people = _objects(owner.get("authors") or [owner.get("author")])
    return ", ".join(filter(None, (_string(person, "name") for person in people)))


def _objects(value: object) -> Iterator[dict[str, Any]]:
    return (each for each in (value if isinstance(value, list) else ()) if isinstance(each, dict))


def _string(owner: dict[str, Any], name: str) -> str:
    value = owner.get(name)
    return text.storable(value) if isinstance(value, str) else ""
