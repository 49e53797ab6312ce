"""The runs of one command or project, and what the previous ones have stored."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, exists, select

from pigcrawl.items import GONE, KEPT, MEDIA, Outcome, PageRole, Type
from pigcrawl.store.catalog.content.absences import IS_MEMBERS_ONLY
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.models import addresses, captures, jobs, project_jobs

_AT_ONCE = 500
_CONTENT = (Type.PAGE, Type.FILE, *MEDIA)


class EarlierRun(NamedTuple):
    """An earlier run, or a part of one."""

    id: int
    whole: int
    #: No later run has finished.
    is_recent: bool


def previous(connection: Connection, job_id: int) -> list[Row[Any]]:
    """The `id`, `status` and `mode` of the earlier runs of the job's project, or else of its command. Latest first."""
    whole = parts.whole(connection, job_id)
    projects = select(project_jobs.c.project).filter_by(job_id=whole)
    of_its_project = jobs.c.id.in_(select(project_jobs.c.job_id).where(project_jobs.c.project.in_(projects)))
    of_its_command = jobs.c.key == connection.scalar(select(jobs.c.key).filter_by(id=whole))
    return before(connection, whole, of_its_project) or before(connection, whole, of_its_command)


def before(connection: Connection, job_id: int, *conditions: Any) -> list[Row[Any]]:
    query = select(*jobs.c["id", "status", "mode"]).where(jobs.c.id < job_id, jobs.c.part_of.is_(None), *conditions)
    return list(connection.execute(query.order_by(jobs.c.id.desc())))


def to_recrawl(connection: Connection, job_id: int) -> list[EarlierRun]:
    """The previous runs or their parts, latest first. A recrawl requests their URLs again."""
    found, is_recent = [], True
    for run in previous(connection, job_id):
        own = select(*jobs.c["id", "status"]).where(jobs.c.id.in_(parts.ids(connection, run.id)))
        rows = connection.execute(own).all()
        found += [EarlierRun(row.id, run.id, is_recent) for row in rows]
        is_recent = is_recent and any(row.status != "finished" for row in rows)
    return found


def seeds_of(connection: Connection, run: EarlierRun) -> list[str]:
    return list(connection.execute(select(jobs.c.seeds).filter_by(id=run.id)).scalar() or ())


def stored_by(connection: Connection, run: EarlierRun, job_id: int, after: int, *, pages: bool) -> Sequence[Row[Any]]:
    """The next batch of `run`'s URLs that have a copy and were not gone: its `pages`, or else its files.

    `after` is the last row's `place`. URLs that the job `job_id` has found unchanged are left out, and so is machinery.
    A run that is not recent gives only the copies that it made and that are still the latest.
    """
    types = _CONTENT[:1] if pages else _CONTENT[1:]
    ours, other = addresses.alias(), captures.alias()
    is_unchanged = exists().where(ours.c.capture_id == addresses.c.capture_id, ours.c.job_id + 0 == job_id)
    is_machinery = exists().where(other.c.id == addresses.c.capture_id, other.c.role == PageRole.MACHINERY)
    was_kept = addresses.c.outcome.in_(KEPT) & addresses.c.type.in_(types) & ~is_unchanged & ~is_machinery
    query = select(*addresses.c["url", "roles", "seed", "depth", "marks", "patience", "outcome"])
    query = query.add_columns(IS_MEMBERS_ONLY.label("is_members_only"))
    if run.is_recent:
        has_copy = exists().where(other.c.url == addresses.c.url, other.c.type.in_(types))
        was_missed = addresses.c.outcome.in_([Outcome.FAILED, Outcome.PENDING]) | (addresses.c.reason == "max_pages")
        was_missed &= (addresses.c.reason.is_(None) | addresses.c.reason.not_in(GONE)) & has_copy
        query, place = query.where(addresses.c.job_id == run.id, was_kept | was_missed), addresses.c.number
    else:
        is_latest = ~exists().where(other.c.url == captures.c.url, other.c.last_seen > captures.c.last_seen)
        query = query.join_from(captures, addresses).where(captures.c.made_by == run.whole, is_latest)
        query, place = query.where(addresses.c.job_id + 0 == run.id, was_kept), captures.c.id
    query = query.add_columns(place.label("place")).where(place > after).order_by(place)
    return connection.execute(query.limit(_AT_ONCE)).all()
