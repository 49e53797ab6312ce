"""A file's page: a viewer, its facts, its near duplicates, and where it has appeared."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from fastapi import APIRouter, Request
from fastapi.responses import Response
from markupsafe import Markup

from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import text
from pigcrawl.extract.http import disposition
from pigcrawl.extract.images.thumbnails import DISPLAYABLE_IMAGES
from pigcrawl.extract.urls import repositories
from pigcrawl.items import Type
from pigcrawl.search.index import Index
from pigcrawl.search.query.options import Options, Sample
from pigcrawl.search.results.rows import Result
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content import absences, appearances, captures, history, media
from pigcrawl.store.catalog.content.replay import replaced_by
from pigcrawl.store.wording import TEXT_PROBLEMS
from pigcrawl.web import searching, texts
from pigcrawl.web.responses import PageNumber, page
from pigcrawl.web.state import AppState, State
from pigcrawl.workers.processes import WorkerError

router = APIRouter()

_PAGES, _COPIES, _SIMILAR, _SIZES = 30, 24, 12, 100
# Only this much of a long text is shown.
_TEXT_BYTES = 300_000
_TEXTUAL = re.compile(r"text/.*|.*(?:json|xml|javascript|ecmascript)")


@router.get("/view/{hash}")
def view(state: State, request: Request, hash: str, number: PageNumber = 1, at: int = 0) -> Response:
    """`at` is the page at which a PDF opens."""
    row, catalog = state.file(hash), state.collection.catalog
    copies, sizes = _alike(Index(catalog), row)
    with catalog.reading() as connection:
        file = captures.stored_file(connection, row, with_sightings=False)
        capture, gone = media.latest_capture(connection, file.sha256), absences.gone_since(connection, file.urls[:10])
        read = history.by_id(connection, capture.id) if capture and capture.type == Type.FILE else None
        pages, sightings = appearances.of_files(connection, sizes, (number - 1) * _PAGES, _PAGES)
        _, own = appearances.of_files(connection, [file.sha256], 0, 5)
        before = replaced_by(connection, capture) if capture else 0
    name = _name(capture) if capture else "A page's screenshot or rendering"
    labels = (media.name_in(each["context"]) for each in own)
    title = (read and read.title) or next(filter(None, labels), name)
    viewer = _viewer(state, row, capture)
    shown = {each.sha256 for each in copies}
    similar = searching.similar_pictures(state, row.sha256, _SIMILAR) if row.width else []
    return page(
        request,
        "view.html",
        file=file,
        capture=capture,
        gone=gone,
        title=title,
        viewer=viewer,
        at=at,
        read=read,
        problem=read and TEXT_PROBLEMS.get(read.text_problem),
        code=_code(state, row, capture) if viewer == "text" else None,
        is_cut=file.size > _TEXT_BYTES,
        can_be_sought=bool(row.fingerprint),
        copies=copies,
        similar=[each for each in similar if each.sha256 not in shown],
        sightings=sightings,
        pages=pages,
        as_of=before and before - 1,
        number=number,
        has_more=pages > number * _PAGES,
    )


def _alike(index: Index, file: CatalogRow) -> tuple[list[Result], set[str]]:
    """A picture's near copies, and the digests of all its sizes: those that a search folds into one result."""
    if not file.fingerprint:
        return [], {file.sha256}
    options = Options(like=Sample(file.sha256, file.fingerprint), limit=_COPIES + 1)
    copies = [each for each in index.search("", replace(options, unfolded=True)) if each.sha256 != file.sha256]
    groups = ({each.sha256, *(copy["sha256"] for copy in each.copies)} for each in copies and index.search("", options))
    own = next((group for group in groups if file.sha256 in group), ())
    return copies, {file.sha256, *islice(filter(None, own), _SIZES)}


def _name(capture: CatalogRow) -> str:
    if capture.url.startswith(repositories.SCHEME):
        return repositories.path_of(capture.url).decode(errors="replace")
    return _file_name(capture) or str(capture.type).title()


def _file_name(capture: CatalogRow) -> str:
    return disposition.file_name(capture.type, capture.headers) or urls.file_name(capture.url)


def _viewer(state: AppState, file: CatalogRow, capture: CatalogRow | None) -> str | None:
    if not (file.in_vault and state.collection.vault.exists(file.sha256)):
        return "missing"
    if file.mime.startswith("image/"):
        return (
            "drawing"
            if file.mime == formats.SVG.mime
            else "picture"
            if file.mime in DISPLAYABLE_IMAGES
            else "thumbnail"
        )
    if file.mime == formats.PLAYLIST.mime:
        return "audio" if capture and capture.type == Type.AUDIO else "video"
    if file.mime.startswith(("video/", "audio/")):
        return str(file.mime.partition("/")[0])
    return "pdf" if file.mime == "application/pdf" else "text" if _TEXTUAL.fullmatch(file.mime) else None


def _code(state: AppState, file: CatalogRow, capture: CatalogRow | None) -> Markup:
    with state.collection.vault.path(file.sha256).open("rb") as stream:
        start = stream.read(_TEXT_BYTES)
    _, code = text.decode(start, dict(capture.headers).get("Content-Type") if capture else None)
    name = _file_name(capture) if capture and capture.type != Type.PAGE else ""
    with suppress(WorkerError):
        return Markup(state.work(texts.highlighted, code, name, file.mime))
    return Markup('<div class="code"><pre>{}</pre></div>').format(code)
