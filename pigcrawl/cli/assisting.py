"""`pigcrawl mcp`."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from pigcrawl.cli.opening import collection_of
from pigcrawl.errors import missing_extra


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("archive", nargs="?", metavar="ARCHIVE", help="An archive to read in place of the collection.")
    parser.add_argument("--with-signed-in", action="store_true", help="Even what was captured while signed in.")


def mcp(options: Namespace) -> None:
    """Let an assistant search and read the collection, over the Model Context Protocol on standard input and output."""
    if not find_spec("mcp"):
        raise missing_extra("the Model Context Protocol", "mcp")
    from pigcrawl.api.archives import Archive
    from pigcrawl.api.assistant import server_for

    with Archive(options.archive) if options.archive else collection_of(options) as source:
        # A wrong folder should fail here, where the user sees it.
        source.search("", limit=1)
        server_for(source, with_signed_in=options.with_signed_in).run()
