"""Starting, resuming and stopping crawls over HTTP. No argument may name a file on the server."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic.fields import FieldInfo

from pigcrawl.errors import ArgumentError, BusyError, PigcrawlError
from pigcrawl.extract.urls import repositories
from pigcrawl.jobs import repeating
from pigcrawl.jobs.process import Order, checked_mode, start_crawl
from pigcrawl.jobs.projects import running
from pigcrawl.jobs.retry import orders_to_retry
from pigcrawl.jobs.uploads import Upload, with_paths
from pigcrawl.params import FIELDS, FILES, MODES
from pigcrawl.store.catalog.crawls import claims, jobs, projects
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.web.state import AppState

#: The arguments of all spiders, other than those that name a file.
ARGUMENTS: dict[str, FieldInfo] = {name: field for name, field in FIELDS.items() if name not in FILES}
# How long to wait for a job to stop. A suspended process never responds.
_STOPPING_SECONDS = 15


class Secrets(NamedTuple):
    """What a job had and the collection does not keep, so that the user has to give it again."""

    #: The seeds that need a user name and a password.
    seeds: list[str]
    has_cookies: bool


def checked(given: Mapping[str, Any], uploads: Mapping[str, Upload], *, needs_seeds: bool = True) -> Order:
    """Make an order of a `mode` and the spider arguments. Raises ArgumentError."""
    arguments = {name: value for name, value in given.items() if name != "mode" and value not in ("", None)}
    if files := FILES & arguments.keys():
        raise ArgumentError(f"wrong {min(files)}: it would name a file on the server")
    if "url" in arguments or (needs_seeds and "searxng" not in arguments and "urls_file" not in uploads):
        arguments["url"] = _seeds(arguments.get("url", ""))
    if not isinstance(named := given.get("mode"), str | None):
        raise ArgumentError(f"wrong mode: give one of {', '.join(MODES)}")
    mode = checked_mode(named, arguments)
    if mode == "repo" and "urls_file" in uploads:
        raise ArgumentError("wrong urls_file: a list of repositories could name folders on the server, so type them")
    names = {name: upload.name for name, upload in uploads.items()}
    MODES[mode].parse(arguments | names, needs_seeds=needs_seeds)
    return Order(mode, arguments | dict(uploads), {})


def launch(state: AppState, order: Order) -> int:
    """Start the crawl or queue it, and return its job's id. Raises PigcrawlError."""
    _check_may_crawl(state)
    if not state.nodes:
        return state.queue.submit(order)
    if isinstance(order.arguments.get("cookies"), Upload):
        raise ArgumentError("wrong cookies: this server's crawls run on scrapyd, where an upload does not reach")
    with with_paths(order.arguments) as arguments:
        return start_crawl(state.collection.home, order.mode, arguments, order.settings, state.nodes)


def secrets_of(state: AppState, job_id: int, *, to_repeat: bool = False) -> Secrets:
    job = jobs.find(catalog := state.collection.catalog, job_id)
    cookies = (job.arguments | job.options).get("cookies")
    seeds = job.password_seeds if to_repeat else claims.seeds_that_need_passwords(catalog, job)
    return Secrets(seeds, bool(cookies) and not Path(cookies or "").exists())


def resume(state: AppState, job_id: int, changes: Mapping[str, Any]) -> Job:
    """Go on with what is pending, and try again what failed. `changes` may have `url` with passwords, and `cookies`."""
    job = jobs.find(catalog := state.collection.catalog, job_id)
    if is_under_way(job):
        raise PigcrawlError(f"job {job_id} is already running")
    if secrets_of(state, job_id).has_cookies and "cookies" not in changes:
        raise ArgumentError(f"wrong cookies: job {job_id} had a cookies.txt, which is not kept: upload it again")
    orders = orders_to_retry(catalog, job, changes, on_nodes=bool(state.nodes))
    if state.nodes or not job.parts:
        launch(state, orders[0])
        return find(state, job_id)
    _check_may_crawl(state)
    if state.count_running() >= state.max_crawls and job.status != "running":
        raise BusyError(f"job {job_id} is in parts, and cannot wait in the queue: wait for a crawl to end, or stop one")
    for order in orders:
        with with_paths(order.arguments) as arguments:
            start_crawl(state.collection.home, order.mode, arguments, order.settings)
    return find(state, job_id)


def repeat(state: AppState, job_id: int, changes: Mapping[str, Any], passwords: Mapping[str, str]) -> int:
    """Run a job's project again, or else its command. `passwords` has, for a seed, its URL with the password."""
    job = jobs.find(catalog := state.collection.catalog, job_id)
    if not can_be_repeated(job):
        raise PigcrawlError(f"job {job_id} cannot be run again from here")
    if project := project_of(state, job_id):
        return run_project(state, project) or job_id
    return launch(state, repeating.order_to_repeat(catalog, job, changes, passwords))


def run_project(state: AppState, name: str, *, only_if_due: bool = False) -> int | None:
    return running.start(state.collection.catalog, name, lambda order: launch(state, order), only_if_due=only_if_due)


def stop(state: AppState, job_id: int) -> Job:
    """Stop the job if it is running. It may have ended by itself since the user last looked."""
    with suppress(PigcrawlError):
        if find(state, job_id).status == "running":
            with state.collection.catalog.writing() as connection:
                projects.hold(connection, job_id)
        claims.stop(state.collection.catalog, job_id, _STOPPING_SECONDS)
    return find(state, job_id)


def find(state: AppState, job_id: int) -> Job:
    return _without_local_files(jobs.find(state.collection.catalog, job_id))


def listed(state: AppState) -> list[Job]:
    return list(map(_without_local_files, state.jobs()))


def project_of(state: AppState, job_id: int) -> str | None:
    with state.collection.catalog.reading() as connection:
        return projects.of_job(connection, job_id)


def is_under_way(job: Job) -> bool:
    return job.status == "running" and all(part["status"] != "stopped" for part in job.parts)


def can_be_repeated(job: Job) -> bool:
    has_folders = job.traits.has_repositories and any(map(_is_local, job.seeds))
    return job.traits.is_crawl and not job.spider and not has_folders


def _check_may_crawl(state: AppState) -> None:
    if not state.max_crawls:
        raise PigcrawlError("this server starts no crawls: it has --max-crawls 0")


def _is_local(seed: str) -> bool:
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
    if any(map(_is_local, seeds)):
        raise ArgumentError("wrong url: file:// names a folder on the server")
    return seeds
