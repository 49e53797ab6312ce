"""The file of embeddings. They take far longer to make than the index, so they are kept apart and outlive it."""

import sqlite3
from typing import NamedTuple

from pigcrawl.errors import NotFoundError
from pigcrawl.search import schema
from pigcrawl.store import sqlite_files
from pigcrawl.store.home import Home

#: SQL for the documents that should have an embedding: all except icons and those without any words.
EMBEDDABLE = """NOT documents.is_icon AND (documents.passage OR EXISTS (
    SELECT 1 FROM places JOIN passages ON place = places.id WHERE places.document = documents.id))"""

_DEFINITIONS = [
    "TABLE IF NOT EXISTS semantic.model (name TEXT, digest TEXT)",
    # By a document's key. `digest` is of the text that was embedded.
    "TABLE IF NOT EXISTS semantic.embeddings (key TEXT PRIMARY KEY, digest BLOB, vectors BLOB)",
]


class Model(NamedTuple):
    """The model that made the stored embeddings."""

    name: str
    digest: str


def attach(index: sqlite3.Connection, home: Home, *, create: bool = False) -> None:
    """Give the connection the tables `model` and `embeddings`."""
    if not create and not home.vectors.exists():
        raise NotFoundError("nothing has been embedded yet: run `pigcrawl reindex --semantic`")
    if home.is_read_only:
        index.execute("ATTACH ? AS semantic", (sqlite_files.read_only_uri(home.vectors),))
        return
    index.execute("ATTACH ? AS semantic", (str(home.vectors),))
    for pragma in schema.PRAGMAS:
        index.execute(f"PRAGMA semantic.{pragma}")
    for definition in _DEFINITIONS:
        index.execute(f"CREATE {definition}")


def model(index: sqlite3.Connection) -> Model | None:
    row = index.execute("SELECT name, digest FROM model").fetchone()
    return Model(*row) if row else None


def use_model(index: sqlite3.Connection, new: Model) -> None:
    with schema.transaction(index):
        index.execute("DELETE FROM embeddings WHERE ? NOT IN (SELECT digest FROM model)", (new.digest,))
        index.execute("DELETE FROM model")
        index.execute("INSERT INTO model VALUES (?, ?)", new)


def drop_unused(index: sqlite3.Connection, last_change: int) -> None:
    """Delete the embeddings of deleted documents. Does nothing while a rebuild has not reached `last_change`."""
    index.execute(
        "DELETE FROM embeddings WHERE (SELECT change FROM state) >= ? AND key NOT IN (SELECT key FROM documents)",
        (last_change,),
    )
