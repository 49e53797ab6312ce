"""Saved projects: making, scheduling, running and deleting them."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.jobs.projects.running import PERIODS
from pigcrawl.jobs.projects.seeding import SEARCH_OPTIONS
from pigcrawl.jobs.uploads import with_paths
from pigcrawl.store.catalog.crawls import projects
from pigcrawl.web.crawls import form, schedule, starting
from pigcrawl.web.guard import OWNER_ONLY
from pigcrawl.web.links import link
from pigcrawl.web.posting import Posted, PostedForm, max_body
from pigcrawl.web.responses import PageNumber, page, status_of
from pigcrawl.web.state import AppState, State

router = APIRouter(dependencies=OWNER_ONLY)

_SEEDS = 50


@router.get("/projects")
def all_projects(state: State, request: Request) -> Response:
    found = state.collection.projects().list() if state.collection.exists else []
    return page(request, "work/projects.html", projects=found)


@router.get("/projects/new")
def new_form(request: Request) -> Response:
    return _form_page(request, dict(request.query_params), None)


@router.post("/projects/new", max_body_size=max_body("urls_file"))
def create(state: State, request: Request, posted: Posted) -> Response:
    def act() -> str:
        name, (mode, arguments) = posted.fields.get("name", ""), _arguments(posted, posted.fields, needs_seeds=True)
        saved = state.collection.projects(create=True)
        if any(each["name"] == name for each in saved.list()):
            raise ArgumentError("wrong name: another project has it")
        with with_paths(arguments) as changes:
            saved.create(name, *changes.pop("url", ()), mode=mode, **changes)
        schedule.adopt(state, name)
        return link("/project", name=name)

    try:
        return state.clicks.once(posted, act)
    except PigcrawlError as error:
        return _form_page(request, posted.fields, None, form.mistake_in(posted, str(error)), status_of(error))


@router.get("/project")
def project_page(state: State, request: Request, name: str, number: PageNumber = 1) -> Response:
    project = state.collection.projects().show(name)
    seeds = [seed for seed in project["seeds"] if seed["status"] != "removed"]
    return page(
        request,
        "work/project.html",
        project=project,
        arguments=form.filled_in(project["arguments"]),
        is_adopted=schedule.is_adopted(state, name) and state.max_crawls,
        error=state.project_errors.get(name),
        last=project["job"] and starting.find(state, project["job"]),
        seeds=seeds[(number - 1) * _SEEDS : number * _SEEDS],
        total=len(seeds),
        number=number,
        has_more=len(seeds) > number * _SEEDS,
    )


@router.get("/project/edit")
def edit_form(state: State, request: Request, name: str) -> Response:
    project, typed = _saved(state, name)
    given = form.filled_in({"url": typed, "mode": project.mode, **project.arguments, **project.standing})
    return _form_page(request, given | {"repeat": project.repeat or ""}, name)


@router.post("/project/edit", max_body_size=max_body("urls_file"))
def edit(state: State, request: Request, name: str, posted: Posted) -> Response:
    project, typed = _saved(state, name)
    given = posted.fields | {"mode": project.mode}

    def act() -> str:
        _, arguments = _arguments(posted, given, needs_seeds=False)
        seeds = arguments.pop("url", [])
        # An empty value resets an argument.
        arguments = dict.fromkeys(form.filled_in(project.arguments | project.standing), "") | arguments
        if all(str(project.standing.get(each, "")) == arguments.get(each, "") for each in SEARCH_OPTIONS):
            arguments = {each: value for each, value in arguments.items() if each not in SEARCH_OPTIONS}
        add, remove = [seed for seed in seeds if seed not in typed], [seed for seed in typed if seed not in seeds]
        saved = state.collection.projects()
        with with_paths(arguments) as changes:
            saved.set(name, add=add, remove=remove, forget_files="urls_file" in changes, **changes)
        schedule.adopt(state, name)
        state.project_errors.pop(name, None)
        return link("/project", name=name)

    try:
        return state.clicks.once(posted, act)
    except PigcrawlError as error:
        return _form_page(request, given, name, form.mistake_in(posted, str(error)), status_of(error))


@router.post("/project/run")
def run(state: State, name: str, posted: Posted) -> Response:
    return state.clicks.once(posted, lambda: f"/crawl/{starting.run_project(state, name)}")


@router.get("/project/delete")
def confirm_deletion(state: State, request: Request, name: str) -> Response:
    return page(request, "work/project_delete.html", name=_saved(state, name)[0].name)


@router.post("/project/export")
def export(state: State, name: str, posted: Posted) -> Response:
    """With the field `delete`, the project is deleted once its zip has been written."""

    def act() -> str:
        order: dict[str, Any] = {each: each in posted.fields for each in ("delete", "with_signed_in")}
        if order["delete"] and state.collection.projects().show(name)["status"] == "running":
            raise PigcrawlError(f"project {name} is running: stop it first")
        order |= {"name": _saved(state, name)[0].name, "format": "csv"}
        title = f"Last export of the deleted project {name}" if order["delete"] else f"Export of the project {name}"
        return f"/task/{state.tasks.start('project', title, order).id}"

    return state.clicks.once(posted, act)


def _arguments(posted: PostedForm, given: Mapping[str, str], *, needs_seeds: bool) -> tuple[str, dict[str, Any]]:
    """The mode, and the changes for `Projects`."""
    own = {name: value for name, value in given.items() if name not in ("name", "repeat")}
    order = starting.checked(own, posted.uploads("urls_file"), needs_seeds=needs_seeds)
    return order.mode, {**order.arguments, "repeat": given.get("repeat") or "never"}


def _saved(state: AppState, name: str) -> tuple[projects.Project, list[str]]:
    """The project, and the seeds that were typed."""
    with state.collection.catalog.reading() as connection:
        project, seeds = projects.find(connection, name), projects.seeds_of(connection, name)
    return project, [seed.written for seed in seeds if seed.origin == "manual" and not seed.is_removed]


def _form_page(
    request: Request, given: Mapping[str, str], name: str | None, mistake: form.Mistake | None = None, status: int = 200
) -> Response:
    return page(request, "work/project_form.html", status, **form.values(given, mistake), name=name, periods=PERIODS)
