"""The network of a page that is being audited: its replay origin, and nothing else."""

import asyncio

from playwright.async_api import Page

from pigcrawl.browser.stored_responses import MAX_BYTES, BrowserResponse, PageRequest
from pigcrawl.errors import NotFoundError, StorageError
from pigcrawl.extract import urls
from pigcrawl.extract.http.headers import for_scripts
from pigcrawl.extract.references import Reference, Role
from pigcrawl.replay import messages
from pigcrawl.replay.site import MISSING, Site
from pigcrawl.store.catalog.content.captures import MAX_HOPS

# The `Sec-Fetch-Dest` for each of Playwright's resource types.
_DESTINATIONS = {"document": "iframe", "stylesheet": "style", "script": "script"}


class ReplayNetwork:
    """A page's `browser.requests.BrowserNetwork`, which notes what the replay does not have."""

    def __init__(self, site: Site) -> None:
        self._site, self._prefix = site, f"http://{site.origin.host}"
        # By original URL, the `Role` of what was not stored (0 for a POST), and of what was asked of the live web.
        self._lacking: dict[str, int] = {}
        self._unmapped: dict[str, int] = {}
        #: The original URLs that the page has asked its replay for.
        self.served: set[str] = set()
        #: The tab, once there is one.
        self.page: Page | None = None
        #: An error in serving a request. Playwright would only log it.
        self.failure: StorageError | None = None

    def missing(self) -> dict[str, int]:
        """A browser may ask for a URL just before the replay's script maps it."""
        return {url: role for url, role in self._unmapped.items() if url not in self.served} | self._lacking

    async def open(self, url: str) -> BrowserResponse:
        """The page itself, at its URL in the replay."""
        local = f"http:{self._site.origin.local(url)}"
        response = await self._respond(PageRequest(local.partition("#")[0]), Role.FRAME)
        if self.failure:
            raise self.failure
        return (response or BrowserResponse("", b"", "text/html"))._replace(url=local)

    async def get(self, request: PageRequest, role: Role, *, is_data: bool = False) -> BrowserResponse | None:
        # In this role, a retry refuses a page that comes in the script's place.
        return await self._respond(request, Role.ASSET if request.kind == "script" else role)

    async def post(self, request: PageRequest) -> BrowserResponse | None:
        return await self._respond(request, 0)

    def refuse(self, url: str) -> None:
        """A crawl would not send it either."""

    def refer(self, reference: Reference) -> None:
        """A player is given nothing, but its file has to be there."""
        if reference.role in (Role.VIDEO, Role.AUDIO) and self._is_local(reference.url):
            url = self._site.origin.url_of(reference.url.removeprefix(self._prefix))
            self._lacking |= {} if self._site.find(url) else {url: reference.role}

    def is_in_markup(self, url: str) -> bool:
        return True

    def is_foreign(self, url: str) -> bool:
        return False

    def _is_local(self, url: str) -> bool:
        return urls.origin(url) == self._prefix

    async def _respond(self, request: PageRequest, role: int) -> BrowserResponse | None:
        if self.page and self.page.workers and not self._is_local(request.url):
            # Playwright does not say that a script is a worker's, so that has not been given the code that maps URLs.
            request = request._replace(url=f"http:{self._site.origin.local(request.url)}")
        if not self._is_local(request.url):
            self._unmapped[request.url] = role
            return None
        try:
            return await asyncio.to_thread(self._followed, request, role)
        except StorageError as error:
            self.failure = error
        return None

    def _followed(self, request: PageRequest, role: int) -> BrowserResponse | None:
        headers = {"sec-fetch-dest": _DESTINATIONS.get(request.kind, "empty"), "referer": request.referrer}
        target = request.url.removeprefix(self._prefix)
        self.served.add(url := self._site.origin.url_of(target))
        for _ in range(MAX_HOPS):
            try:
                status, said, pieces = self._site.respond(
                    messages.Request(request.method, target, headers, request.body)
                )
            except NotFoundError:
                break
            if status == 404:
                self._lacking[said[MISSING]] = role
            if "Location" in said:
                target = said["Location"].removeprefix(f"//{self._site.origin.host}")
            elif int(said["Content-Length"]) > MAX_BYTES:
                return None
            else:
                body, content_type = b"".join(pieces), said["Content-Type"]
                return BrowserResponse(self._prefix + target, body, content_type, status, for_scripts(said.items()))
        self._lacking[url] = role
        return None
