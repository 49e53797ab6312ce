"""The stylesheets and scripts that show which of a page's text is hidden, for a spider that does not keep them all."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar, cast

from cachetools import LRUCache
from scrapy.http import Response

from pigcrawl.browser.stored_responses import PageRequest, as_page
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.responses.visits.network import Keeping, PageNetwork
from pigcrawl.crawl.responses.visits.subresources import has_failed
from pigcrawl.crawl.responses.visits.visitor import Visitor
from pigcrawl.extract.boilerplate import hiding
from pigcrawl.extract.http.headers import SUCCESS
from pigcrawl.extract.readable import reading
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls.identity import without_secrets

T = TypeVar("T")

_CACHED_CHARACTERS = 16 * 2**20
#: The limits on processor time for reading a page, and for reading one of its files.
PAGE_SECONDS, _FILE_SECONDS = 30, 10


class LinkedTexts:
    """A source of the `hiding.essence` of linked files. It saves each, so that exports later hide the same text."""

    def __init__(self, visitor: Visitor, parsers: Parsers, recorder: Recorder) -> None:
        self._visitor, self._network, self._parsers, self._recorder = visitor, visitor.parts, parsers, recorder
        self._known = LRUCache[str, str](_CACHED_CHARACTERS, lambda text: min(_CACHED_CHARACTERS, 500 + len(text)))
        self._waiting = self._network.waiting_pages(self._network.policy.concurrent_requests)

    async def save_for(self, item: CrawledItem, response: Response) -> None:
        """Get what an export will need to find the page's content. Raises Interrupted."""
        if self._network.policy.reads_linked_files and files_of(item) and not item.has_linked_texts:
            with suppress(Refusal):
                await self.read(reading.find_hidden, item, response)

    async def read(self, step: Callable[..., T], item: CrawledItem, response: Response, *more: object) -> T:
        """Call `step` until it needs no further file: first stylesheets, and then perhaps scripts.

        It takes the page's body, URL and content type, then `more`, and last a `hiding.Linked`.
        Raises Refusal and Interrupted.
        """
        item.has_linked_texts = True
        page = response.body, item["url"], headers.value(response.headers, "Content-Type")
        # A spider may have dropped these files from the item's links.
        links = replace(item.links, references=files_of(item))
        texts = {url: self._known[url] for url, _ in links.references if url in self._known}
        while True:
            result, missing = await self._parsers.call(PAGE_SECONDS, reading.with_texts, step, texts, *page, *more)
            found = {url: self._known[url] for url in missing if url in self._known}
            if missing := missing - found.keys():
                network = PageNetwork(self._network, item.address, links, Keeping.OWN_TYPES)
                with self._waiting.entry(), self._visitor.holding(item.address, as_page(page[1], page[0], page[2])):
                    async with self._network.stopper.interruptible():
                        found |= await asyncio.gather(*(self._fetch(url, item, network) for url in sorted(missing)))
            if not any(found.values()):
                return cast(T, result)
            texts |= found

    async def _fetch(self, url: str, item: CrawledItem, network: PageNetwork) -> tuple[str, str]:
        """The text is empty for a file that cannot be had. What the page does not name itself is an import."""
        response = await network.get(PageRequest(item.links.written.get(url, url)), Role.STYLE)
        text = self._known.get(url, "")
        if not text and response and response.status in SUCCESS:
            with suppress(Refusal):
                text = await self._parsers.call(_FILE_SECONDS, hiding.essence, response.body, response.content_type)
            if text and item.content.keeps_bytes:
                self._recorder.save_linked_text(url, without_secrets(text, self._network.credentials.secrets))
        if text or not (network.is_incomplete or (response and has_failed(response))):
            self._known[url] = text
        return url, text


def files_of(item: CrawledItem) -> list[Reference]:
    """The page's stylesheets and scripts."""
    return [each for each in item.page.references if each.role in (Role.STYLE, Role.ASSET)] if item.page else []
