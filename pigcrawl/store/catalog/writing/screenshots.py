"""The screenshots that are pending ("owed"), and those that have been taken."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, Select, delete, exists, func, literal, select, true, update

from pigcrawl.extract.formats import HEAD, sniff
from pigcrawl.items import KEPT, Type
from pigcrawl.store.catalog.catalog import Catalog, now, storage_errors, upsert
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.crawls.addresses import MAY_PASS
from pigcrawl.store.catalog.models import addresses, captures, files, screenshots, tallies
from pigcrawl.store.catalog.writing.writer import File, save_files
from pigcrawl.store.vault.body import Body
from pigcrawl.store.vault.vault import Vault

# The `problem` of a screenshot that will be retaken, because the page lacked a resource that may yet arrive.
_INCOMPLETE = "incomplete"
_IS_TAKEN = exists().where(files.c.sha256 == screenshots.c.sha256, files.c.in_vault)
_PAGES = select(addresses.c.capture_id).where(
    addresses.c.type == Type.PAGE, addresses.c.outcome.in_(KEPT), addresses.c.capture_id.is_not(None)
)


class PendingScreenshot(NamedTuple):
    """A screenshot that has yet to be taken."""

    capture_id: int
    viewport: str
    url: str


def owe(catalog: Catalog, job_id: int, viewport: str) -> None:
    """Queue a screenshot for each of the job's pages that has none, also where an earlier attempt failed."""
    with catalog.writing() as connection:
        connection.execute(delete(tallies))
        pages = _pages(connection, job_id)
        wanted = pages.add_columns(literal(viewport)).where(true())
        adding = upsert(connection, screenshots).from_select(["capture_id", "viewport"], wanted)
        connection.execute(adding.on_conflict_do_nothing())
        again = screenshots.c.capture_id.in_(pages), screenshots.c.viewport == viewport, ~_IS_TAKEN
        connection.execute(update(screenshots).where(*again).values(problem=None))


def is_taken(connection: Connection, capture_id: int, viewport: str) -> bool:
    query = select(screenshots.c.capture_id).filter_by(capture_id=capture_id, viewport=viewport, problem=None)
    return connection.scalar(query.where(_IS_TAKEN)) is not None


def owed(connection: Connection, job_id: int, numbers: Collection[int] | None = None) -> list[PendingScreenshot]:
    """The job's pending screenshots, or only those of the URLs with these `numbers`."""
    pages = (
        _pages(connection, job_id)
        if numbers is None
        else _PAGES.filter_by(job_id=job_id).where(addresses.c.number.in_(numbers))
    )
    is_owed = (screenshots.c.problem.is_(None) & ~_IS_TAKEN) | (screenshots.c.problem == _INCOMPLETE)
    query = select(screenshots.c.capture_id, screenshots.c.viewport, captures.c.url).join_from(screenshots, captures)
    query = query.where(screenshots.c.capture_id.in_(pages), is_owed)
    return [PendingScreenshot(*row) for row in connection.execute(query.order_by(screenshots.c.capture_id))]


def passing_failures(connection: Connection, job_id: int) -> set[str]:
    return set(connection.scalars(select(addresses.c.url).where(parts.met(connection, job_id), MAY_PASS)))


def counts(connection: Connection, job_id: int) -> dict[str, int]:
    """How many of the job's screenshots are `taken`, `owed` and `failed`."""
    each = select(_IS_TAKEN.label("is_taken"), screenshots.c.problem.is_not(None).label("has_failed"))
    state = each.select_from(screenshots).where(screenshots.c.capture_id.in_(_pages(connection, job_id))).subquery().c
    query = select(state.is_taken, state.has_failed, func.count())
    found = {"taken": 0, "owed": 0, "failed": 0}
    for is_taken, has_failed, count in connection.execute(query.group_by(*state)):
        found["taken" if is_taken else "failed" if has_failed else "owed"] += count
    return found


def of_capture(connection: Connection, capture_id: int) -> str | None:
    """The digest of the capture's widest screenshot, if it has any."""
    query = select(files.c.sha256).join_from(screenshots, files).where(screenshots.c.capture_id == capture_id)
    return next(iter(connection.scalars(query.where(files.c.in_vault).order_by(files.c.width.desc())).all()), None)


def save(catalog: Catalog, vault: Vault, shot: PendingScreenshot, image: bytes, is_incomplete: bool) -> None:
    """Store a screenshot. If it replaces an earlier one, the old file stays in the vault as an orphan."""
    from pigcrawl.extract.images.screenshots import size_of

    body, format, (width, height) = Body.of(vault.incoming, image), sniff(image[:HEAD]), size_of(image)
    try:
        with storage_errors(catalog.home), catalog.database.relying(vault.root):
            path = vault.admit(body, format.extension)
            vault.sync([path])
            file = File(body.sha256, body.md5, body.size, format.mime, width, height, path)
            with catalog.writing() as connection:
                # Its capture may have been purged meanwhile.
                if connection.scalar(select(exists().where(captures.c.id == shot.capture_id))):
                    save_files(connection, [file], now())
                    own = select(screenshots.c.sha256).filter_by(capture_id=shot.capture_id, viewport=shot.viewport)
                    old = connection.scalar(own)
                    _settle(connection, shot, sha256=body.sha256, problem=_INCOMPLETE if is_incomplete else None)
                    names = (screenshots.c.sha256, captures.c.sha256, addresses.c.sha256)
                    if old and not any(connection.scalar(select(exists().where(name == old))) for name in names):
                        connection.execute(delete(files).filter_by(sha256=old))
    finally:
        body.discard()


def give_up(catalog: Catalog, shot: PendingScreenshot, problem: str) -> None:
    with catalog.writing() as connection:
        _settle(connection, shot, problem=problem)


def _settle(connection: Connection, shot: PendingScreenshot, **values: str | None) -> None:
    connection.execute(update(screenshots).filter_by(capture_id=shot.capture_id, viewport=shot.viewport).values(values))


def _pages(connection: Connection, job_id: int) -> Select[int]:
    return _PAGES.where(parts.met(connection, job_id))
