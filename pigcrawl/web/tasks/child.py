"""A task's process. It waits for its turn, does the work, and writes its progress into its record."""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

from pigcrawl.api import Collection
from pigcrawl.errors import PigcrawlError
from pigcrawl.export.orders import Progress
from pigcrawl.store.locks import locked
from pigcrawl.web.tasks import exporting, tables
from pigcrawl.web.tasks.records import AT_ONCE, IN, OUT, Task, Work

_SAVING_SECONDS = 0.25


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    given = json.load(sys.stdin)
    os.environ.update(given["settings"])
    task, saved = Task.load(folder := Path(given["folder"])), 0.0

    def progress(done: int, total: int | None, activity: str) -> None:
        nonlocal saved
        if activity != task.activity or time.monotonic() > saved + _SAVING_SECONDS:
            task.done, task.total, task.activity, saved = done, total, activity, time.monotonic()
            task.save(folder)

    try:
        with _turn(folder.parent, progress), Collection() as collection:
            _WORK[task.work](collection, task, folder, progress)
        task.status = "finished"
    except KeyboardInterrupt:
        task.status = "stopped"
    except Exception as error:
        message = str(error) if isinstance(error, PigcrawlError | OSError) else repr(error)
        task.status, task.error = "failed", message.replace(f"{folder / IN}/", "").replace(f"{folder / OUT}/", "")
    shutil.rmtree(folder / IN, ignore_errors=True)
    # A purge may have deleted the folder.
    with suppress(FileNotFoundError):
        task.save(folder)


@contextmanager
def _turn(root: Path, progress: Progress) -> Iterator[None]:
    for slot in cycle(range(AT_ONCE)):
        with locked(root / f"slot-{slot}", wait=False) as is_ours:
            if is_ours:
                progress(0, None, "Starting")
                yield
                return
        progress(0, None, "Waiting for its turn")
        time.sleep(0.1)


def _import(collection: Collection, task: Task, folder: Path, progress: Progress) -> None:
    job = collection.import_files(*(folder / IN).iterdir(), progress=progress)
    task.job = job.id
    if job.status == "failed":
        raise PigcrawlError(" ".join(job.notes[-3:]))


def _audit(collection: Collection, task: Task, _: Path, progress: Progress) -> None:
    task.job = task.order["job"]
    collection.audit(**task.order, progress=lambda done, total: progress(done, total, "Opening each page's replay"))


def _screenshots(collection: Collection, task: Task, _: Path, progress: Progress) -> None:
    task.job = task.order["job"]
    collection.take_screenshots(task.job, progress=lambda done, total: progress(done, total, "Taking screenshots"))


_WORK: dict[Work, Callable[[Collection, Task, Path, Progress], None]] = {
    "export": exporting.export,
    "project": exporting.pack_project,
    "table": tables.make,
    "import": _import,
    "audit": _audit,
    "screenshots": _screenshots,
}
