"""Data derived from a stored file's bytes: an image's fingerprint, and the results of analysers."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, delete, exists, func, select

from pigcrawl.items import Type
from pigcrawl.store.catalog import changes
from pigcrawl.store.catalog.catalog import Catalog, now, upsert
from pigcrawl.store.catalog.models import analyses, captures, files, fingerprints

_AT_ONCE = 200


class Backlog:
    """The digests of the vault's files of these `types` that are not yet `done`. No transaction stays open."""

    def __init__(self, catalog: Catalog, types: Collection[str], done: ColumnElement[bool]) -> None:
        self._catalog = catalog
        is_of_type = exists().where(captures.c.sha256 == files.c.sha256, captures.c.type.in_(types))
        self._query = select(files.c.sha256).where(files.c.in_vault, is_of_type, ~done)

    def __len__(self) -> int:
        with self._catalog.reading() as connection:
            return connection.execute(select(func.count()).select_from(self._query.subquery())).scalar_one()

    def batches(self) -> Iterator[list[str]]:
        last = ""
        while True:
            with self._catalog.reading() as connection:
                query = self._query.where(files.c.sha256 > last).order_by(files.c.sha256).limit(_AT_ONCE)
                digests = list(connection.scalars(query))
            if not digests:
                return
            last = digests[-1]
            yield digests


def without_fingerprint(catalog: Catalog) -> Backlog:
    return Backlog(catalog, [Type.IMAGE], exists().where(fingerprints.c.sha256 == files.c.sha256))


def not_analysed(catalog: Catalog, analyser: str, version: str, types: Collection[str]) -> Backlog:
    is_own = (analyses.c.analyser == analyser) & (analyses.c.version == version) & analyses.c.problem.is_(None)
    return Backlog(catalog, types, exists().where(analyses.c.sha256 == files.c.sha256, is_own))


def save_fingerprints(catalog: Catalog, packed: Mapping[str, bytes]) -> None:
    """Save each image's fingerprint, given by its digest."""
    _save(catalog, fingerprints, [{"sha256": digest, "fingerprint": value} for digest, value in packed.items()])


def save_analysis(catalog: Catalog, row: dict[str, Any]) -> None:
    """Save a row of `analyses`. If it has a `problem`, the result of an earlier version is kept."""
    _save(catalog, analyses, [row | {"made_at": now()}], only=["problem"] if row["problem"] else ())


def _save(catalog: Catalog, table: Table, rows: list[dict[str, Any]], only: Collection[str] = ()) -> None:
    """Skip the files that have been purged meanwhile. An existing row is replaced, or `only` these columns of it."""
    with catalog.writing() as connection:
        still_there = select(files.c.sha256).where(files.c.sha256.in_([row["sha256"] for row in rows]))
        digests = set(connection.scalars(still_there))
        if rows := [row for row in rows if row["sha256"] in digests]:
            saving = upsert(connection, table)
            again = {name: saving.excluded[name] for name in only or [c.name for c in table.c if not c.primary_key]}
            connection.execute(saving.on_conflict_do_update(index_elements=table.primary_key.columns, set_=again), rows)
            _log_changes(catalog, connection, still_there)


def forget(catalog: Catalog, analyser: str) -> int:
    """Delete all of an analyser's results. Returns how many files it had handled."""
    with catalog.writing() as connection:
        _log_changes(catalog, connection, select(analyses.c.sha256).filter_by(analyser=analyser))
        return connection.execute(delete(analyses).filter_by(analyser=analyser)).rowcount


def analysers(connection: Connection) -> list[dict[str, Any]]:
    failed = func.count(analyses.c.problem)
    counts = (func.count() - failed).label("handled"), failed.label("failed")
    which = analyses.c["analyser", "version"]
    return [dict(row._mapping) for row in connection.execute(select(*which, *counts).group_by(*which).order_by(*which))]


def analyses_of(connection: Connection, digests: Collection[str]) -> dict[str, list[Row[Any]]]:
    found = defaultdict(list)
    for row in connection.execute(select(analyses).where(analyses.c.sha256.in_(digests)).order_by(analyses.c.analyser)):
        found[row.sha256].append(row)
    return found


def _log_changes(catalog: Catalog, connection: Connection, digests: Select[Any]) -> None:
    changes.log(catalog, connection, select(captures.c.url).where(captures.c.sha256.in_(digests)).distinct())
