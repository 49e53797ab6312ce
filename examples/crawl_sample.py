"""Serve the sample site on loopback, and crawl it. Any arguments go to `pigcrawl crawl`."""

import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from pigcrawl.cli import main

# Always the same port if it is free, so that a second run is a recrawl.
PORT = 31338


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def crawl():
    handler = partial(QuietHandler, directory=Path(__file__).with_name("sample_site"))
    try:
        server = ThreadingHTTPServer(("127.0.0.1", PORT), handler)
    except OSError:
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return main(["crawl", f"http://127.0.0.1:{server.server_port}/", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(crawl())
