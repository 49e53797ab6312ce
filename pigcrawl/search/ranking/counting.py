"""Reading from FTS5 how often a phrase is in each field of a passage.

Without a C extension, FTS5 reveals counts only through `bm25()`, which is `c × f ÷ (f + K)` for the weighted count `f`.
With huge weights that is `c`, and with tiny ones `c × f ÷ K`. A contentless table with `columnsize=0` gives every row
the same `K`, which also saves a look-up for each row. So the ratio of the two is proportional to `f`, and weights that
are powers of two pack the counts into it. A row with one known word gives the unit.
"""

import sqlite3

FIELDS = ("title", "summary", "body", "boilerplate")
#: SQL for each field's count, given the column `counts`. A count that overflows adds one to the next field's.
COUNTS = {
    "title": "(counts & 255)",
    "summary": "(counts >> 8 & 2047)",
    "body": "(counts >> 28)",
    "boilerplate": "(counts >> 19 & 511)",
}
#: The bits of `counts` that are the title's and the summary's, and its value for one occurrence in the body.
HEADLINE, ONCE = 2**19 - 1, 2**28

# Folding never produces either of these words, so no query has them.
_KNOWN, _FILLER = "§", " ·"
# K would be zero if rows had nine tokens on average, so short rows are padded.
_FEWEST_TOKENS = 10
_RATIO = f"bm25({{0}}, :tiny, :tiny * {2**8}, :tiny * {ONCE}, :tiny * {2**19}) / bm25({{0}}, 1e99, 1e99, 1e99, 1e99)"
TINY = 2.0**-200


def padding(tokens: int) -> str:
    """The filler to append to a row with this many tokens."""
    return _FILLER * (_FEWEST_TOKENS - tokens)


def add_known_row(index: sqlite3.Connection, table: str) -> None:
    index.execute(f"INSERT INTO {table} (rowid, title) VALUES (0, ?)", (_KNOWN + padding(1),))


def unit(index: sqlite3.Connection, table: str) -> float:
    probe = f"SELECT {_RATIO.format(table)} FROM {table} WHERE {table} MATCH '{_KNOWN}'"
    return float(index.execute(probe, {"tiny": TINY}).fetchone()[0])


def counted(table: str, phrases: str, unit: str, *, may_overlap: bool) -> str:
    """SQL for the `id` and `counts` of each row that has any of a JSON list of `phrases`.

    The arguments are SQL too, and TINY must be bound as `tiny`. `may_overlap` says that a row can have several phrases.
    """
    # With an OFFSET, SQLite does not copy the expression to each place that uses it.
    each = f"""
        SELECT {table}.rowid AS id, CAST({_RATIO.format(table)} / {unit} + 0.5 AS INTEGER) AS counts
        FROM json_each({phrases}) AS phrase CROSS JOIN {table} ON {table} MATCH phrase.value LIMIT -1 OFFSET 0"""
    return f"SELECT id, sum(counts) AS counts FROM ({each}) GROUP BY id" if may_overlap else each
