"""What has changed: the captures of one address, and what a job found different."""

import difflib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, bindparam, select, tuple_

from pigcrawl.items import KEPT, Outcome
from pigcrawl.store import parts
from pigcrawl.store.captures import CHRONOLOGY, NEWEST_FIRST
from pigcrawl.store.catalog import timestamp
from pigcrawl.store.jobs import IMPORT
from pigcrawl.store.models import addresses, captures, files, jobs, storable, texts

_GONE = ("http_404", "http_410", "deleted")
# An archive may be of any age, so it says nothing about what is there now.
_IS_CRAWLED = addresses.c.job_id.not_in(select(jobs.c.id).filter_by(mode=IMPORT))
_IS_NEWS = _IS_CRAWLED & (addresses.c.reason.in_(_GONE) | addresses.c.outcome.in_(KEPT))
_COPIES_AT = (
    select(*captures.c["id", "url"])
    .where(captures.c.url.in_(bindparam("urls", expanding=True)), captures.c.sha256.is_not(None))
    .order_by(*CHRONOLOGY)
)
_COPIES = (
    select(*captures.c["id", "url", "type", "headers", "rendered", "signed_in"])
    .add_columns(*files.c["sha256", "md5", "size", "mime", "in_vault"])
    .join_from(captures, files, files.c.sha256 == captures.c.sha256)
    .where(captures.c.id.in_(bindparam("ids", expanding=True)))
)


@dataclass(frozen=True)
class Change:
    change: Literal["new", "changed", "gone"]
    url: str
    type: str
    #: The job's capture and the one before it, where they exist.
    capture: int | None
    previous: int | None
    #: False if only the markup of a page differs. None for what has no text, or no two copies.
    text_changed: bool | None = None


class Miss(NamedTuple):
    job_id: int
    reason: str
    is_gone: bool


def last_copies(connection: Connection, urls: Collection[str]) -> dict[str, Row[Any]]:
    """For each of these addresses that has one, the latest capture that is a file."""
    last = {row.url: row.id for row in connection.execute(_COPIES_AT, {"urls": list(urls)})}
    return {row.url: row for row in connection.execute(_COPIES, {"ids": list(last.values())})} if last else {}


def of_address(connection: Connection, url: str) -> list[dict[str, Any]]:
    """Every capture of `url`, oldest first."""
    facts = captures.c["type", "status", "sha256", "location", "signed_in", "first_seen", "last_seen"]
    query = select(captures.c.id.label("capture"), captures.c.made_by.label("job"), *facts)
    return [
        {**row._mapping, "first_seen": timestamp(row.first_seen), "last_seen": timestamp(row.last_seen)}
        for row in connection.execute(query.where(captures.c.url == url).order_by(*CHRONOLOGY))
    ]


def last_miss(connection: Connection, url: str) -> Miss | None:
    """None if the last job that asked for `url` got it, or none has asked."""
    asked = addresses.c.outcome.in_([*KEPT, Outcome.FAILED, Outcome.REDIRECTED]) | addresses.c.reason.in_(_GONE)
    query = select(*addresses.c["job_id", "reason"])
    found = connection.execute(
        query.where(addresses.c.url == url, asked, _IS_CRAWLED).order_by(addresses.c.job_id.desc()).limit(1)
    ).all()
    return next(
        (Miss(parts.whole(connection, row.job_id), row.reason, row.reason in _GONE) for row in found if row.reason),
        None,
    )


def by_id(connection: Connection, capture_id: int) -> Row[Any] | None:
    """A capture, with its text."""
    wanted = captures.c.id == storable(capture_id)
    return connection.execute(select(captures, texts).outerjoin(texts).where(wanted)).first()


def changes(connection: Connection, job_id: int) -> Iterator[Change]:
    """Yield how the job's findings differ from what the collection had. What it did not reach is not gone."""
    yield from _new_and_changed(connection, job_id)
    yield from _gone(connection, job_id)


