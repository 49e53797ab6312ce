"""Search the collection, fetch its files, run crawls, and export.

An error is `{"detail": "…"}`, and names the field that is wrong. Where the server printed a token, send it as
`Authorization: Bearer TOKEN`.
"""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Body, Query, Request, Response, UploadFile
from pydantic import Field

from pigcrawl import __version__
from pigcrawl.search.results.rows import Result
from pigcrawl.store.catalog.content.captures import StoredFile
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.maintenance.purge import Purge
from pigcrawl.web import searching
from pigcrawl.web.crawls import starting
from pigcrawl.web.openapi import Hash, crawl_request_body, described_router, search_parameters
from pigcrawl.web.state import AppState, State

router = described_router()

_Words = Annotated[str, Query(description='Words, "phrases", AND, OR, NOT, *, ?, title:, site: and type:.')]


@dataclass
class Found:
    """One page of search results."""

    results: list[Result]
    next: Annotated[str | None, Field(description="If there are more, what `after` takes to go on.")]
    not_embedded: Annotated[int, Field(description="How many things lack an embedding that this search would use.")]
    total: Annotated[int | None, Field(description="How many results there are in all. Give `total=true` to be sure.")]
    suggestion: Annotated[str | None, Field(description="Another query, if a word matches nothing.")]


@dataclass
class Stats:
    """How much the collection holds."""

    types: Annotated[dict[str, int], Field(description="How many distinct things there are of each type.")]
    sites: int
    files: int
    bytes: int
    jobs: int
    running: int


@dataclass
class Jobs:
    """A list of jobs."""

    jobs: list[Job]


@dataclass
class Deletion:
    """The result of deleting a job."""

    job: Annotated[Job | None, Field(description="Null if its record had been deleted before.")]
    deleted: Annotated[Purge | None, Field(description="Null if the job was only stopped.")]


def _found(state: AppState, request: Request, query: str, **more: str) -> Found:
    options = {name: value for name, value in request.query_params.items() if name not in ("q", "token")}
    results = searching.search(state, query, options | more)
    return Found(results, results.next, results.not_embedded, results.total, results.suggestion)


@router.get("/health", tags=["collection"])
def health(state: State) -> dict[str, str]:
    """Responds with 503 if the collection cannot be read."""
    state.jobs()
    return {"status": "ok", "version": __version__}


@router.get("/api/stats", tags=["collection"])
def stats(state: State) -> Stats:
    overview, jobs = state.overview(), state.jobs()
    running = sum(job.status == "running" for job in jobs)
    return Stats(overview.counts, len(overview.sites), **overview.totals, jobs=len(jobs), running=running)


@router.get("/api/search", tags=["collection"], openapi_extra=search_parameters())
def search(state: State, request: Request, q: _Words = "") -> Found:
    """The rows of `pigcrawl search --json`, best first."""
    return _found(state, request, q)


@router.post(
    "/api/search",
    tags=["collection"],
    openapi_extra=search_parameters(without="like"),
    max_body_size=searching.MAX_UPLOAD,
)
def search_by_picture(state: State, request: Request, picture: UploadFile) -> Found:
    return _found(state, request, request.query_params.get("q", ""), like=searching.take_upload(state, picture))


@router.get("/api/media/{hash}", tags=["collection"])
def file_facts(state: State, hash: Hash) -> StoredFile:
    """A file's facts and URLs, and every page that has shown it, with the words around it."""
    return state.collection.file(state.file(hash).sha256)


@router.post("/api/crawl", tags=["crawls"], status_code=201, openapi_extra=crawl_request_body())
def start_crawl(state: State, response: Response, order: Annotated[dict[str, Any], Body()]) -> Job:
    """Starts a job, or resumes an unfinished one that matches. While too many run, it `is_queued`."""
    job = starting.find(state, starting.launch(state, starting.checked(order, {})))
    response.headers["Location"] = f"/api/crawl/jobs/{job.id}"
    return job


@router.get("/api/crawl/jobs", tags=["crawls"])
def list_jobs(state: State) -> Jobs:
    """All jobs, oldest first, whichever process started them."""
    return Jobs(starting.listed(state))


@router.get("/api/crawl/jobs/{id}", tags=["crawls"])
def one_job(state: State, id: int) -> Job:
    return starting.find(state, id)


@router.post("/api/crawl/jobs/{id}/stop", tags=["crawls"])
def stop_job(state: State, id: int) -> Job:
    """Responds once the job has stopped, or after 15 seconds with a job that is still `running`."""
    return starting.stop(state, id)


@router.post("/api/crawl/jobs/{id}/resume", tags=["crawls"])
def resume_job(state: State, id: int, url: Annotated[list[str] | str, Body(embed=True)] = "") -> Job:
    """Goes on with what is pending, and tries again what failed. `url` gives seeds again, with their passwords."""
    return starting.resume(state, id, {"url": url})


@router.delete("/api/crawl/jobs/{id}", tags=["crawls"])
def delete_job(state: State, id: int, purge: bool = False) -> Deletion:
    """Stops a running job, which can then be resumed. For any other job, deletes only its record.

    With `purge`, stops the job and deletes all that no other job refers to, even if its record was deleted before.
    """
    if purge and all(job.id != id for job in state.jobs()):
        return Deletion(None, state.collection.purge(id))
    was_running = starting.find(state, id).status == "running"
    job = starting.stop(state, id)
    return Deletion(job, None if was_running and not purge else state.collection.purge(id, keep_data=not purge))
