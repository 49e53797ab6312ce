"""An ordinary Scrapy spider, whose items go into the collection."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import scrapy
from scrapy.linkextractors import LinkExtractor

from pigcrawl.addon import PIPELINES


@dataclass
class Note:
    url: str
    title: str
    text: str
    #: The pipelines fill this in.
    sha256: str | None = None


class NotesSpider(scrapy.Spider):
    """A spider that yields a note for each paragraph, and an item with the bytes of each image."""

    name = "notes"
    custom_settings = {"ITEM_PIPELINES": PIPELINES}  # noqa: RUF012

    def __init__(self, url, **more):
        super().__init__(start_urls=[url], **more)
        self.links = LinkExtractor(allow_domains=urlsplit(url).netloc)

    async def start(self):
        yield scrapy.Request(self.start_urls[0])

    def parse(self, response):
        for paragraph in response.css("p"):
            yield Note(response.url, response.css("title::text").get(""), paragraph.xpath("normalize-space()").get())
        yield from response.follow_all(css="img::attr(src)", callback=self.parse_picture)
        yield from response.follow_all(self.links.extract_links(response))

    def parse_picture(self, response):
        yield {"url": response.url, "body": response.body}
