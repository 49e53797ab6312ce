"""Which entries of a feed or a sitemap a job wants."""

import hashlib
import html
from collections.abc import Iterator

from pigcrawl.crawl.entry import Entry, first_contexts
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract import formats, urls
from pigcrawl.extract.feeds.feed_types import Feed, FeedItem
from pigcrawl.extract.html import inline
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Context, FeedEntry, Item, Sighting
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import feeds


def take_in(listing: Feed, entry: Entry, item: Item, rules: Policy, catalog: Catalog) -> None:
    """Give the feed's own `entry` and `item` what it points to, and what it says about each."""
    feed, sightings = entry.address.url, []
    references = [Reference(url, Role.FEED) for url in listing.parts]
    for listed in _wanted(listing, rules):
        targets = [reference for reference, _ in listed.media]
        if listed.url:
            targets.insert(0, Reference(listed.url, Role.DOWNLOAD if formats.type_by_name(listed.url) else Role.LINK))
        references += targets
        if rules.only_entries and not listed.url and (listed.title or listed.text):
            # It becomes a page of its own, which stays when the feed has moved on.
            name = inline.address(feed, f"{urls.site(feed)} {listed.id or (listed.title, listed.text)}".encode())
            entry.made_pages[name] = _as_page(listed)
            targets = [*targets, Reference(name, Role.FRAME)]
        sightings += [_sighting(reference.url, context, listed) for reference, context in listed.media]
        # A sitemap says nothing that a page spider would keep.
        if rules.only_entries or listing.kind == "feed":
            for url in dict.fromkeys(target.url for target in targets):
                entry.announced.setdefault(url, []).append(_facts(listed, feed, url))
    if rules.only_entries:
        with catalog.reading() as connection:
            seen = feeds.seen(connection, entry.announced)
        entry.old_news = {url for url, known in seen.items() if all(map(known.covers, entry.announced[url]))}
    entry.listing, entry.references = listing.kind, list(dict.fromkeys(references))
    entry.is_for_comments = listing.title.startswith(("Comments on", "Comments for"))
    entry.contexts = first_contexts(sightings)
    item["sightings"] = sightings
    if listing.kind == "feed":
        homeless = () if rules.only_entries else (each for each in listing.entries if not each.url)
        item["title"], item["text"] = listing.title, "\n".join(f"{each.title}\n{each.text}" for each in homeless)


def _as_page(listed: FeedItem) -> bytes:
    title, lines = html.escape(listed.title), map(html.escape, listed.text.splitlines())
    return f'<!DOCTYPE html><meta charset="utf-8"><title>{title}</title><h1>{title}</h1><p>{"<p>".join(lines)}'.encode()


def _wanted(listing: Feed, rules: Policy) -> Iterator[FeedItem]:
    """A sitemap covers a whole site, so what is out of scope gets no row in the job."""
    is_scoped = not rules.only_entries or (listing.kind == "sitemap" and rules.scope.kind == "prefix")
    return (each for each in listing.entries if not (is_scoped and each.url) or rules.scope.covers(each.url))


def _sighting(url: str, said: Context, listed: FeedItem) -> Sighting:
    context = said | Context(file_name=urls.file_name(url), detail_url=listed.url or "")
    for name in [name for name, words in context.items() if not words or words == url]:
        del context[name]  # type: ignore[misc]
    return Sighting(url=url, context=context)


def _facts(listed: FeedItem, feed: str, url: str) -> FeedEntry:
    # Where no date tells of a change, the text has to.
    content = "\0".join([listed.title, listed.published, listed.updated or listed.text])
    return FeedEntry(
        url=url,
        feed=feed,
        version=hashlib.sha256(content.encode()).hexdigest()[:16],
        title=listed.title,
        author=listed.author,
        published=listed.published,
        updated=listed.updated,
    )
