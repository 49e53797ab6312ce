"""`pigcrawl serve`."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from pigcrawl.cli.crawl import add_nodes
from pigcrawl.cli.opening import collection_of
from pigcrawl.cli.output import say
from pigcrawl.errors import ArgumentError
from pigcrawl.replay import origins
from pigcrawl.viewer import listening


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", nargs="?", metavar="ARCHIVE", help="An archive to serve in place of the collection.")
    about = "The IP address to listen on. Off loopback, every request needs a token."
    add("--host", metavar="H", default=listening.HOST, help=about)
    add("--port", metavar="N", type=int, default=listening.PORT, help="31337 unless given; 0 takes any that is free.")
    add("--public", action="store_true", help="Let anyone read, with no token.")
    add("--with-signed-in", action="store_true", help="With --public: even what was captured while signed in.")
    add("--name", action="append", default=[], help="Another host name of the server. It then needs a token.")
    add("--replay-name", metavar="'*.DOMAIN'", help=listening.ABOUT_REPLAY_NAME)
    add("--max-crawls", metavar="N", type=int, default=4, help="Start no crawl while so many run; 4 unless given.")
    add_nodes(parser)


def serve(options: Namespace) -> None:
    """Search, browse and crawl in a web browser, or through an HTTP API. With an archive, search and browse that."""
    if options.max_crawls < 0:
        raise ArgumentError(f"wrong max-crawls {options.max_crawls}: give 0 or more")
    if options.with_signed_in and not options.public:
        raise ArgumentError("--with-signed-in needs --public")
    options.replay_domain = origins.wildcard(options.replay_name)
    _serve_archive(options) if options.archive else _serve_collection(options)


def _serve_archive(options: Namespace) -> None:
    """Serve an archive with this release's viewer. The viewer inside the archive is not run."""
    from pigcrawl.viewer import server

    if options.name:
        raise ArgumentError("--name is for a collection: an archive has no token")
    path = Path(options.archive).expanduser()
    with listening.listen(options.host, options.port) as listener, server.opened(path) as package:
        if not (options.public or listening.is_loopback(listener)):
            raise ArgumentError("an archive has no token, so anyone who reaches this host could read it: add --public")
        if options.public and package.metadata.get("with_signed_in") and not options.with_signed_in:
            raise ArgumentError("--public would show what was captured while signed in: add --with-signed-in")
        say(f"The archive {path.name} is at {listening.address(listener)}", "Ctrl-C ends the server.")
        server.serve(package, listener, is_public=options.public, replay_domain=options.replay_domain)


def _serve_collection(options: Namespace) -> None:
    from pigcrawl.jobs.process import as_nodes
    from pigcrawl.web.app import create_app, run_server
    from pigcrawl.web.security.access import Access

    with collection_of(options) as collection, listening.listen(options.host, options.port) as listener:
        access = Access.decide(
            options.host,
            listener.getsockname()[0],
            names=options.name,
            token=os.environ.get("PIGCRAWL_TOKEN"),
            is_public=options.public,
            with_signed_in=options.with_signed_in,
        )
        if nodes := as_nodes(options.scrapyd):
            from pigcrawl.jobs.scrapyd.nodes import Node

            names = ", ".join(dict.fromkeys(Node(each).name for each in nodes))
        app = create_app(collection, replace(access, replay_domain=options.replay_domain), options.max_crawls, nodes)
        say(f"The collection in {collection.home.root} is at {(address := listening.address(listener))}")
        if nodes:
            say(f"Its crawls go to {names}.")
        if access.token:
            needs = "Anyone may read it. Crawling and deleting need" if access.is_public else "Everything needs"
            say(f"{needs} the token: {address}?token={access.token}")
        say("Ctrl-C ends the server. Crawls go on.")
        run_server(app, listener)
