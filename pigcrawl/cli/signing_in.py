"""`pigcrawl login`."""

import os
import select
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pigcrawl.cli.output import say
from pigcrawl.errors import ArgumentError, PigcrawlError


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="The site, or its sign-in page.")
    about = "The file to write; cookies.txt unless given."
    parser.add_argument("-o", "--output", type=Path, default="cookies.txt", metavar="FILE", help=about)


def login(options: Namespace) -> None:
    """Open a browser window to sign in to a site, and save its cookies for `crawl --cookies`."""
    from pigcrawl.browser.login import sign_in
    from pigcrawl.crawl.auth import saving
    from pigcrawl.extract import urls
    from pigcrawl.seeds import seeds

    if not (seed := seeds.web_seed(options.url)):
        raise ArgumentError(f"wrong URL {seeds.without_login(options.url)!r}: give {seeds.WEB_FORM}")
    path, host = options.output.expanduser(), urls.host(seed.url)
    saving.check_place(path)
    cookies = sign_in(seed.url, lambda: say("Sign in, and then close the window or press Enter here."), _has_entered)
    # Those of the provider that the user signed in through would open far more than this site.
    if not (own := [cookie for cookie in cookies if saving.is_for_site(cookie, host)]):
        others = ", ".join(sorted({cookie["domain"].lstrip(".") for cookie in cookies})[:5])
        raise PigcrawlError(f"nothing was written: {host} set no cookie" + f", unlike {others}" * bool(others))
    saving.save(own, path)
    say(f"{path}: {len(own)} cookie{'s' * (len(own) != 1)}. Keep it as you would a password.")


def _has_entered() -> bool:
    """Whether a line has been typed. The end of the input is none, so the window stays when there is no terminal."""
    try:
        return bool(sys.stdin and select.select([sys.stdin], [], [], 0)[0]) and b"\n" in os.read(0, 4096)
    except OSError:
        return False
