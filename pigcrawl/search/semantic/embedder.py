"""Embedding the documents whose text is new."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from pigcrawl.errors import ArgumentError
from pigcrawl.search import schema
from pigcrawl.search.semantic import encoder, vectors

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_AT_ONCE = 50
# A file's text is made of at most this many of the passages around it. A logo has one for every page.
_PASSAGES = 20


def find_model(named: str | None, known: vectors.Model | None) -> tuple[str, encoder.Encoder]:
    """The `named` model, else the one that the collection has, else the default."""
    name = named or (known.name if known else DEFAULT_MODEL)
    if named and (folder := Path(named).expanduser()).is_dir():
        name = str(folder.absolute())
    elif name.startswith((".", "/", "~")) and not Path(name).is_dir():
        raise ArgumentError(f"there is no folder {name}: give the model's folder, or its name on Hugging Face")
    return name, encoder.find(name, may_download=True)


def embed(index: sqlite3.Connection, named: str | None, progress: Callable[[int, int], None] | None) -> int:
    """Embed the new texts and return their number. Each is committed at once, so an interrupted run keeps its work."""
    name, model = find_model(named, vectors.model(index))
    vectors.use_model(index, vectors.Model(name, model.digest))
    total, done = sum(1 for _ in _new_texts(index)), 0
    for key, digest, text in _new_texts(index):
        row = (key, digest, encoder.pack(model.vectors(text)))
        index.execute("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)", row)
        done += 1
        if progress:
            progress(done, max(total, done))
    return done


def _new_texts(index: sqlite3.Connection) -> Iterator[tuple[str, bytes, str]]:
    """Yield a key, a digest and a text, with no transaction open."""
    last = 0
    while True:
        with schema.transaction(index):
            rows = index.execute(
                "SELECT id, passage, key, digest FROM documents LEFT JOIN embeddings USING (key)"
                f" WHERE id > ? AND {vectors.EMBEDDABLE} ORDER BY id LIMIT {_AT_ONCE}",
                (last,),
            ).fetchall()
            texts = [(key, old, _text(index, id, passage)) for id, passage, key, old in rows]
        if not rows:
            return
        last = rows[-1][0]
        for key, old, text in texts:
            if (digest := hashlib.blake2b(text.encode(), digest_size=12).digest()) != old:
                yield key, digest, text


def _text(index: sqlite3.Connection, document: int, own: int | None) -> str:
    """The text to embed: the document's own, or else the analysers' text and the words around it, labels first."""
    if own:
        start = f"SELECT title, summary, substr(body, 1, {encoder.MOST_CHARACTERS}) FROM originals"
        return "\n".join(index.execute(f"{start} WHERE id = ?", (own,)).fetchone())
    said = index.execute("SELECT text FROM analyses WHERE document = ? ORDER BY analyser", (document,))
    around = index.execute(
        "SELECT title, summary, body FROM places JOIN passages ON place = places.id"
        " JOIN originals ON originals.id = passages.id"
        f" WHERE places.document = ? ORDER BY title = '', digest LIMIT {_PASSAGES}",
        (document,),
    ).fetchall()
    fields = [*(text for (text,) in said), *(text for column in zip(*around, strict=True) for text in column)]
    return "\n".join(dict.fromkeys(filter(None, fields)))
