"""Bringing a catalog to this release's schema, with Alembic. A revision's name starts its file's name."""

import secrets
import tempfile
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from pigcrawl.store import models

_STAMP = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revisions() -> list[str]:
    """The revisions that this release knows, oldest first."""
    return sorted(script.name.partition("_")[0] for script in _scripts())


def revision(connection: Connection) -> str | None:
    """None for an empty database."""
    return connection.scalar(select(_STAMP)) if inspect(connection).has_table(_STAMP.name) else None


def create(connection: Connection, schema: MetaData) -> None:
    """What `upgrade` makes of an empty database, without the time that it takes to load Alembic."""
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
        for script in _scripts():
            Path(folder, "versions", script.name).write_bytes(script.read_bytes())
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", folder.replace("%", "%%"))
        command.upgrade(config, to)


def _scripts() -> list[Traversable]:
    found = files(__name__).joinpath("versions").iterdir()
    return [script for script in found if script.name[0].isdigit() and script.name.endswith(".py")]
