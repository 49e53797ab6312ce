"""A page in the browser, as a behaviour uses it."""

import time
from typing import Any

from playwright.async_api import Page

from pigcrawl.browser import scripts
from pigcrawl.browser.requests import BrowserNetwork, PageRequests
from pigcrawl.extract import formats
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls import routes

# In milliseconds: the longest timer that is awaited, and the longest wait for a page that never settles.
_AT_FIRST, _AFTER_A_STEP = {"horizon": 2000, "most": 2500}, {"horizon": 1500, "most": 1700}
# Milliseconds without a change. A script that has just arrived is compiled first, and nothing shows that.
_QUIET, _QUIET_AFTER_A_SCRIPT = 25, 120
# A page that goes on making requests is waited for so many times, at first and after a step.
_ROUNDS, _LATER_ROUNDS = 30, 10


class Tab:
    """A page in the browser. `page` is Playwright's, and every request that it makes passes the crawl's guards."""

    def __init__(self, page: Page, requests: PageRequests, network: BrowserNetwork, memory: set[str]) -> None:
        self.page, self.requests, self._network = page, requests, network
        #: What behaviours want to remember from page to page of a site.
        self.memory = memory
        #: The text of what has been taken out of the page on purpose.
        self.dismissed = ""
        #: When the page last responded, by `time.monotonic`.
        self.heard_at = time.monotonic()
        self._scripts = 0

    async def run(self, function: str, argument: object = None) -> Any:
        """Call a JavaScript function in the page, with `pig` (the helpers in `browser/js/`) and the argument."""
        result = await self.page.evaluate(f"argument => ({function})({scripts.NAME}, argument)", argument)
        self.heard_at = time.monotonic()
        return result

    async def call(self, helper: str, argument: object = None) -> Any:
        """Call one of the helpers by its name."""
        return await self.run(f"(pig, argument) => pig.{helper}(argument)", argument)

    async def settle(self, *, is_first: bool = False) -> None:
        """Wait until the page has got what it asked for, and has stopped changing."""
        requests, limits = self.requests, _AT_FIRST if is_first else _AFTER_A_STEP
        for _ in range(_ROUNDS if is_first else _LATER_ROUNDS):
            await requests.idle()
            count, is_compiling, self._scripts = requests.count, requests.scripts != self._scripts, requests.scripts
            quiet = _QUIET_AFTER_A_SCRIPT if is_compiling else _QUIET
            await self.call("settle", {"quiet": quiet, **limits})
            if requests.count == count and not requests.waiting:
                return

    def follow(self, url: str, role: Role = Role.LINK) -> None:
        """Offer the crawl a URL, as if the page linked to it or embedded it."""
        if found := routes.resolve(url, url):
            is_file = role == Role.LINK and formats.type_by_name(found)
            self._network.refer(
                Reference(routes.without_route(found), Role.DOWNLOAD) if is_file else Reference(found, role)
            )
