"""Real scrapyd servers, on a Python that has pigcrawl's dependencies but not pigcrawl itself."""

import os
import shutil
import signal
import subprocess
import sysconfig
import venv
from contextlib import suppress
from pathlib import Path

import requests

from pigcrawl.jobs.scrapyd import passwords
from support.crawls import PROJECT, wait_for
from support.stores import free_port, listens

OFFLINE = str(Path(__file__).with_name("offline"))


def bare_python(folder):
    """Make a virtual environment that can import pigcrawl's dependencies but not pigcrawl, and return its Python.

    A path in a .pth file adds our site-packages without running the .pth files in it, which install pigcrawl.
    """
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin" / "python"
    assert subprocess.run([python, "-c", "import pigcrawl"], cwd=folder, capture_output=True).returncode
    return python


def clone(folder):
    for name in ("pigcrawl", "scripts"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md"):
        shutil.copy(PROJECT / name, folder)
    return folder


class Node:
    """A scrapyd server: started from a `clone` as by `make scrapyd`, or else a plain one with these `eggs`."""

    def __init__(self, python, home, *, clone=None, eggs=None, environment=(), config=""):
        port = free_port()
        self.url, self.home, self.folder = f"http://127.0.0.1:{port}", home, home / "data" / "scrapyd" / str(port)
        self.folder.mkdir(parents=True)
        inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment = inherited | {"PIGCRAWL_HOME": str(home), "PYTHONPATH": OFFLINE} | dict(environment)
        if clone:
            command = [python, clone / "scripts" / "local_scrapyd.py", "--port", str(port)]
        else:
            command = [python, "-m", "scrapyd", "--pidfile=", "--logfile=scrapyd.log"]
            settings = f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\neggs_dir = {eggs}\n{config}"
            (self.folder / "scrapyd.conf").write_text(settings)
        self._process = subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        assert not clone or "scrapyd is at" in self._process.stdout.readline()
        self.port, self.login = port, passwords.login(port)

    def __enter__(self):
        wait_for(lambda: listens(self.port))
        return self

    def __exit__(self, *_):
        self.kill()

    def ask(self, path, **data):
        answer = requests.post(f"{self.url}/{path}.json", {"project": "pigcrawl", **data}, auth=self.login).json()
        assert answer["status"] == "ok", answer
        return answer

    def ask_for(self, path, **query):
        return requests.get(f"{self.url}/{path}.json", query, auth=self.login).json()

    def schedule(self, spider, settings, **arguments):
        """Schedule a crawl, and return scrapyd's id for it."""
        given = [f"{name}={value}" for name, value in settings.items()]
        return self.ask("schedule", spider=spider, setting=given, **arguments)["jobid"]

    def wait(self, job):
        """Wait for the job to finish, and return its log."""
        wait_for(lambda: self.ask_for("status", job=job)["currstate"] == "finished", 0.1)
        [log] = self.folder.glob(f"logs/pigcrawl/*/{job}.log")
        text = log.read_text()
        assert "Traceback" not in text, text
        return text

    def kill(self):
        """Kill the server and its crawls."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._process.stdout.close()
