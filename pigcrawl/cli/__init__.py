"""The `pigcrawl` command."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from pigcrawl import __version__
from pigcrawl.cli import (
    assisting,
    auditing,
    crawl,
    doctor,
    exporting,
    managing,
    projects,
    searching,
    serving,
    showing,
    signing_in,
    upkeep,
)
from pigcrawl.cli.output import complain
from pigcrawl.errors import ArgumentError, PigcrawlError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"{message} (see `{self.prog} --help`)")


def _commands_of(parser: argparse.ArgumentParser) -> Callable[..., argparse.ArgumentParser]:
    """Return a function that adds a subcommand. The function that runs it gives it its name and its help."""
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], int | None], *, lists: bool = True) -> argparse.ArgumentParser:
        name = run.__name__.rstrip("_").replace("_", "-")
        added = subparsers.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
        added.set_defaults(run=run)
        # A nested command's default must not overwrite a --home that was given before it.
        unset = None if parser.prog == "pigcrawl" else argparse.SUPPRESS
        added.add_argument("--home", default=unset, metavar="FOLDER", help="The collection, in place of PIGCRAWL_HOME.")
        if lists:
            added.add_argument("--json", action="store_true", help="Print JSON Lines.")
        return added

    return command


def project(options: argparse.Namespace) -> None:
    """Save a crawl under a name, repeat it, and export its results."""
    raise ArgumentError("give a command (see `pigcrawl project --help`)")


def build_parser(*, with_spider_options: bool = True) -> argparse.ArgumentParser:
    parser = _Parser(prog="pigcrawl", description="Crawl a site, and find any page or image on it by its words.")
    parser.add_argument("--version", action="version", version=f"pigcrawl {__version__}")
    command = _commands_of(parser)
    crawling = command(crawl.crawl, lists=False)
    if with_spider_options:
        crawl.add_options(crawling)
    searching.add_options(command(searching.search))
    showing.add_show_options(command(showing.show))
    command(managing.report).add_argument("job", nargs="?", type=int, help="The job; the latest unless given.")
    command(managing.jobs)
    command(showing.feeds).add_argument("--entries", action="store_true", help="List entries, with date and author.")
    command(managing.stop, lists=False).add_argument("job", type=int, help="The job's id.")
    retrying = command(crawl.retry, lists=False)
    if with_spider_options:
        crawl.add_retry_options(retrying)
    shooting = command(crawl.screenshot, lists=False)
    shooting.add_argument("job", nargs="?", type=int, help="The job; the latest unless given.")
    shooting.add_argument("--viewport", metavar="WxH", help="The browser's window; the job's own unless given.")
    auditing.add_options(command(auditing.audit))
    showing.add_diff_options(command(showing.diff))
    upkeep.add_purge_options(command(upkeep.purge, lists=False))
    about = "Set damaged and orphan files aside, take back those that have returned, and mend the index."
    command(upkeep.verify).add_argument("--repair", action="store_true", help=about)
    command(upkeep.compact, lists=False)
    about = "A new or empty folder, or an earlier backup of this collection."
    command(upkeep.backup, lists=False).add_argument("folder", metavar="FOLDER", help=about)
    indexing = command(searching.reindex, lists=False)
    indexing.add_argument("--semantic", action="store_true", help="Embed what is new, for --ranker hybrid.")
    indexing.add_argument("--visual", action="store_true", help="Embed what new pictures show, for --ranker visual.")
    indexing.add_argument("--model", metavar="NAME", help="A model's name on Hugging Face, or its folder.")
    what = command(searching.analyse).add_mutually_exclusive_group()
    what.add_argument("file", nargs="?", help="`ocr`, or a Python file with subclasses of pigcrawl.Analyser.")
    what.add_argument("--forget", metavar="NAME", help="Delete all that this analyser said.")
    exporting.add_export_options(command(exporting.export, lists=False))
    archiving = command(exporting.archive, lists=False)
    if with_spider_options:
        exporting.add_archive_options(archiving)
    command(exporting.import_, lists=False).add_argument("file", nargs="+", help="A WARC or a WACZ, from any tool.")
    projects.add_commands(_commands_of(command(project, lists=False)), with_spider_options=with_spider_options)
    serving.add_options(command(serving.serve, lists=False))
    assisting.add_options(command(assisting.mcp, lists=False))
    signing_in.add_options(command(signing_in.login, lists=False))
    command(doctor.doctor)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        # Only these commands pay for loading the argument models.
        parser = build_parser(with_spider_options=words[:1] in (["crawl"], ["retry"], ["archive"], ["project"]))
        if words[:1] == ["search"]:
            # With a space in it, `-heron` is a word to exclude, and not the option `-h`.
            words = [f" {word}" if re.match(r'-(?:[^\W\d_]\S|")', word) else word for word in words]
        options, rest = parser.parse_known_args(words)
        if getattr(options, "run", None) is searching.search and not any(word.startswith("-") for word in rest):
            options.query += rest
        elif rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        if "run" not in options:
            parser.print_help()
            return 2
        code: int = options.run(options) or 0
        sys.stdout.flush()
        return code
    except PigcrawlError as error:
        complain(str(error))
        return 2 if isinstance(error, ArgumentError) else 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
