"""Answering a browser's requests from stored bytes."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from pigcrawl.errors import NotFoundError
from pigcrawl.extract import identity, urls
from pigcrawl.items import Type
from pigcrawl.store import captures
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.vault import Vault

if TYPE_CHECKING:
    from playwright.async_api import Route

#: A larger file is not shown to a browser.
MAX_BYTES = 20 * 2**20
RENDERED = "text/html; charset=utf-8"


class Served(NamedTuple):
    #: Where any redirects have led.
    url: str
    body: bytes
    content_type: str


class Shelf:
    """What one job has kept."""

    def __init__(self, catalog: Catalog, vault: Vault, job_id: int) -> None:
        self._catalog, self._vault, self._job_id = catalog, vault, job_id

    def get(self, url: str, *, as_shown: bool = False) -> Served | None:
        """With `as_shown`, a page comes as it was rendered, and a public asset may come from another job."""
        if not (plain := urls.resolve(url, url)):
            return None
        forms = dict.fromkeys([plain, identity.clean(plain).url, urls.spelling_key(plain)])
        with self._catalog.reading() as connection:
            found = (captures.landing(connection, form, self._job_id) for form in forms)
            capture = next((capture for capture in found if capture and capture.sha256), None)
            if not capture and as_shown and (other := captures.landing(connection, plain)):
                capture = (
                    other if other.sha256 and other.type in (Type.ASSET, Type.IMAGE) and not other.signed_in else None
                )
        with suppress(NotFoundError):
            if capture and as_shown and capture.rendered:
                return Served(capture.url, self._vault.get(capture.rendered), RENDERED)
            if capture and (path := self._vault.path(capture.sha256)).stat().st_size <= MAX_BYTES:
                content_type = dict(capture.headers).get("Content-Type", "text/html" * (path.suffix == ".html"))
                return Served(
                    capture.url, path.read_bytes(), "image/svg+xml" if path.suffix == ".svg" else content_type
                )
        return None


async def answer(route: "Route", served: Served | None) -> None:
    """The browser's request for a redirect's target would not come to us, so the target is served in its place."""
    request = route.request
    if served is None:
        await route.abort()
        return
    body = served.body
    if request.resource_type == "stylesheet" and served.url.rpartition("/")[0] != request.url.rpartition("/")[0]:
        # Its own relative addresses need its real one.
        body = f"@import url({json.dumps(served.url)});".encode()
    # What was stored may have been asked for with no `Origin`. The caller decides what a page may read.
    headers = {
        "Access-Control-Allow-Origin": request.headers.get("origin", "*"),
        "Access-Control-Allow-Credentials": "true",
    }
    await route.fulfill(
        body=body, headers=headers | ({"Content-Type": served.content_type} if served.content_type else {})
    )
