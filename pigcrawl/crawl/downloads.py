"""Scrapy's download handler for http and https.

Scrapy's own handlers hold a body in memory, time the whole transfer, and cannot tell which seed led to a connection.
"""

from typing import TYPE_CHECKING, cast

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

if TYPE_CHECKING:
    from pigcrawl.crawl.walker import SiteWalker


class DownloadHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        # aiohttp takes a while to load, and by the first request the workers are starting beside it.
        from pigcrawl.crawl.client import Client

        super().__init__(crawler)
        checks = crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._client = Client(cast("SiteWalker", crawler.spider).run, checks_certificates=checks)

    async def download_request(self, request: Request) -> Response:
        return await self._client.download(request)

    async def close(self) -> None:
        await self._client.close()
