"""The commands that read or look after a collection. Each docstring is the command's help."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING

from pigcrawl.cli.output import complain, json_lines, say
from pigcrawl.errors import NotFoundError
from pigcrawl.items import Outcome, Type

if TYPE_CHECKING:
    from pigcrawl.api import Collection

Command = Callable[[Namespace], int]

_FAILURES_SHOWN = 20


def _collection(options: Namespace) -> "Collection":
    from pigcrawl.api import Collection

    return Collection(options.home)


def search(options: Namespace) -> int:
    """Find pages and media by their words."""
    results = _collection(options).search(" ".join(options.query), type=options.type, limit=options.limit)
    if options.json:
        json_lines(map(asdict, results))
    elif not results:
        say("Nothing found.")
    else:
        for number, result in enumerate(results, 1):
            kind = "" if result.type == Type.PAGE else f" [{result.type}]"
            snippet = "" if result.snippet == result.title else result.snippet
            details = [result.url, snippet, result.page_url and f"on {result.page_url}"]
            say(f"{number:>2}. {result.title}{kind}", *(f"    {line}" for line in details if line), "")
    return 0


def show(options: Namespace) -> int:
    """Print one stored page or file."""
    collection = _collection(options)
    if options.form is None:
        with suppress(NotFoundError):
            say(collection.text(options.url))
            return 0
    if options.form not in (None, "raw"):
        say(collection.text(options.url, options.form))
        return 0
    path = collection.path(options.url)
    if not sys.stdout.isatty():
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    elif path.suffix in (".html", ".txt", ".css", ".js", ".svg", ".json", ".xml"):
        say(path.read_text("utf-8", "replace"))
    else:
        say(f"It is not text. Send the output to a file, or open {path}")
    return 0


def report(options: Namespace) -> int:
    """Say what became of each address that a job met."""
    collection = _collection(options)
    if options.json:
        json_lines(collection.report(options.job))
        return 0
    say(*collection.summary(options.job))
    failed = [row for row in collection.report(options.job) if row["outcome"] == Outcome.FAILED]
    if failed:
        say("Failed:")
    for row in failed[:_FAILURES_SHOWN]:
        say(f"  {row['reason']}  {row['url']}" + (f"  (on {row['referrer']})" if row["referrer"] else ""))
    if len(failed) > _FAILURES_SHOWN:
        say(f"  and {len(failed) - _FAILURES_SHOWN:,} more: --json lists every address")
    return 0


def jobs(options: Namespace) -> int:
    """List the jobs."""
    from pigcrawl.store import summary

    listed = _collection(options).jobs()
    if options.json:
        json_lines(job.row() for job in listed)
        return 0
    say(f"{'ID':>4}  {'MODE':<7} {'STATUS':<9} {'STARTED (UTC)':<17} SEEDS")
    for job in listed:
        seeds = job.seeds[0] + (f" and {len(job.seeds) - 1:,} more" if job.seeds[1:] else "")
        started = job.started_at[:16].replace("T", " ")
        say(f"{job.id:>4}  {job.mode:<7} {job.status:<9} {started:<17} {seeds}  ({summary.kept(job.counts)})")
    return 0


def verify(options: Namespace) -> int:
    """Re-hash every stored file and check the databases. Exits with 1 if anything is damaged."""
    damaged = 0
    for damage in _collection(options).verify():
        damaged += 1
        if options.json:
            json_lines([damage._asdict()])
        else:
            say("  ".join(filter(None, damage)))
    if damaged:
        complain(f"{damaged:,} damaged")
    elif not options.json:
        say("Nothing is damaged.")
    return int(damaged > 0)


def reindex(options: Namespace) -> int:
    """Make the search index anew from the catalog."""
    say(f"Indexed {_collection(options).reindex():,} pages and files.")
    return 0
