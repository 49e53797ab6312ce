"""The `text` spider."""

from collections.abc import Callable

from scrapy.http import Response

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.extract.content import readable
from pigcrawl.params import TextArguments
from pigcrawl.spiders.base import SiteWalker, content_type

_SECONDS = 30


class TextSpider(SiteWalker):
    """Keep the pages. Their items also carry the main text, and Markdown."""

    name = "text"
    argument_model = TextArguments
    arguments: TextArguments

    async def examine(self, item: CrawledItem, response: Response) -> None:
        item["main_text"] = await self._extract(readable.main_text, item, response)
        if self.arguments.markdown:
            item["markdown"] = await self._extract(readable.markdown, item, response)

    async def _extract(self, function: Callable[[bytes, str, str], str], item: CrawledItem, response: Response) -> str:
        try:
            return await self.parsers.call(_SECONDS, function, response.body, item["url"], content_type(response))
        except Refusal:
            self.logger.warning("%s is too complex for %s, which has its whole text", item["url"], function.__name__)
            return str(item["text"])
