"""The commands that delete from a collection, check it and back it up. Each docstring is the command's help."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import TYPE_CHECKING

from pigcrawl.cli import progress
from pigcrawl.cli.opening import collection_of
from pigcrawl.cli.output import complain, confirmed, json_lines, say
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.store.wording import counted, size

if TYPE_CHECKING:
    from pigcrawl.api import Collection
    from pigcrawl.store.maintenance.purge import Purge
    from pigcrawl.store.maintenance.verify import Finding


def add_purge_options(parser: ArgumentParser) -> None:
    parser.add_argument("job", type=int, nargs="?", help="The job's id.")
    parser.add_argument("--yes", action="store_true", help="Do not ask.")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--keep-data", action="store_true", help="Delete only the job's record.")
    add("--html-only", action="store_true", help="Extract its pages' fields, and delete their HTML.")
    add("--set-aside", action="store_true", help="With no job: delete the files that repairs have set aside.")
    parser.add_argument("--addon", metavar="FILE", help="With --html-only: an extractor to run before the HTML goes.")


def purge(options: Namespace) -> None:
    """Delete a job, and the data that no other job refers to. It asks first."""
    if options.set_aside == (options.job is not None):
        raise ArgumentError("give either a job's id or --set-aside (see `pigcrawl purge --help`)")
    if options.addon and not options.html_only:
        raise ArgumentError("--addon is for --html-only")
    collection = collection_of(options)
    collection.home.check_writable()
    (_purge_set_aside if options.set_aside else _purge_html if options.html_only else _purge_job)(collection, options)
    say("Deleted.")


def _purge_job(collection: "Collection", options: Namespace) -> None:
    plan = collection.purge(options.job, keep_data=options.keep_data, dry_run=True)
    if not (plan.addresses or plan.captures) and options.job in collection.unfinished_purges():
        say(f"This finishes an earlier purge of job {options.job}.")
    else:
        say(f"This deletes the record of job {options.job}, with {counted(plan.addresses, 'address', 'es')}.")
        rows = f"{counted(plan.captures, 'capture')}, {counted(plan.sightings, 'sighting')}"
        also = f"It also deletes what no other job refers to: {rows} and {_files(plan)}."
        say("What it stored stays in the collection." if options.keep_data else also)
    _confirm(options)
    collection.purge(options.job, keep_data=options.keep_data)
    if options.job in collection.unfinished_purges():
        raise PigcrawlError(
            f"job {options.job} is deleted, but its text stays in the databases' files while another program, such as"
            " an export, is reading them: run the same command when that has ended"
        )


def _purge_html(collection: "Collection", options: Namespace) -> None:
    plan = collection.purge_html(options.job, dry_run=True)
    say(
        f"Job {options.job} keeps the text and the fields of its {counted(plan.addresses, 'stored page')}.",
        f"This deletes the HTML that no other job has stored: {_files(plan)}.",
    )
    _confirm(options)
    with progress.counter("page") as tell:
        collection.purge_html(options.job, addon=options.addon, progress=tell)


def _purge_set_aside(collection: "Collection", options: Namespace) -> None:
    plan = collection.purge_set_aside(dry_run=True)
    say(f"This deletes what has been set aside: {_files(plan)}. No repair can take it back then.")
    _confirm(options)
    collection.purge_set_aside()


def _files(plan: "Purge") -> str:
    return f"{counted(plan.files, 'file')} ({size(plan.bytes)})"


def _confirm(options: Namespace) -> None:
    if not (options.yes or confirmed("Delete?")):
        raise PigcrawlError("nothing was deleted; answer yes, or give --yes")


def compact(options: Namespace) -> None:
    """Pack the pages that an earlier release has stored plain, and give free room back to the disk."""
    with progress.counter("file") as tell:
        done = collection_of(options).compact(progress=tell)
    say(f"Packed {counted(done.files, 'file')}, and freed {size(done.bytes)}.")


def verify(options: Namespace) -> int:
    """Re-hash every stored file, and check the catalog and the index against them. Exits with 1 on damage."""
    collection = collection_of(options)
    findings = list(collection.verify(repair=options.repair))
    damage = [finding for finding in findings if finding.is_damage]
    if options.json:
        json_lines(finding._asdict() for finding in findings)
    else:
        _list(findings, is_repair=options.repair, has_lost=_tell_lost(collection))
        if not damage:
            _remind(collection)
    if damage:
        complain(_advice(collection, damage))
    return int(bool(damage))


def _list(findings: list["Finding"], *, is_repair: bool, has_lost: bool = False) -> None:
    counts = Counter(finding.problem for finding in findings)
    say(*("  ".join(filter(None, each)) for each in findings if each.problem not in ("orphan", "unaccounted")))
    if counts["unaccounted"]:
        fate = " They are set aside, and a repair with the right catalog takes them back." * is_repair
        say(f"Files that the catalog has lost track of: {counts['unaccounted']:,}.{fate}")
    if counts["orphan"]:
        fate = "They are set aside." if is_repair else "They do no harm, and --repair sets them aside."
        say(f"Files that the catalog does not name: {counts['orphan']:,}. {fate}")
    if counts["orphan"] == len(findings):
        say("Nothing else is damaged." if has_lost else "Nothing is damaged.")


def _tell_lost(collection: "Collection") -> bool:
    try:
        lost = len(collection.lost_files())
    except PigcrawlError:
        # The findings say what is wrong with the catalog.
        return False
    if lost:
        say(f"Files that a repair has marked as lost: {lost:,}. `pigcrawl retry` fetches a job's files again.")
    return bool(lost)


def _remind(collection: "Collection") -> None:
    if (aside := collection.purge_set_aside(dry_run=True)).files:
        say(f"Set aside: {_files(aside)}, which `pigcrawl purge --set-aside` deletes.")
    say(*(f"The purge of job {job} is unfinished: run it again." for job in collection.unfinished_purges()))


def _advice(collection: "Collection", damage: list["Finding"]) -> str:
    from pigcrawl.store.catalog import catalog
    from pigcrawl.store.catalog.writing import pairing, receipts

    problems = {finding.problem for finding in damage}
    if damage[0].name == str(collection.home.catalog):
        return f"the catalog is damaged, empty or missing. {catalog.HOW_TO_RESTORE}"
    if "away" in problems:
        return f"the vault {pairing.AWAY}"
    if "unaccounted" in problems:
        return f"{receipts.UNACCOUNTED}. {receipts.ADVICE}"
    return f"{len(damage):,} damaged; see `pigcrawl verify --repair`"


def backup(options: Namespace) -> int:
    """Bring a folder up to date as a whole copy of the collection, even while crawls run."""
    with progress.counter("file") as tell:
        done = (collection := collection_of(options)).backup(options.folder, progress=tell)
    purged = f", and deleted {done.deleted:,} that had been purged" * bool(done.deleted)
    say(f"The backup in {done.path} has {counted(done.files, 'file')}.")
    say(f"This run copied {done.copied:,} ({size(done.bytes)}){purged}.")
    _tell_lost(collection)
    if done.damaged:
        _list(done.damaged, is_repair=False)
        complain(f"the backup lacks {counted(len(done.damaged), 'damaged file')}; see `pigcrawl verify`")
    return int(bool(done.damaged))
