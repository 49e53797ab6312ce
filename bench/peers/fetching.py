"""The fastest that a Scrapy crawl can be: a spider that is tuned to do nothing but fetch every page."""

from ada_url import join_url
from scrapy import Request, Spider
from scrapy.settings import default_settings
from selectolax.lexbor import LexborHTMLParser


class FetchingSpider(Spider):
    name = "fetching"
    custom_settings = {  # noqa: RUF012
        "CONCURRENT_ITEMS": 1,
        "DOWNLOADER_MIDDLEWARES": dict.fromkeys(default_settings.DOWNLOADER_MIDDLEWARES_BASE),
        "SPIDER_MIDDLEWARES": dict.fromkeys(default_settings.SPIDER_MIDDLEWARES_BASE),
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    }

    def __init__(self, url, **arguments):
        super().__init__(start_urls=[url], **arguments)
        self.folder, self.seen = url.rpartition("/")[0] + "/", {url}

    def parse(self, response):
        if not response.url.endswith(".html"):
            return
        for href in {node.attrs.sget("href").partition("#")[0] for node in LexborHTMLParser(response.body).css("a")}:
            try:
                url = join_url(response.url, href)
            except ValueError:
                continue
            if url.startswith(self.folder) and url not in self.seen:
                self.seen.add(url)
                yield Request(url, dont_filter=True, meta={"verbatim_url": True})
