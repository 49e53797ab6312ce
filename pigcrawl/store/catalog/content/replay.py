"""Finding the stored images, styles and other resources to show a stored page with."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, tuple_

from pigcrawl.store.catalog.content.captures import CHRONOLOGY, MAX_HOPS, UrlLookup
from pigcrawl.store.catalog.models import captures, files

_OF_URL = (
    select(*captures.c["id", "url", "type", "sha256", "location", "made_by"], *files.c["mime", "in_vault"])
    .outerjoin(files, files.c.sha256 == captures.c.sha256)
    .where(captures.c.url == bindparam("url"))
    .order_by(*CHRONOLOGY)
)


def replaced_by(connection: Connection, capture: Row[Any]) -> int:
    """The id of the job that stored the next copy of the capture's URL; 0 if this capture is the latest."""
    later = captures.c.url == capture.url, tuple_(*CHRONOLOGY) > (capture.last_seen, capture.id)
    query = select(captures.c.made_by).where(*later, captures.c.sha256.is_not(None)).order_by(*CHRONOLOGY)
    return connection.scalar(query.limit(1)) or 0


def best(rows: Sequence[Row[Any]], before: int) -> Row[Any] | None:
    """Choose the copy or redirect to use from a URL's captures, oldest first. For `before`, see `ResourceFinder`."""
    # A copy outranks a redirect, since a site that has closed often redirects everything.
    rows = [row for row in rows if row.in_vault] or [row for row in rows if row.location]
    return next(reversed([row for row in rows if not before or row.made_by < before] or rows[:1]), None)


class ResourceFinder:
    """A look-up of copies from before the job `before` (0 for the latest), or else of the first later copy."""

    def __init__(self, connection: Connection, before: int) -> None:
        self._connection, self._before = connection, before
        self._found: dict[str, Row[Any] | None] = {}
        self._spellings = UrlLookup(connection)

    def find(self, url: str) -> Row[Any] | None:
        """The stored copy of `url`, or of where it redirects."""
        if url not in self._found:
            self._found[url] = self._follow(url)
        return self._found[url]

    def _follow(self, url: str) -> Row[Any] | None:
        for _ in range(MAX_HOPS + 1):
            known = self._spellings.of(url)
            rows = list(self._connection.execute(_OF_URL, {"url": known})) if known else []
            if not (found := best(rows, self._before)) or not found.location:
                return found
            url = found.location
        return None
