"""The `text` spider."""

from functools import cached_property

from cachetools import LRUCache
from scrapy.http import Response

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.extract import urls
from pigcrawl.extract.boilerplate.repetition import Sample
from pigcrawl.extract.readable import reading
from pigcrawl.params import TextArguments
from pigcrawl.spiders.base import SiteWalker

# What their pages repeat is remembered for so many sites.
_SITES = 300


class TextSpider(SiteWalker):
    """Keep the pages. Their items also carry the main text, and Markdown."""

    name = "text"
    argument_model = TextArguments
    arguments: TextArguments

    @cached_property
    def _samples(self) -> LRUCache[str, Sample]:
        return LRUCache(_SITES)

    async def examine(self, item: CrawledItem, response: Response) -> None:
        url = item["url"]
        (sample := self._samples.setdefault(urls.origin(url), Sample())).add(item["text"])
        try:
            main_text, markdown = await self.read_with_linked_files(reading.read, item, response, sample.repeated)
        except Refusal:
            self.logger.warning("%s is too complex to find its content, so the item has its whole text", url)
            main_text = markdown = item["text"]
        item["main_text"] = main_text
        if self.arguments.markdown:
            item["markdown"] = markdown
