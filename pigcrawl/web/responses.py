"""HTML responses from templates, and error responses in HTML or JSON. Templates escape all that they are given."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import parse_qsl, quote, unquote

from fastapi import Query, Request
from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pigcrawl import __version__
from pigcrawl.errors import ArgumentError, BusyError, NotFoundError, PigcrawlError, StorageError
from pigcrawl.extract import urls
from pigcrawl.extract.urls import repositories
from pigcrawl.params import MODES
from pigcrawl.reasons import explained
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.wording import counted, kept, settled, size
from pigcrawl.web.links import link, own_url
from pigcrawl.web.posting import MAX_FILES, limit_in_words
from pigcrawl.web.wording import sentence, without_commands

PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]

_NON_HTML_PATHS = ("/api/", "/media/", "/thumb/", "/play/", "/health", "/openapi.json")
_STATUSES = {ArgumentError: 422, NotFoundError: 404, BusyError: 429, StorageError: 503}


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    who = {"is_owner": request.state.is_owner, "has_token": bool(request.app.state.shared.access.token)}
    html = _templates().get_template(template).render(request=request, **who, **values)
    return HTMLResponse(html.encode(errors="replace"), status)


def wants_html(request: Request) -> bool:
    return not request.scope["path"].startswith(_NON_HTML_PATHS)


def error_response(request: Request, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    headers = {"Retry-After": "10"} if status == 429 else headers
    if not wants_html(request):
        return Response(json.dumps({"detail": message}), status, headers, "application/json")
    response = page(request, "problem.html", status, code=status, phrase=HTTPStatus(status).phrase, message=message)
    response.headers.update(headers or {})
    return response


def way_back(request: Request) -> str:
    """The page that was asked for or, for a form, the page that it is on."""
    path, query = quote(request.scope["path"]), request.url.query
    if request.method == "POST":
        path, _, query = request.headers.get("referer", "").partition("//")[2].partition("/")[2].partition("?")
    return own_url(link(path, {name: value for name, value in parse_qsl(query) if name != "token"}))


def query_of(url: str) -> list[tuple[str, str]]:
    return parse_qsl(url.partition("?")[2])


def status_of(error: PigcrawlError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 409)


def error_message(request: Request, error: PigcrawlError) -> str:
    """The error's message. For anyone but the owner, it hides where on the server the collection is."""
    home = request.app.state.shared.collection.home
    if isinstance(error, StorageError) and (home.database_url or home.vault_url) and not request.state.is_owner:
        return "the collection cannot be read just now"
    root = str(home.root)
    return str(error) if request.state.is_owner else str(error).replace(root, "…")


def _highlighted(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    parts, position = [], 0
    for start, end in spans:
        parts += [text[position:start], Markup("<mark>{}</mark>").format(text[start:end])]
        position = end
    return Markup().join([*parts, text[position:]])


def _when(stored: str, *, with_time: bool = True) -> Markup:
    moment = datetime.fromisoformat(stored)
    words = f"{moment.day} {moment:%b %Y}" + f", {moment:%H:%M} UTC" * with_time
    return Markup('<time datetime="{}Z">{}</time>').format(f"{moment:%Y-%m-%dT%H:%M:%S}", words)


def _short(url: str) -> str:
    """Shorten a URL for display. Characters that would hide or reorder a part of it stay escaped."""
    rest = url.removeprefix("https://").removeprefix("http://").removeprefix(repositories.SCHEME)
    return plain if (plain := unquote(rest)).isprintable() and "\ufffd" not in plain else rest


def _site(url: str) -> str:
    return repositories.root_of(url) if url.startswith(repositories.SCHEME) else urls.site(url)


def _takes_screenshots(job: Job) -> bool:
    default = job.mode in MODES and MODES[job.mode].model_fields["screenshots"].default
    return bool(job.arguments.get("screenshots", default))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        link=link,
        version=__version__,
        limit_in_words=limit_in_words,
        max_files=MAX_FILES,
        way_back=way_back,
        query_of=query_of,
    )
    environment.tests.update(taking_screenshots=_takes_screenshots)
    environment.filters.update(
        marked=_highlighted,
        when=_when,
        short=_short,
        site=_site,
        file_name=urls.file_name,
        size=size,
        counted=counted,
        kept=kept,
        settled=settled,
        number="{:,}".format,
        sentence=sentence,
        without_commands=without_commands,
        explained=explained,
    )
    return environment
