"""Taking back what a running job has stored, once it has turned out to be a wall, such as a bot check, and no page."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select, update

from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content.captures import delete_captures
from pigcrawl.store.catalog.models import addresses, findings, screenshots
from pigcrawl.store.chunking import chunks


def captures(catalog: Catalog, connection: Connection, job_id: int, maker: int, numbers: Collection[int]) -> None:
    """Delete the captures of these address numbers. A capture that another job has made or seen stays."""
    table = models.captures
    is_used = exists().where(addresses.c.capture_id == table.c.id)
    for some in chunks(numbers):
        own = addresses.c.job_id == job_id, addresses.c.number.in_(some)
        rows = connection.execute(select(*addresses.c["url", "capture_id"]).where(*own)).all()
        connection.execute(update(addresses).where(*own).values(capture_id=None))
        connection.execute(delete(findings).where(findings.c.job_id == job_id, findings.c.number.in_(some)))
        unused = select(table.c.id).filter_by(made_by=maker).where(~is_used)
        ids = connection.scalars(unused.where(table.c.id.in_(row[1] for row in rows))).all()
        shots = connection.scalars(select(screenshots.c.sha256).where(screenshots.c.capture_id.in_(ids))).all()
        delete_captures(connection, ids)
        files(connection, list(filter(None, shots)))
        changes.log(catalog, connection, [row.url for row in rows])


def files(connection: Connection, digests: Collection[str]) -> None:
    """Delete the rows of those files that no capture uses. Their bytes stay in the vault, as orphans."""
    table, uses = models.files, models.captures.c
    is_used = exists().where((uses.sha256 == table.c.sha256) | (uses.rendered == table.c.sha256))
    is_shot = exists().where(screenshots.c.sha256 == table.c.sha256)
    for some in chunks(digests):
        connection.execute(delete(table).where(table.c.sha256.in_(some), ~is_used, ~is_shot))
