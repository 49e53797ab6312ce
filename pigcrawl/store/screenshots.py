"""The screenshots that are owed, and those that have been taken."""

from typing import NamedTuple

from sqlalchemy import Connection, Select, exists, func, literal, select, true, update
from sqlalchemy.dialects.sqlite import insert

from pigcrawl.items import KEPT, Type
from pigcrawl.store import locks
from pigcrawl.store.body import Body
from pigcrawl.store.catalog import Catalog, now
from pigcrawl.store.models import addresses, captures, files, screenshots
from pigcrawl.store.vault import Vault
from pigcrawl.store.writer import File, save_files

_IS_TAKEN = exists().where(files.c.sha256 == screenshots.c.sha256, files.c.in_vault)


class Owed(NamedTuple):
    capture_id: int
    viewport: str
    url: str


def owe(catalog: Catalog, job_id: int, viewport: str) -> None:
    """Owe one for each page of the job that has none, including those that have failed."""
    pages = _pages(job_id)
    with catalog.writing() as connection:
        adding = insert(screenshots).from_select(
            ["capture_id", "viewport"], pages.add_columns(literal(viewport)).where(true())
        )
        connection.execute(adding.on_conflict_do_nothing())
        again = screenshots.c.capture_id.in_(pages), screenshots.c.viewport == viewport
        connection.execute(update(screenshots).where(*again).values(problem=None))


def owed(connection: Connection, job_id: int) -> list[Owed]:
    query = select(screenshots.c.capture_id, screenshots.c.viewport, captures.c.url).join_from(screenshots, captures)
    query = query.where(screenshots.c.capture_id.in_(_pages(job_id)), screenshots.c.problem.is_(None), ~_IS_TAKEN)
    return [Owed(*row) for row in connection.execute(query.order_by(screenshots.c.capture_id))]


def counts(connection: Connection, job_id: int) -> dict[str, int]:
    """How many of the job's are `taken`, `owed` and `failed`."""
    state = (_IS_TAKEN, screenshots.c.problem.is_not(None))
    query = select(*state, func.count()).select_from(screenshots).where(screenshots.c.capture_id.in_(_pages(job_id)))
    found = {"taken": 0, "owed": 0, "failed": 0}
    for is_taken, has_failed, count in connection.execute(query.group_by(*state)):
        found["taken" if is_taken else "failed" if has_failed else "owed"] += count
    return found


def of_capture(connection: Connection, capture_id: int) -> str | None:
    """The digest of its widest screenshot."""
    query = select(files.c.sha256).join_from(screenshots, files).where(screenshots.c.capture_id == capture_id)
    return next(iter(connection.scalars(query.where(files.c.in_vault).order_by(files.c.width.desc())).all()), None)


def save(catalog: Catalog, vault: Vault, shot: Owed, png: bytes) -> None:
    body = Body(vault.incoming, len(png))
    body.write(png)
    # A PNG's first chunk starts with its width and height.
    width, height = int.from_bytes(png[16:20]), int.from_bytes(png[20:24])
    try:
        with locks.relying(vault.root):
            path = vault.admit(body, "png")
            vault.sync([path])
            with catalog.writing() as connection:
                # Its capture may have been purged meanwhile.
                if connection.scalar(select(exists().where(captures.c.id == shot.capture_id))):
                    save_files(
                        connection, [File(body.sha256, body.md5, body.size, "image/png", width, height, path)], now()
                    )
                    _settle(connection, shot, sha256=body.sha256)
    finally:
        body.discard()


def give_up(catalog: Catalog, shot: Owed, problem: str) -> None:
    with catalog.writing() as connection:
        _settle(connection, shot, problem=problem)


def _settle(connection: Connection, shot: Owed, **values: str) -> None:
    connection.execute(update(screenshots).filter_by(capture_id=shot.capture_id, viewport=shot.viewport).values(values))


def _pages(job_id: int) -> Select[int]:
    kept = addresses.c.job_id == job_id, addresses.c.type == Type.PAGE, addresses.c.outcome.in_(KEPT)
    return select(addresses.c.capture_id).where(*kept, addresses.c.capture_id.is_not(None))
