"""The commands that account for jobs and look after a collection. Each docstring is the command's help."""

from argparse import Namespace
from typing import Any

from pigcrawl.cli import progress
from pigcrawl.cli.opening import collection_of
from pigcrawl.cli.output import complain, confirmed, json_lines, say
from pigcrawl.errors import ArgumentError, PigcrawlError

_GAPS = {"broken_link": "Broken links", "missing_asset": "Missing assets"}
_GAPS_SHOWN, _PAGES_SHOWN = 20, 3


def report(options: Namespace) -> int:
    """Say what became of each address that a job met."""
    collection = collection_of(options)
    if options.json:
        json_lines(collection.report(options.job))
        return 0
    say(*collection.summary(options.job))
    gaps = [row for row in collection.report(options.job) if row["gap"]]
    for gap, heading in _GAPS.items():
        if rows := sorted((row for row in gaps if row["gap"] == gap), key=lambda row: -len(row["pages"])):
            say("", f"{heading}: {len(rows):,}")
            _list_gaps(rows)
    if not gaps:
        say("No link is broken and no asset is missing.")
    return 0


def _list_gaps(rows: list[dict[str, Any]]) -> None:
    for row in rows[:_GAPS_SHOWN]:
        say(f"  {row['url']}  ({row['reason']})", *(f"      on {page}" for page in row["pages"][:_PAGES_SHOWN]))
        if len(row["pages"]) > _PAGES_SHOWN:
            say(f"      and on {len(row['pages']) - _PAGES_SHOWN:,} more")
    if len(rows) > _GAPS_SHOWN:
        say(f"  and {len(rows) - _GAPS_SHOWN:,} more: --json lists them all")


def jobs(options: Namespace) -> int:
    """List the jobs."""
    from pigcrawl.store import summary

    listed = collection_of(options).jobs()
    if options.json:
        json_lines(job.row() for job in listed)
        return 0
    say(f"{'ID':>4}  {'MODE':<8} {'STATUS':<9} {'STARTED (UTC)':<17} SEEDS")
    for job in listed:
        seeds = job.seeds[0] + (f" and {len(job.seeds) - 1:,} more" if job.seeds[1:] else "")
        started = job.started_at[:16].replace("T", " ")
        parts = f", in {len(job.parts)} parts" * bool(job.parts)
        say(f"{job.id:>4}  {job.mode:<8} {job.status:<9} {started:<17} {seeds}  ({summary.kept(job.counts)}{parts})")
    return 0


def stop(options: Namespace) -> int:
    """Stop a running job, so that it can be resumed, and wait until it has."""
    from pigcrawl.store import summary

    job = collection_of(options).stop(options.job)
    say(f"Job {job.id} {job.status}: {summary.kept(job.counts)}.", summary.advice(job))
    return 0


def purge(options: Namespace) -> int:
    """Delete a job, and what no other job refers to. It asks first."""
    from pigcrawl.store.summary import counted, size

    if options.html_only:
        return _purge_html(options)
    if options.addon:
        raise ArgumentError("--addon is for --html-only")
    collection = collection_of(options)
    plan = collection.purge(options.job, keep_data=options.keep_data, dry_run=True)
    say(f"This deletes the record of job {options.job}, with {counted(plan.addresses, 'address', 'es')}.")
    if options.keep_data:
        say("What it stored stays in the collection.")
    else:
        parts = counted(plan.captures, "capture"), counted(plan.sightings, "sighting"), counted(plan.files, "file")
        say("It also deletes what no other job refers to: {}, {} and {}".format(*parts) + f" ({size(plan.bytes)}).")
    _confirm(options)
    collection.purge(options.job, keep_data=options.keep_data)
    say("Deleted.")
    return 0


def _purge_html(options: Namespace) -> int:
    from pigcrawl.store.summary import counted, size

    collection = collection_of(options)
    plan = collection.purge_html(options.job, dry_run=True)
    say(
        f"Job {options.job} keeps the text and the fields of its {counted(plan.addresses, 'stored page')}.",
        f"This deletes the HTML that no other job has stored: {counted(plan.files, 'file')} ({size(plan.bytes)}).",
    )
    _confirm(options)
    with progress.counter("page") as tell:
        collection.purge_html(options.job, addon=options.addon, progress=tell)
    say("Deleted.")
    return 0


def _confirm(options: Namespace) -> None:
    if not (options.yes or confirmed("Delete?")):
        raise PigcrawlError("nothing was deleted; answer yes, or give --yes")


def verify(options: Namespace) -> int:
    """Re-hash every stored file, and check the catalog and the index against them. Exits with 1 on damage."""
    findings = list(collection_of(options).verify(repair=options.repair))
    damaged = sum(finding.is_damage for finding in findings)
    if options.json:
        json_lines(finding._asdict() for finding in findings)
    else:
        say(*("  ".join(filter(None, finding)) for finding in findings if finding.problem != "orphan"))
        if orphans := sum(finding.problem == "orphan" for finding in findings):
            fate = "They are removed." if options.repair else "They do no harm, and --repair removes them."
            say(f"Files that the catalog does not name: {orphans:,}. {fate}")
        if orphans == len(findings):
            say("Nothing is damaged.")
    if damaged:
        can_mend = not options.repair and findings[0].name != str(collection_of(options).home.catalog)
        complain(f"{damaged:,} damaged" + ("; see `pigcrawl verify --repair`" if can_mend else "; restore a backup"))
    return int(damaged > 0)
