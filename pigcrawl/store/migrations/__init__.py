"""Bringing a catalog to this release's schema, with Alembic. A revision's name starts its file's name."""

import tempfile
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from sqlalchemy import Connection


def revisions() -> list[str]:
    """The revisions that this release knows, oldest first."""
    return sorted(script.name.partition("_")[0] for script in _scripts())


def upgrade(connection: Connection) -> None:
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
        command.upgrade(config, "head")


def _scripts() -> list[Traversable]:
    found = files(__name__).joinpath("versions").iterdir()
    return [script for script in found if script.name[0].isdigit() and script.name.endswith(".py")]
