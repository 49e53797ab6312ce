"""The JavaScript in `js/`, put together for a page or a worker."""

import json
import pkgutil
from functools import cache

from pigcrawl.replay.origins import PREFIX

FILES = ("bar", "check", "urls", "markup", "surroundings", "navigation")


@cache
def read(name: str) -> str:
    return (pkgutil.get_data("pigcrawl.replay", f"js/{name}.js") or b"").decode()


@cache
def for_page() -> bytes:
    return _run(("urls", "markup", "surroundings", "navigation"), "document.currentScript.dataset")


def for_worker(facts: dict[str, str]) -> bytes:
    return _run(("urls",), json.dumps(facts))


def _run(names: tuple[str, ...], facts: str) -> bytes:
    """The files share one scope, which has `PREFIX` and `facts`."""
    code = "\n".join(map(read, names))
    return f"((PREFIX, facts) => {{\n{code}}})('{PREFIX}', {facts});\n".encode()
