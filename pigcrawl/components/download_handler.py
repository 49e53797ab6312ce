"""Scrapy's download handler for http and https.

Scrapy's own handlers hold a body in memory, time the whole transfer, and cannot tell which seed led to a connection.
"""

from typing import TYPE_CHECKING, cast

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from pigcrawl.crawl.fetch.client import Client

if TYPE_CHECKING:
    from pigcrawl.spiders.base import SiteWalker


class DownloadHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        checks = crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        run, most = cast("SiteWalker", crawler.spider).run, crawler.settings.getint("CONCURRENT_REQUESTS")
        # Among many sites, most hosts are between two requests at any time.
        self._client = Client(run, checks_certificates=checks, idle_connections=most * (8 if run.rules.is_wide else 1))

    async def download_request(self, request: Request) -> Response:
        return await self._client.download(request)

    async def close(self) -> None:
        await self._client.close()
