"""Deleting a job, what a deleted job has left behind, or all the jobs of a site."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.store.catalog.content import sites
from pigcrawl.web.crawls import starting
from pigcrawl.web.guard import OWNER_ONLY
from pigcrawl.web.links import link
from pigcrawl.web.posting import Posted
from pigcrawl.web.responses import page
from pigcrawl.web.state import AppState, State

router = APIRouter(dependencies=OWNER_ONLY)


@router.get("/crawl/{id}/purge")
def confirm_purge(state: State, request: Request, id: int) -> Response:
    job = next((job for job in starting.listed(state) if job.id == id), None)
    return page(request, "work/purge.html", id=id, job=job, plan=state.collection.purge(id, dry_run=True))


@router.post("/crawl/{id}/purge")
def purge(state: State, id: int, posted: Posted, delete: Annotated[Literal["all", "record"], Form()]) -> Response:
    def act() -> str:
        with suppress(NotFoundError):
            state.collection.purge(id, keep_data=delete == "record")
        return link("/crawl", {"purged" if delete == "all" else "forgotten": id})

    return state.clicks.once(posted, act)


@router.get("/site/purge")
def confirm_site_purge(state: State, request: Request, name: str) -> Response:
    own, shared = _jobs_of(state, state.site(name).name)
    return page(request, "work/purge_site.html", name=name, own=own, shared=shared)


@router.post("/site/purge")
def purge_site(state: State, name: str, posted: Posted) -> Response:
    """The form names the jobs that the user has seen listed. A later one stays."""

    def act() -> str:
        own = [id for id in _jobs_of(state, name)[0] if str(id) in posted.fields.get("jobs", "").split()]
        if running := [job.id for job in state.running() if job.id in own]:
            raise PigcrawlError(f"job {running[0]} is running: stop it first")
        for id in reversed(own):
            state.collection.purge(id)
        is_left = any(site.name == name for site in state.overview().sites)
        return link("/site", name=name) if is_left else "/sites"

    return state.clicks.once(posted, act)


def _jobs_of(state: AppState, site: str) -> tuple[list[int], list[int]]:
    """The jobs that have only this site, and those that have others too."""
    with state.collection.catalog.reading() as connection:
        every = sites.jobs_of(connection, site)
        shared = [id for id in every if sites.has_other_sites(connection, id, site)]
    return [id for id in every if id not in shared], shared