def copy_before(connection: Connection, capture: Row[Any]) -> Row[Any] | None:
    earlier = captures.c.url == capture.url, tuple_(*CHRONOLOGY) < (capture.last_seen, capture.id)
    query = select(captures.c.id).where(*earlier, captures.c.sha256.is_not(None)).order_by(*NEWEST_FIRST)
    return by_id(connection, connection.scalar(query.limit(1)) or 0)


def gone(connection: Connection, before: int | None = None) -> set[str]:
    """The addresses that were gone when last asked for, by any job or by those before the job `before`."""
    missing = select(addresses.c.url).where(addresses.c.reason.in_(_GONE)).correlate(None)
    news = select(*addresses.c["url", "reason"]).where(_IS_NEWS, addresses.c.url.in_(missing))
    news = news.where(addresses.c.job_id < before) if before else news
    last = {row.url: row.reason for row in connection.execute(news.order_by(addresses.c.job_id))}
    return {url for url, reason in last.items() if reason in _GONE}


def wording(capture: Row[Any]) -> str:
    """What two copies are compared by."""
    return f"{capture.title or ''}\n{capture.text or ''}"


def text_changes(old: Row[Any], new: Row[Any]) -> list[str]:
    """A unified diff of two captures' titles and texts; empty if they say the same."""
    names = [f"capture {capture.id}, {timestamp(capture.first_seen)}" for capture in (old, new)]
    lines = [wording(capture).splitlines() for capture in (old, new)]
    return list(difflib.unified_diff(lines[0], lines[1], names[0], names[1], n=1, lineterm=""))


def _new_and_changed(connection: Connection, job_id: int) -> Iterator[Change]:
    earlier, old, old_text = captures.alias(), captures.alias(), texts.alias()
    place = earlier.c.last_seen, earlier.c.id
    before = select(earlier.c.id).where(earlier.c.url == captures.c.url, tuple_(*place) < tuple_(*CHRONOLOGY))
    before = before.where(earlier.c.sha256.is_not(None)).order_by(*(column.desc() for column in place)).limit(1)
    differs = (texts.c.text != old_text.c.text) | (texts.c.title != old_text.c.title)
    # Adding nought keeps PostgreSQL, whose statistics do not know a new job, from comparing all pairs of its rows.
    is_its_own = captures.c.made_by + 0 == parts.whole(connection, job_id)
    query = (
        select(captures.c.url, captures.c.type, captures.c.id, old.c.id, differs)
        .select_from(addresses.join(captures).outerjoin(texts))
        .outerjoin(old, old.c.id == before.correlate(captures).scalar_subquery())
        .outerjoin(old_text, old_text.c.capture_id == old.c.id)
        .where(parts.met_once(connection, job_id), is_its_own)
        .where(captures.c.sha256.is_not(None))
        .where(captures.c.sha256.is_distinct_from(old.c.sha256) | captures.c.rendered.is_distinct_from(old.c.rendered))
    )
    for url, type, capture, previous, text_changed in connection.execute(query.order_by(*addresses.primary_key)):
        yield Change("changed" if previous else "new", url, type, capture, previous, text_changed)


def _gone(connection: Connection, job_id: int) -> Iterator[Change]:
    is_gone = addresses.c.reason.in_(_GONE) & _IS_CRAWLED
    missing = select(addresses.c.url).where(parts.met(connection, job_id), is_gone).correlate(None)
    job_id = parts.whole(connection, job_id)
    # Only the job that first missed it lists it.
    was_gone = gone(connection, job_id)
    copies = select(*captures.c["url", "type", "id"]).where(captures.c.sha256.is_not(None), captures.c.made_by < job_id)
    copies = copies.where(captures.c.url.in_(missing)).order_by(*CHRONOLOGY)
    for url, copy in {row.url: row for row in connection.execute(copies)}.items():
        if url not in was_gone:
            yield Change("gone", url, copy.type, None, copy.id)
