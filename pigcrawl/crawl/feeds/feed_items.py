"""Turning the entries of a feed or a sitemap into links."""

import hashlib

from pigcrawl.crawl.item import CrawledItem, Links
from pigcrawl.crawl.scope import Scope
from pigcrawl.extract import formats, urls
from pigcrawl.extract.feeds.feed_types import Feed, FeedItem
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Context, FeedEntry, Sighting
from pigcrawl.store.catalog.catalog import Catalog


class FeedItems:
    """The reader of feed entries for a crawl that follows links, and uses feeds only to find more pages."""

    def __init__(self, scope: Scope, catalog: Catalog) -> None:
        self._scope, self._catalog = scope, catalog

    def take_in(self, feed: Feed, item: CrawledItem) -> None:
        """Give the feed's own item its links, and what the feed says about each."""
        links, sightings = item.links, list[Sighting]()
        references = [Reference(url, Role.FEED) for url in feed.parts]
        for entry in (entry for entry in feed.entries if not entry.url or self._wants(feed, entry.url)):
            targets = [reference for reference, _ in entry.media]
            if entry.url:
                targets.insert(0, Reference(entry.url, formats.role_of_link(entry.url)))
            references += targets
            sightings += [_sighting(reference.url, context, entry) for reference, context in entry.media]
            for url in self._announced(feed, entry, [target.url for target in targets], item):
                links.entries.setdefault(url, []).append(_facts(entry, item.address.url, url))
        links.feed_kind = "comments" if feed.title.startswith(("Comments on", "Comments for")) else feed.kind
        links.references = list(dict.fromkeys(references))
        links.add_contexts(sightings)
        links.already_seen = self._already_seen(links)
        item["sightings"] = sightings
        if feed.kind == "feed":
            item["title"], item["text"] = feed.title, self._text(feed)

    def job_ended(self, job_id: int) -> None:
        """Called after the job's last commit."""

    def _wants(self, feed: Feed, url: str) -> bool:
        """A sitemap covers a whole site, so an entry that is out of scope gets no row in the job."""
        return self._scope.covers(url)

    def _announced(self, feed: Feed, entry: FeedItem, targets: list[str], item: CrawledItem) -> list[str]:
        """The URLs whose items get the entry's author and dates. A sitemap says nothing worth keeping."""
        return list(dict.fromkeys(targets)) if feed.kind == "feed" else []

    def _already_seen(self, links: Links) -> set[str]:
        return set()

    def _text(self, feed: Feed) -> str:
        """The feed's own searchable text: that of the entries with no page."""
        return "\n".join(f"{entry.title}\n{entry.text}" for entry in feed.entries if not entry.url)


def _sighting(url: str, said: Context, entry: FeedItem) -> Sighting:
    context = said | Context(file_name=urls.file_name(url), detail_url=entry.url or "")
    for name in [name for name, words in context.items() if not words or words == url]:
        del context[name]  # type: ignore[misc]
    return Sighting(url=url, context=context)


def _facts(entry: FeedItem, feed: str, url: str) -> FeedEntry:
    # Where no date tells of a change, the text has to.
    content = "\0".join([entry.title, entry.published, entry.updated or entry.text])
    version, dates = hashlib.sha256(content.encode()).hexdigest()[:16], (entry.published, entry.updated)
    return FeedEntry(
        url=url,
        feed=feed,
        version=version,
        title=entry.title,
        author=entry.author,
        published=dates[0],
        updated=dates[1],
    )
