"""Bringing a catalog to this release's schema, with Alembic."""

import secrets
import tempfile
from importlib.resources import files
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.revisions import revisions, scripts

_STAMP = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revision(connection: Connection) -> str | None:
    """The catalog's schema revision; None for an empty database."""
    return connection.scalar(select(_STAMP)) if inspect(connection).has_table(_STAMP.name) else None


def create(connection: Connection, schema: MetaData) -> None:
    """Make the current schema in an empty database, as `upgrade` would, but without the time to load Alembic."""
    for metadata in (schema, _STAMP.metadata):
        metadata.create_all(connection, checkfirst=False)
    connection.execute(insert(models.identity).values(token=secrets.token_hex(16)))
    connection.execute(insert(_STAMP).values(version_num=revisions()[-1]))


def upgrade(connection: Connection, to: str = "head") -> None:
    """Run the missing migrations within the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    # Alembic reads scripts from a real folder, and the package may be a zip file.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "versions").mkdir()
        Path(folder, "env.py").write_bytes(files(__name__).joinpath("env.py").read_bytes())
        for script in scripts():
            Path(folder, "versions", script.name).write_bytes(script.read_bytes())
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", folder.replace("%", "%%"))
        command.upgrade(config, to)
