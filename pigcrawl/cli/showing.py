"""The commands that read what a collection holds. Each docstring is the command's help."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pigcrawl.cli.opening import collection_of
from pigcrawl.cli.output import json_lines, say
from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.items import Type

if TYPE_CHECKING:
    from pigcrawl.api import Collection


def add_show_options(parser: ArgumentParser) -> None:
    parser.add_argument("url", help="The URL of the page or file.")
    forms = ["raw", "text", "main", "markdown", "rendered", "screenshot"]
    about = "The bytes as sent, all visible text, the main text, Markdown, the rendered HTML, or a PNG."
    parser.add_argument(
        "--as", dest="form", choices=forms, help=f"{about} Unless given: text for a page, and else the bytes."
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--history", action="store_true", help="List its captures.")
    add("--capture", type=int, metavar="N", help="An earlier capture, by its number.")
    add("--job", type=int, metavar="N", help="The capture that this job saw.")


def add_diff_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("job", nargs="?", help="The job; the latest unless given.")
    add("url", nargs="?", help="A page's URL. Without a job, its last two captures are compared.")
    add("--against", type=int, metavar="JOB", help="In place of the previous run of the same command or project.")


def show(options: Namespace) -> None:
    """Print one stored page or file, or list its captures."""
    collection = collection_of(options)
    if options.history or options.json:
        (json_lines if options.json else _list_captures)(collection.history(options.url))
        return
    which = {"job": options.job, "capture": options.capture}
    if options.form is None and _is_text(collection, options.url, which):
        with suppress(NotFoundError):
            say(collection.text(options.url, **which))
            return
    if options.form in ("text", "main", "markdown"):
        say(collection.text(options.url, options.form, **which))
        return
    path = collection.path(options.url, options.form or "raw", **which)
    if options.form == "screenshot" and path.suffix != ".png" and not sys.stdout.isatty():
        from pigcrawl.extract.images.screenshots import as_png

        sys.stdout.buffer.write(as_png(path))
    elif not sys.stdout.isatty():
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    elif path.suffix in (".html", ".txt", ".css", ".js", ".svg", ".json", ".xml"):
        say(path.read_text("utf-8", "replace"))
    else:
        say(f"It is not text. Send the output to a file, or open {path}")


def _is_text(collection: "Collection", url: str, which: dict[str, Any]) -> bool:
    """A document has a text too, but whoever sends it to a file wants the document."""
    found = collection.capture(url, **which)
    if found.type == Type.PAGE or not found.sha256:
        return True
    return found.type != Type.ASSET and collection.file(found.sha256).mime.startswith("text/")


def _list_captures(rows: list[dict[str, Any]]) -> None:
    say(f"{'CAPTURE':>7}  {'JOB':>4}  {'FIRST SEEN (UTC)':<17} {'LAST SEEN':<17} WHAT")
    for row in rows:
        first, last = (row[name][:16].replace("T", " ") for name in ("first_seen", "last_seen"))
        what = f"redirect to {row['location']}" if row["location"] else f"{row['type']} {row['sha256'] or '(listed)'}"
        what = what if row["type"] or row["location"] else "deleted"
        say(f"{row['capture']:>7}  {row['job']:>4}  {first:<17} {last:<17} {what}")


def diff(options: Namespace) -> None:
    """List what a job found new, changed, gone, moved or back. With a URL, show how that page's text changed."""
    collection = collection_of(options)
    job, url = options.job, options.url
    if job and not job.isdecimal():
        job, url = url, job
    if job and not job.isdecimal():
        raise ArgumentError(f"wrong job {job!r}: give its id")
    job_id = int(job) if job else None
    if url:
        lines = collection.text_changes(url, job=job_id, against=options.against)
        json_lines([{"url": url, "lines": lines}]) if options.json else say(*lines or ["The text is the same."])
    elif options.json:
        json_lines(map(asdict, collection.diff(job_id, against=options.against)))
    else:
        counts = Counter[str]()
        for change in collection.diff(job_id, against=options.against):
            counts[change.change] += 1
            more = "  (not in its text)" * (change.change == "changed" and change.text_changed is False)
            say(f"{change.change:<8} {change.url}{more}" + (f"  to {change.location}" if change.location else ""))
        hint = " For a page's text changes, add its URL." if counts["changed"] else ""
        kinds = ["new", "changed", "gone", *(kind for kind in ("moved", "back") if counts[kind])]
        say(", ".join(f"{counts[kind]:,} {kind}" for kind in kinds) + f".{hint}")


def feeds(options: Namespace) -> None:
    """List the remembered feeds and sitemaps, or the entries that were fetched."""
    collection = collection_of(options)
    if options.json:
        json_lines(collection.entries() if options.entries else collection.feeds())
    elif options.entries:
        for row in collection.entries():
            day, author = (row["published"] or row["updated"])[:10], row["author"] and f"({row['author']})"
            say("  ".join(filter(None, [f"{day:<10}", row["url"], row["title"], author])))
    else:
        for row in collection.feeds():
            problem = f"  (dead: {row['problem']})" if row["problem"] else ""
            say(f"{row['site']}  {row['kind']:<7}  {row['url']}{problem}")
