"""Parses sitemaps: XML with its images and videos, sitemap indexes, and plain text."""

import io
from collections.abc import Iterator
from contextlib import suppress

from lxml import etree

from pigcrawl.extract import safe_xml, urls
from pigcrawl.extract.feeds.feed_types import Feed, FeedItem, iso_date
from pigcrawl.extract.html import text
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Context

# Under `<image:image>` and `<video:video>`: the elements that name a file.
_FILES = {"loc": Role.IMAGE, "thumbnail_loc": Role.IMAGE, "content_loc": Role.VIDEO}


def read_sitemap(xml: bytes, url: str) -> Feed:
    feed = Feed("sitemap")
    elements = etree.iterparse(
        io.BytesIO(xml),
        tag=("{*}url", "{*}sitemap"),
        recover=True,
        remove_comments=True,
        resolve_entities=False,
        huge_tree=True,
    )
    with suppress(etree.XMLSyntaxError):
        for _, element in elements:
            fields = _fields(element)
            target = urls.resolve(url, fields["loc"]) if fields.get("loc") else None
            if target and safe_xml.name(element) == "sitemap":
                feed.parts.append(target)
            elif target:
                feed.entries.append(
                    FeedItem(target, updated=iso_date(fields.get("lastmod")), media=[*_media(element, url)])
                )
            element.clear()
    return feed


def read_lines(body: bytes, content_type: str) -> Feed | None:
    """A sitemap with a URL on each line; None if the text is something else."""
    lines = [line for line in map(str.strip, text.decode(body, content_type)[1].splitlines()) if line]
    found = [url for line in lines if (url := urls.resolve(line, line))]
    return Feed("sitemap", entries=list(map(FeedItem, found))) if 2 * len(found) > len(lines) else None


def _media(page: etree._Element, base: str) -> Iterator[tuple[Reference, Context]]:
    for element in page:
        fields = _fields(element) if safe_xml.name(element) in ("image", "video") else {}
        context = Context(title=fields.get("title", ""), caption=fields.get("caption") or fields.get("description", ""))
        for name, role in _FILES.items():
            if fields.get(name) and (url := urls.resolve(base, fields[name])):
                yield Reference(url, role), context


def _fields(element: etree._Element) -> dict[str, str]:
    return {safe_xml.name(child): (child.text or "").strip() for child in element}
