"""A real `pigcrawl serve`, and a real Chromium that records what goes wrong."""

import json
import os
import re
import signal
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright
from selectolax.lexbor import LexborHTMLParser
from urllib3 import encode_multipart_formdata

from support.crawls import BIN, PATIENCE, wait_for
from support.media import missing, program

expect.set_options(timeout=PATIENCE * 1000)


@dataclass
class Reply:
    """A response from the server."""

    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    def all(self, selector, attribute=None):
        """The text, or an attribute, of each element that matches."""
        nodes = LexborHTMLParser(self.text).css(selector)
        return [node.attrs[attribute] if attribute else " ".join(node.text().split()) for node in nodes]


class Server:
    """A running `pigcrawl serve` or archive viewer, with methods that send it requests."""

    def __init__(self, crawls, *options, command=(BIN / "pigcrawl", "serve")):
        self._crawls = crawls
        self.process = crawls.spawn([*command, "--port", "0", *options])
        self.said = ""
        while "Ctrl-C" not in self.said:
            line = self.process.stdout.readline()
            assert line, self.said
            self.said += line
        self.port = int(re.search(r":(\d+)/", self.said)[1])
        self.origin = f"http://127.0.0.1:{self.port}"
        self.token = (found := re.search(r"token=(\S+)", self.said)) and found[1]

    def __call__(self, path="/", **query):
        return self.origin + path + f"?{urlencode(query)}" * bool(query)

    def ask(self, method, path, body=None, headers=None, **query):
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json", **(headers or {})}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, self(path, **query).removeprefix(self.origin), body, headers or {})
            answer = connection.getresponse()
            return Reply(answer.status, answer.headers, answer.read())
        finally:
            connection.close()

    def get(self, path, headers=None, **query):
        return self.ask("GET", path, None, headers, **query)

    def post(self, path, body=None, headers=None, **query):
        return self.ask("POST", path, body, headers, **query)

    def submit(self, path, **fields):
        return self.post(path, urlencode(fields), {"Content-Type": "application/x-www-form-urlencoded"})

    def upload(self, path, content):
        return self.send(path, {"picture": ("a", content)})

    def send(self, path, files, **fields):
        """Post a form with files, each a name and its content."""
        body, content_type = encode_multipart_formdata({**fields, **files})
        return self.post(path, body, {"Content-Type": content_type})

    def after(self, reply):
        """Follow a form's redirect, and return the page once nothing on it is running."""
        assert reply.status == 303, reply.text
        place = reply.headers["Location"].partition("#")[0]
        wait_for(lambda: not self.get(place).all("[data-until-it-ends]"), 0.1)
        return self.after(page) if (page := self.get(place)).status == 303 else page

    def job(self, id):
        return self.get(f"/api/crawl/jobs/{id}").json

    def ended(self, id):
        wait_for(lambda: self.job(id)["status"] != "running")
        return self.job(id)

    def close(self):
        """Stop the server as Ctrl-C does, with SIGINT to its whole process group."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
            assert self._crawls.finish(self.process) == ""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        only_loopback = (
            "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost"
        )
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=[only_loopback])
        yield browser
        browser.close()


def tab(browser, server, **options):
    """Open a browser page. Its `faults` collect console errors, and requests to anywhere but the server."""
    page = browser.new_context(**options).new_page()
    page.set_default_timeout(PATIENCE * 1000)
    page.faults, page.has_entered = [], False

    def heard(message):
        if message.type == "error" and not (page.has_entered and message.text.startswith("Blocked script execution")):
            page.faults.append(message.text)

    own = (f"{server.origin}/", "data:")
    page.on("console", heard)
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(own) or page.faults.append(request.url))
    return page


def barriers(page):
    """The serious and critical faults that axe-core finds in a page, without its frames."""
    if not (axe := Path(sys.prefix, "axe", "package", "axe.min.js")).exists():
        missing("axe-core is not installed: make peers")
    page.evaluate(axe.read_text())
    found = page.evaluate("axe.run({iframes: false, resultTypes: ['violations']})")["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]


def enter_stored(page):
    """Wait for a stored page to load with no fault, and return its frame.

    Playwright inspects the frame with a script of its own, which the sandbox reports as blocked. That is not a fault.
    """
    page.wait_for_url("**/page?*")
    assert page.faults == []
    page.has_entered = True
    return page.frame_locator("iframe")
