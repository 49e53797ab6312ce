"""The catalog's migrations, listed without loading them. Each file's name starts with its revision."""

from importlib.resources import files
from importlib.resources.abc import Traversable


def revisions() -> list[str]:
    """The revisions that this release knows, oldest first."""
    return sorted(script.name.partition("_")[0] for script in scripts())


def scripts() -> list[Traversable]:
    found = files(__package__).joinpath("migrations/versions").iterdir()
    return [script for script in found if script.name[0].isdigit() and script.name.endswith(".py")]
