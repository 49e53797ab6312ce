"""Searches over HTTP, where an image to search by is named by its hash, or uploaded."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fastapi import UploadFile

from pigcrawl.errors import ArgumentError, NotFoundError, PigcrawlError
from pigcrawl.extract.images.fingerprints import fingerprint
from pigcrawl.extract.images.thumbnails import thumbnail
from pigcrawl.search.query.options import HYBRID, VISUAL, Options, Sample
from pigcrawl.search.results.rows import Results
from pigcrawl.search.semantic import vectors
from pigcrawl.web.posting import MAX_FILES
from pigcrawl.web.state import AppState
from pigcrawl.workers.processes import WorkerError

MAX_LIMIT, MAX_UPLOAD = 1000, MAX_FILES["picture"]


def search(state: AppState, query: str, given: Mapping[str, Any]) -> Results:
    """Run a search. An option that is empty, as a form sends it, is left out. Raises PigcrawlError."""
    options = {name: value for name, value in given.items() if value != ""}
    like = options.pop("like", None)
    if (checked := Options.checked(options)).limit > MAX_LIMIT:
        raise ArgumentError(f"wrong limit {options['limit']!r:.60}: give 1 to {MAX_LIMIT}")
    if checked.needs_embeddings and (HYBRID if checked.ranker == HYBRID else VISUAL) not in embedded_rankers(state):
        kind = vectors.SEMANTIC if checked.ranker == HYBRID else vectors.VISUAL
        field = "similar" if checked.similar else f"ranker {checked.ranker!r}"
        raise ArgumentError(f"wrong {field}: {kind.nothing_yet()}")
    if not state.collection.exists:
        return Results()
    return state.collection.search(query, **options, like=like and _sample(state, like))


def embedded_rankers(state: AppState) -> list[str]:
    """The rankers that the collection has embeddings for."""
    models = state.collection.embedding_models() if state.collection.exists else {}
    return [*[HYBRID] * bool(models), *[VISUAL] * (vectors.VISUAL.name in models)]


def similar_pictures(state: AppState, sha256: str, limit: int) -> Results:
    """Empty if the picture has no embedding, or if anything else is in the way: its page is shown all the same."""
    with suppress(PigcrawlError):
        return state.collection.search(similar=sha256, limit=limit)
    return Results()


def take_upload(state: AppState, upload: UploadFile) -> str:
    """Keep an uploaded image's fingerprint and thumbnail for a while. Returns the hash to give as `like`."""
    if not (content := upload.file.read()):
        raise ArgumentError("wrong picture: choose a file that is not empty")
    digest, packed, small = hashlib.sha256(content).hexdigest(), b"", b""
    with suppress(WorkerError):
        packed, small = state.work(fingerprint, content), state.work(thumbnail, content)
    with state.caching:
        state.uploads[digest], state.thumbnails[digest] = Sample(digest, packed), small
    return digest


def _sample(state: AppState, digest: str) -> Sample:
    with state.caching:
        if uploaded := state.uploads.get(digest):
            return uploaded
    try:
        file = state.file(digest, "like")
    except NotFoundError:
        raise ArgumentError("wrong like: no such picture is stored, or was uploaded lately") from None
    return Sample(file.sha256, file.fingerprint or b"")
