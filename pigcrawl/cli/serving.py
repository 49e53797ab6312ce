"""`pigcrawl serve`."""

import os
from argparse import ArgumentParser, Namespace

from pigcrawl.cli.output import say
from pigcrawl.cli.reading import collection_of
from pigcrawl.errors import ArgumentError


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", metavar="H", default="127.0.0.1", help="The address to listen on. Off loopback, all needs a token.")
    add("--port", metavar="N", type=int, default=31337, help="31337 unless given; 0 takes any that is free.")
    add("--public", action="store_true", help="Let anyone read, with no token.")
    add("--with-signed-in", action="store_true", help="With --public: even what was captured while signed in.")
    add("--name", action="append", default=[], help="Another host name that it is reached by. All then needs a token.")
    add("--max-crawls", metavar="N", type=int, default=4, help="Start no crawl while so many run; 4 unless given.")


def serve(options: Namespace) -> int:
    """Search, browse and crawl in a web browser, or through an HTTP API."""
    from pigcrawl.web import server
    from pigcrawl.web.access import Access
    from pigcrawl.web.app import create_app

    if options.max_crawls < 0:
        raise ArgumentError(f"wrong max-crawls {options.max_crawls}: give 0 or more")
    if options.with_signed_in and not options.public:
        raise ArgumentError("--with-signed-in needs --public")
    with collection_of(options) as collection, server.listen(options.host, options.port) as listener:
        access = Access.decide(
            options.host,
            listener.getsockname()[0],
            names=options.name,
            token=os.environ.get("PIGCRAWL_TOKEN"),
            is_public=options.public,
            with_signed_in=options.with_signed_in,
        )
        app = create_app(collection, access, options.max_crawls)
        say(f"The collection in {collection.home.root} is at {(address := server.address(listener))}")
        if access.token:
            needs = "Anyone may read it. Crawling and deleting need" if access.is_public else "Everything needs"
            say(f"{needs} the token: {address}?token={access.token}")
        say("Ctrl-C ends the server. Crawls go on.")
        server.run(app, listener)
    return 0
