"""Running a project: when it is due, and as which job."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from pigcrawl.errors import BusyError, PigcrawlError
from pigcrawl.jobs.process import Event, Listener, Order, run_crawl
from pigcrawl.jobs.projects.seeding import SeedEditor
from pigcrawl.seeds.lists.list_file import SAVED_ROWS, Row
from pigcrawl.store.catalog.catalog import Catalog, now, storage_errors, timestamp
from pigcrawl.store.catalog.crawls import jobs, projects
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.crawls.projects import Project, ProjectSeed
from pigcrawl.store.home import Home

#: Each function gives equal values for two times in the same calendar period. Weeks begin on Monday.
PERIODS: dict[str, Callable[[datetime], object]] = {
    "day": datetime.date,
    "week": lambda time: time.isocalendar()[:2],
    "month": lambda time: (time.year, time.month),
    "quarter": lambda time: (time.year, (time.month - 1) // 3),
    "year": lambda time: time.year,
}


def last_job(catalog: Catalog, name: str) -> Job | None:
    with catalog.reading() as connection:
        own = projects.jobs_of(connection, name)
    return jobs.find(catalog, own[-1]) if own else None


def is_due(project: Project, last: Job | None) -> bool:
    """Whether this period's job has yet to start, was cut off, or could read no seed an hour or more ago."""
    if not project.repeat or (last and last.status == "running"):
        return False
    if not (last and _is_current(project, last)):
        return True
    if last.status == "failed":
        return timestamp(now() - timedelta(hours=1)) >= last.started_at
    return last.status == "stopped" and last.id != project.held_job


def run(
    catalog: Catalog,
    name: str,
    settings: Mapping[str, Any] | None,
    listener: Listener | None,
    nodes: Sequence[str],
    *,
    only_if_due: bool,
) -> Event | None:
    """Like `run_crawl`, for a project. It resumes a stopped job of this period, and otherwise starts a new one."""
    tell = listener or (lambda _: None)
    with claimed(catalog, name):
        if not (order := _next_order(catalog, name, tell, only_if_due)):
            return None

        def listen(event: Event) -> None:
            if event["event"] == "started":
                with catalog.writing() as connection:
                    projects.add_job(connection, name, event["job"])
            tell(event)

        return run_crawl(
            catalog.home, order.mode, order.arguments, {**(settings or {}), **order.settings}, listen, nodes
        )


def start(catalog: Catalog, name: str, launch: Callable[[Order], int], *, only_if_due: bool) -> int | None:
    """Like `run`, but `launch` starts or queues the crawl, and this returns its job's id at once."""
    if (last := last_job(catalog, name)) and last.status == "running":
        return last.id
    with claimed(catalog, name):
        if not (order := _next_order(catalog, name, lambda _: None, only_if_due)):
            return None
        job_id = launch(order)
        with catalog.writing() as connection:
            projects.add_job(connection, name, job_id)
        return job_id


def _next_order(catalog: Catalog, name: str, tell: Listener, only_if_due: bool) -> Order | None:
    with catalog.reading() as connection:
        project, seeds = projects.find(connection, name), projects.seeds_of(connection, name)
    last = last_job(catalog, name)
    if only_if_due and not is_due(project, last):
        return None
    # On scrapyd a job outlives this process, and one of its parts may have died.
    is_open = last and (last.status == "running" or (last.status == "stopped" and _is_current(project, last)))
    resumed = last.id if last and is_open else None
    if project.standing and not resumed:
        (seeding := SeedEditor(project, seeds)).read(project.standing)
        with catalog.writing() as connection:
            projects.save(connection, project, seeds := seeding.seeds)
        tell({"event": "notes", "notes": seeding.notes})
    with storage_errors(catalog.home):
        arguments = _arguments(project, seeds, folder(catalog.home, name)) | {"fresh": not resumed}
    return Order(project.mode, arguments, {"PIGCRAWL_RESUME_JOB": resumed or 0})


@contextmanager
def claimed(catalog: Catalog, name: str) -> Iterator[None]:
    """Lock the project for the block. Raises BusyError if it is running, or is being changed."""
    with storage_errors(catalog.home):
        session = catalog.database.session()
    with closing(session):
        with storage_errors(catalog.home):
            is_ours = session.take(f"project-{folder(catalog.home, name).name}")
        if not is_ours:
            raise BusyError(f"project {name} is running: wait for it, or end it with `pigcrawl project stop`")
        yield


def folder(home: Home, name: str) -> Path:
    """The folder for the files that the project's spider reads. Names are hashed, as two may differ only in case."""
    return home.projects / hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def _is_current(project: Project, job: Job) -> bool:
    period = PERIODS.get(project.repeat or "")
    return not period or period(datetime.fromisoformat(job.started_at)) == period(now())


def _arguments(project: Project, seeds: list[ProjectSeed], place: Path) -> dict[str, Any]:
    """The spider's arguments. Only typed seeds go into `url`, because those may reach a private network."""
    if not (seeds := [seed for seed in seeds if not seed.is_removed]):
        raise PigcrawlError(f"project {project.name} has no seeds: see `pigcrawl project set --help`")
    arguments = dict(project.arguments)
    arguments["url"] = [seed.written for seed in seeds if seed.origin == "manual"]
    place.mkdir(parents=True, exist_ok=True)
    if listed := [_row(seed) for seed in seeds if seed.origin != "manual"]:
        arguments["urls_file"] = place / SAVED_ROWS
        arguments["urls_file"].write_text(json.dumps(listed))
    if project.addon:
        arguments["addon"] = place / "addon.py"
        arguments["addon"].write_bytes(project.addon)
    return arguments


def _row(seed: ProjectSeed) -> Row:
    file = Path(seed.source or "").name if seed.origin == "file" else None
    return Row(seed.line, seed.written, seed.identifier, seed.cells, file)
