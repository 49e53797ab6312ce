"""A browser window in which the user signs in. Unlike a crawl's browser, it uses the network as any browser does."""

import asyncio
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, async_playwright

from pigcrawl.browser import launching
from pigcrawl.errors import PigcrawlError

# No such host can exist, and Chromium refuses port 1.
_NOWHERE = "https://nowhere.invalid:1/"
_QUIET = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"),
    # Even so it would tell Google of each form, and ask it for accounts and updates. Google's own pages still work.
    *(f"--{switch}={_NOWHERE}" for switch in ("autofill-server-url", "gaia-url", "component-updater=url-source")),
)
_POLL_SECONDS = 0.2

Cookies = Sequence[Mapping[str, Any]]


def sign_in(url: str, on_open: Callable[[], None], is_done: Callable[[], bool]) -> Cookies:
    """Show `url` until the user closes the window or `is_done`, and return the cookies. Raises PigcrawlError.

    The browser starts with no cookies, and keeps nothing.
    """
    browser = launching.choose(None)
    if isinstance(browser, str):
        raise PigcrawlError(f"signing in needs a browser, and {browser}")
    if sys.platform != "darwin" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise PigcrawlError("there is no display for a window: sign in on a desktop, and copy the file here")
    try:
        return asyncio.run(_sign_in(browser, url, on_open, is_done))
    except Error as error:
        why = "it cannot open the display" if "XServer" in str(error) else launching.failure(error)
        raise PigcrawlError(f"the browser failed: {why}") from None


async def _sign_in(
    browser: launching.Browser, url: str, on_open: Callable[[], None], is_done: Callable[[], bool]
) -> Cookies:
    usual = browser.launch_options()
    options: dict[str, Any] = {name: usual[name] for name in ("executable_path", "chromium_sandbox") if name in usual}
    if browser.kind == "chromium":
        options["args"] = [*_QUIET, *(() if os.environ.get("DISPLAY") else ["--ozone-platform-hint=auto"])]
    async with async_playwright() as playwright:
        window = await playwright[browser.kind].launch(headless=False, handle_sigint=False, **options)
        try:
            context = await window.new_context(no_viewport=True, accept_downloads=False)
            page = await context.new_page()
            await page.goto(url, wait_until="commit")
            on_open()
            return await _last_cookies(context, is_done)
        finally:
            await window.close()


async def _last_cookies(context: BrowserContext, is_done: Callable[[], bool]) -> Cookies:
    """The cookies are read all the time, because a browser that the user quits takes them with it."""
    cookies: Cookies = []
    with suppress(Error):
        while True:
            is_last = is_done() or not context.pages
            cookies = await context.cookies()
            if is_last:
                break
            await asyncio.sleep(_POLL_SECONDS)
    return cookies
