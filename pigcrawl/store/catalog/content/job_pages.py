"""The pages that one job has kept, for the checks that need all of them: duplicates and changes."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from pigcrawl.items import KEPT, Outcome, PageRole, Type
from pigcrawl.store.catalog.content.captures import beneath
from pigcrawl.store.catalog.models import STREAM, addresses, captures, sightings, texts

_COMPARED = (PageRole.CONTENT, PageRole.INDEX, PageRole.DUPLICATE)


def with_shared_titles(connection: Connection, job_id: int) -> Iterator[Row[Any]]:
    """The `id`, `url` and `title` of the pages whose title another page has too, in the order of the titles."""
    pages = _pages(job_id, texts.c.title, func.count().over(partition_by=texts.c.title).label("count")).subquery()
    query = select(pages).where(pages.c["count"] > 1).order_by(pages.c.title)
    yield from connection.execute(query, execution_options=STREAM)


def with_facts(connection: Connection, job_id: int) -> Iterator[Row[Any]]:
    """The `id`, `url` and `facts` of the pages that have facts, such as a canonical URL."""
    query = _pages(job_id, addresses.c.facts).where(addresses.c.facts.is_not(None))
    yield from connection.execute(query, execution_options=STREAM)


def at(connection: Connection, job_id: int, url: str) -> Row[Any] | None:
    """The `id` and `url` of the page at a URL."""
    return connection.execute(_pages(job_id, by_url=True).where(captures.c.url == url)).first()


def some_of(connection: Connection, job_id: int, origin: str, count: int) -> Sequence[Row[Any]]:
    """The `title` and `text` of some of an origin's pages."""
    query = _pages(job_id, *texts.c["title", "text"], by_url=True).where(beneath(origin))
    return connection.execute(query.order_by(captures.c.url).limit(count)).all()


def files_on(connection: Connection, capture_id: int) -> set[str]:
    return set(connection.scalars(select(sightings.c.url).filter_by(capture_id=capture_id)))


def with_earlier_copies(connection: Connection, job_id: int, after: int, count: int) -> Sequence[Row[Any]]:
    """The pages that got a new capture although they had one, from the URL numbered `after` on.

    A row has `number`, `url`, and for each capture its `id`, `sha256`, `rendered`, `headers` and `first_seen`. The
    earlier one's names start with `old_`, and it also has `old_same_as`.
    """
    old, any_old = captures.alias(), captures.alias()
    names = ("id", "sha256", "rendered", "headers", "first_seen")
    latest = select(any_old.c.id).where(any_old.c.url == captures.c.url, any_old.c.last_seen < captures.c.first_seen)
    latest = latest.order_by(any_old.c.last_seen.desc(), any_old.c.id.desc()).limit(1)
    query = select(*addresses.c["number", "url"], *captures.c[names])
    query = query.add_columns(*(old.c[name].label(f"old_{name}") for name in (*names, "same_as")))
    query = query.join_from(addresses, captures).join(old, old.c.id == latest.correlate(captures).scalar_subquery())
    own = addresses.c.job_id == job_id, addresses.c.number > after, addresses.c.outcome == Outcome.STORED
    query = query.where(*own, captures.c.type == Type.PAGE, old.c.type == Type.PAGE, captures.c.same_as.is_(None))
    return connection.execute(query.order_by(addresses.c.number).limit(count)).all()


def _pages(job_id: int, *columns: Any, by_url: bool = False) -> Select[Any]:
    # Adding 0 disables the index on `job_id`, with which a database would scan all the rows of the job.
    is_own = (addresses.c.job_id + 0 if by_url else addresses.c.job_id) == job_id
    query = select(*captures.c["id", "url"], *columns).select_from(addresses.join(captures).join(texts))
    return query.where(is_own, addresses.c.outcome.in_(KEPT), captures.c.role.in_(_COMPARED))
