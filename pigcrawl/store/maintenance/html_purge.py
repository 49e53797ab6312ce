"""Deleting a job's HTML from the vault, while its rows and its text stay."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, except_, exists, func, select, union, update

from pigcrawl.items import Outcome, Type
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import jobs, parts
from pigcrawl.store.catalog.models import addresses, captures, files
from pigcrawl.store.catalog.writing import receipts
from pigcrawl.store.maintenance import damage
from pigcrawl.store.maintenance.purge import Purge, delete_files, refuse_if_running
from pigcrawl.store.vault.vault import Vault

_IS_PAGE = addresses.c.type == Type.PAGE


def plan(catalog: Catalog, job_id: int) -> Purge:
    with catalog.reading() as connection:
        return _size(connection, job_id, _files(catalog, connection, job_id))


def drop_html(catalog: Catalog, vault: Vault, job_id: int) -> Purge:
    """Delete the job's HTML, and mark its pages as `listed`. Repeat it to finish an interrupted call.

    A file that another job has stored stays until that job lets go of it too.
    """
    receipts.require(catalog, vault)
    with storage_errors(catalog.home), catalog.database.deleting(vault.root):
        with catalog.writing(alone=True) as connection:
            doomed = _files(catalog, connection, job_id)
            size = _size(connection, job_id, doomed)
            connection.execute(update(addresses).where(_is_own_page(connection, job_id)).values(outcome=Outcome.LISTED))
            damage.set_in_vault(connection, digests := {file.sha256 for file in doomed}, False)
            jobs.recount(connection, job_id)
            receipts.renew(connection, vault)
        delete_files(vault, digests)
    return size


def _is_own_page(connection: Connection, job_id: int) -> ColumnElement[bool]:
    return parts.met(connection, job_id) & _IS_PAGE & damage.HAS_BYTES


def _files(catalog: Catalog, connection: Connection, job_id: int) -> Sequence[Row[Any]]:
    refuse_if_running(catalog, connection, job_id)
    is_own, with_captures = _is_own_page(connection, job_id), addresses.outerjoin(captures)
    # A capture with no `addresses` row belongs to a job whose record was deleted, with its data kept.
    is_orphan = ~exists().where(addresses.c.capture_id == captures.c.id)
    is_needed = (damage.HAS_BYTES & ~is_own) | (damage.IS_DAMAGED & ~parts.met(connection, job_id))
    own, others = [], []
    for column in (addresses.c.sha256, captures.c.rendered):
        # A page that the job only lists may still have a file, from a job that has been purged since.
        own.append(select(column).select_from(with_captures).where(parts.met(connection, job_id), _IS_PAGE))
        others.append(select(column).select_from(with_captures).where(is_needed, column.is_not(None)))
    others += [select(column).where(is_orphan, column.is_not(None)) for column in captures.c["sha256", "rendered"]]
    unshared = except_(select(union(*own).subquery()), *others)
    query = select(*files.c["sha256", "size", "in_vault"]).where(files.c.sha256.in_(unshared))
    return connection.execute(query).all()


def _size(connection: Connection, job_id: int, doomed: Sequence[Row[Any]]) -> Purge:
    pages = connection.execute(select(func.count()).where(_is_own_page(connection, job_id))).scalar_one()
    stored = [file.size for file in doomed if file.in_vault]
    return Purge(pages, files=len(stored), bytes=sum(stored))
