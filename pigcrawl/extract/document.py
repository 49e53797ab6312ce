"""The one way from bytes to text and links. A crawl, an import and another project's items all use it.

`READERS` has a reader for each type of file. To support another type, write a function and register it there.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pigcrawl.extract import css, document_types, formats, playlists, urls
from pigcrawl.extract.dash import manifests
from pigcrawl.extract.documents import reading
from pigcrawl.extract.documents.contents import Contents
from pigcrawl.extract.feeds.feed_types import Feed
from pigcrawl.extract.html import embeds, inline, text
from pigcrawl.extract.html.page import Page, read_blocks, read_page
from pigcrawl.extract.html.visitor import remove_visitor
from pigcrawl.extract.images import metadata
from pigcrawl.extract.javascript import imports
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls import identity, routes
from pigcrawl.extract.urls.identity import Cleaned, without_secrets, without_sessions
from pigcrawl.items import Sighting, TextProblem, Type

_MARKDOWN_LINK = re.compile(r"(?:\]\(|\]: |<)(https?://[^\s<>()]+)")


class Source(NamedTuple):
    """A body to read, with what the request and the response say about it."""

    url: str
    #: A large body stays in its file.
    body: bytes | Path
    content_type: str
    format: formats.Format
    #: The value of the response's `Refresh` header.
    refresh: str = ""
    #: The request had the user's cookies or password.
    signed_in: bool = False
    #: Cookie values, which are taken out of the links.
    secrets: tuple[str, ...] = ()
    #: False for an image whose fingerprint is already stored.
    needs_fingerprint: bool = True
    #: For a script: the URL of the page that loads it, if that is known.
    page_url: str | None = None

    def read(self) -> bytes:
        return self.body if isinstance(self.body, bytes) else self.body.read_bytes()

    @property
    def size(self) -> int:
        return len(self.body) if isinstance(self.body, bytes) else self.body.stat().st_size


@dataclass
class Document:
    """What was read from one body. What its type does not have stays empty."""

    #: Any of `title`, `description`, `language`, `text`, `author` and `text_problem`.
    text: dict[str, str] = field(default_factory=dict)
    #: The URLs that it links to or embeds.
    references: list[Reference] = field(default_factory=list)
    #: For a reference that had a session id: the URL as the site wrote it.
    written: dict[str, str] = field(default_factory=dict)
    #: The words around each file that it shows.
    sightings: list[Sighting] = field(default_factory=list)
    page: Page | None = None
    #: None if a body that was taken for a feed or a sitemap is neither.
    feed: Feed | None = None
    #: An image's width and height, and its fingerprint. That is empty if the image cannot be decoded.
    size: tuple[int, int] | None = None
    fingerprint: bytes | None = None


class Reader(NamedTuple):
    """A function that reads one type of file, with its limits. It runs in a worker process."""

    read: Callable[[Source], Document]
    #: Seconds of processor time. Each megabyte of the body adds `seconds_per_mb`.
    seconds: float = 3
    seconds_per_mb: float = 0.5
    #: A larger body is stored without being read.
    max_bytes: float = formats.PAGE_LIMIT
    #: Whether the URL fails if its body cannot be read. If not, the body is stored without text or links.
    is_required: bool = False
    #: False if it only finds links.
    gives_text: bool = True

    def apply(self, source: Source) -> Document:
        return self.read(source)

    def time_limit(self, size: int) -> float:
        return self.seconds + size / 1e6 * self.seconds_per_mb


def _read_html(source: Source) -> Document:
    page = read_page(source.read(), source.url, source.content_type, source.signed_in)
    if target := embeds.refresh_target(source.refresh):
        page.refresh = urls.resolve(source.url, target)
        page.references += [Reference(page.refresh, Role.LINK)] if page.refresh else []
    written = remove_visitor(page, source.url, source.secrets)
    words = {name: getattr(page, name) for name in ("title", "description", "language", "text")}
    return Document(words, page.references, written, page.sightings, page)


def read_with_blocks(source: Source) -> Page:
    """A page with its `blocks`, for telling its content from its decoration."""
    page = read_blocks(source.read(), source.url, source.content_type)
    remove_visitor(page, source.url, source.secrets)
    return page


def _read_image(source: Source) -> Document:
    is_drawing = source.format.mime == formats.SVG.mime and not inline.is_inline(source.url)
    found = _read_drawing(source) if is_drawing and source.size <= formats.PAGE_LIMIT else Document()
    if source.needs_fingerprint:
        found.size, found.fingerprint = metadata.read_image(source.body, source.format.mime)
    else:
        found.size = metadata.read_size(source.body, source.format.mime)
    return found


def _read_drawing(source: Source) -> Document:
    from pigcrawl.extract.documents import drawings

    contents, references = drawings.read(source.read(), source.url)
    return replace(linking_to(references, source.secrets), text=contents.fields())


def _read_document(source: Source) -> Document:
    return _with_links(reading.read(source.body, source.format.mime, source.url), source)


def _read_markdown(source: Source) -> Document:
    """Only whole URLs are followed. A relative one is for the page that shows the file, wherever that is."""
    written = text.decode(source.read(), source.content_type, source.url)[1]
    title = re.match(r"\s*# +(.+)", written)
    return _with_links(Contents(written, title[1] if title else "", links=_MARKDOWN_LINK.findall(written)), source)


def _with_links(contents: Contents, source: Source) -> Document:
    found = dict.fromkeys(filter(None, (routes.resolve(source.url, each) for each in contents.links)))
    references = [Reference(identity.without_tracking(url), formats.role_of_link(url)) for url in found]
    return replace(linking_to(references, source.secrets), text=contents.fields())


def _read_feed(source: Source) -> Document:
    # Every worker loads this module, and few of them meet a feed.
    from pigcrawl.extract.feeds.syndication import read_feed

    def plain(url: str) -> str:
        if (new := without_sessions([url], source.url, source.secrets).get(url, Cleaned(url)).url) != url:
            written[new] = url
        return new

    feed, written = read_feed(source.read(), source.url, source.content_type), dict[str, str]()
    if feed and source.secrets:
        feed.parts = list(map(plain, feed.parts))
        for entry in feed.entries:
            entry.url = entry.url and plain(entry.url)
            entry.media = [(Reference(plain(url), role), context) for (url, role), context in entry.media]
    return Document(feed=feed, written=written)


def _read_stylesheet(source: Source) -> Document:
    return linking_to(css.read_stylesheet(source.read(), source.url, source.content_type), source.secrets)


def _read_script(source: Source) -> Document:
    loaded = imports.loaded_by(text.decode(source.read(), source.content_type)[1], source.url, source.page_url)
    return linking_to([Reference(url, Role.ASSET) for url in loaded], source.secrets)


def _read_playlist(source: Source) -> Document:
    return linking_to(playlists.read_playlist(source.read(), source.url), source.secrets)


def _read_manifest(source: Source) -> Document:
    return linking_to(manifests.read_manifest(source.read(), source.url), source.secrets)


def _read_text(source: Source) -> Document:
    return Document({"text": text.decode(source.read(), source.content_type, source.url)[1]})


def unread(source: Source, reason: str) -> Document:
    """What is known of a body whose worker has failed for this `reason`."""
    problem = TextProblem.TOO_SLOW if reason == TextProblem.TOO_SLOW else TextProblem.DAMAGED
    return Document(
        {"text_problem": str(problem)} if document_types.is_document(source.format.mime, source.url) else {}
    )


def linking_to(references: list[Reference], secrets: tuple[str, ...]) -> Document:
    """A document that has only these references, with the secrets taken out of their URLs."""
    plain = {url: without_secrets(url, secrets) for url, _ in references}
    written = {new: old for old, new in plain.items() if new != old}
    return Document(references=[Reference(plain[url], role) for url, role in references], written=written)


#: By `Type`, or else by MIME type. `text/*` is for any linked file, or file of a repository, that is text.
#: `document` is for PDF, Office and EPUB files.
READERS: dict[str, Reader] = {
    Type.PAGE: Reader(_read_html, is_required=True),
    Type.IMAGE: Reader(_read_image, metadata.SECONDS, 0, max_bytes=float("inf")),
    Type.FEED: Reader(_read_feed, 60, 0, max_bytes=float("inf"), is_required=True),
    "text/css": Reader(_read_stylesheet, gives_text=False),
    **dict.fromkeys(formats.SCRIPT_MIMES, Reader(_read_script, seconds_per_mb=1, gives_text=False)),
    formats.PLAYLIST.mime: Reader(_read_playlist, gives_text=False),
    formats.MANIFEST.mime: Reader(_read_manifest, gives_text=False),
    "text/markdown": Reader(_read_markdown),
    "text/*": Reader(_read_text),
    # It refuses a large file itself, so as to say why.
    "document": Reader(_read_document, 30, 2, max_bytes=float("inf")),
}


def reader_for(format: formats.Format, size: int, url: str = "", *, is_stylesheet: bool = False) -> Reader | None:
    """The reader for a body of this format and size; None if it is stored without being read.

    `is_stylesheet` says that a page links to it as one, whatever its content type is.
    """
    reader = READERS.get(format.type) or READERS.get("text/css" if is_stylesheet else format.mime)
    if not reader and format.type in (Type.FILE, Type.ASSET):
        if (
            url
            and urls.extension(url) in ("md", "markdown")
            and format.mime in ("text/plain", "application/octet-stream")
        ):
            reader = READERS["text/markdown"]
        elif document_types.may_be_document(format.mime):
            reader = READERS["document"]
    if not reader and format.type in (Type.FILE, Type.CODE):
        reader = READERS.get(format.mime.partition("/")[0] + "/*")
    return reader if reader and size <= reader.max_bytes else None
