"""The file of embeddings. They take far longer to make than the index, so they are kept apart and outlive it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pigcrawl.errors import NotFoundError, missing_extra
from pigcrawl.search import schema
from pigcrawl.store import sqlite_files
from pigcrawl.store.home import Home


class Kind(NamedTuple):
    """One kind of embedding, with a model and tables of its own."""

    #: Also the name of its extra, and of its option of `reindex`.
    name: str
    purpose: str
    model_table: str
    #: By a document's key: `vectors`, and the `digest` of a text. A picture that cannot be decoded has no vectors.
    table: str
    #: SQL for the documents that should have one.
    wanted: str

    @property
    def command(self) -> str:
        return f"pigcrawl reindex --{self.name}"

    @property
    def missing(self) -> str:
        """SQL for the documents that should have one, and have none."""
        return f"documents.key NOT IN (SELECT key FROM {self.table}) AND {self.wanted}"

    def nothing_yet(self) -> NotFoundError:
        return NotFoundError(f"nothing has been embedded yet for {self.purpose}: run `{self.command}`")

    @contextmanager
    def extra(self) -> Iterator[None]:
        """Turn a failed import into the line that says what to install."""
        try:
            yield
        except ImportError:
            raise missing_extra(self.purpose, self.name) from None


_HAS_WORDS = """(documents.passage OR EXISTS (
    SELECT 1 FROM places JOIN passages ON place = places.id WHERE places.document = documents.id))"""
_IS_PICTURE = "documents.type = 'image' AND documents.sha256 NOT NULL"

SEMANTIC = Kind("semantic", "searching by meaning", "model", "embeddings", f"NOT documents.is_icon AND {_HAS_WORDS}")
VISUAL = Kind(
    "visual",
    "searching by what a picture shows",
    "picture_model",
    "picture_embeddings",
    f"NOT documents.is_icon AND {_IS_PICTURE}",
)
KINDS = (SEMANTIC, VISUAL)


class Model(NamedTuple):
    """The model that made the stored embeddings."""

    name: str
    digest: str


def attach(index: sqlite3.Connection, home: Home, *, create: Kind | None = None) -> None:
    """Give the connection the tables that the file has, if there is a file. `create` adds those of one kind."""
    if not create and not home.vectors.exists():
        return
    if home.is_read_only:
        index.execute("ATTACH ? AS semantic", (sqlite_files.read_only_uri(home.vectors),))
        return
    index.execute("ATTACH ? AS semantic", (str(home.vectors),))
    for pragma in schema.PRAGMAS:
        index.execute(f"PRAGMA semantic.{pragma}")
    if create:
        # A reader takes the model's table as the sign that both are there.
        columns = "key TEXT PRIMARY KEY, digest BLOB, vectors BLOB"
        index.execute(f"CREATE TABLE IF NOT EXISTS semantic.{create.table} ({columns})")
        index.execute(f"CREATE TABLE IF NOT EXISTS semantic.{create.model_table} (name TEXT, digest TEXT)")


def model(index: sqlite3.Connection, kind: Kind) -> Model | None:
    if not index.execute(f"PRAGMA table_info({kind.model_table})").fetchall():
        return None
    row = index.execute(f"SELECT name, digest FROM {kind.model_table}").fetchone()
    return Model(*row) if row else None


def kinds_in(index: sqlite3.Connection) -> list[Kind]:
    return [kind for kind in KINDS if model(index, kind)]


def count_missing(index: sqlite3.Connection, *kinds: Kind) -> int:
    """How many documents lack an embedding of any of these kinds."""
    missing = " OR ".join(f"({kind.missing})" for kind in kinds)
    return int(index.execute(f"SELECT count(*) FROM documents WHERE {missing}").fetchone()[0])


def use_model(index: sqlite3.Connection, kind: Kind, new: Model) -> None:
    with schema.transaction(index):
        index.execute(f"DELETE FROM {kind.table} WHERE ? NOT IN (SELECT digest FROM {kind.model_table})", (new.digest,))
        index.execute(f"DELETE FROM {kind.model_table}")
        index.execute(f"INSERT INTO {kind.model_table} VALUES (?, ?)", new)


def save(index: sqlite3.Connection, kind: Kind, key: str, packed: bytes, digest: bytes | None = None) -> None:
    index.execute(f"INSERT OR REPLACE INTO {kind.table} VALUES (?, ?, ?)", (key, digest, packed))


def drop_unused(index: sqlite3.Connection, last_change: int) -> None:
    """Delete the embeddings of deleted documents. Does nothing while a rebuild has not reached `last_change`."""
    unused = "(SELECT change FROM state) >= ? AND key NOT IN (SELECT key FROM documents)"
    for kind in kinds_in(index):
        index.execute(f"DELETE FROM {kind.table} WHERE {unused}", (last_change,))
