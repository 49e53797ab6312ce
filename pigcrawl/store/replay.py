"""Finding the copies that a stored page is shown with."""

from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from pigcrawl.store.captures import MAX_HOPS, Spellings
from pigcrawl.store.models import captures, files

_OF_ADDRESS = (
    select(*captures.c["id", "url", "type", "sha256", "location", "made_by"], *files.c["mime", "in_vault"])
    .outerjoin(files, files.c.sha256 == captures.c.sha256)
    .where(captures.c.url == bindparam("url"))
    .order_by(captures.c.id)
)


def replaced_by(connection: Connection, capture: Row[Any]) -> int:
    """The job that stored the next copy of the capture's address; 0 if it is the latest."""
    later = captures.c.url == capture.url, captures.c.id > capture.id, captures.c.sha256.is_not(None)
    return connection.scalar(select(func.min(captures.c.made_by)).where(*later)) or 0


class Parts:
    """The collection as it was before the job `before`, or with 0 as it is. What came only later is used too."""

    def __init__(self, connection: Connection, before: int) -> None:
        self._connection, self._before = connection, before
        self._found: dict[str, Row[Any] | None] = {}
        self._spellings = Spellings(connection)

    def find(self, url: str) -> Row[Any] | None:
        """The stored copy of `url`, or of where it redirects."""
        if url not in self._found:
            self._found[url] = self._follow(url)
        return self._found[url]

    def _follow(self, url: str) -> Row[Any] | None:
        for _ in range(MAX_HOPS + 1):
            known = self._spellings.of(url)
            rows = list(self._connection.execute(_OF_ADDRESS, {"url": known})) if known else []
            # A copy outranks a redirect, since a site that has closed often redirects everything.
            rows = [row for row in rows if row.in_vault] or [row for row in rows if row.location]
            if not rows:
                return None
            best = ([row for row in rows if not self._before or row.made_by < self._before] or rows[:1])[-1]
            if not best.location:
                return best
            url = best.location
        return None
