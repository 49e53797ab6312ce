"""Replaying an export in pywb, and in Chromium with wabac.js, the engine of ReplayWeb.page."""

import re
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from support.crawls import PATIENCE, wait_for
from support.media import missing, peer
from support.server import Answer, Site
from support.stores import free_port, listens

_OPEN = """async () => {
    await navigator.serviceWorker.register("/sw.js");
    const worker = (await navigator.serviceWorker.ready).active;
    return new Promise((resolve) => {
        navigator.serviceWorker.onmessage = ({data}) => {
            if (data.error || data.msg_type == "collAdded") resolve(data.error);
        };
        worker.postMessage({msg_type: "addColl", name: "a", file: {sourceUrl: location.origin + "/a.wacz"}});
    });
}"""
_SHOW = """(url) => new Promise((onload) => {
    document.body.replaceChildren(Object.assign(document.createElement("iframe"), {src: url, onload}));
}).then(() => null)"""
_FETCH = """async (url) => {
    const response = await fetch(url).catch(() => null);
    return response?.ok ? response.text() : response?.status ?? "loop";
}"""


def pywb(crawls, *adding):
    """Run `wb-manager add` with these arguments, and start pywb. Returns a function that gets a URL's latest body."""
    for words in (["init", "a"], ["add", "a", *adding]):
        subprocess.run([peer("wb-manager"), *words], cwd=crawls.folder, check=True, capture_output=True)
    process = crawls.spawn([peer("wayback"), "-b", "127.0.0.1", "-p", str(port := free_port())], crawls.folder)
    wait_for(lambda: process.poll() is not None or listens(port))

    def body(url):
        with closing(HTTPConnection("127.0.0.1", port, PATIENCE)) as connection:
            connection.request("GET", f"/a/2999id_/{url}")
            response = connection.getresponse()
            # A stored redirect points to the live site, so look its target up in the archive instead.
            target = response.getheader("Location", "").rpartition("id_/")[2]
            return body(target) if target else response.read()

    return body


class Replay:
    """One WACZ, opened in a tab."""

    def __init__(self, page, origin):
        self.page, self._prefix = page, f"{origin}/w/a/"

    @property
    def frame(self):
        return self.page.frames[1]

    def text(self, url, time=""):
        """Return the stored body after any redirects, the status of an error, or `loop` for a redirect loop."""
        return self.page.evaluate(_FETCH, f"{self._prefix}{time}mp_/{url}")

    def visit(self, url):
        """Show a page in the `frame`. Returns the URLs that the page requested and did not get."""
        lacking = []

        def note(response):
            if response.status >= 400 and response.url.startswith(self._prefix):
                lacking.append(re.sub(r".*?\w\w_/", "", response.url, count=1))

        self.page.on("response", note)
        self.page.evaluate(_SHOW, f"{self._prefix}mp_/{url}")
        self.page.remove_listener("response", note)
        return lacking


@contextmanager
def wabac(browser, wacz):
    worker = Path(sys.prefix, "wabac", "package", "dist", "sw.js")
    if not worker.exists():
        missing("wabac.js is not installed: make peers")
    with Site() as server, browser.new_context() as context:
        server.update({"/": "<title>Replay</title>", "/a.wacz": lambda visit: _part(wacz, visit.headers["Range"])})
        server["/sw.js"] = Answer(worker.read_bytes(), "text/javascript")
        (page := context.new_page()).set_default_timeout(PATIENCE * 1000)
        page.goto(server())
        assert page.evaluate(_OPEN) is None
        page.reload()
        yield Replay(page, server.origin)


def _part(path, wanted):
    size = path.stat().st_size
    first, last = re.fullmatch(r"bytes=(\d*)-(\d*)", wanted).groups()
    start = int(first) if first else max(0, size - int(last))
    end = min(size, int(last) + 1) if first and last else size

    def chunks():
        with path.open("rb") as file:
            file.seek(start)
            for position in range(start, end, 2**16):
                yield file.read(min(2**16, end - position))

    headers = {"Content-Range": f"bytes {start}-{end - 1}/{size}", "Content-Length": end - start}
    return Answer(chunks(), "application/zip", 206, headers)
