"""Crawled bytes: as they were stored, as thumbnails, and as a page with its parts. None of them can run a script."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, RedirectResponse, Response
from sqlalchemy import Row

from pigcrawl.crawl.workers import WorkerError
from pigcrawl.errors import NotFoundError
from pigcrawl.extract import formats, urls
from pigcrawl.extract.thumbnails import BOX, thumbnail
from pigcrawl.store import history, media
from pigcrawl.web import replay, signing
from pigcrawl.web.routes.api import Hash
from pigcrawl.web.signing import Form
from pigcrawl.web.state import AppState, State

router = APIRouter()

#: The pictures that every browser shows.
SHOWN = frozenset(
    f"image/{name}" for name in ("png", "apng", "jpeg", "gif", "webp", "avif", "bmp", "x-icon", "svg+xml")
)

_SEALED = (
    "sandbox; default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)
# A browser's own player and PDF viewer do not start in a sandbox. These types are never read as markup.
_PLAYED = re.compile(r"(?:video|audio)/[\w.-]+|application/pdf")
_PLAYER = "default-src 'none'; media-src 'self'; object-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'self'"
# Chromium connects to a frame's host before it finds that the policy forbids the frame.
_NO_CONNECTIONS = {"Connection-Allowlist": "(response-origin)"}
_FOR_EVER = "private, max-age=31536000, immutable"
# A picture that is no larger is its own thumbnail.
_SMALL_BYTES = 60_000
_REWRITTEN: dict[Form, tuple[Callable[[replay.Order], str], str]] = {
    "page": (replay.page, "text/html"),
    "style": (replay.style, "text/css"),
    "playlist": (replay.playlist, formats.PLAYLIST.mime),
}


@router.head("/media/{hash}", include_in_schema=False)
@router.get("/media/{hash}", tags=["collection"], response_class=FileResponse)
def file_bytes(state: State, request: Request, hash: Hash, download: bool = False) -> Response:
    """The bytes as they were stored. It takes `Range` and `If-None-Match`."""
    file = state.file(hash)
    if not download:
        return _file(state, request, file)
    with state.collection.catalog.reading() as connection:
        capture = media.latest_capture(connection, file.sha256)
    name = re.sub(r"[^\w.,()+ -]", "_", urls.file_name(capture.url) if capture else "")[-150:]
    ending = state.collection.vault.path(file.sha256).suffix
    is_named = "." in name and (file.mime == "text/plain" or not re.search(r"\.(?:php|aspx?|jsp|cgi)$", name))
    return _file(state, request, file, name if is_named else (name or file.sha256[:16]) + ending)


@router.get("/thumb/{hash}", include_in_schema=False)
def small_picture(state: State, request: Request, hash: str) -> Response:
    with state.caching:
        small, is_upload = state.thumbnails.get(hash), hash in state.uploads
    if not is_upload:
        file = state.file(hash)
        is_stored = file.in_vault and file.mime.startswith("image/") and state.collection.vault.exists(file.sha256)
        fits = file.size <= _SMALL_BYTES and max(file.width or 0, file.height or 0) <= 2 * BOX[0]
        if is_stored and (file.mime == formats.SVG.mime or (file.mime in SHOWN and fits)):
            return _file(state, request, file)
        if is_stored and small is None:
            with suppress(WorkerError):
                small = state.work(thumbnail, state.collection.vault.path(file.sha256))
            with state.caching:
                state.thumbnails[hash] = small or b""
    if not small:
        return RedirectResponse("/static/no-picture.svg")
    return Response(small, media_type="image/webp", headers={"Cache-Control": _FOR_EVER})


@router.get("/play/{hash}", include_in_schema=False)
def playable(state: State, request: Request, hash: str) -> Response:
    """For a player: the file, or a playlist whose addresses point into the collection."""
    file = state.file(hash)
    with state.collection.catalog.reading() as connection:
        capture = media.latest_capture(connection, file.sha256) if file.mime == formats.PLAYLIST.mime else None
    return RedirectResponse(state.signer.address("playlist", capture.id, 0)) if capture else _file(state, request, file)


@router.get(signing.PREFIX + "{signature}/{capture:int}/{before:int}/{form}", include_in_schema=False)
def stored(state: State, request: Request, capture: int, before: int, form: Form) -> Response:
    if not state.signer.has_signed(request.scope["path"], form, capture, before):
        raise NotFoundError("this address is from before the server started: open the page again")
    with state.collection.catalog.reading() as connection:
        found = history.by_id(connection, capture)
    if not (found and state.collection.vault.exists(found.sha256)):
        raise NotFoundError("the collection does not have this any more")
    if form in _REWRITTEN:
        rewrite, mime = _REWRITTEN[form]
        text = state.work(rewrite, replay.Order(state.collection.home, state.signer, capture, before))
        headers = {"Content-Security-Policy": _page_policy(request.headers["host"]), **_NO_CONNECTIONS}
        answer = Response(text.encode(errors="replace"), media_type=mime, headers=headers)
        if form == "style":
            answer.headers["Cache-Control"] = "private, max-age=60"
    else:
        answer = _file(state, request, state.file(found.sha256))
        # The frame that it may be in has no origin.
        answer.headers["Content-Security-Policy"] = answer.headers["Content-Security-Policy"].rpartition(";")[0]
    answer.headers.update({"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"})
    return answer


def _page_policy(host: str) -> str:
    """It may load its own parts and nothing else. A policy has no way to write an IPv6 address."""
    parts = "'self'" if host.startswith("[") else host + signing.PREFIX
    return (
        "sandbox allow-top-navigation-by-user-activation; default-src 'none'; form-action 'none'; base-uri 'none';"
        f" img-src {parts} data:; media-src {parts} data:; font-src {parts} data:; frame-src {parts};"
        f" style-src {parts} data: 'unsafe-inline'"
    )


def _file(state: AppState, request: Request, file: Row[Any], name: str | None = None) -> Response:
    """With a `name`, it is for saving."""
    path, mime = state.collection.vault.path(file.sha256), _safe_type(file.mime)
    headers = {
        "ETag": f'"{file.sha256}"',
        "Cache-Control": _FOR_EVER,
        "Content-Security-Policy": _PLAYER if _PLAYED.fullmatch(mime) else _SEALED,
        **_NO_CONNECTIONS,
    }
    if headers["ETag"] in (known := request.headers.get("if-none-match", "")) or known == "*":
        return Response(status_code=304, headers=headers)
    # A page says its own encoding, which Starlette would overrule.
    return FileResponse(path, headers=headers | {"Content-Type": mime}, filename=name)


def _safe_type(mime: str) -> str:
    """The site may have made it up. Our pages may load scripts from this origin, so none is served as a script."""
    if mime == "text/plain" or "script" in mime.replace("postscript", ""):
        return "text/plain; charset=utf-8"
    is_sound = re.fullmatch(r"[\w.+-]+/[\w.+-]+", mime, re.ASCII) and not mime.startswith(("multipart/", "message/"))
    return mime if is_sound else "application/octet-stream"
