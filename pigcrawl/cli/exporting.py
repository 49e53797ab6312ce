"""The commands that take a site out of a collection, or bring one in. Each docstring is the command's help."""

import re
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from pigcrawl.cli import auditing, crawl, progress
from pigcrawl.cli.opening import collection_of
from pigcrawl.cli.output import complain, confirmed, say
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.export import wording
from pigcrawl.export.orders import ENDINGS, KINDS, PASSAGE_SIZE, Exported, ExportOptions, kind_of
from pigcrawl.store.wording import counted, size

_WITH_SCRIPTS = ("archive", "warc", "wacz")
_OWN_OPTIONS = (
    *("job", "site", "query", "from_mirror", "screenshots"),
    *("since", "until", "workers", "addon", "from_file", "separator", "columns", "size", "against", "every_page"),
    *("count", "every_run", "variants"),
)
_SHARED_OPTIONS = ("output", "force", "with_signed_in", "title", "markdown")


def add_export_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=KINDS, metavar="KIND", help=f"One of {', '.join(KINDS)}.")
    add("-o", "--output", metavar="PATH", help="A file or a folder. An archive is named for its site unless given.")
    add("--job", type=int, metavar="N", help="What this job saw.")
    add("--site", metavar="HOST", help="This site's pages, with what they show.")
    add("--query", metavar="Q", help="What matches, with every plain word.")
    add("--from-mirror", metavar="DIR", help="Make a book from a mirror's folder, with no collection.")
    _add_shared_options(parser)
    add("--no-screenshots", dest="screenshots", action="store_false", help="Leave screenshots out of an archive.")
    add("--since", metavar="DATE", help="For a table: the jobs that began then or later, in UTC.")
    add("--until", metavar="DATE", help="For a table: the jobs that began then or earlier.")
    add("--workers", type=int, metavar="N", help="Processes that read pages for a table; up to 4 unless given.")
    add("--addon", metavar="FILE", help="A Python file with a pigcrawl.FileExtractor, for a sweep's tables.")
    add("--from", dest="from_file", metavar="FILE", help="Make domains from page records, with no collection.")
    add("--columns", metavar="NAMES", help="For pages: main_text, markdown, or both with a comma.")
    add("--size", type=int, metavar="N", help=f"The most characters of a passage; {PASSAGE_SIZE} unless given.")
    add("--against", type=int, metavar="JOB", help="For changes and passages: the job to compare with.")
    add("--count", action="append", metavar="Q", help="For domains: a column with the number of pages that match.")
    add("--every-run", action="store_true", default=None, help="For domains: a row for each firm and sweep.")
    add("--variants", action="store_true", default=None, help="For products: a row for each variant.")
    add("--every-page", action="store_true", default=None, help="A book with old revisions and lists of pages too.")
    add("--separator", metavar="X", help='";" for a CSV that Excel opens where decimals have a comma.')


def add_archive_options(parser: ArgumentParser) -> None:
    from pigcrawl.params import SiteArguments

    parser.add_argument("url", nargs="*", metavar="URL", help="Where to start.")
    parser.add_argument("-o", "--output", metavar="FILE", help=f"It ends in {_endings()}.")
    parser.add_argument("--no-audit", dest="audits", action="store_false", help="Pack without an audit and repair.")
    _add_shared_options(parser)
    crawl.add_arguments(parser, SiteArguments.model_fields.keys())


def _add_shared_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--force", action="store_true", help="Replace what is there.")
    add("--with-signed-in", action="store_true", help="Include what was captured while signed in, without asking.")
    add("--title", metavar="TEXT", help="A title in place of the front page's.")
    add("--no-markdown", dest="markdown", action="store_false", help="Leave Markdown out of an archive.")


def export(options: Namespace) -> None:
    """Write a mirror, a WARC or WACZ, an archive, git repositories, a book, a table or a graph, with no network."""
    if not options.output and options.kind != "archive":
        raise ArgumentError("give -o PATH (see `pigcrawl export --help`)")
    _export(options, options.kind, {name: getattr(options, name) for name in _OWN_OPTIONS})


def archive(options: Namespace) -> int:
    """Crawl a site, audit and repair the copy, and export it in one step. The file's extension chooses the format."""
    from pigcrawl.export.exporting import check

    path = Path(options.output or ".").expanduser()
    if not (kind := "archive" if path.is_dir() else kind_of(path)):
        raise ArgumentError(f"wrong name {path.name}: give one that ends in {_endings()}")
    check(ExportOptions(kind, path.absolute(), force=options.force, markdown=options.markdown, title=options.title))
    if not options.with_signed_in and ("cookies" in options or re.search(r"//[^/\s]*@", " ".join(options.url))):
        if not (sys.stdin.isatty() and confirmed("This crawl is signed in. Export what it sees?")):
            raise ArgumentError("this crawl would be signed in: to export what it sees, give --with-signed-in")
        options.with_signed_in = True
    crawling = Namespace(
        **{name: value for name, value in vars(options).items() if name not in (*_SHARED_OPTIONS, "audits")}
    )
    # Of the export formats, only an archive can hold screenshots.
    vars(crawling).setdefault("screenshots", kind == "archive")
    job = crawl.run(crawling, "site", advises=False)
    is_finished = job["status"] == "finished"
    if is_finished and options.audits and kind in _WITH_SCRIPTS:
        is_finished = auditing.audit_and_repair(options, job["id"], partial(crawl.retry_quietly, crawling, job["id"]))
    if not is_finished:
        say("Nothing is exported until the job has finished. The same command resumes it.")
        return 130
    with_screenshots = job["arguments"].get("screenshots", True) or kind != "archive"
    _export(options, kind, {"job": job["id"], "screenshots": with_screenshots})
    return 0


def import_(options: Namespace) -> int:
    """Read WARC and WACZ files into the collection, as if they were crawled."""
    from pigcrawl.store.catalog.reports import summary

    collection = collection_of(options)
    crawl.handle_sigterm()
    with progress.bar() as show:
        job = collection.import_files(*options.file, progress=show)
    if job.status == "failed":
        raise PigcrawlError(" ".join(job.notes[-3:]))
    say(*summary.at_the_end(collection.catalog, job))
    return 0 if job.status == "finished" else 130


def _export(options: Namespace, kind: str, chosen: dict[str, Any]) -> None:
    crawl.handle_sigterm()
    path = options.output or "."
    given = {"force": options.force, "markdown": options.markdown, "title": options.title, **chosen}
    with progress.bar() as show:
        allowed = options.with_signed_in or (sys.stdin.isatty() and partial(_ask_about_signed_in, show))
        done = collection_of(options).export(kind, path, with_signed_in=allowed, progress=show, **given)
    weight = f", {size(done.path.stat().st_size)}" if done.path.is_file() else ""
    say(f"Wrote {done.path}: {wording.amounts(kind, done)}{weight}.", *done.notes, *wording.left_out(done))
    report_gaps(done)


def report_gaps(done: Exported) -> None:
    if done.withheld:
        left = counted(done.withheld, "address", "es")
        complain(f"left out what was captured while signed in, at {left}; --with-signed-in includes it")
    for message in wording.gaps(done):
        complain(message)


def _ask_about_signed_in(bar: progress.Bar, count: int) -> bool:
    bar.pause()
    return confirmed(f"{counted(count, 'address', 'es')} had what was captured while signed in. Include that?")


def _endings() -> str:
    *some, last = (ending for endings in ENDINGS.values() for ending in endings)
    return f"{', '.join(some)} or {last}"
