"""Sorting a large collection's vectors into cells, so that a search reads only those in the cells nearest to it.

This is an inverted file: k-means gives the centres, and a document is in the cell of each of its vectors. The cells
grow with the square root of the documents, and so does the work of a search.
"""

import math
import sqlite3

import numpy as np

from pigcrawl.search import schema
from pigcrawl.search.models.runtime import Array
from pigcrawl.search.semantic.vectors import Kind

#: A collection with fewer embeddings has no cells.
_LEAST = 20_000
#: A search reads so many cells.
_PROBED = 100
# The centres are found anew once the collection has grown so many times.
_GROWTH = 4
_SAMPLES_FOR_A_CELL, _ROUNDS, _AT_ONCE = 30, 8, 2000


def pack(vectors: Array) -> bytes:
    return vectors.astype("<f2").tobytes()


def unpack(packed: bytes) -> Array:
    return np.frombuffer(packed, "<f2").astype(np.float32)


def update(index: sqlite3.Connection, kind: Kind, width: int) -> None:
    """Put the new embeddings into cells. `width` is the length of a vector."""
    [(count,)] = index.execute(f"SELECT count(*) FROM {kind.table}")
    if count < _LEAST:
        return
    with schema.transaction(index):
        centres = _centres(index, kind, width)
        if _GROWTH * len(centres) ** 2 < _cell_count(count) ** 2:
            centres = _trained(index, kind, width, count)
            for table in (kind.centres, kind.cells, kind.unsorted):
                index.execute(f"DELETE FROM {table}")
            index.execute(f"INSERT INTO {kind.centres} VALUES (?)", (pack(centres),))
            index.execute(f"INSERT INTO {kind.unsorted} SELECT key FROM {kind.table}")
        new = index.execute(f"SELECT key, vectors FROM {kind.unsorted} CROSS JOIN {kind.table} USING (key)")
        while block := new.fetchmany(_AT_ONCE):
            keys = [key for key, vectors in block for _ in range(len(vectors) // (2 * width))]
            nearest = (unpack(b"".join(vectors for _, vectors in block)).reshape(-1, width) @ centres.T).argmax(1)
            index.executemany(
                f"INSERT OR IGNORE INTO {kind.cells} VALUES (?, ?)", zip(nearest.tolist(), keys, strict=True)
            )
        index.execute(f"DELETE FROM {kind.unsorted}")


def keys_near(index: sqlite3.Connection, kind: Kind, wanted: Array) -> str | None:
    """SQL for the keys in the nearest cells, and for those in none yet. None if the collection has no cells."""
    if not index.execute(f"PRAGMA table_info({kind.centres})").fetchall():
        return None
    if not len(centres := _centres(index, kind, len(wanted))):
        return None
    nearest = ", ".join(map(str, np.argsort(-(centres @ wanted))[:_PROBED].tolist()))
    return f"SELECT key FROM {kind.cells} WHERE cell IN ({nearest}) UNION SELECT key FROM {kind.unsorted}"


def _cell_count(documents: int) -> int:
    return 3 * math.isqrt(documents)


def _centres(index: sqlite3.Connection, kind: Kind, width: int) -> Array:
    row = index.execute(f"SELECT vectors FROM {kind.centres}").fetchone()
    return unpack(row[0] if row else b"").reshape(-1, width)


def _trained(index: sqlite3.Connection, kind: Kind, width: int, count: int) -> Array:
    """The vectors have the length 1, so the nearest centre is the one with the largest product."""
    cells = _cell_count(count)
    # A key is a digest, so the first keys are a random sample.
    some = f"SELECT substr(vectors, 1, {2 * width}) FROM {kind.table} WHERE length(vectors) ORDER BY key LIMIT ?"
    sample = unpack(b"".join(each for (each,) in index.execute(some, (cells * _SAMPLES_FOR_A_CELL,)))).reshape(
        -1, width
    )
    centres = sample[:cells].copy()
    for _ in range(_ROUNDS):
        # Each centre counts as one of its own members, so that no cell becomes empty.
        sums = centres.copy()
        for block in np.array_split(sample, 1 + len(sample) // _AT_ONCE):
            np.add.at(sums, (block @ centres.T).argmax(1), block)
        centres = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return centres
