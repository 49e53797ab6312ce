"""Real `scrapy crawl` and `pigcrawl` runs on a collection of the test's own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from pigcrawl import Collection
from pigcrawl.store.catalog import models
from support.forking import Forked

PROJECT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
#: Seconds to wait for anything. The limit is only there so that a hang fails the test.
PATIENCE = 120


def wait_for(condition, every=0.01):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(every)


def watched(ours, theirs):
    """Read our end of a pseudo-terminal until the process on their end has exited, and return what it showed."""
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
    os.close(ours)
    return screen


class Crawls:
    """A test's collection, with methods that run crawls and commands on it in real processes."""

    def __init__(self, folder, database_url="", vault_url=""):
        self.folder = folder
        self.home = folder / "home"
        self.collection = Collection(self.home, database_url=database_url, vault_url=vault_url)
        self.environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.environment |= self.collection.home.settings() | {"PYTHONPATH": str(Path(__file__).with_name("offline"))}
        self.settings = {"PIGCRAWL_RETRY_DELAYS": "0,0"}
        #: Whether `start` forks a preloaded process. If not, `scrapy` starts as a new interpreter.
        self.forks = True
        self.takes_screenshots = True
        self._started = []

    def spawn(self, command, cwd=PROJECT):
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self._started.append(process)
        return process

    def start(self, spider, url=None, *options, settings=None, cwd=PROJECT, **arguments):
        arguments = {"url": url or "", **({} if self.takes_screenshots else {"screenshots": "false"}), **arguments}
        settings = {**self.settings, **(settings or {})}
        words = [word for name, value in arguments.items() for word in ("-a", f"{name}={value}")]
        for name, value in settings.items():
            words += ["-s", f"{name}={json.dumps(value) if isinstance(value, dict) else value}"]
        words = ["crawl", spider, *words, *options]
        if not self.forks:
            return self.spawn([BIN / "scrapy", *words], cwd)
        self._started.append(Forked(["scrapy", *words], cwd, self.environment))
        return self._started[-1]

    def finish(self, process, code=0):
        """Wait for the process, check that it exited with `code` and without a traceback, and return its log."""
        log = process.communicate(timeout=PATIENCE)[0]
        assert "Traceback" not in log, log
        assert process.returncode == code, log
        return log

    def run(self, *words, **arguments):
        return self.finish(self.start(*words, **arguments))

    def items(self, spider, url, **arguments):
        """Crawl, and return the exported items by URL."""
        path = self.folder / "items.jsonl"
        self.run(spider, url, "-O", path, **arguments)
        items = [json.loads(line) for line in path.read_bytes().splitlines()]
        assert len({item["url"] for item in items}) == len(items), "an item came twice"
        return {item["url"]: item for item in items}

    def start_command(self, *words):
        self._started.append(Forked(["pigcrawl", *words], self.folder, self.environment))
        return self._started[-1]

    def command(self, *words, typed=b""):
        process = Forked(["pigcrawl", *words], self.folder, self.environment, typed=typed, is_merged=False)
        self._started.append(process)
        output, errors = process.communicate(PATIENCE)
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def output(self, *words, **options):
        done = self.command(*words, **options)
        assert (done.returncode, done.stderr) == (0, b""), done
        return done.stdout.decode()

    @property
    def status(self):
        """The status of the latest job."""
        return self.collection.jobs()[-1].status

    def stored_file(self, url):
        """The vault's own file for `url`. `Collection.path` gives a copy of one that is packed."""
        return self.collection.vault.stored(self.collection.capture(url).sha256)

    def stored_bytes(self):
        """All bytes in `data/`, and the catalog's packed columns unpacked.

        Another process reads the files, as closing one here would drop our SQLite locks.
        """
        found = subprocess.check_output(["find", self.home / "data", "-type", "f", "-exec", "cat", "{}", "+"])
        with self.collection.catalog.reading() as connection:
            rows = [connection.execute(table.select()).all() for table in (models.texts, models.sightings)]
        return found + repr([tuple(row) for some in rows for row in some]).encode()

    def rows(self, *words):
        done = self.command(*words, "--json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def outcomes(self, site):
        """The latest job's outcomes, with any reason. A URL on `site` is shortened to its path."""
        return {
            row["url"].removeprefix(site.origin): " ".join(filter(None, [row["outcome"], row["reason"]]))
            for row in self.collection.report()
            if not (row["url"].endswith("/sitemap.xml") and row["outcome"] == "skipped")
        }

    def found(self, site, query, **options):
        return [result.url.removeprefix(site.origin) for result in self.collection.search(query, **options)]

    def hide_programs(self, *kept):
        """Leave only the `kept` programs on the PATH, and hide Playwright's browsers."""
        folder = self.folder / "bin"
        folder.mkdir()
        for name in kept:
            (folder / name).symlink_to(shutil.which(name))
        self.environment |= {"PATH": str(folder), "PLAYWRIGHT_BROWSERS_PATH": str(folder)}

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

    def close(self):
        for process in self._started:
            if process.poll() is None:
                self.kill(process)
        self.collection.close()
