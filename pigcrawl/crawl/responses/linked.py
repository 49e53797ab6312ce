"""The stylesheets and scripts that show which of a page's text is hidden, for a spider that does not keep them."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from cachetools import LRUCache

from pigcrawl.browser.stored_responses import PageRequest
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.item import Links
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.responses.visits.network import Keeping, PageNetwork
from pigcrawl.crawl.responses.visits.subresources import Subresources, has_failed
from pigcrawl.extract.boilerplate import hiding
from pigcrawl.extract.http.headers import SUCCESS
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls.identity import without_secrets
from pigcrawl.store.catalog.crawls.addresses import Address

_CACHED_CHARACTERS = 16 * 2**20
_SECONDS = 10


class LinkedTexts:
    """A source of the `hiding.essence` of linked files. It saves each, so that exports later hide the same text."""

    def __init__(self, network: Subresources, parsers: Parsers, recorder: Recorder) -> None:
        self._network, self._parsers, self._recorder = network, parsers, recorder
        self._known = LRUCache[str, str](_CACHED_CHARACTERS, lambda text: min(_CACHED_CHARACTERS, 500 + len(text)))

    def known(self, urls: Iterable[str]) -> dict[str, str]:
        """Those that need no request."""
        return {url: self._known[url] for url in urls if url in self._known}

    async def fetch(self, urls: set[str], page: Address) -> dict[str, str]:
        """The text is empty for a file that cannot be had. Raises Interrupted."""
        async with self._network.stopper.interruptible():
            return dict(await asyncio.gather(*(self._fetch(url, page) for url in urls)))

    async def _fetch(self, url: str, page: Address) -> tuple[str, str]:
        text = ""
        response = await PageNetwork(self._network, page, Links(), Keeping.NONE).get(PageRequest(url), Role.ASSET)
        if response and response.status in SUCCESS:
            with suppress(Refusal):
                text = await self._parsers.call(_SECONDS, hiding.essence, response.body, response.content_type)
        if text:
            self._recorder.save_linked_text(url, without_secrets(text, self._network.credentials.secrets))
        if not (response and has_failed(response)):
            self._known[url] = text
        return url, text
