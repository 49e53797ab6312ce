"""The schema of the search index, and the words that the code uses for its tables.

A *document* is a file's bytes, or a URL that was only listed. A *result* is a document, or all the duplicates of an
image or a page, and is identified by its `lead`. A *place* is a URL, and leads to a document directly or through a
redirect. A *passage* is the text that is indexed: a document's own text, or words that describe a place or a document.
A *link* says that a page shows a place, with a passage around it, and perhaps links it to a detail page.
"""

import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import Stemmer

from pigcrawl.store import sqlite_files

#: An index with another version is rebuilt. Deleting a passage needs the same folds and stems that added it.
VERSION = f"6/{unicodedata.unidata_version}/{Stemmer.version()}"

_FROM_4 = [
    "CREATE TEMP VIEW passages AS SELECT *, 0 AS boilerplate_length, document AS lead, 1 AS prior FROM main.passages",
    "CREATE TEMP VIEW originals AS SELECT *, '' AS boilerplate FROM main.originals",
    "CREATE TEMP TABLE roles (place INTEGER PRIMARY KEY, prior REAL, original INTEGER)",
]
#: By version, the statements to run before searching an archive's index, which cannot be rebuilt.
UPGRADES = {
    "3": ["CREATE TEMP TABLE gone (place INTEGER PRIMARY KEY, since TEXT)", *_FROM_4],
    "4": _FROM_4,
    "5": [],
    "6": [],
}
#: The place of an image that has been replaced at its URL is named by that URL, this separator and a digest.
REPLACED = "#replaced-"

#: The quarters of an image's hash, each with an index.
HASH_PARTS = [f"(hash >> {shift} & 65535)" for shift in range(0, 64, 16)]
#: After a power cut the file is intact but behind, and catches up. Deleted content is overwritten.
PRAGMAS = ("fullfsync = ON", "journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON")

