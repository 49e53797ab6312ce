"""Starting, stopping and resuming crawls, and importing a WARC."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.jobs.uploads import safe_name
from pigcrawl.store.catalog.content import sites
from pigcrawl.store.catalog.crawls import claims
from pigcrawl.web.crawls import form, starting
from pigcrawl.web.guard import OWNER_ONLY
from pigcrawl.web.posting import Posted, PostedForm, max_body
from pigcrawl.web.responses import PageNumber, error_message, page, status_of
from pigcrawl.web.state import AppState, State

router = APIRouter()

_JOBS = 20


@router.get("/crawl")
def crawl_page(state: State, request: Request, number: PageNumber = 1) -> Response:
    """The crawl form and the list of jobs. The query string may fill the form in."""
    return _crawl_page(state, request, dict(request.query_params), number)


@router.post("/crawl", max_body_size=max_body("urls_file", "cookies"))
def start(state: State, request: Request, posted: Posted) -> Response:
    def act() -> str:
        order = starting.checked(posted.fields, posted.uploads("urls_file", "cookies"))
        try:
            return f"/crawl/{starting.launch(state, order)}"
        except PigcrawlError as error:
            if str(error) != claims.ALREADY_RUNNING:
                raise
        alike = [job.id for job in state.running() if job.mode == order.mode]
        return f"/crawl/{alike[0]}" if len(alike) == 1 else "/crawl#jobs"

    try:
        return state.clicks.once(posted, act)
    except PigcrawlError as error:
        mistake = form.mistake_in(posted, error_message(request, error))
        return _crawl_page(state, request, posted.fields, 1, mistake, status_of(error))


@router.post("/import", max_body_size=max_body("warc"))
def import_(state: State, request: Request, posted: Posted) -> Response:
    def act() -> str:
        if not (file := posted.file("warc")):
            raise ArgumentError("wrong warc: choose a WARC or a WACZ")
        state.collection.home.check_writable()
        name = safe_name(file.filename or "")
        return f"/task/{state.tasks.start('import', f'Import of {name}', {}, (name, file.file)).id}"

    try:
        return state.clicks.once(posted, act)
    except ArgumentError as error:
        return _crawl_page(state, request, {}, 1, form.mistake_in(posted, str(error)), status_of(error))


@router.get("/crawl/jobs")
def job_list(state: State, request: Request, number: PageNumber = 1) -> Response:
    return page(request, "work/job_list.html", **_jobs(state, number))


@router.post("/crawl/{id}/stop")
def stop(state: State, id: int) -> Response:
    starting.stop(state, id)
    return RedirectResponse(f"/crawl/{id}", 303)


@router.post("/crawl/{id}/resume", max_body_size=max_body("cookies"))
def resume(state: State, request: Request, id: int, posted: Posted) -> Response:
    def act(changes: dict[str, Any], passwords: Mapping[str, str]) -> int:
        if not starting.is_under_way(starting.find(state, id)):
            starting.resume(state, id, changes | {"url": list(passwords.values())})
        return id

    return _with_secrets(state, request, id, posted, act, to_repeat=False)


@router.post("/crawl/{id}/again", max_body_size=max_body("cookies"))
def repeat(state: State, request: Request, id: int, posted: Posted) -> Response:
    def act(changes: dict[str, Any], passwords: Mapping[str, str]) -> int:
        return starting.repeat(state, id, changes, passwords)

    return _with_secrets(state, request, id, posted, act, to_repeat=True)


@router.get("/crawl/{id}/resume", dependencies=OWNER_ONLY)
@router.get("/crawl/{id}/again", dependencies=OWNER_ONLY)
def back_to_the_job(id: int) -> Response:
    """The page that asks for a password has this URL, and may be opened again from the browser's history."""
    return RedirectResponse(f"/crawl/{id}", 303)


def _with_secrets(
    state: AppState,
    request: Request,
    id: int,
    posted: PostedForm,
    act: Callable[[dict[str, Any], Mapping[str, str]], int],
    *,
    to_repeat: bool,
) -> Response:
    """Call `act` with the cookies and the passwords that the job had, or ask for them first."""
    job, secrets = starting.find(state, id), starting.secrets_of(state, id, to_repeat=to_repeat)
    given, passwords, mistake, status = posted.fields, {}, None, 200
    for number, seed in enumerate(secrets.seeds):
        if any(login := [quote(given.get(f"{name}-{number}", ""), safe="") for name in ("user", "password")]):
            passwords[seed] = seed.replace("://", f"://{':'.join(login)}@", 1)
    is_complete = len(passwords) == len(secrets.seeds) and ("cookies" in posted.files or not secrets.has_cookies)
    if is_complete or (starting.is_under_way(job) and not to_repeat):
        try:
            return state.clicks.once(posted, lambda: f"/crawl/{act(dict(posted.uploads('cookies')), passwords)}")
        except ArgumentError as error:
            if not any(secrets):
                raise
            mistake, status = form.mistake_in(posted, str(error)), status_of(error)
    return page(request, "work/secrets.html", status, job=job, secrets=secrets, to_repeat=to_repeat, mistake=mistake)


def _crawl_page(
    state: AppState,
    request: Request,
    given: Mapping[str, str],
    number: int,
    mistake: form.Mistake | None = None,
    status: int = 200,
) -> Response:
    left_behind = {}
    if request.state.is_owner and state.collection.exists:
        with state.collection.catalog.reading() as connection:
            left_behind = sites.left_behind(connection)
    values = form.values(given, mistake) | _jobs(state, number)
    return page(request, "work/crawl.html", status, **values, left_behind=left_behind)


def _jobs(state: AppState, number: int) -> dict[str, Any]:
    jobs = sorted(starting.listed(state), key=lambda job: (job.status != "running", -job.id))
    shown = jobs[(number - 1) * _JOBS : number * _JOBS]
    return {"jobs": shown, "number": number, "has_more": len(jobs) > number * _JOBS}
