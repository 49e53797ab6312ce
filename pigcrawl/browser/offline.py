"""A browser of its own for work on stored pages, apart from any crawl."""

import asyncio
from collections.abc import Callable, Coroutine, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, async_playwright

from pigcrawl.browser import launching
from pigcrawl.errors import PigcrawlError
from pigcrawl.workers.processes import USUAL_COUNT

_CLOSING_SECONDS = 10


class BrowserError(PigcrawlError):
    """The browser does not start."""


async def work_through(
    choice: launching.Browser, queue: Sized, work: Callable[[Browser], Coroutine[Any, Any, None]]
) -> None:
    """Run a few of `work` at once, until they have emptied `queue`. They return early if the browser has crashed."""
    if not queue:
        return
    async with async_playwright() as playwright:
        while queue:
            try:
                browser = await getattr(playwright, choice.kind).launch(**choice.launch_options())
            except Error as error:
                raise BrowserError(f"{choice.kind} does not start: {launching.failure(error)}") from None
            workers = [asyncio.ensure_future(work(browser)) for _ in range(USUAL_COUNT)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.gather(*workers, return_exceptions=True)
                await browser.close()


async def close(context: BrowserContext | None) -> None:
    """Close a context whose page may hang."""
    with suppress(Error, TimeoutError):
        await asyncio.wait_for(context.close() if context else asyncio.sleep(0), _CLOSING_SECONDS)


def problem_of(error: Exception) -> str:
    return "timeout" if isinstance(error, TimeoutError) else launching.failure(error)


def run(work: Coroutine[Any, Any, None], stop: Callable[[], None]) -> None:
    """Run `work` in a thread, since a notebook already has an event loop running. An interrupt calls `stop`."""
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(asyncio.run, work).result()
        finally:
            stop()
