"""Crawl4AI over HTTP alone, making Markdown and keeping nothing."""

import asyncio
import sys

from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BFSDeepCrawlStrategy, DomainFilter, FilterChain


class Fetching(AsyncHTTPCrawlerStrategy):
    async def crawl(self, *arguments, **options):
        """Remove the XML declaration of the PostgreSQL manual's pages, which Crawl4AI's parser cannot read."""
        response = await super().crawl(*arguments, **options)
        response.html = response.html.partition("?>")[2] if response.html.startswith("<?xml") else response.html
        return response


async def main(url):
    within = FilterChain([DomainFilter(allowed_domains="127.0.0.1")])
    config = CrawlerRunConfig(
        deep_crawl_strategy=BFSDeepCrawlStrategy(max_depth=100, filter_chain=within),
        cache_mode=CacheMode.BYPASS,
        semaphore_count=16,
        mean_delay=0,
        max_range=0,
        verbose=False,
    )
    async with AsyncWebCrawler(crawler_strategy=Fetching(max_connections=16)) as crawler:
        assert all(result.markdown for result in await crawler.arun(url, config) if result.success)


asyncio.run(main(sys.argv[1]))
