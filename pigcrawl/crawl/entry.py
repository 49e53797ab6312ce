"""An address's body and all that was read from it, until the recorder has settled it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pigcrawl.extract.formats import Format
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Context, FeedEntry, Sighting
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.catalog.writing.writer import Capture, File
from pigcrawl.store.vault.body import Body


class LinkScore(NamedTuple):
    """What a spider makes of a link: see the same names in `Address`."""

    priority: float = 0
    patience: int = 0


@dataclass(eq=False)
class Entry:
    """What an item leaves behind while it goes through the pipelines. They add `file` and `capture`."""

    address: Address
    format: Format
    #: None if it is only listed.
    body: Body | None = None
    headers: list[tuple[str, str]] = field(default_factory=list)
    signed_in: bool = False
    page: Page | None = None
    references: list[Reference] = field(default_factory=list)
    #: How a reference was written, if that was with a session id.
    written: dict[str, str] = field(default_factory=dict)
    #: The first words around each reference that has any.
    contexts: dict[str, Context] = field(default_factory=dict)
    #: Where a page that is only a signpost sends a browser.
    refresh: str | None = None
    #: For a feed or a sitemap: which of those it is, what it says of each address, and those that are no news.
    listing: str | None = None
    announced: dict[str, list[FeedEntry]] = field(default_factory=dict)
    old_news: set[str] = field(default_factory=set)
    #: A page for each entry that has none, by an address like an inline picture's.
    made_pages: dict[str, bytes] = field(default_factory=dict)
    is_for_comments: bool = False
    #: The page as a browser rendered it.
    rendered: Body | None = None
    #: For a repository's file: a `Source`, with its `stamp`.
    source: dict[str, Any] | None = None
    fingerprint: bytes | None = None
    file: File | None = None
    rendered_file: File | None = None
    capture: Capture | None = None
    #: What the spider has read from a page: fields for its item, which the job keeps, and its view of the links.
    findings: dict[str, Any] = field(default_factory=dict)
    leads: dict[str, LinkScore] = field(default_factory=dict)
    #: Why the spider skips a page whose links it still follows.
    unwanted: str | None = None
    keeps_bytes: bool = True

    def discard(self) -> None:
        for body in filter(None, [self.body, self.rendered]):
            body.discard()

    def keep_only_links(self, *, with_embeds: bool) -> None:
        """What is embedded, other than a frame, then gets no row in the job."""
        if not with_embeds:
            self.references = [each for each in self.references if each.role & (Role.LINK | Role.DOWNLOAD | Role.FRAME)]


def first_contexts(sightings: list[Sighting]) -> dict[str, Context]:
    return {sighting["url"]: sighting["context"] for sighting in reversed(sightings)}
