"""The command that an archive carries. It runs where nothing is installed."""

import argparse
import json
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urljoin

from pigcrawl.errors import PigcrawlError
from pigcrawl.viewer import listening

#: A file beside this module in an archive. It has the `version` of the stemmers, and the `stop_words` by language.
LANGUAGES = "languages.json"


def main(archive: Path) -> int:
    _stand_in_for_libraries()
    from pigcrawl.replay import origins
    from pigcrawl.viewer import server

    parser = argparse.ArgumentParser(description="Browse and search this archive in a web browser.")
    add = parser.add_argument
    add("--port", type=int, default=listening.PORT, help="31337 unless given; 0 takes any that is free.")
    add("--host", default=listening.HOST, help="Any other address lets all who reach it read.")
    add("--replay-name", metavar="'*.DOMAIN'", help=listening.ABOUT_REPLAY_NAME)
    add("--unpack", metavar="FOLDER", type=Path, help="Write its files into a new folder instead.")
    options = parser.parse_args()
    try:
        domain = origins.wildcard(options.replay_name)
        with server.opened(archive) as package:
            if options.unpack:
                package.unpack(options.unpack)
                return 0
            with listening.listen(options.host, options.port) as listener:
                print(f"The archive is at {listening.address(listener)}\nCtrl-C ends the server.", flush=True)
                server.serve(package, listener, is_public=not listening.is_loopback(listener), replay_domain=domain)
    except PigcrawlError as error:
        sys.exit(str(error))
    return 0


def _stand_in_for_libraries() -> None:
    """Stand in for the three libraries that search uses, with the archive's data and its pure Python stemmers."""
    languages = json.loads(pkgutil.get_data("pigcrawl.viewer", LANGUAGES) or b"")

    def stemmer(name: str, cache_size: int) -> Any:
        return getattr(import_module(f"snowballstemmer.{name}_stemmer"), f"{name.title()}Stemmer")()

    lists = SimpleNamespace(load=lambda bank, code, number: languages["stop_words"][code])
    modules: dict[str, Any] = sys.modules
    modules["Stemmer"] = SimpleNamespace(Stemmer=stemmer, version=lambda: languages["version"])
    modules["gotstopwords"] = SimpleNamespace(gotstopwords=lists)
    modules["ada_url"] = SimpleNamespace(join_url=urljoin)
