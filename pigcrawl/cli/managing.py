"""The commands that list, report on and stop jobs. Each docstring is the command's help."""

from argparse import Namespace
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from pigcrawl.cli.opening import collection_of
from pigcrawl.cli.output import json_lines, say
from pigcrawl.store.wording import kept

_GAPS = {"broken_link": "Broken links", "missing_asset": "Missing assets"}
_GAPS_SHOWN, _PAGES_SHOWN = 20, 3


def report(options: Namespace) -> None:
    """Show the outcome of each URL that a job met."""
    collection = collection_of(options)
    if options.json:
        json_lines(collection.report(options.job))
        return
    say(*collection.summary(options.job))
    flawed = list(collection.report(options.job, only_flawed=True))
    for gap, heading in _GAPS.items():
        if rows := sorted((row for row in flawed if row["gap"] == gap), key=lambda row: -len(row["pages"])):
            say("", f"{heading}: {len(rows):,}")
            _list(rows, itemgetter("reason"))
    if short := [row for row in flawed if row["shortfalls"]]:
        say("", f"Pages that may be incomplete: {len(short):,}")
        _list(short, lambda row: ", ".join(row["shortfalls"]))
    if not flawed:
        say("No link is broken and no asset is missing.")


def _list(rows: list[dict[str, Any]], why: Callable[[dict[str, Any]], str]) -> None:
    for row in rows[:_GAPS_SHOWN]:
        say(f"  {row['url']}  ({why(row)})", *(f"      linked as {url}" for url in row["linked_as"][:_PAGES_SHOWN]))
        for page in row["pages"][:_PAGES_SHOWN]:
            say(f"      on {page}")
        if len(row["pages"]) > _PAGES_SHOWN:
            say(f"      and on {len(row['pages']) - _PAGES_SHOWN:,} more")
    if len(rows) > _GAPS_SHOWN:
        say(f"  and {len(rows) - _GAPS_SHOWN:,} more: --json lists them all")


def jobs(options: Namespace) -> None:
    """List the jobs."""

    listed = collection_of(options).jobs()
    if options.json:
        json_lines(job.row() for job in listed)
        return
    say(f"{'ID':>4}  {'MODE':<8} {'STATUS':<9} {'STARTED (UTC)':<17} SEEDS")
    for job in listed:
        seeds = job.subject + (f" and {len(job.seeds) - 1:,} more" if job.seeds[1:] else "")
        started = job.started_at[:16].replace("T", " ")
        parts = f", in {len(job.parts)} parts" * bool(job.parts)
        say(f"{job.id:>4}  {job.mode:<8} {job.status:<9} {started:<17} {seeds}  ({kept(job.counts)}{parts})")


def stop(options: Namespace) -> None:
    """Stop a running job, and wait until it has stopped. It can be resumed."""
    from pigcrawl.store.catalog.reports import summary

    job = collection_of(options).stop(options.job)
    say(f"Job {job.id} {job.status}: {kept(job.counts)}.", summary.advice(job))
