"""Running projects when they are due, for as long as the server runs.

It runs only those that were scheduled in the browser. The others have a scheduler of their own, which may give them
settings or scrapyd nodes that the server does not know.
"""

import asyncio
from contextlib import suppress
from pathlib import Path

from fastapi.concurrency import run_in_threadpool

from pigcrawl.errors import BusyError, PigcrawlError
from pigcrawl.jobs.projects import running
from pigcrawl.store.catalog.catalog import storage_errors
from pigcrawl.web.crawls import starting
from pigcrawl.web.state import AppState

_SECONDS = 60


def adopt(state: AppState, name: str) -> None:
    with storage_errors(state.collection.home):
        (mark := _mark(state, name)).parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def is_adopted(state: AppState, name: str) -> bool:
    return _mark(state, name).exists()


async def keep(state: AppState) -> None:
    while state.max_crawls:
        # The collection may be away for a moment.
        with suppress(PigcrawlError, OSError):
            await run_in_threadpool(_start_due, state)
        await asyncio.sleep(_SECONDS)


def _start_due(state: AppState) -> None:
    if not (state.collection.home.projects.exists() and state.collection.exists):
        return
    state.notice_replacement()
    for name in (each["name"] for each in state.collection.projects().list() if each["is_due"]):
        try:
            if is_adopted(state, name):
                starting.run_project(state, name, only_if_due=True)
            state.project_errors.pop(name, None)
        except BusyError:
            continue
        except PigcrawlError as error:
            state.project_errors[name] = str(error)


def _mark(state: AppState, name: str) -> Path:
    return running.folder(state.collection.home, name) / "run-by-serve"
