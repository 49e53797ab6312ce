"""Starting a crawl and following it. Twisted runs once in a process, so each crawl gets its own."""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract import repositories
from pigcrawl.params import MODES
from pigcrawl.store.home import Home

Event = dict[str, Any]

_START = "import sys; sys.path[:] = sys.argv[1:]; from pigcrawl.jobs.child import main; main()"


def run_crawl(
    home: Home,
    mode: str | None,
    arguments: Mapping[str, Any],
    settings: Mapping[str, Any],
    listener: Callable[[Event], None] = lambda _: None,
) -> Event:
    """Run a crawl, and return its `ended` event. Raises PigcrawlError if it cannot start or go on.

    The first KeyboardInterrupt stops it tidily and the second kills it. Either way it can be resumed.
    """
    mode = mode or _mode_for(arguments.get("url") or ())
    if mode not in MODES:
        raise ArgumentError(f"wrong mode {mode!r}: give one of {', '.join(MODES)}")
    order = {"mode": mode, "arguments": arguments, "settings": {**settings, "PIGCRAWL_HOME": home.root}}
    command = [sys.executable, "-c", _START, *map(str, sys.path)]
    last: Event = {}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdin and child.stdout
        # The order goes by pipe, because anyone may read a command line, and an address may hold a password.
        print(json.dumps(order, default=_plain), file=child.stdin, flush=True)
        while True:
            try:
                for line in child.stdout:
                    last = json.loads(line)
                    listener(last)
                break
            except KeyboardInterrupt:
                if child.stdin.closed:
                    child.kill()
                    raise
                child.stdin.close()
    if last.get("event") == "ended":
        return last
    raise PigcrawlError(last.get("message") or f"the crawl died (code {child.returncode}); the same command resumes it")


def _mode_for(seeds: Sequence[str]) -> str:
    found = (repositories.parse(written) for seed in seeds for written in str(seed).split())
    kinds = {"repo" if repository and repository.is_certain else "site" for repository in found}
    if len(kinds) > 1:
        raise ArgumentError("some addresses are repositories and some are sites: crawl them apart, or give a mode")
    return next(iter(kinds), "site")


def _plain(value: object) -> object:
    """A path or a compiled pattern, as the spider takes it."""
    return sorted(value) if isinstance(value, set | frozenset) else getattr(value, "pattern", None) or str(value)
