"""Embedding the pictures that are new."""

import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from pigcrawl.extract.images import metadata, pixels
from pigcrawl.search.models import hub
from pigcrawl.search.semantic import cells, picture_encoder, vectors
from pigcrawl.search.semantic.vectors import VISUAL
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import WorkerPool

_AT_ONCE = 50


def embed(
    index: sqlite3.Connection, vault: Vault, named: str | None, progress: Callable[[int, int], None] | None
) -> int:
    """Embed the new pictures and return their number. Each is committed at once, so an interrupted run keeps its work.

    The model is the `named` one, else the one that the collection has, else the default.
    """
    known = vectors.model(index, VISUAL)
    name = hub.full_name(named) if named else known.name if known else picture_encoder.DEFAULT_MODEL
    model = picture_encoder.find(name, may_download=True)
    if not known or known.digest != model.digest:
        # Before the embeddings of the last model are deleted.
        model.check()
    vectors.use_model(index, VISUAL, vectors.Model(name, model.digest))
    total, done, embedded = vectors.count_missing(index, VISUAL), 0, 0
    with WorkerPool(pixels.__name__, most=1) as pool:
        for keys in _new_pictures(index, vault):
            for path, rgb in pool.each(pixels.square, keys, *model.shape, seconds=metadata.SECONDS):
                packed = cells.pack(model.picture(rgb)) if rgb and isinstance(rgb, bytes) else b""
                vectors.save(index, VISUAL, keys[path], packed)
                done, embedded = done + 1, embedded + bool(packed)
                if progress:
                    progress(done, max(total, done))
    for (size,) in index.execute(f"SELECT length(vectors) AS n FROM {VISUAL.table} WHERE n LIMIT 1").fetchall():
        cells.update(index, VISUAL, size // 2)
    vectors.mark_complete(index, VISUAL)
    return embedded


def _new_pictures(index: sqlite3.Connection, vault: Vault) -> Iterator[dict[Path, str]]:
    """Yield batches of keys by their file, with no transaction open. A file that the vault lacks is left for later."""
    batch = f"SELECT id, sha256, key FROM documents WHERE id > ? AND {VISUAL.missing} ORDER BY id LIMIT {_AT_ONCE}"
    last = 0
    while rows := index.execute(batch, (last,)).fetchall():
        last, keys = rows[-1][0], {sha256: key for _, sha256, key in rows}
        yield {path: keys[sha256] for sha256, path in vault.paths(keys).items()}
