"""The search index's file.

A *document* is one result: a file's bytes, or an address that was only listed. A *place* is an address, and leads to a
document directly or through a redirect. A *passage* is what is indexed: a document's own text, or words that describe
a place. A *link* says that a page shows a place, with a passage around it, and perhaps links it to a detail page.
"""

import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

#: An index with another version is rebuilt. Folding follows Python's Unicode tables, and deleting needs the same folds.
VERSION = f"1/{unicodedata.unidata_version}"

#: The same passages twice. On stems alone, `organiza*` would miss "organization".
STEMS, WORDS = "stems", "words"
TOKENIZERS = {STEMS: "porter ascii", WORDS: "ascii"}

_DEFINITIONS = [
    "TABLE state (version TEXT, catalog TEXT, change INTEGER)",
    "TABLE documents (id INTEGER PRIMARY KEY, key TEXT UNIQUE, sha256 TEXT, type TEXT, passage INTEGER)",
    "TABLE places (id INTEGER PRIMARY KEY, url TEXT UNIQUE, host TEXT, site TEXT,"
    " document INTEGER, redirect INTEGER, passage INTEGER)",
    "TABLE passages (id INTEGER PRIMARY KEY, document INTEGER, place INTEGER, digest BLOB)",
    # Apart from `passages`, which a search reads for every match.
    "TABLE originals (id INTEGER PRIMARY KEY, title TEXT, summary TEXT, body TEXT)",
    # With no detail page, `detail` is 0.
    "TABLE links (page INTEGER, passage INTEGER, place INTEGER, detail INTEGER,"
    " PRIMARY KEY (page, passage, detail)) WITHOUT ROWID",
    *(
        f"VIRTUAL TABLE {name} USING fts5(title, summary, body, content='', tokenize='{tokenizer}')"
        for name, tokenizer in TOKENIZERS.items()
    ),
    f"VIRTUAL TABLE vocabulary USING fts5vocab({WORDS}, row)",
    "INDEX places_document ON places (document)",
    "INDEX places_redirect ON places (redirect) WHERE redirect IS NOT NULL",
    "INDEX passages_place ON passages (place, digest) WHERE place IS NOT NULL",
    "INDEX links_place ON links (place, passage)",
    "INDEX links_detail ON links (detail)",
]


def connect(path: Path, timeout: float) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=timeout, isolation_level=None)
    connection.execute("PRAGMA journal_mode = WAL")
    # After a power cut the index is whole but behind, and catches up.
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection, kind: str = "DEFERRED") -> Iterator[None]:
    connection.execute(f"BEGIN {kind}")
    with connection:
        yield


def position(connection: sqlite3.Connection, catalog: str) -> int | None:
    """The last change that the index has; None if it is of another version or another catalog."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone():
        return None
    row = connection.execute(
        "SELECT change FROM state WHERE version = ? AND catalog = ?", (VERSION, catalog)
    ).fetchone()
    return int(row[0]) if row else None


def reset(connection: sqlite3.Connection, catalog: str) -> None:
    """Empty the index, within the caller's transaction."""
    # A virtual table takes its own tables along, so those go first.
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rootpage"
    for (name,) in connection.execute(tables).fetchall():
        connection.execute(f'DROP TABLE IF EXISTS "{name}"')
    for definition in _DEFINITIONS:
        connection.execute(f"CREATE {definition}")
    connection.execute("INSERT INTO state VALUES (?, ?, 0)", (VERSION, catalog))
