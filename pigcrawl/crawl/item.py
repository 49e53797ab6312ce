"""The item that our spiders yield: a dict of fields, which also carries what the pipelines store."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from itemadapter import ItemAdapter, is_item

from pigcrawl.extract.document import Document
from pigcrawl.extract.formats import Format
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.http.headers import Stored
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Context, FeedEntry, PostedRequest, Sighting, Type, announced
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.catalog.writing.writer import Capture, File
from pigcrawl.store.vault.body import Body

# A page with less text than this is only there for its refresh, which then counts as a redirect.
_MAX_REDIRECT_TEXT = 500


@dataclass(eq=False)
class Content:
    """The bytes of one URL, with the facts that are stored beside them."""

    format: Format
    #: None for media that is listed and not downloaded.
    body: Body | None = None
    headers: Stored = field(default_factory=list)
    signed_in: bool = False
    #: A page's HTML after a browser has run its scripts.
    rendered: Body | None = None
    #: For a repository's file: a `RepositoryOrigin`, with its `stamp`.
    source: dict[str, Any] | None = None
    #: For an image: its width and height, and its fingerprint.
    dimensions: tuple[int, int] | None = None
    fingerprint: bytes | None = None
    #: False if the job keeps only what was extracted from the bytes.
    keeps_bytes: bool = True
    #: The screenshot that a page's visit has taken, if any.
    screenshot: bytes = b""
    #: For the response to a POST of a page's script.
    request: PostedRequest | None = None

    def header(self, name: str) -> str:
        return dict(self.headers).get(name, "")

    def file_row(self, body: Body) -> File:
        width, height = self.dimensions or (None, None)
        return File(body.sha256, body.md5, body.size, self.format.mime, width, height, fingerprint=self.fingerprint)

    def discard(self) -> None:
        for body in filter(None, [self.body, self.rendered]):
            body.discard()


class Post(NamedTuple):
    """A POST that a page's script has made for its data, and the response."""

    request: PostedRequest
    status: int
    content_type: str
    body: bytes


class LinkScore(NamedTuple):
    """A spider's rating of a link: its priority, and how many off-topic pages may still be crossed beyond it."""

    priority: float = 0
    patience: int = 0


@dataclass(eq=False)
class Links:
    """The URLs that a body points to, for the follower."""

    references: list[Reference] = field(default_factory=list)
    #: For a reference that had a session id: the URL as the site wrote it.
    written: dict[str, str] = field(default_factory=dict)
    #: The words around each reference, where it first appears.
    contexts: dict[str, Context] = field(default_factory=dict)
    scores: dict[str, LinkScore] = field(default_factory=dict)
    #: The `Hint` bits of the references that have any.
    hints: dict[str, int] = field(default_factory=dict)
    #: The target of a page that only redirects, as with a meta refresh.
    refresh: str | None = None
    #: The content of the URLs that need no request: inline images, and pages made from feed entries.
    inline: dict[str, bytes] = field(default_factory=dict)
    #: For a feed: `feed`, `sitemap` or `comments`; its entries by their URL; and the URLs that an earlier job fetched.
    feed_kind: str | None = None
    entries: dict[str, list[FeedEntry]] = field(default_factory=dict)
    already_seen: set[str] = field(default_factory=set)

    def add_contexts(self, sightings: list[Sighting]) -> None:
        self.contexts = {sighting["url"]: sighting["context"] for sighting in reversed(sightings)}

    def drop_embeds(self) -> None:
        """Keep only links, downloads and frames, so that embedded files get no row in the job."""
        self.references = [each for each in self.references if each.role & (Role.LINK | Role.DOWNLOAD | Role.FRAME)]


@dataclass(eq=False)
class News:
    """What a page says that its job has not seen before, for the trap detector."""

    #: How likely the page is to be a twin of another: see `traps/novelty.py`.
    tier: int = 0
    has_text: bool = False
    #: Its lines are all known, but no page has had just these.
    is_new_combination: bool = False
    #: Its text is word for word that of another page.
    is_copy: bool = False
    #: For each of its URLs that has decoration in it, what is left without that.
    plain_urls: dict[str, str] = field(default_factory=dict)
    #: The positions that it has set in the job's filter. They are saved together with its outcome.
    bits: list[int] = field(default_factory=list)


@dataclass(eq=False)
class Rows:
    """The catalog rows that the pipelines make for an item. They are committed together with its outcome."""

    #: Set by the dedup pipeline if the collection does not have these bytes yet.
    is_new: bool = False
    file: File | None = None
    rendered: File | None = None
    capture: Capture | None = None

    @property
    def is_in_vault(self) -> bool:
        return bool(self.file and self.file.is_kept)


class CrawledItem(dict[str, Any]):
    """A page or a file. Its keys are the fields in `pigcrawl.items.Item`, and a user's pipeline may change any.

    Its attributes hold the bytes and the links. They are not fields, so they are never exported.
    """

    def __init__(self, address: Address, content: Content) -> None:
        super().__init__(url=address.url, type=str(content.format.type))
        self.address, self.content, self.links, self.rows = address, content, Links(), Rows()
        #: The parsed page, if it is one.
        self.page: Page | None = None
        self.news = News()
        #: What the page's scripts have got by POST, by the made-up URL of each.
        self.posts: dict[str, Post] = {}
        #: The fields that the spider has extracted. The job keeps them, for tables and for a resumed job's items.
        self.findings: dict[str, Any] = {}
        #: Whether the job has got the stylesheets and scripts that show which of the page's text is hidden.
        self.has_linked_texts = False
        #: Why the spider does not keep this page, although it follows its links.
        self.skip_reason: str | None = None
        if address.status:
            self["status"] = address.status
        if content.body:
            self["mime"], self["size"] = content.format.mime, content.body.size
        if address.referrer and not content.source:
            self["referrer"] = address.referrer
        if address.context and content.format.type != Type.PAGE:
            self["context"] = address.context
        self.update(announced(address.facts))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a plain dict, since a body can be neither copied nor pickled."""
        return dict, (dict(self),)

    def fill(self, document: Document) -> None:
        """Take the text, the links and the image facts that were read from the body."""
        # What a feed says of the author comes first.
        self.update(document.text | announced(self.address.facts))
        self.links = Links(document.references, document.written)
        self.content.dimensions, self.content.fingerprint = document.size, document.fingerprint
        if document.size:
            self["width"], self["height"] = document.size
        if document.page or document.sightings:
            self["sightings"] = document.sightings
            self.links.add_contexts(document.sightings)
        if page := document.page:
            self.page, self.links.inline, self.links.hints = page, page.inline, page.hints
            self.links.refresh = page.refresh if len(page.text) < _MAX_REDIRECT_TEXT else None

    def is_source_of(self, other: object) -> bool:
        """Whether `other` is this item, or an item of any class that was copied from it."""
        if not is_item(other):
            return False
        fields = ItemAdapter(other)
        shares_sightings = "sightings" in self and fields.get("sightings") is self["sightings"]
        has_same = {name for name in ("url", "type", "text") if name in self and fields.get(name) == self[name]}
        return shares_sightings or ("url" in has_same and len(has_same) > 1)

    def with_fields(self, fields: Mapping[str, Any]) -> "CrawledItem":
        """An item with other fields, which shares this one's attributes."""
        twin = dict.__new__(CrawledItem)
        twin.update(fields)
        vars(twin).update(vars(self))
        return twin
