"""Real git, Mercurial, Subversion and Fossil repositories."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from support.media import program


def command_lines():
    """Yield the command line of each running process, which every user of the machine can read."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            yield path.read_bytes()


class Repository:
    """A local repository. `commit` maps each path to text, bytes, a Path for a symbolic link, or None to delete."""

    def __init__(self, kind, folder):
        program(kind)
        self.kind, self.work = kind, folder / "owner" / "project"
        self.store = self.work if kind in ("git", "hg") else folder / "store" / "project"
        self.work.mkdir(parents=True)
        self.store.parent.mkdir(exist_ok=True)
        self.environment = os.environ | {"HOME": str(folder), "USER": "tester", "HGUSER": "tester", "LC_ALL": "C.UTF-8"}
        self.url = self.store.as_uri()
        making = {
            "git": ["git init -q -b main", "git config user.name Tester", "git config user.email tester@example.org"],
            "hg": ["hg init"],
            "svn": [f"svnadmin create {self.store}", f"svn checkout -q {self.url} ."],
            "fossil": [f"fossil init {self.store}", f"fossil open {self.store}", "fossil settings allow-symlinks on"],
        }
        for command in making[kind]:
            self.run(*command.split())

    def run(self, *words, **options):
        done = subprocess.run(words, cwd=self.work, env=self.environment, capture_output=True, **options)
        assert done.returncode == 0, done
        return done.stdout.decode().strip()

    def commit(self, files):
        for name, content in files.items():
            path = self.work / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                self.run("svn", "delete", name) if self.kind == "svn" else path.unlink()
            elif isinstance(content, os.PathLike):
                path.symlink_to(content)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        committing = {
            "git": ["git add -A", "git commit -qm Change", "git update-server-info"],
            "hg": ["hg commit -qAm Change"],
            "svn": ["svn add -q --force .", "svn commit -qm Change", "svn update -q"],
            "fossil": ["fossil addremove", "fossil commit --no-warnings -m Change"],
        }
        for command in committing[self.kind]:
            self.run(*command.split())