_DEFINITIONS = [
    "TABLE state (version TEXT, catalog TEXT, change INTEGER)",
    "TABLE documents (id INTEGER PRIMARY KEY, lead INTEGER, type TEXT, is_icon INTEGER, passage INTEGER,"
    " size INTEGER, width INTEGER, height INTEGER, key TEXT UNIQUE, sha256 TEXT)",
    # `stored` is when the URL first had this document.
    "TABLE places (id INTEGER PRIMARY KEY, url TEXT UNIQUE, host TEXT, site TEXT,"
    " document INTEGER, redirect INTEGER, passage INTEGER, stored TEXT)",
    # A document's own text has an odd id, and any other passage an even one, so its id alone tells them apart.
    # For an own text, `lead` is as its document's, and `prior` is the weight of its role.
    "TABLE passages (id INTEGER PRIMARY KEY, document INTEGER, place INTEGER, digest BLOB,"
    " language TEXT, title_length INTEGER, summary_length INTEGER, body_length INTEGER,"
    " boilerplate_length INTEGER, magnitude REAL, lead INTEGER, prior REAL)",
    # Separate from `passages`, which a search reads for every match and which must stay small.
    "TABLE originals (id INTEGER PRIMARY KEY, title TEXT, summary TEXT, body TEXT, boilerplate TEXT)",
    # With no detail page, `detail` is 0.
    "TABLE links (page INTEGER, passage INTEGER, place INTEGER, detail INTEGER,"
    " PRIMARY KEY (page, passage, detail)) WITHOUT ROWID",
    # The distinct pairs in `links`, with the detail page's document. A logo links every page to the home page.
    "TABLE details (detail INTEGER, place INTEGER, document INTEGER, PRIMARY KEY (detail, place)) WITHOUT ROWID",
    # The places that count for less than a content page, or that are duplicates of the place `original`.
    "TABLE roles (place INTEGER PRIMARY KEY, prior REAL, original INTEGER)",
    # For each page, its links as JSON. And for each place, how many pages link to it with each text.
    "TABLE outlinks (page INTEGER PRIMARY KEY, links TEXT)",
    "TABLE anchors (url TEXT, text TEXT, pages INTEGER, PRIMARY KEY (url, text)) WITHOUT ROWID",
    "TABLE kept (place INTEGER, job INTEGER, PRIMARY KEY (place, job)) WITHOUT ROWID",
    # The places that are no longer on their site.
    "TABLE gone (place INTEGER PRIMARY KEY, since TEXT)",
    # The pages that a job has found to be a product's.
    "TABLE products (id INTEGER PRIMARY KEY)",
    "TABLE pictures (id INTEGER PRIMARY KEY, hash INTEGER, fingerprint BLOB)",
    "TABLE analyses (document INTEGER, analyser TEXT, score REAL, text TEXT, passage INTEGER,"
    " PRIMARY KEY (document, analyser))",
    # For a folded word, the stems that it has when written with accents, if they differ from its stem without them.
    "TABLE spellings (word TEXT, language TEXT, stem TEXT, PRIMARY KEY (word, language, stem)) WITHOUT ROWID",
    # For each field, and for `all` together: how many passages have any words in it, and how many words they have.
    "TABLE totals (language TEXT, is_text INTEGER, field TEXT, passages INTEGER, words INTEGER,"
    " PRIMARY KEY (language, is_text, field)) WITHOUT ROWID",
    # See `indexing/awaiting.py`. SQLite 3.40's check fails such a table unless its key has the order of its columns.
    "TABLE awaited (page INTEGER, key INTEGER, PRIMARY KEY (page, key)) WITHOUT ROWID",
    # See `engine/shards.py`. An archive has the tables of `engine/fts5.py` in their place.
    "TABLE shards (kind TEXT, range INTEGER, folder TEXT, stamp INTEGER, has_dropped INTEGER,"
    " PRIMARY KEY (kind, range))",
    "INDEX awaited_key ON awaited (key)",
    "INDEX documents_lead ON documents (lead, type)",
    "INDEX documents_icons ON documents (id) WHERE is_icon",
    "INDEX places_document ON places (document)",
    "INDEX places_redirect ON places (redirect) WHERE redirect IS NOT NULL",
    "INDEX passages_place ON passages (place, digest) WHERE place IS NOT NULL",
    "INDEX roles_original ON roles (original) WHERE original IS NOT NULL",
    "INDEX links_place ON links (place, passage)",
    "INDEX links_detail ON links (detail, place)",
    "INDEX details_document ON details (document)",
    "INDEX pictures_hash ON pictures (hash)",
    *(f"INDEX pictures_part{number} ON pictures ({part}, hash)" for number, part in enumerate(HASH_PARTS)),
]


def connect(path: Path, timeout: float) -> sqlite3.Connection:
    connection = sqlite3.connect(path.absolute().as_uri(), timeout=timeout, isolation_level=None, uri=True)
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    return connection


def is_corrupt(path: Path, timeout: float) -> bool:
    try:
        with sqlite_files.reading(path, timeout) as connection:
            return bool(connection.execute("PRAGMA quick_check").fetchone()[0] != "ok")
    except sqlite3.DatabaseError as error:
        return sqlite_files.is_damage(error)


@contextmanager
def transaction(connection: sqlite3.Connection, kind: str = "DEFERRED") -> Iterator[None]:
    connection.execute(f"BEGIN {kind}")
    with connection:
        yield


def position(connection: sqlite3.Connection, catalog: str) -> int | None:
    """The id of the last change that the index has applied. None if it is of another version or another catalog."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone():
        return None
    query = "SELECT change FROM state WHERE version = ? AND catalog = ?"
    row = connection.execute(query, (VERSION, catalog)).fetchone()
    return int(row[0]) if row else None


def reset(connection: sqlite3.Connection, catalog: str) -> None:
    """Empty the index, within the caller's transaction."""
    # Dropping a virtual table drops its shadow tables too, so virtual tables go first.
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rootpage"
    for (name,) in connection.execute(tables).fetchall():
        connection.execute(f'DROP TABLE IF EXISTS "{name}"')
    for definition in _DEFINITIONS:
        connection.execute(f"CREATE {definition}")
    connection.execute("INSERT INTO state VALUES (?, ?, 0)", (VERSION, catalog))
