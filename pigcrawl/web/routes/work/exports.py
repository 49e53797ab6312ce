"""Exports, from a form and by the API."""

from dataclasses import dataclass

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, Response
from pydantic import ValidationError

from pigcrawl.errors import ArgumentError, NotFoundError, PigcrawlError
from pigcrawl.export.orders import TABLES, takes
from pigcrawl.extract import urls
from pigcrawl.store.catalog.content import media
from pigcrawl.web.crawls import form, starting
from pigcrawl.web.guard import OWNER_ONLY
from pigcrawl.web.openapi import described_router
from pigcrawl.web.posting import Posted
from pigcrawl.web.responses import page, status_of
from pigcrawl.web.state import AppState, State
from pigcrawl.web.tasks.exporting import FORMATS, ExportOrder
from pigcrawl.web.tasks.records import OUT, Task

router, api = APIRouter(dependencies=OWNER_ONLY), described_router()
api.dependencies += OWNER_ONLY
api.tags = ["exports"]


@dataclass
class Exports:
    """A list of exports."""

    exports: list[Task]


@router.get("/export")
def export_form(state: State, request: Request) -> Response:
    """The query string has the `job`, the `site` or the `query` to export, and may fill the rest of the form in."""
    return _form_page(state, request, dict(request.query_params))


@router.post("/export")
def export(state: State, request: Request, posted: Posted) -> Response:
    given = {name: value for name, value in posted.fields.items() if value}
    # A choice may name its own format. The form's field for that is about tables.
    given["kind"], _, own_format = given.get("kind", "").partition(" ")
    given["format"] = own_format or given.get("format", "") * (given["kind"] in TABLES)
    # Without JavaScript, the form shows the options of every kind.
    given = {name: value for name, value in given.items() if takes(given["kind"], name)}
    try:
        lists = {"count": [line for line in given["count"].splitlines() if line.strip()]} if "count" in given else {}
        order = ExportOrder.model_validate(given | lists)
        return state.clicks.once(posted, lambda: f"/task/{_start(state, order).id}")
    except ValidationError as error:
        first = error.errors()[0]
        return _form_page(state, request, posted.fields, form.Mistake(str(first["loc"][0]), first["msg"]), 422)
    except ArgumentError as error:
        return _form_page(state, request, posted.fields, form.mistake_in(posted, str(error)), status_of(error))


@api.post("/api/exports", status_code=201)
def start_export(state: State, response: Response, order: ExportOrder) -> Task:
    """Starts an export in a process of its own. Ask for its `status` until that is no longer `running`."""
    task = _start(state, order)
    response.headers["Location"] = f"/api/exports/{task.id}"
    return task


@api.get("/api/exports")
def list_exports(state: State) -> Exports:
    """Newest first."""
    return Exports([task for task in state.tasks.listed() if task.work in ("export", "project")])


@api.get("/api/exports/{id}")
def one_export(state: State, id: int) -> Task:
    if (task := state.tasks.find(id)).work not in ("export", "project"):
        raise NotFoundError(f"there is no export {id}")
    return task


@api.get("/api/exports/{id}/file", response_class=FileResponse)
def export_file(state: State, id: int) -> Response:
    """Responds with 409 until the export has finished."""
    if not (task := one_export(state, id)).file:
        raise PigcrawlError(f"export {id} has no file: {task.error or f'it is {task.status}'}")
    path = state.tasks.folder(id) / OUT / task.file
    return FileResponse(path, filename=task.file, media_type="application/octet-stream")


@api.delete("/api/exports/{id}")
def delete_export(state: State, id: int) -> Task:
    """Ends the export if it is running, and deletes its file."""
    return state.tasks.delete(one_export(state, id).id)


def _start(state: AppState, order: ExportOrder) -> Task:
    if not state.collection.exists:
        raise NotFoundError("the collection is empty, so there is nothing to export")
    subject = order.site or order.query or "collection"
    if order.job is not None and not (order.site or order.query):
        job = starting.find(state, order.job)
        is_one_site = len(job.seeds) == 1 and job.subject.startswith("http")
        subject = urls.site(job.subject) if is_one_site else f"job-{job.id}"
    parts = [order.site, f"job {order.job}" if order.job else None, order.query and f"“{order.query}”"]
    title = f"Export of {', '.join(filter(None, parts)) or 'the collection'}: {order.kind}"
    return state.tasks.start("export", title, order.checked(subject))


def _form_page(
    state: AppState, request: Request, given: dict[str, str], mistake: form.Mistake | None = None, status: int = 200
) -> Response:
    job = starting.find(state, int(given["job"])) if given.get("job", "").isdecimal() else None
    with state.collection.catalog.reading() as connection:
        has_signed_in = media.has_signed_in(connection, 0)
    values = {"job": job, "has_signed_in": has_signed_in, "formats": FORMATS["pages"], "tables": TABLES}
    return page(request, "work/export.html", status, given=given, mistake=mistake, **values)
