"""Starting, finding and deleting tasks. A task runs for as long as the lock in its folder is held."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from pigcrawl.errors import BusyError, NotFoundError
from pigcrawl.store.catalog.catalog import now, storage_errors, timestamp
from pigcrawl.store.home import Home
from pigcrawl.store.locks import FileLock, locked
from pigcrawl.web.tasks.records import IN, Task, Work

KEPT_DAYS, MOST_RUNNING = 7, 20

_START = "import sys; sys.path[:] = sys.argv[1:]; from pigcrawl.web.tasks.child import main; main()"
_ENDING_SECONDS = 10


class TaskBoard:
    """The tasks of one collection. If it is read-only, they are in a temporary folder."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def start(self, work: Work, title: str, order: dict[str, Any], upload: tuple[str, BinaryIO] | None = None) -> Task:
        """Start the task, or return a running one with the same order. `upload` is a safe name and the content."""
        with self._starting():
            running = [task for task in self.listed() if task.status == "running"]
            if not upload and (same := [task for task in running if (task.work, task.order) == (work, order)]):
                return same[0]
            if len(running) >= MOST_RUNNING:
                raise BusyError(f"{MOST_RUNNING} exports and imports are under way: wait for one to end")
            task = Task(self._next_id(), work, title, order, timestamp(now()))
            (folder := self.folder(task.id)).mkdir(0o700)
        with storage_errors(self._home), closing(FileLock(folder / "lock")) as lock:
            lock.take()
            task.save(folder)
            if upload:
                (folder / IN).mkdir()
                with (folder / IN / upload[0]).open("wb") as file:
                    shutil.copyfileobj(upload[1], file)
            self._spawn(folder, lock)
        return task

    def find(self, id: int) -> Task:
        try:
            with locked((folder := self.folder(id)) / "lock", shared=True, wait=False) as has_ended:
                task = Task.load(folder)
        except (OSError, ValueError, TypeError):
            raise NotFoundError(f"there is no export or task {id}: each is deleted after {KEPT_DAYS} days") from None
        return replace(task, status="stopped") if has_ended and task.status == "running" else task

    def listed(self) -> list[Task]:
        """Newest first. Those that have been kept for long enough are deleted."""
        found = []
        for id in sorted((int(path.name) for path in self._root.glob("[0-9]*")), reverse=True):
            with suppress(NotFoundError, OSError):
                task, age = self.find(id), time.time() - self.folder(id).stat().st_mtime
                if task.status != "running" and age > KEPT_DAYS * 86400:
                    self.delete(id)
                else:
                    found.append(task)
        return found

    def wait(self, id: int, seconds: float) -> Task:
        deadline = time.monotonic() + seconds
        while (task := self.find(id)).status == "running" and time.monotonic() < deadline:
            time.sleep(0.05)
        return task

    def delete(self, id: int) -> Task:
        """End the task if it runs, and delete its files."""
        for ending in (signal.SIGTERM, signal.SIGKILL):
            if self.find(id).status == "running":
                with suppress(ProcessLookupError, FileNotFoundError, ValueError):
                    os.killpg(int((self.folder(id) / "pid").read_text()), ending)
            task = self.wait(id, _ENDING_SECONDS)
        shutil.rmtree(self.folder(id), ignore_errors=True)
        return task

    def folder(self, id: int) -> Path:
        return self._root / str(id)

    @property
    def _root(self) -> Path:
        return Path(self._temporary.name) if self._home.is_read_only else self._home.tasks

    @cached_property
    def _temporary(self) -> "TemporaryDirectory[str]":
        return TemporaryDirectory(prefix="pigcrawl-", ignore_cleanup_errors=True)

    @contextmanager
    def _starting(self) -> Iterator[None]:
        with storage_errors(self._home):
            self._root.mkdir(parents=True, exist_ok=True)
            with locked(self._root / "count"):
                yield

    def _next_id(self) -> int:
        """The file `count` has a byte for each task so far, so that no id is given twice."""
        with (self._root / "count").open("ab") as count:
            count.write(b".")
            return count.tell()

    def _spawn(self, folder: Path, lock: FileLock) -> None:
        child = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
            pass_fds=[lock.fileno()],
        )
        (folder / "pid").write_text(str(child.pid))
        # A database's URL may have a password, so it goes by pipe.
        order = json.dumps({"folder": str(folder), "settings": self._home.settings()})
        threading.Thread(target=child.communicate, args=[order], daemon=True).start()
