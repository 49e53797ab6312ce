"""Debian's Firefox, driven by its own Marionette protocol. Playwright drives only its own builds."""

import json
import socket
from contextlib import contextmanager

from support.crawls import PATIENCE, wait_for
from support.media import program
from support.server import Site
from support.stores import free_port, listens

_FRAME = "return document.querySelector('body > iframe:not([hidden])')"


class Firefox:
    """One window."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._call("NewSession")

    def goto(self, url):
        self._call("Navigate", url=url)

    def click(self, words):
        """Click the first link, button or label that starts with these words."""
        path = f"//*[self::a or self::button or self::label][starts-with(normalize-space(), '{words}')]"
        self._call("ElementClick", id=self._find("xpath", path))

    def type(self, name, text):
        """Type into a field. For a file, the text is its path."""
        self._call("ElementSendKeys", id=self._find("css selector", f"[name={name}]"), text=str(text))

    def _find(self, using, value):
        self._call("SwitchToFrame", id=None)
        return next(iter(self._call("FindElement", using=using, value=value)["value"].values()))

    def run(self, expression, *, in_frame=False):
        """Evaluate an expression in the page, or in the frame that it shows."""
        self._call("SwitchToFrame", id=None)
        if in_frame:
            self._call("SwitchToFrame", id=self._call("ExecuteScript", script=_FRAME)["value"])
        return self._call("ExecuteScript", script=f"return {expression}")["value"]

    def wait_for(self, words, *, in_frame=False):
        """Wait until the page shows these words, and return all its text."""
        shown = []

        def shows():
            try:
                shown.append(self.run("document.body.innerText", in_frame=in_frame) or "")
            except RuntimeError:
                return False
            return words in shown[-1]

        wait_for(shows, 0.1)
        return shown[-1]

    def _call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        if error:
            raise RuntimeError(error["message"])
        return result

    def _receive(self):
        return json.loads(self._stream.read(int(b"".join(iter(lambda: self._stream.read(1) or b":", b":")))))


@contextmanager
def firefox(crawls):
    """All that it asks of the web beyond loopback goes to a proxy of ours, which has nothing."""
    (profile := crawls.folder / "firefox").mkdir()
    with Site() as proxy:
        settings = {"marionette.port": (port := free_port()), "network.proxy.type": 1}
        for kind in ("http", "ssl"):
            settings |= {f"network.proxy.{kind}": "127.0.0.1", f"network.proxy.{kind}_port": proxy.port}
        settings |= {"network.proxy.failover_direct": False, "network.dns.forceResolve": "127.0.0.1"}
        settings |= {"browser.download.folderList": 2, "browser.download.dir": str(crawls.folder / "downloads")}
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
        (profile / "user.js").write_text("".join(lines))
        command = [program("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", profile]
        process = crawls.spawn(["sh", "-c", 'HOME="$0" exec "$@" >/dev/null 2>&1', profile, *command])
        wait_for(lambda: listens(port), 0.1)
        with (
            socket.create_connection(("127.0.0.1", port), PATIENCE) as connection,
            connection.makefile("rwb") as stream,
        ):
            yield Firefox(stream)
        crawls.kill(process)
