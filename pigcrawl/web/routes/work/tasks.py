"""The pages of exports and other tasks."""

from contextlib import suppress

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from pigcrawl.errors import NotFoundError
from pigcrawl.web.guard import OWNER_ONLY
from pigcrawl.web.links import link
from pigcrawl.web.posting import Posted
from pigcrawl.web.responses import page
from pigcrawl.web.state import State
from pigcrawl.web.tasks.board import KEPT_DAYS

router = APIRouter(dependencies=OWNER_ONLY)


@router.get("/exports")
def all_tasks(state: State, request: Request) -> Response:
    tasks = [task for task in state.tasks.listed() if task.file or (task.work != "table" and task.status != "finished")]
    return page(request, "work/tasks.html", tasks=tasks, days=KEPT_DAYS)


@router.get("/task/{id}")
def task_page(state: State, request: Request, id: int) -> Response:
    """Work that makes no file leads on to its job, once it has finished."""
    if (task := state.tasks.find(id)).status == "finished" and task.job:
        is_audit = task.work == "audit"
        return RedirectResponse(link(f"/crawl/{task.job}", show="audit" * is_audit) + "#report" * is_audit, 303)
    return page(request, "work/task.html", task=task, days=KEPT_DAYS)


@router.get("/task/{id}/progress")
def task_progress(state: State, request: Request, id: int) -> Response:
    return page(request, "work/task_card.html", task=state.tasks.find(id))


@router.post("/task/{id}/signed-in")
def again_with_signed_in(state: State, id: int, posted: Posted) -> Response:
    if (task := state.tasks.find(id)).work != "export":
        raise NotFoundError(f"there is no export {id}")
    order = task.order | {"with_signed_in": True}
    return state.clicks.once(posted, lambda: f"/task/{state.tasks.start('export', task.title, order).id}")


@router.post("/task/{id}/delete")
def delete_task(state: State, id: int) -> Response:
    with suppress(NotFoundError):
        state.tasks.delete(id)
    return RedirectResponse("/exports", 303)
