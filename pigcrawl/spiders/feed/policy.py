"""How the `feed` mode crawls: its pages are those that feeds and sitemaps list, and it follows no other links."""

import html

from pigcrawl.crawl.feeds.feed_items import FeedItems
from pigcrawl.crawl.feeds.sources import Sources
from pigcrawl.crawl.item import CrawledItem, Links
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract import urls
from pigcrawl.extract.feeds.feed_types import Feed, FeedItem
from pigcrawl.extract.formats import is_named_like_a_feed
from pigcrawl.extract.html import inline
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Outcome, Type
from pigcrawl.store.catalog.content import feeds
from pigcrawl.store.catalog.crawls.addresses import Address, Mark


class FeedPolicy(Policy):
    """The policy that admits an entry's page or file wherever it is."""

    # Reading every feed first lets each entry be fetched with all that is said about it.
    reads_feeds = reads_feeds_first = True
    rechecks_previous_run = rechecks_older_runs = False

    @property
    def completes_entries(self) -> bool:
        return self.arguments.download

    def describe(self) -> str:
        return super().describe().replace("pages", "new feed entries", 1)

    def is_feed(self, seed: str) -> bool:
        return True

    def _covers(self, address: Address) -> bool:
        return True


class FeedSources(Sources):
    """The feed finder that tries harder, since the job has nothing else to go on."""

    def choose_references(self, address: Address, links: Links) -> list[Reference]:
        """Of a page's links, only a seed's links to feeds are followed. No feed is mere machinery here."""
        is_seed, references = address.roles & Role.SEED, links.references
        for url in (url for url, role in references if role == Role.FEED):
            links.hints.pop(url, None)
        for url, role in references if is_seed else ():
            if role == Role.LINK and self._policy.scope.is_own_site(url) and is_named_like_a_feed(urls.path(url)):
                self._frontier.add_source(url, address.seed, Mark.GUESSED)
        unwanted = (Role.LINK,) if is_seed else (Role.LINK, Role.FEED)
        return super().choose_references(address, Links([each for each in references if each.role not in unwanted]))

    def conclude(self) -> None:
        for start in self._starts():
            if not any(self._alive(urls.site(start.url), kind) for kind in ("feed", "sitemap")):
                self._notes.add(
                    f"{start.url} has no feed or sitemap that could be read. The site spider follows its links."
                )
        super().conclude()

    def _is_start(self, landing: Address) -> bool:
        """A seed that has failed still leads to the feeds that are remembered for its site."""
        is_lost = landing.outcome == Outcome.FAILED and bool(self._known[urls.site(landing.url)])
        return is_lost or super()._is_start(landing)

    def _names_to_try(self, kind: str, start: Address, folder: str) -> tuple[str, ...]:
        alive = self._alive(urls.site(start.url), kind)
        if kind == "feed" and start.type == Type.PAGE:
            # One host may have several blogs.
            alive = [url for url in alive if url.startswith(folder) or self._is_named_by(url, start)]
        return () if alive else self.USUAL_NAMES[kind]

    def _is_named_by(self, url: str, page: Address) -> bool:
        address = self._frontier.find(url)
        return address is not None and address.referrer == page.url


class NewFeedItems(FeedItems):
    """The reader of feed entries that skips those which an earlier job has fetched."""

    def job_ended(self, job_id: int) -> None:
        with self._catalog.writing() as connection:
            feeds.reopen_incomplete(connection, job_id)

    def _wants(self, feed: Feed, url: str) -> bool:
        return feed.kind != "sitemap" or self._scope.kind != "prefix" or super()._wants(feed, url)

    def _announced(self, feed: Feed, entry: FeedItem, targets: list[str], item: CrawledItem) -> list[str]:
        if not entry.url and (entry.title or entry.text):
            # An entry with no page becomes a page of its own, which stays when the feed has moved on.
            url = item.address.url
            name = inline.url_for(url, f"{urls.site(url)} {entry.id or (entry.title, entry.text)}".encode())
            item.links.inline[name] = _as_page(entry)
            targets = [*targets, name]
        return list(dict.fromkeys(targets))

    def _already_seen(self, links: Links) -> set[str]:
        with self._catalog.reading() as connection:
            seen = feeds.seen(connection, links.entries)
        return {url for url, known in seen.items() if all(map(known.covers, links.entries[url]))}

    def _text(self, feed: Feed) -> str:
        return ""


def _as_page(entry: FeedItem) -> bytes:
    title, lines = html.escape(entry.title), map(html.escape, entry.text.splitlines())
    return f'<!DOCTYPE html><meta charset="utf-8"><title>{title}</title><h1>{title}</h1><p>{"<p>".join(lines)}'.encode()
