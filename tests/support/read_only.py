"""Running commands with the collection on a read-only mount. File permissions would not restrict root."""

import os
import subprocess

from support.crawls import BIN, PATIENCE
from support.media import missing
from support.web import Server

_MOUNT = 'mount -o bind,ro "$0" "$0" && exec "$@"'


class ReadOnly:
    """A runner that gives each command its own mount namespace, so other processes can still write."""

    def __init__(self, crawls):
        self._crawls, self.cache = crawls, crawls.folder / "cache"
        crawls.environment["XDG_CACHE_HOME"] = str(self.cache)
        unshare = ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid())]
        self._start = [*unshare, "sh", "-c", _MOUNT]
        if subprocess.run(["env", *self._start, crawls.folder, "true"], capture_output=True).returncode:
            missing("this system lets no process make a mount namespace")

    def command(self, *words):
        command = [*self._start, self._crawls.home, BIN / "pigcrawl", *map(str, words)]
        how = {"cwd": self._crawls.folder, "env": self._crawls.environment, "timeout": PATIENCE}
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **how)

    def output(self, *words):
        done = self.command(*words)
        assert (done.returncode, done.stderr) == (0, ""), done
        return done.stdout

    def serve(self):
        return Server(self._crawls, command=[*self._start, self._crawls.home, BIN / "pigcrawl", "serve"])
