"""Serving a browser's requests from stored bytes."""

import asyncio
import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from pigcrawl.errors import NotFoundError
from pigcrawl.extract import packed, urls
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.html import text
from pigcrawl.extract.http.headers import for_scripts
from pigcrawl.extract.urls import identity, routes
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import captures, previous
from pigcrawl.store.vault.vault import Vault

if TYPE_CHECKING:
    from playwright.async_api import Route

#: A larger file is not shown to a browser.
MAX_BYTES = 20 * 2**20


class PageRequest(NamedTuple):
    """A request that a page has made in the browser."""

    url: str
    method: str = "GET"
    #: Those that its script may have chosen.
    headers: Mapping[str, str] = {}
    body: bytes = b""
    #: Playwright's resource type, and the browser's `Referer`.
    kind: str = "document"
    referrer: str = ""
    #: For an image that a script has added: the `alt` and `title` of its element.
    labels: Mapping[str, str | None] | None = None


class BrowserResponse(NamedTuple):
    """A response to give to the browser."""

    #: Where any redirects have led.
    url: str
    body: bytes
    content_type: str
    status: int = 200
    #: The other headers that a script may need, such as for paging.
    headers: tuple[tuple[str, str], ...] = ()


def as_page(url: str, body: bytes, content_type: str) -> BrowserResponse:
    """A response that the browser takes for HTML, and for UTF-8 if the crawl did, whatever the server called it."""
    mime, mark, rest = content_type.partition(";")
    is_utf8 = text.decode(body, content_type, url)[0] == "utf-8"
    return BrowserResponse(
        url, body, (mime if "html" in mime else "text/html") + ("; charset=utf-8" if is_utf8 else mark + rest)
    )


class StoredResponses:
    """The responses that one job has stored, looked up by URL."""

    def __init__(self, catalog: Catalog, vault: Vault, job_id: int) -> None:
        self._catalog, self._vault, self._job_id = catalog, vault, job_id
        # A page asks for many things at once, and a database server has few connections.
        self._asking = threading.Semaphore(2)

    async def aget(self, url: str, *, as_shown: bool = False) -> BrowserResponse | None:
        """`get`, for an event loop, which must not wait for a bucket."""
        if self._vault.is_local:
            return self.get(url, as_shown=as_shown)
        return await asyncio.to_thread(self.get, url, as_shown=as_shown)

    def get(self, url: str, *, as_shown: bool = False) -> BrowserResponse | None:
        """With `as_shown`, a page comes as it was rendered, and a public asset may come from another job."""
        if not (plain := routes.resolve(url, url)):
            return None
        forms = dict.fromkeys([plain, identity.clean(plain).url, urls.spelling_key(plain)])
        with self._asking, self._catalog.reading() as connection:
            found = (captures.final_capture(connection, form, self._job_id) for form in forms)
            capture = next((capture for capture in found if capture and capture.sha256), None)
            if not capture and as_shown and (other := captures.final_capture(connection, plain)):
                capture = (
                    other if other.sha256 and other.type in (Type.ASSET, Type.IMAGE) and not other.signed_in else None
                )
            size = previous.file_size(connection, capture.sha256) if capture else 0
        with suppress(NotFoundError, packed.DamagedError):
            if capture and as_shown and capture.rendered:
                return BrowserResponse(capture.url, self._vault.get(capture.rendered), RENDERED)
            if capture and size <= MAX_BYTES:
                body = packed.read(path := self._vault.stored(capture.sha256))
                content_type = (
                    "image/svg+xml" if path.suffix == ".svg" else dict(capture.headers).get("Content-Type", "")
                )
                if capture.type == Type.PAGE:
                    return as_page(capture.url, body, content_type)
                return BrowserResponse(capture.url, body, content_type, headers=for_scripts(capture.headers))
        return None


async def fulfil(route: "Route", served: BrowserResponse | None) -> None:
    """Respond to the browser. It would follow a redirect without asking us, so it gets the target's response."""
    request = route.request
    if served is None:
        await route.abort()
        return
    body = served.body
    if request.resource_type == "stylesheet" and served.url.rpartition("/")[0] != request.url.rpartition("/")[0]:
        # The stylesheet's relative URLs need its real URL.
        body = f"@import url({json.dumps(served.url)});".encode()
    # What was stored may have been asked for with no `Origin`. The caller decides what a page may read.
    headers = {
        "Access-Control-Allow-Origin": request.headers.get("origin", "*"),
        "Access-Control-Allow-Credentials": "true",
        "Access-Control-Expose-Headers": ", ".join(name for name, _ in served.headers if name != "Set-Cookie"),
        **dict(served.headers),
    }
    await route.fulfill(
        status=served.status,
        body=body,
        headers=headers | ({"Content-Type": served.content_type} if served.content_type else {}),
    )
