"""Scrapy's download handler for http and https.

Scrapy's own handlers hold a body in memory, time the whole transfer, and cannot tell which seed led to a connection.
"""

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from pigcrawl.components.lifecycle import run_of
from pigcrawl.crawl.fetch.client import Client
from pigcrawl.crawl.fetch.requests import REFUSAL


class DownloadHandler(BaseDownloadHandler):
    """The handler that gives each request to our libcurl client."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        run = run_of(crawler)
        self._stopper, self._hosts, self._credentials = run.stopper, run.hosts, run.credentials
        self._client = Client(run.policy, run.resolver, run.hosts.is_crowded, crawler.settings)

    async def download_request(self, request: Request) -> Response:
        if refusal := request.meta.get(REFUSAL):
            raise refusal
        self._credentials.inspect(request)
        async with self._stopper.interruptible():
            response = await self._client.download(request)
        if not request.meta.get("autothrottle_dont_adjust_delay"):
            self._hosts.throttle(request.url, request.meta["download_latency"], response.status)
        return response

    async def close(self) -> None:
        await self._client.close()
