"""The `text` spider."""

from collections.abc import Callable

from scrapy.http import Response

from pigcrawl.extract.content import readable
from pigcrawl.items import Item
from pigcrawl.params import TextArguments
from pigcrawl.spiders.base import SiteWalker, content_type
from pigcrawl.workers.processes import WorkerError

_SECONDS = 30


class TextSpider(SiteWalker):
    """Keep the pages. Their items also carry the main text, and Markdown."""

    name = "text"
    argument_model = TextArguments
    arguments: TextArguments

    async def enrich(self, item: Item, response: Response) -> None:
        item["main_text"] = await self._extract(readable.main_text, item, response)
        if self.arguments.markdown:
            item["markdown"] = await self._extract(readable.markdown, item, response)

    async def _extract(self, function: Callable[[bytes, str, str], str], item: Item, response: Response) -> str:
        try:
            return await self.run.parsers.call(
                function, response.body, item["url"], content_type(response), seconds=_SECONDS
            )
        except WorkerError:
            self.logger.warning("%s is too complex for %s, which has its whole text", item["url"], function.__name__)
            return item["text"]
