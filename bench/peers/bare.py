"""The baseline: a plain CrawlSpider that follows every link and keeps nothing."""

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class BareSpider(CrawlSpider):
    name = "bare"
    allowed_domains = ("127.0.0.1",)
    rules = (Rule(LinkExtractor(), follow=True),)

    def __init__(self, url, **arguments):
        super().__init__(start_urls=[url], **arguments)
