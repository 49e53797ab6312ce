"""Which stored URLs have gone from their site, and since when."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, exists, func, select

from pigcrawl.items import GONE, KEPT, Outcome
from pigcrawl.modes import IMPORT
from pigcrawl.store.catalog.catalog import timestamp
from pigcrawl.store.catalog.content.captures import CHRONOLOGY, MAX_HOPS
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.crawls.addresses import Mark
from pigcrawl.store.catalog.models import SAYS_GONE, addresses, captures, jobs
from pigcrawl.store.chunking import chunks

# An imported archive may be of any age, so it says nothing about what is on the site now.
_IS_CRAWLED = addresses.c.job_id.not_in(select(jobs.c.id).filter_by(mode=IMPORT))
_COPY = captures.alias()
_HAS_COPY = exists().where(_COPY.c.url == addresses.c.url, _COPY.c.type.is_not(None)).correlate(addresses)
#: True for an `addresses` row whose URL has only ever been stored while signed in.
IS_MEMBERS_ONLY = _HAS_COPY & ~_HAS_COPY.where(~_COPY.c.signed_in)
# A site may tell a signed-out visitor that a members-only page does not exist.
_IS_TRUSTED = (addresses.c.marks.bitwise_and(int(Mark.AS_A_MEMBER)) != 0) | (addresses.c.reason == "deleted")
#: True for the rows whose URL a crawl found gone, whether or not it was ever stored.
IS_GONE = SAYS_GONE & _IS_CRAWLED & (_IS_TRUSTED | ~IS_MEMBERS_ONLY)


class Miss(NamedTuple):
    """A job's failure to get a URL."""

    job_id: int
    reason: str
    is_gone: bool


def last_miss(connection: Connection, url: str) -> Miss | None:
    """How the last job that requested `url` failed. None if it succeeded, or if no job has requested it."""
    asked = addresses.c.outcome.in_([*KEPT, Outcome.FAILED, Outcome.REDIRECTED]) | SAYS_GONE
    query = select(*addresses.c["job_id", "reason"]).where(addresses.c.url == url, asked, _IS_CRAWLED)
    row = connection.execute(query.order_by(addresses.c.job_id.desc()).limit(1)).first()
    return Miss(parts.whole(connection, row.job_id), row.reason, row.reason in GONE) if row and row.reason else None


def gone_since(connection: Connection, urls: Collection[str], hops: int = MAX_HOPS) -> dict[str, str]:
    """Map each URL that was gone at its last request to when a job first found it gone. Give a few hundred.

    A URL that now redirects to a gone one counts as gone too.
    """
    missed: dict[str, list[tuple[int, int]]] = defaultdict(list)
    found = select(*addresses.c["url", "settled_at", "job_id"], jobs.c.started_at).join_from(addresses, jobs)
    for row in connection.execute(found.where(addresses.c.url.in_(urls), IS_GONE)):
        missed[row.url].append((row.settled_at or _seconds(row.started_at), row.job_id))
    redirects = select(captures.c.url).where(captures.c.url.in_(urls), captures.c.location.is_not(None))
    last = _last_responses(connection, {*missed, *connection.scalars(redirects)})
    gone = {}
    for url, misses in missed.items():
        # Within one second, the later job counts.
        answered = (_seconds(last[url].last_seen), last[url].job_id or 0) if url in last else (0, 0)
        if later := [time for time, job_id in misses if (time, job_id) > answered]:
            gone[url] = datetime.fromtimestamp(min(later), UTC).isoformat()
    moved = [row for url, row in last.items() if row.location and url not in gone]
    targets = gone_since(connection, {row.location for row in moved}, hops - 1) if moved and hops else {}
    moved = [row for row in moved if row.location in targets]
    return gone | {row.url: max(targets[row.location], timestamp(row.first_seen)) for row in moved}


def affected(urls: Collection[str] | Select[str]) -> Select[str]:
    """A query of the stored URLs that are among `urls`, or that have redirected to one of them."""
    return select(captures.c.url).where(captures.c.url.in_(urls) | captures.c.location.in_(urls)).distinct()


def all_gone(connection: Connection) -> dict[str, str]:
    """`gone_since`, for the whole collection."""
    stored = connection.scalars(affected(select(addresses.c.url).where(IS_GONE))).all()
    return {url: time for some in chunks(stored) for url, time in gone_since(connection, some).items()}


def _last_responses(connection: Connection, urls: Collection[str]) -> dict[str, Row[Any]]:
    """Each URL's latest capture that is a file or a redirect, with the last job that got it."""
    if not urls:
        return {}
    last_job = select(func.max(addresses.c.job_id)).where(addresses.c.capture_id == captures.c.id).scalar_subquery()
    query = select(*captures.c["url", "location", "first_seen", "last_seen"], last_job.label("job_id"))
    query = query.where(captures.c.url.in_(urls), captures.c.type.is_not(None) | captures.c.location.is_not(None))
    return {row.url: row for row in connection.execute(query.order_by(*CHRONOLOGY))}


def _seconds(moment: datetime) -> int:
    return int(moment.replace(tzinfo=UTC).timestamp())
