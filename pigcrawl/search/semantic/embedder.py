"""Embedding the documents whose text is new."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator

from pigcrawl.search import passages, schema
from pigcrawl.search.models import hub
from pigcrawl.search.semantic import cells, defaults, encoder, vectors
from pigcrawl.search.semantic.vectors import SEMANTIC

_AT_ONCE = 50
# A file's text is made of at most this many of the passages around it. A logo has one for every page.
_PASSAGES = 20


def embed(index: sqlite3.Connection, named: str | None, progress: Callable[[int, int], None] | None) -> int:
    """Embed the new texts and return their number. Each is committed at once, so an interrupted run keeps its work.

    The model is the `named` one, else the one that the collection has, else the default for its languages.
    """
    known = vectors.model(index, SEMANTIC)
    name = hub.full_name(named) if named else known.name if known else defaults.for_collection(index)
    model = encoder.find(name, may_download=True)
    vectors.use_model(index, SEMANTIC, vectors.Model(name, model.digest))
    total, done = sum(1 for _ in _new_texts(index, model.prefixes.passage)), 0
    for key, digest, text in _new_texts(index, model.prefixes.passage):
        vectors.save(index, SEMANTIC, key, cells.pack(model.passages(text)), digest)
        done += 1
        if progress:
            progress(done, max(total, done))
    cells.update(index, SEMANTIC, len(model.query("a")))
    vectors.mark_complete(index, SEMANTIC)
    return done


def _new_texts(index: sqlite3.Connection, prefix: str) -> Iterator[tuple[str, bytes, str]]:
    """Yield a key, a digest and a text, with no transaction open. A text is new too if the model's `prefix` is."""
    last = 0
    while True:
        with schema.transaction(index):
            rows = index.execute(
                "SELECT id, passage, key, digest FROM documents LEFT JOIN embeddings USING (key)"
                f" WHERE id > ? AND {SEMANTIC.wanted} ORDER BY id LIMIT {_AT_ONCE}",
                (last,),
            ).fetchall()
            texts = [(key, old, _text(index, id, passage)) for id, passage, key, old in rows]
        if not rows:
            return
        last = rows[-1][0]
        for key, old, text in texts:
            if (digest := hashlib.blake2b((prefix + text).encode(), digest_size=12).digest()) != old:
                yield key, digest, text


def _text(index: sqlite3.Connection, document: int, own: int | None) -> str:
    """The text to embed: the document's own, or else the analysers' text and the words around it, labels first."""
    found = passages.read(index, own) if own else passages.Passage("")
    text = found.title, found.summary, (found.body or found.boilerplate)[: encoder.MOST_CHARACTERS]
    # A scan may have only a title, and the words in a drawing say less than those around it.
    is_page = index.execute("SELECT type = 'page' FROM documents WHERE id = ?", (document,)).fetchone()[0]
    if own and own % 2 and (text[2] or is_page):
        return "\n".join(text)
    said = index.execute("SELECT text FROM analyses WHERE document = ? ORDER BY analyser", (document,))
    ids = index.execute(
        "SELECT passages.id FROM places JOIN passages ON place = places.id JOIN originals ON originals.id = passages.id"
        f" WHERE places.document = ? ORDER BY title = '', digest LIMIT {_PASSAGES}",
        (document,),
    ).fetchall()
    around = [passages.read(index, id)[1:4] for (id,) in ids]
    fields = [*text, *(each for (each,) in said), *(each for column in zip(*around, strict=True) for each in column)]
    return "\n".join(dict.fromkeys(filter(None, fields)))
