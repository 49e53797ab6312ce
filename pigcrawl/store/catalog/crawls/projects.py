"""Saved projects, their seeds, and the jobs that they have run."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from pigcrawl.errors import NotFoundError
from pigcrawl.store.catalog.catalog import now
from pigcrawl.store.catalog.models import project_jobs, project_seeds, projects


@dataclass
class Project:
    """A saved crawl: a spider and its arguments, under a name."""

    name: str
    owner: str
    mode: str
    #: The spider's arguments, other than the seeds and `addon`.
    arguments: dict[str, Any] = field(default_factory=dict)
    #: The project's own copy of the user's extractor file.
    addon: bytes | None = None
    repeat: str | None = None
    #: Where seeds are read at every run: a `urls_file`, and a `searxng` with any `search` and `search_results`.
    standing: dict[str, Any] = field(default_factory=dict)
    #: A job that the user has stopped, and that `run-due` therefore leaves alone.
    held_job: int | None = None
    created_at: datetime = field(default_factory=now)


@dataclass
class ProjectSeed:
    """One of a project's seeds, and where it came from."""

    written: str
    identifier: str | None
    #: `manual`, `file`, `search` or `automatic`.
    origin: str
    source: str | None = None
    #: The line in the seed list. Unusable rows are saved too, so that a sweep can report them.
    line: int | None = None
    is_removed: bool = False
    added_at: datetime = field(default_factory=now)
    #: As in `ListRow`.
    cells: dict[str, str] | None = None


def listed(connection: Connection) -> list[Project]:
    return [Project(**row._mapping) for row in connection.execute(select(projects).order_by(projects.c.name))]


def find(connection: Connection, name: str) -> Project:
    if row := connection.execute(select(projects).filter_by(name=name)).first():
        return Project(**row._mapping)
    raise NotFoundError(f"there is no project {name}: see `pigcrawl project list`")


def save(connection: Connection, project: Project, seeds: Iterable[ProjectSeed] | None = None) -> None:
    """Insert or update the project. If `seeds` are given, they replace all its seeds."""
    if not connection.execute(update(projects).filter_by(name=project.name).values(asdict(project))).rowcount:
        connection.execute(insert(projects).values(asdict(project)))
    if seeds is not None:
        connection.execute(delete(project_seeds).filter_by(project=project.name))
        if rows := [{"project": project.name, **vars(seed)} for seed in seeds]:
            connection.execute(insert(project_seeds), rows)


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(projects).filter_by(name=name))


def seeds_of(connection: Connection, name: str) -> list[ProjectSeed]:
    columns = (project_seeds.c[column] for column in ProjectSeed.__dataclass_fields__)
    query = select(*columns).filter_by(project=name).order_by(project_seeds.c.id)
    return [ProjectSeed(*row) for row in connection.execute(query)]


def jobs_of(connection: Connection, name: str) -> list[int]:
    """The ids of the project's jobs, oldest first."""
    return sorted(connection.scalars(select(project_jobs.c.job_id).filter_by(project=name)))


def of_job(connection: Connection, job_id: int) -> str | None:
    """The name of the project that has run this job."""
    name: str | None = connection.scalar(select(project_jobs.c.project).filter_by(job_id=job_id).limit(1))
    return name


def hold(connection: Connection, job_id: int) -> None:
    """Note that the user has stopped this job, if it is a project's."""
    connection.execute(update(projects).filter_by(name=of_job(connection, job_id)).values(held_job=job_id))


def add_job(connection: Connection, name: str, job_id: int) -> None:
    connection.execute(update(projects).filter_by(name=name).values(held_job=None))
    if job_id not in jobs_of(connection, name):
        connection.execute(insert(project_jobs).values(project=name, job_id=job_id))
