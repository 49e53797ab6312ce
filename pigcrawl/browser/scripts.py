"""The JavaScript that is run in a page, from the files in `js/`."""

import json
from functools import cache
from importlib.resources import files

from pigcrawl.extract import acting

#: The name under which a page has the functions that those files add to `pig`.
NAME = "__pigcrawl"

#: A request for this is answered at once. What follows it is a URL that the page has tried to go to, or a `Cause`.
MARKER = "https://marker.invalid/?"

_HELPERS = ("watching", "gathering", "pressing", "restoring", "uncovering", "snapshot")
# The behaviours that have a script beside their module.
_OWN = ("carousel", "consent", "lightbox", "media", "overlays", "scroll", "tabs")


@cache
def read(name: str) -> str:
    return files(__package__).joinpath(f"{name}.js").read_text(encoding="utf-8")


@cache
def helpers() -> str:
    """The script that runs before a page's own. Its parts share one scope, which only the top frame has."""
    words = json.dumps([acting.ACTIONS, acting.UNSPACED_ACTIONS, acting.COMMANDS])
    own = "\n".join(
        [*(read(f"js/{name}") for name in _HELPERS), *(f"{{{read(f'behaviours/{name}')}}}" for name in _OWN)]
    )
    shared = f"const pig = {{}}, ACTING = {words}, MARKER = '{MARKER}'; window.{NAME} = pig;"
    # Ours comes first, so that it sees only the requests that are really sent.
    return f"if (top === self) (() => {{ {shared}\n{own} }})();\n{read('js/beacons')}"
