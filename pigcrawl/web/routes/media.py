"""A file's bytes: as they were stored, as a thumbnail, and for a player."""

import re
from contextlib import suppress

from fastapi import Request
from fastapi.responses import RedirectResponse, Response

from pigcrawl.extract import formats, urls
from pigcrawl.extract.images.thumbnails import BOX, DISPLAYABLE_IMAGES, SMALL_BYTES, thumbnail
from pigcrawl.web.delivery import CACHE_FOR_EVER, send_file
from pigcrawl.web.openapi import Hash, described_router
from pigcrawl.web.state import State
from pigcrawl.workers.processes import WorkerError

router = described_router()


@router.head("/media/{hash}", include_in_schema=False)
@router.get(
    "/media/{hash}",
    tags=["collection"],
    response_class=Response,
    responses={200: {"content": {"*/*": {}}}, 206: {"content": {"*/*": {}}}, 304: {}},
)
def file_bytes(state: State, request: Request, hash: Hash, download: bool = False) -> Response:
    """The bytes as they were stored. Supports `Range` and `If-None-Match`."""
    file = state.file(hash)
    if not download:
        return send_file(state, request, file)
    capture = state.latest_capture(file)
    name = re.sub(r"[^\w.,()+ -]", "_", urls.file_name(capture.url) if capture else "")[-150:]
    ending = state.collection.vault.path(file.sha256).suffix
    is_named = "." in name and (file.mime == "text/plain" or not re.search(r"\.(?:php|aspx?|jsp|cgi)$", name))
    return send_file(state, request, file, name if is_named else (name or file.sha256[:16]) + ending)


@router.get("/thumb/{hash}", include_in_schema=False)
def thumbnail_image(state: State, request: Request, hash: str) -> Response:
    with state.caching:
        small, is_upload = state.thumbnails.get(hash), hash in state.uploads
    if not is_upload:
        file = state.file(hash)
        is_stored = file.in_vault and file.mime.startswith("image/") and state.collection.vault.exists(file.sha256)
        fits = file.size <= SMALL_BYTES and max(file.width or 0, file.height or 0) <= 2 * BOX[0]
        if is_stored and (
            file.mime == formats.SVG.mime or (file.mime in DISPLAYABLE_IMAGES and fits and file.fingerprint != b"")
        ):
            return send_file(state, request, file)
        if is_stored and small is None:
            with suppress(WorkerError):
                small = state.work(thumbnail, state.collection.vault.path(file.sha256))
            with state.caching:
                state.thumbnails[hash] = small or b""
    if not small:
        return RedirectResponse("/static/no-picture.svg")
    return Response(small, media_type="image/webp", headers={"Cache-Control": CACHE_FOR_EVER})


@router.get("/play/{hash}", include_in_schema=False)
def playable(state: State, request: Request, hash: str) -> Response:
    """The file for a media player. A playlist has its URLs rewritten to stored copies."""
    file = state.file(hash)
    if file.mime == formats.PLAYLIST.mime and (capture := state.latest_capture(file)):
        return RedirectResponse(state.signers[request.state.is_owner].url("playlist", capture.id, 0))
    return send_file(state, request, file)
