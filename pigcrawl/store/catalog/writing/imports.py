"""The queries of a WARC import: finding earlier captures, and marking the captures that were made while signed in."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Row, exists, func, select, update

from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import history
from pigcrawl.store.catalog.content.captures import NEWEST_FIRST
from pigcrawl.store.catalog.models import addresses, captures, files
from pigcrawl.store.chunking import chunks

#: A capture that has a stored file.
CaptureRow = Row[*tuple[Any, ...]]

_COPIES = (
    select(*captures.c["sha256", "headers", "first_seen", "last_seen", "signed_in", "url", "made_by"], files.c.md5)
    .join_from(captures, files, files.c.sha256 == captures.c.sha256)
    .order_by(*NEWEST_FIRST)
)


def copies(catalog: Catalog, urls: Collection[str]) -> Sequence[CaptureRow]:
    """Every capture of these URLs that has a file, newest first."""
    with catalog.reading() as connection:
        return connection.execute(_COPIES.where(captures.c.url.in_(urls))).all()


def last_copy(catalog: Catalog, url: str) -> CaptureRow | None:
    with catalog.reading() as connection:
        return history.last_copies(connection, [url]).get(url)


def mark_signed_in(
    catalog: Catalog, job_id: int, *, public: Iterable[str], anonymous: Iterable[str], private: Iterable[str]
) -> int:
    """Correct `signed_in` on a job's captures, and return how many of the job's URLs are signed in.

    The job's own captures of `private` URLs get the mark. Those of `public` URLs lose it, unless another job captured
    that URL while signed in. For `anonymous` URLs, an earlier capture that this job found unchanged loses it.
    """
    other = captures.alias()
    earlier = exists().where(other.c.url == captures.c.url, other.c.made_by != job_id, other.c.signed_in)
    is_of_job = exists().where(addresses.c.capture_id == captures.c.id, addresses.c.job_id + 0 == job_id)
    own = update(captures).where(captures.c.made_by == job_id)
    unchanged = update(captures).where(captures.c.made_by != job_id, captures.c.signed_in, is_of_job)
    counting = select(func.count(captures.c.url.distinct())).where(captures.c.signed_in)
    changes = (own.where(~earlier), public, False), (unchanged, anonymous, False), (own, private, True)
    with catalog.writing() as connection:
        for statement, urls, signed_in in changes:
            for some in chunks(urls):
                connection.execute(statement.where(captures.c.url.in_(some)).values(signed_in=signed_in))
        return connection.scalar(counting.where((captures.c.made_by == job_id) | is_of_job)) or 0
