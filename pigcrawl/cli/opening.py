"""The collection and the settings that a command's options name."""

from argparse import Namespace
from typing import TYPE_CHECKING

from pigcrawl.errors import ArgumentError
from pigcrawl.store.home import Home

if TYPE_CHECKING:
    from pigcrawl.api import Collection


def collection_of(options: Namespace) -> "Collection":
    from pigcrawl.api import Collection

    home = home_of(options)
    return Collection(home.root, database_url=home.database_url, vault_url=home.vault_url)


def home_of(options: Namespace) -> Home:
    return Home.find(options.home, settings_of(options))


def settings_of(options: Namespace) -> dict[str, str]:
    given = getattr(options, "settings", ())
    if wrong := [setting for setting in given if "=" not in setting]:
        raise ArgumentError(f"wrong setting {wrong[0]!r}: give NAME=VALUE")
    return dict(setting.split("=", 1) for setting in given)
