"""Search the collection, fetch its files, and run crawls.

An error is `{"detail": "…"}`, and names the field that is wrong. Where the server printed a token, send it as
`Authorization: Bearer TOKEN`.
"""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Query, Request, Response, Security, UploadFile
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field, create_model

from pigcrawl import __version__
from pigcrawl.params import MODES
from pigcrawl.search.options import Options
from pigcrawl.search.results import Result
from pigcrawl.store.captures import StoredFile
from pigcrawl.store.jobs import Job
from pigcrawl.store.purge import Purge
from pigcrawl.web import crawling, searching
from pigcrawl.web.state import AppState, State


class Problem(BaseModel):
    detail: str


# The guard checks the token. This only tells the docs about it.
router = APIRouter(dependencies=[Security(HTTPBearer(auto_error=False))], responses={"4XX": {"model": Problem}})

Hash = Annotated[str, Path(description="A SHA-256 or an MD5.")]
_Words = Annotated[str, Query(description='Words, "phrases", AND, OR, NOT, *, ?, title:, site: and type:.')]


@dataclass
class Found:
    results: list[Result]
    next: Annotated[str | None, Field(description="If there are more, what `after` takes to go on.")]


@dataclass
class Stats:
    types: Annotated[dict[str, int], Field(description="How many distinct things there are of each type.")]
    sites: int
    files: int
    bytes: int
    jobs: int
    running: int


@dataclass
class Jobs:
    jobs: list[Job]


@dataclass
class Deletion:
    job: Job
    deleted: Annotated[Purge | None, Field(description="Null if the job was only stopped.")]


def _search_parameters(*, without: str = "") -> dict[str, Any]:
    said = {option.name: f"{option.metadata['help']} Give {option.metadata['wanted']}." for option in fields(Options)}
    said["like"] = "In place of words: the hash of a stored picture, to find where it and its copies appear."
    each = {"in": "query", "schema": {"type": "string"}}
    return {
        "parameters": [{"name": name, "description": text, **each} for name, text in said.items() if name != without]
    }


def _order_schema() -> dict[str, Any]:
    described: dict[str, Any] = {name: (field.annotation, field) for name, field in crawling.ARGUMENTS.items()}
    schema = create_model("Order", **described).model_json_schema()
    for each in schema["properties"].values():
        # They differ between the spiders.
        each.pop("default", None)
    about = "The spider: `site` unless given, or `repo` for a repository's address."
    schema["properties"]["mode"] = {"type": "string", "enum": list(MODES), "description": about}
    example = {"mode": "images", "url": "https://example.org/", "depth": 2}
    schema |= {"required": ["url"], "additionalProperties": False}
    return {"requestBody": {"content": {"application/json": {"schema": schema, "example": example}}}}


def _found(state: AppState, request: Request, query: str, **more: str) -> Found:
    options = {name: value for name, value in request.query_params.items() if name not in ("q", "token")}
    results = searching.search(state, query, options | more)
    return Found(results, results.next)


@router.get("/health", tags=["collection"])
def health(state: State) -> dict[str, str]:
    """Answers 503 if the collection cannot be read."""
    state.jobs()
    return {"status": "ok", "version": __version__}


@router.get("/api/stats", tags=["collection"])
def stats(state: State) -> Stats:
    overview, jobs = state.overview(), state.jobs()
    running = sum(job.status == "running" for job in jobs)
    return Stats(overview.counts, len(overview.sites), **overview.totals, jobs=len(jobs), running=running)


@router.get("/api/search", tags=["collection"], openapi_extra=_search_parameters())
def search(state: State, request: Request, q: _Words = "") -> Found:
    """The rows of `pigcrawl search --json`, best first."""
    return _found(state, request, q)


@router.post(
    "/api/search",
    tags=["collection"],
    openapi_extra=_search_parameters(without="like"),
    max_body_size=searching.MAX_UPLOAD,
)
def search_by_picture(state: State, request: Request, picture: UploadFile) -> Found:
    return _found(state, request, "", like=searching.take_upload(state, picture))


@router.get("/api/media/{hash}", tags=["collection"])
def file_facts(state: State, hash: Hash) -> StoredFile:
    """A file's facts and addresses, and every page that has shown it, with the words around it."""
    return state.collection.file(state.file(hash).sha256)


@router.post("/api/crawl", tags=["crawls"], status_code=201, openapi_extra=_order_schema())
def start_crawl(state: State, response: Response, order: Annotated[dict[str, Any], Body()]) -> Job:
    """Starts a job, or resumes an unfinished one that matches. Answers 429 while too many run."""
    job = crawling.start(state, order)
    response.headers["Location"] = f"/api/crawl/jobs/{job.id}"
    return job


@router.get("/api/crawl/jobs", tags=["crawls"])
def list_jobs(state: State) -> Jobs:
    """Oldest first, whichever process started them."""
    return Jobs(crawling.listed(state))


@router.get("/api/crawl/jobs/{id}", tags=["crawls"])
def one_job(state: State, id: int) -> Job:
    return crawling.find(state, id)


@router.post("/api/crawl/jobs/{id}/stop", tags=["crawls"])
def stop_job(state: State, id: int) -> Job:
    """Answers once it has stopped."""
    return crawling.stop(state, id)


@router.post("/api/crawl/jobs/{id}/resume", tags=["crawls"])
def resume_job(state: State, id: int) -> Job:
    """Goes on with what is pending, and tries again what failed."""
    return crawling.resume(state, id)


@router.delete("/api/crawl/jobs/{id}", tags=["crawls"])
def delete_job(state: State, id: int, purge: bool = False) -> Deletion:
    """Stops a running job, which can then be resumed; of any other, deletes only the record.

    With `purge`, it stops the job and deletes it with all that no other job refers to.
    """
    was_running = crawling.find(state, id).status == "running"
    job = crawling.stop(state, id)
    return Deletion(job, None if was_running and not purge else state.collection.purge(id, keep_data=not purge))
