"""Making a request outside the frontier's queues, as politely as any other."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from pigcrawl.crawl.fetch import requests
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.seeds.seeds import Seed
from pigcrawl.store.catalog.crawls.addresses import Address


class Fetcher:
    """The downloader for requests whose responses are not stored, such as probes."""

    def __init__(self, crawler: Crawler, hosts: Hosts, seeds: list[Seed]) -> None:
        self._crawler, self._hosts, self._seeds = crawler, hosts, seeds

    async def fetch(self, address: Address, like: Request | None = None, *, is_page: bool = True) -> Response:
        """Wait for the host's turn, and download. Raises Refusal, Interrupted, or a middleware's IgnoreRequest."""
        meta = {requests.WRITTEN: address.written}
        request = requests.build(address.url, address, self._seeds[address.seed], meta, like)
        async with self._hosts.turn(address.url, is_page=is_page):
            return await self._crawler.engine.download_async(request)
