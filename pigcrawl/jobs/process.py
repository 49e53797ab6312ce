"""Starting a crawl and following it. Twisted runs once in a process, so each crawl gets its own."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract.urls import repositories
from pigcrawl.params import MODES
from pigcrawl.store.home import Home

Event = dict[str, Any]
Listener = Callable[[Event], None]

_START = "import sys; sys.path[:] = sys.argv[1:]; from pigcrawl.jobs.child import main; main()"


class Order(NamedTuple):
    """A crawl that has yet to start: its spider, the spider's arguments, and Scrapy's settings."""

    mode: str
    arguments: Mapping[str, Any]
    settings: Mapping[str, Any]


def run_crawl(
    home: Home,
    mode: str | None,
    arguments: Mapping[str, Any],
    settings: Mapping[str, Any],
    listener: Listener = lambda _: None,
    nodes: Sequence[str] = (),
    *,
    to_the_end: bool = True,
) -> Event:
    """Run a crawl, and return its `ended` event. Raises PigcrawlError if it cannot start or go on.

    The first KeyboardInterrupt stops it tidily and the second kills it. Either way it can be resumed. With scrapyd
    `nodes` it runs there, and without `to_the_end` this returns once it has started.
    """
    if nodes:
        from pigcrawl.jobs.scrapyd import following, sending

        sent = sending.Sending(home, checked_mode(mode, arguments), arguments, settings, nodes)
        return following.follow(sent, listener, to_the_end=to_the_end)
    last: Event = {}
    with _spawn(home, mode, arguments, settings) as child:
        assert child.stdin and child.stdout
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
    raise _failure(last, child)


def start_crawl(
    home: Home, mode: str | None, arguments: Mapping[str, Any], settings: Mapping[str, Any], nodes: Sequence[str] = ()
) -> int:
    """Start a crawl that outlives this process, and return its job's id. Raises PigcrawlError if it cannot start."""
    if nodes:
        from pigcrawl.jobs.scrapyd import following, sending

        following.watch(sent := sending.Sending(home, checked_mode(mode, arguments), arguments, settings, nodes))
        return sent.job_id
    child = _spawn(home, mode, arguments, settings, is_detached=True)
    assert child.stdin and child.stdout
    with child.stdin, child.stdout:
        first = json.loads(child.stdout.readline() or "{}")
    if first.get("event") != "started":
        child.wait()
        raise _failure(first, child)
    threading.Thread(target=child.wait, daemon=True).start()
    return int(first["job"])


def _spawn(
    home: Home,
    mode: str | None,
    arguments: Mapping[str, Any],
    settings: Mapping[str, Any],
    *,
    is_detached: bool = False,
) -> "subprocess.Popen[str]":
    order = {
        "mode": checked_mode(mode, arguments),
        "arguments": arguments,
        "settings": {**home.settings(), **settings, "PIGCRAWL_HOME": home.root},
        "is_detached": is_detached,
    }
    child = subprocess.Popen(
        [sys.executable, "-c", _START, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # A detached job records its obstacles in its row instead.
        stderr=subprocess.DEVNULL if is_detached else None,
        text=True,
        start_new_session=is_detached,
    )
    # The arguments go by pipe, because anyone may read a command line, and a URL may hold a password.
    print(json.dumps(order, default=_as_json), file=child.stdin, flush=True)
    return child


def _failure(last: Event, child: "subprocess.Popen[str]") -> PigcrawlError:
    kind = ArgumentError if last.get("is_argument") else PigcrawlError
    return kind(last.get("message") or f"the crawl died (code {child.returncode}); the same command resumes it")


def as_nodes(given: str | Sequence[str] | None) -> list[str]:
    """Split one or several scrapyd URLs, as a user gives them, into a list."""
    return " ".join([given] if isinstance(given, str) else given or ()).replace(",http", " http").split()


def checked_mode(mode: str | None, arguments: Mapping[str, Any]) -> str:
    """`mode`, or else the one that suits the seeds or a query. Raises ArgumentError."""
    if mode and mode not in MODES:
        raise ArgumentError(f"wrong mode {mode!r}: give one of {', '.join(MODES)}")
    return mode or ("topic" if arguments.get("query") else _mode_for(arguments.get("url") or ()))


def _mode_for(seeds: Sequence[str]) -> str:
    found = (repositories.parse(written) for seed in seeds for written in str(seed).split())
    kinds = {"repo" if repository and repository.is_certain else "site" for repository in found}
    if len(kinds) > 1:
        raise ArgumentError("some addresses are repositories and some are sites: crawl them apart, or give a mode")
    return next(iter(kinds), "site")


def _as_json(value: object) -> object:
    """Convert a set, a path or a compiled pattern into a JSON value that the spider accepts."""
    return sorted(value) if isinstance(value, set | frozenset) else getattr(value, "pattern", None) or str(value)
