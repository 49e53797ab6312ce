"""What a page's role means for ranking: the weight of its text, and for a duplicate the result that it joins."""

import sqlite3
from collections.abc import Iterable

from pigcrawl.items import PageRole, Type

_PRIORS: dict[str, float] = {
    PageRole.INDEX: 0.5,
    PageRole.REVISION: 0.4,
    PageRole.MACHINERY: 0.3,
    # A page that has loaded it shows the same text.
    Type.ASSET: 0.4,
}
# A page with a query is often another view of one without.
_WITH_QUERY = 0.95
_OF_DOCUMENT = """
    SELECT max(coalesce(own.prior, 1)), min(coalesce(original.document, 0)) FROM places
    LEFT JOIN roles AS own ON own.place = places.id
    LEFT JOIN places AS original ON original.id = own.original
        AND NOT EXISTS (SELECT 1 FROM roles WHERE place = original.id AND roles.original)
        AND EXISTS (SELECT 1 FROM documents WHERE id = original.document AND type = 'page')
    WHERE places.document = ? AND places.redirect IS NULL"""


def prior_of(url: str, type: str, role: str | None) -> float:
    """The weight of a document's own text."""
    return _PRIORS.get(role or type, 1) * (_WITH_QUERY if type == Type.PAGE and "?" in url else 1)


def update(
    index: sqlite3.Connection, place: int, prior: float, original: int | None, documents: Iterable[int | None]
) -> None:
    """Record a place's role, and settle these `documents` that it has or had, and those of its duplicates."""
    had_one = index.execute("DELETE FROM roles WHERE place = ?", (place,)).rowcount
    if has_one := prior != 1 or original:
        index.execute("INSERT INTO roles VALUES (?, ?, ?)", (place, prior, original))
    twins = "SELECT document FROM roles JOIN places ON places.id = place WHERE original = ?"
    due = {document for (document,) in index.execute(twins, (place,))}
    shared = "SELECT 1 FROM places JOIN roles ON place = places.id WHERE document = ?"
    due.update(each for each in documents if had_one or has_one or index.execute(shared, (each,)).fetchone())
    for document in filter(None, due):
        # Several URLs may have the same bytes, and the best of their roles counts.
        prior, lead = index.execute(_OF_DOCUMENT, (document,)).fetchone()
        values = {"id": document, "lead": lead or document, "prior": prior or 1}
        index.execute("UPDATE documents SET lead = :lead WHERE id = :id AND type = 'page'", values)
        own = "(SELECT passage FROM documents WHERE id = :id)"
        index.execute(f"UPDATE passages SET lead = :lead, prior = :prior WHERE id = {own}", values)
