"""The feeds and sitemaps that are remembered for each site, and the entries that have been fetched."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select, update

from pigcrawl.items import FeedEntry
from pigcrawl.store.catalog.catalog import timestamp
from pigcrawl.store.catalog.crawls.addresses import MAY_PASS
from pigcrawl.store.catalog.models import addresses, captures, entries, feeds
from pigcrawl.store.chunking import chunks


@dataclass
class FetchedVersions:
    """The versions of one URL that the `feed` spider has fetched."""

    #: The versions that each feed has announced.
    versions: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    last_fetched: str = ""

    def covers(self, entry: FeedEntry) -> bool:
        """Whether `entry` is fetched already. Its date decides if its feed (perhaps moved) is new to this URL."""
        if entry["feed"] in self.versions:
            return entry["version"] in self.versions[entry["feed"]]
        return max(entry["published"], entry["updated"]) <= self.last_fetched


def remembered(connection: Connection) -> list[dict[str, Any]]:
    query = select(*feeds.c["site", "url", "kind", "problem"]).order_by(feeds.c.site, feeds.c.kind, feeds.c.url)
    return [dict(row._mapping) for row in connection.execute(query)]


def seen(connection: Connection, urls: Collection[str]) -> dict[str, FetchedVersions]:
    query = select(*entries.c["url", "feed", "version"], captures.c.last_seen).join_from(entries, captures)
    found: dict[str, FetchedVersions] = {}
    for chunk in chunks(list(urls)):
        for row in connection.execute(query.where(entries.c.url.in_(chunk), entries.c.is_whole)):
            known = found.setdefault(row.url, FetchedVersions())
            known.versions[row.feed].add(row.version)
            known.last_fetched = max(known.last_fetched, timestamp(row.last_seen))
    return found


def fetched_entries(connection: Connection) -> Iterator[dict[str, Any]]:
    """Yield a row for each version of an entry or its media that a feed has announced, newest first."""
    said = entries.c["feed", "title", "author", "published", "updated"]
    query = select(captures.c.url, captures.c.type, *said).join_from(entries, captures).distinct()
    for row in connection.execute(query.order_by(entries.c.published.desc(), entries.c.updated.desc(), captures.c.url)):
        yield dict(row._mapping)


def reopen_incomplete(connection: Connection, job_id: int) -> None:
    """Mark an entry as not fetched if something that its page shows has failed for a temporary reason."""
    own = addresses.c.job_id == job_id
    holders = select(addresses.c.referrer).where(own, MAY_PASS).correlate(None)
    incomplete = select(addresses.c.capture_id).where(own, addresses.c.url.in_(holders))
    connection.execute(update(entries).where(entries.c.capture_id.in_(incomplete)).values(is_whole=False))
