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
    def centres(self) -> str:
        """This table and the next two are for `cells.py`."""
        return f"{self.table}_centres"

    @property
    def cells(self) -> str:
        return f"{self.table}_cells"

    @property
    def unsorted(self) -> str:
        return f"{self.table}_unsorted"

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
        # A reader takes the model's table as the sign that all are there.
        columns = "key TEXT PRIMARY KEY, digest BLOB, vectors BLOB"
        for definition in (
            f"{create.table} ({columns})",
            f"{create.cells} (cell INTEGER, key TEXT, PRIMARY KEY (cell, key)) WITHOUT ROWID",
            f"{create.unsorted} (key TEXT PRIMARY KEY) WITHOUT ROWID",
            f"{create.centres} (vectors BLOB)",
            # For each kind: the catalog, and the last of its changes that left no document without an embedding.
            "complete (kind TEXT PRIMARY KEY, catalog TEXT, change INTEGER)",
            f"{create.model_table} (name TEXT, digest TEXT)",
        ):
            index.execute(f"CREATE TABLE IF NOT EXISTS semantic.{definition}")


def model(index: sqlite3.Connection, kind: Kind) -> Model | None:
    if not index.execute(f"PRAGMA table_info({kind.model_table})").fetchall():
        return None
    row = index.execute(f"SELECT name, digest FROM {kind.model_table}").fetchone()
    return Model(*row) if row else None


def kinds_in(index: sqlite3.Connection) -> list[Kind]:
    return [kind for kind in KINDS if model(index, kind)]


def count_missing(index: sqlite3.Connection, *kinds: Kind) -> int:
    """How many documents lack an embedding of any of these kinds."""
    if not (kinds := tuple(kind for kind in kinds if not _is_complete(index, kind))):
        return 0
    missing = " OR ".join(f"({kind.missing})" for kind in kinds)
    return int(index.execute(f"SELECT count(*) FROM documents WHERE {missing}").fetchone()[0])


def mark_complete(index: sqlite3.Connection, kind: Kind) -> None:
    """Spare searches the count of what is missing, for as long as the collection stays as it is."""
    with schema.transaction(index):
        if not count_missing(index, kind):
            index.execute("INSERT OR REPLACE INTO complete SELECT ?, catalog, change FROM state", (kind.name,))


def _is_complete(index: sqlite3.Connection, kind: Kind) -> bool:
    marked = "SELECT 1 FROM complete JOIN state USING (catalog, change) WHERE kind = ?"
    return bool(
        index.execute("PRAGMA table_info(complete)").fetchall() and index.execute(marked, (kind.name,)).fetchall()
    )


def use_model(index: sqlite3.Connection, kind: Kind, new: Model) -> None:
    with schema.transaction(index):
        if not index.execute(f"SELECT 1 FROM {kind.model_table} WHERE digest = ?", (new.digest,)).fetchall():
            for table in (kind.table, kind.cells, kind.unsorted, kind.centres, "complete"):
                index.execute(f"DELETE FROM {table}")
        index.execute(f"DELETE FROM {kind.model_table}")
        index.execute(f"INSERT INTO {kind.model_table} VALUES (?, ?)", new)


def save(index: sqlite3.Connection, kind: Kind, key: str, packed: bytes, digest: bytes | None = None) -> None:
    with schema.transaction(index):
        index.execute(f"INSERT OR REPLACE INTO {kind.table} VALUES (?, ?, ?)", (key, digest, packed))
        index.execute(f"INSERT OR IGNORE INTO {kind.unsorted} SELECT ? FROM {kind.centres}", (key,))


def drop_unused(index: sqlite3.Connection, last_change: int) -> None:
    """Delete the embeddings of deleted documents. Does nothing while a rebuild has not reached `last_change`."""
    unused = "(SELECT change FROM state) >= ? AND key NOT IN (SELECT key FROM documents)"
    for kind in kinds_in(index):
        for table in (kind.table, kind.cells, kind.unsorted):
            if index.execute(f"PRAGMA table_info({table})").fetchall():
                index.execute(f"DELETE FROM {table} WHERE {unused}", (last_change,))
