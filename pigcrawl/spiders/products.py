"""The `products` spider."""

from scrapy.http import Response

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.items import Type
from pigcrawl.params import ProductsArguments
from pigcrawl.spiders.base import SiteWalker, content_type

_SECONDS = 30


class ProductsSpider(SiteWalker):
    """Keep a shop's pages, tell which are products, and read a record from each of those."""

    name = "products"
    argument_model = ProductsArguments

    async def examine(self, item: CrawledItem, response: Response) -> None:
        # Scrapy imports every spider for any crawl, and these rules are slow to compile.
        from pigcrawl.extract.shop.shop_page import read_shop_page

        try:
            found = await self.parsers.call(
                _SECONDS, read_shop_page, response.body, item["url"], content_type(response)
            )
        except Refusal:
            self.note(f"{item['url']} is too complex to look for a product in.")
        else:
            item.findings = found | ({"type": str(Type.PRODUCT)} if found["page_type"] == Type.PRODUCT else {})
