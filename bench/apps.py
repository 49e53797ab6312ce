"""Build sites with real frameworks, crawl each with and without screenshots, and count what was kept.

The arguments are names of sites; the default is all of them. What was missed is listed on standard error.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from measuring import BENCH, PIGCRAWL, measure

from pigcrawl import Collection, PigcrawlError

sys.path.insert(0, str(BENCH / "apps"))
from contents import SITES, Content

#: Each site's packages stay here between runs.
BUILDS = BENCH.parent / ".venv" / "apps"


class Handler(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    """Yield the folder's URL, and a list that gets the path of each request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", server.requests
        server.shutdown()


def build(name, url):
    """Build a site into the folder `site` of its build, and return its Content."""
    folder = shutil.copytree(BENCH / "apps" / name, BUILDS / name, dirs_exist_ok=True)
    for stale in ("public", "site"):
        shutil.rmtree(folder / stale, ignore_errors=True)
    content = Content(folder / "public")
    SITES[name](content)
    if (folder / "package.json").exists():
        commands = [["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"], ["npm", "run", "build"]]
    else:
        commands = [
            [sys.executable, "-m", "venv", "env"],
            ["env/bin/pip", "install", "--disable-pip-version-check", "--requirement", "requirements.txt"],
            ["env/bin/mkdocs", "build", "--quiet"],
        ]
    environment = os.environ | {"SITE_URL": url, "NEXT_TELEMETRY_DISABLED": "1"}
    for command in commands:
        subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return content


def missing(home, url, content):
    """Yield each word that does not find its page, and each file that is not stored."""
    with Collection(home) as collection:
        for word, page in content.words.items():
            # The route `#/` is the front page.
            if url + page not in {result.url.removesuffix("#/") for result in collection.search(word, type="page")}:
                yield f"{word} on /{page}"
        for file in content.files:
            try:
                collection.path(url + file)
            except PigcrawlError:
                yield file


def rows(name):
    """Yield the cells of a site's rows: screenshots or not, things kept, requests and seconds."""
    with serving(BUILDS / name / "site") as (url, requests):
        content = build(name, url)
        things = len(content.words) + len(content.files)
        for screenshots in ("false", "true"):
            requests.clear()
            with tempfile.TemporaryDirectory() as home:
                command = [PIGCRAWL, "crawl", url, "--no-other-sites", f"--screenshots={screenshots}"]
                cost = measure(command, home, watch=False)
                missed = list(missing(Path(home), url, content))
            if missed:
                print(f"{name} lacks:", ", ".join(missed), file=sys.stderr)
            yield [screenshots, f"{things - len(missed)} of {things}", str(len(requests)), f"{cost.seconds:.0f}"]


if __name__ == "__main__":
    print("| Site | Screenshots | Kept | Requests | Seconds |\n" + "| --- " * 5 + "|")
    for name in sys.argv[1:] or SITES:
        for cells in rows(name):
            print("|", " | ".join([name, *cells]), "|", flush=True)
