"""The runs of one command or project, and what the previous ones have stored."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, exists, select

from pigcrawl.items import KEPT, MEDIA, Outcome, Type
from pigcrawl.store import parts
from pigcrawl.store.models import GONE, addresses, captures, jobs, project_jobs

_AT_ONCE = 2000
_CONTENT = (Type.PAGE, Type.FILE, *MEDIA)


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


def to_ask_again(connection: Connection, job_id: int) -> list[tuple[int, list[str]]]:
    """The ids and the seeds of the previous runs or their parts, back to the last one that finished."""
    found = []
    for run in previous(connection, job_id):
        own = select(*jobs.c["id", "seeds", "status"]).where(jobs.c.id.in_(parts.ids(connection, run.id)))
        rows = connection.execute(own).all()
        found += [(row.id, row.seeds) for row in rows]
        if all(row.status == "finished" for row in rows):
            break
    return found


def stored_by(connection: Connection, run: int, job_id: int, after: int, *, pages: bool) -> Sequence[Row[Any]]:
    """The next addresses of `run`, after this number, that have a copy and were not gone: its `pages`, or its files.

    Those that the job `job_id` has found unchanged are left out.
    """
    types = _CONTENT[:1] if pages else _CONTENT[1:]
    ours = addresses.alias()
    is_unchanged = exists().where(ours.c.capture_id == addresses.c.capture_id, ours.c.job_id + 0 == job_id)
    has_copy = exists().where(captures.c.url == addresses.c.url, captures.c.type.in_(types))
    was_missed = addresses.c.outcome.in_([Outcome.FAILED, Outcome.PENDING]) | (addresses.c.reason == "max_pages")
    was_missed &= (addresses.c.reason.is_(None) | addresses.c.reason.not_in(GONE)) & has_copy
    was_kept = addresses.c.outcome.in_(KEPT) & addresses.c.type.in_(types) & ~is_unchanged
    query = select(*addresses.c["number", "url", "roles", "seed", "depth", "marks", "leeway", "outcome"])
    query = query.where(addresses.c.job_id == run, addresses.c.number > after, was_kept | was_missed)
    return connection.execute(query.order_by(addresses.c.number).limit(_AT_ONCE)).all()
