"""The politeness of one run, for the parts that make requests outside the frontier's queues."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from pigcrawl.crawl.fetch import requests
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.crawl.politeness.retries import Retries
from pigcrawl.crawl.politeness.robots import Robots
from pigcrawl.store.catalog.crawls.addresses import Address


class Politeness:
    """The host queues, the retry rules and robots.txt, with a way to download that respects the queues."""

    def __init__(self, crawler: Crawler, policy: Policy, hosts: Hosts, retry_delays: list[float] | None) -> None:
        self._crawler, self._seeds, self.hosts = crawler, policy.seeds, hosts
        self.retries = Retries(hosts, policy, policy.retry_delays if retry_delays is None else retry_delays)
        self.robots = Robots(crawler, policy, hosts, self.retries)

    async def fetch(self, address: Address, like: Request | None = None, *, is_page: bool = True) -> Response:
        """Wait for the host's turn, and download. Raises Refusal, Interrupted, or a middleware's IgnoreRequest."""
        meta = {requests.WRITTEN: address.written}
        request = requests.build(address.url, address, self._seeds[address.seed], meta, like)
        async with self.hosts.turn(address.url, is_page=is_page):
            return await self._crawler.engine.download_async(request)
