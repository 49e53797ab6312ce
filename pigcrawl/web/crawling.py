"""Crawls that are started over HTTP: with no argument that names a file, and only so many at a time."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from pydantic.fields import FieldInfo

from pigcrawl.errors import ArgumentError, BusyError, PigcrawlError
from pigcrawl.extract.urls import repositories
from pigcrawl.jobs.process import checked_mode, start_crawl
from pigcrawl.jobs.retry import start_retry
from pigcrawl.params import FIELDS, FILES, MODES
from pigcrawl.store.catalog.crawls import claims, jobs
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.wording import counted
from pigcrawl.web.state import AppState

#: The arguments of all spiders, other than those that name a file.
ARGUMENTS: dict[str, FieldInfo] = {name: field for name, field in FIELDS.items() if name not in FILES}
# How long to wait for a job to stop. A suspended process never responds.
_STOPPING_SECONDS = 15


def start(state: AppState, order: Mapping[str, Any]) -> Job:
    """Start a crawl. `order` has the `mode` and the spider arguments. Raises PigcrawlError."""
    arguments = {name: value for name, value in order.items() if name != "mode" and value not in ("", None)}
    if files := FILES & arguments.keys():
        raise ArgumentError(f"wrong {min(files)}: it would name a file on the server; use `pigcrawl crawl` there")
    if "url" in arguments or "searxng" not in arguments:
        arguments["url"] = _seeds(arguments.get("url", ""))
    if not isinstance(given := order.get("mode"), str | None):
        raise ArgumentError(f"wrong mode: give one of {', '.join(MODES)}")
    mode = checked_mode(given, arguments)
    MODES[mode].parse(arguments)
    return _launch_within_limit(state, lambda: start_crawl(state.collection.home, mode, arguments, {}, state.nodes))


def resume(state: AppState, job_id: int) -> Job:
    """Go on with what is pending, and try again what failed."""
    job = find(state, job_id)
    if job.status == "running" and all(part["status"] != "stopped" for part in job.parts):
        raise PigcrawlError(f"job {job_id} is already running")
    return _launch_within_limit(state, lambda: start_retry(state.collection.home, job_id, state.nodes))


def stop(state: AppState, job_id: int) -> Job:
    """Stop the job if it is running. It may have ended by itself since the user last looked."""
    with suppress(PigcrawlError):
        claims.stop(state.collection.catalog, job_id, _STOPPING_SECONDS)
    return find(state, job_id)


def find(state: AppState, job_id: int) -> Job:
    return _without_local_files(jobs.find(state.collection.catalog, job_id))


def listed(state: AppState) -> list[Job]:
    return list(map(_without_local_files, state.jobs()))


def is_local(seed: str) -> bool:
    repository = repositories.parse(seed)
    return seed.lower().startswith("file:") or bool(repository and urlsplit(repository.address).scheme == "file")


def _without_local_files(job: Job) -> Job:
    """The job without the file arguments that it was given on the command line."""
    arguments, options = ({n: v for n, v in each.items() if n not in FILES} for each in (job.arguments, job.options))
    return replace(job, arguments=arguments, options=options)


def _seeds(given: object) -> list[str]:
    parts: list[Any] = given if isinstance(given, list) else [given]
    if not all(isinstance(part, str) for part in parts) or not (seeds := " ".join(parts).split()):
        raise ArgumentError("wrong url: give an address to start from, or a list of them")
    if any(map(is_local, seeds)):
        raise ArgumentError("wrong url: file:// names a folder on the server; use `pigcrawl crawl` there")
    return seeds


def _launch_within_limit(state: AppState, launch: Callable[[], int]) -> Job:
    with state.starting:
        if not state.max_crawls:
            raise PigcrawlError("this server starts no crawls: it has --max-crawls 0")
        if len(state.running()) >= state.max_crawls:
            most = counted(state.max_crawls, "crawl")
            raise BusyError(f"the server runs at most {most} at a time: wait for one to end, or stop one")
        return find(state, launch())
