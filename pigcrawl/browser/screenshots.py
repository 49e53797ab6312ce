"""Taking a screenshot, and those that a job is still owed after its visits: from stored bytes, with no network."""

import asyncio
import base64
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from playwright import async_api
from playwright.async_api import BrowserContext, CDPSession, Error, Page, Route

from pigcrawl.browser import launching, offline, scripts
from pigcrawl.browser.stored_responses import StoredResponses, fulfil
from pigcrawl.errors import StorageError
from pigcrawl.extract.images.screenshots import shrunk
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.store.catalog.writing.screenshots import PendingScreenshot
from pigcrawl.store.vault.vault import Vault

MAX_HEIGHT = 10_000
_READY_STATE = """async () => {
    for (let n = 0; n < 50 && document.readyState !== "complete"; n++) await new Promise(done => setTimeout(done, 10));
    return document.readyState;
}"""
_sessions: dict[Page, CDPSession] = {}


async def loaded(page: Page, is_late: Callable[[], bool]) -> None:
    """Wait for the page to load, or only for its markup once it `is_late`: some pages never stop loading files.

    Unlike Playwright's own wait, this one ends when the page has tried to leave.
    """
    while (state := await page.evaluate(_READY_STATE)) != "complete" and (state == "loading" or not is_late()):
        pass


async def wake(page: Page, *, scrolls: bool = False) -> None:
    await page.evaluate(scripts.read("js/waking"), {"most": MAX_HEIGHT, "scrolls": scrolls})


async def shoot(page: Page, viewport: str) -> bytes:
    """A PNG of the whole page. Chromium's is made in a hurry and is large, since `shrunk` encodes it anew."""
    size, browser = launching.context_options(viewport)["viewport"], page.context.browser
    clip: async_api.FloatRect = {"x": 0, "y": 0, "width": size["width"], "height": MAX_HEIGHT}
    if not browser or browser.browser_type.name != "chromium":
        return await page.screenshot(full_page=True, clip=clip, animations="disabled", timeout=0)
    clip["height"] = min(MAX_HEIGHT, max(size["height"], await page.evaluate(scripts.read("js/posing"))))
    if page not in _sessions:
        _sessions[page] = await page.context.new_cdp_session(page)
        page.once("close", _forget)
    options = {"clip": {**clip, "scale": 1}, "captureBeyondViewport": clip["height"] > size["height"]}
    taken = await _sessions[page].send("Page.captureScreenshot", options | {"optimizeForSpeed": True})
    return base64.b64decode(taken["data"])


def _forget(page: Page) -> None:
    _sessions.pop(page, None)


class Screenshotter:
    """The taker of one job's screenshots. A page gets `seconds`. `progress` is told how many are done, of how many."""

    def __init__(
        self, catalog: Catalog, vault: Vault, job_id: int, seconds: float, progress: Callable[[int, int], None]
    ) -> None:
        self._catalog, self._vault, self._seconds, self._progress = catalog, vault, seconds, progress
        #: An error in serving a request. Playwright would only log it.
        self._failure: StorageError | None = None
        self._stored = StoredResponses(catalog, vault, job_id)
        with catalog.reading() as connection:
            self._owed = deque(screenshots.owed(connection, job_id))
            self._failed = screenshots.passing_failures(connection, job_id)
        # The pages that have asked for a URL whose failure may be temporary.
        self._incomplete: set[PendingScreenshot] = set()
        self._done, self._total = 0, len(self._owed)

    async def take_all(self, choice: launching.Browser) -> None:
        """Raises BrowserError and StorageError. Each screenshot is saved as it is taken."""
        await offline.work_through(choice, self._owed, self._work)

    def stop(self) -> None:
        """Take no more after those that are under way."""
        self._owed.clear()

    async def _work(self, browser: async_api.Browser) -> None:
        """Take screenshots until none is owed, or the browser has crashed. A page that hangs has its context closed."""
        context: BrowserContext | None = None
        while self._owed and browser.is_connected():
            shot = self._owed.popleft()
            try:
                async with asyncio.timeout(self._seconds):
                    options = launching.context_options(shot.viewport)
                    context = context or await browser.new_context(**options, offline=True)
                    page = await context.new_page()
                    await page.set_viewport_size(options["viewport"])
                    png = await self._shoot(page, shot)
                    await page.close()
                    if self._failure:
                        raise self._failure
            except (Error, TimeoutError) as error:
                if self._failure:
                    raise self._failure from error
                await asyncio.to_thread(screenshots.give_up, self._catalog, shot, offline.problem_of(error))
                await offline.close(context)
                context = None
            else:
                image = await asyncio.to_thread(shrunk, png)
                with storage_errors(self._catalog.home):
                    await asyncio.to_thread(
                        screenshots.save, self._catalog, self._vault, shot, image, shot in self._incomplete
                    )
            self._done += 1
            self._progress(self._done, self._total)

    async def _shoot(self, page: Page, shot: PendingScreenshot) -> bytes:
        has_arrived = False

        async def serve(route: Route) -> None:
            nonlocal has_arrived
            request = route.request
            with suppress(Error):
                is_the_page = request.is_navigation_request() and request.frame == page.main_frame
                if is_the_page and has_arrived:
                    # This response keeps a browser where it is.
                    await route.fulfill(status=204)
                elif request.method != "GET" or request.resource_type == "media":
                    await route.abort()
                else:
                    has_arrived = True
                    if request.url in self._failed:
                        self._incomplete.add(shot)
                    try:
                        served = await self._stored.aget(shot.url if is_the_page else request.url, as_shown=True)
                    except StorageError as error:
                        served, self._failure = None, error
                    await fulfil(route, served)

        await page.route("**/*", serve)
        await page.goto(shot.url, timeout=0, wait_until="commit")
        late = time.monotonic() + self._seconds / 3
        await loaded(page, lambda: time.monotonic() > late)
        await wake(page, scrolls=True)
        return await shoot(page, shot.viewport)
