"""Crawlee, with its text and its queue in memory. `same-origin` avoids the need for the Public Suffix List."""

import asyncio
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main(url):
    connections = ConcurrencySettings(min_concurrency=16, desired_concurrency=16, max_concurrency=16)
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(), concurrency_settings=connections, configure_logging=False
    )

    @crawler.router.default_handler
    async def page(context):
        await context.push_data({"url": context.request.url, "text": context.selector.xpath("string(//body)").get()})
        await context.enqueue_links(strategy="same-origin")

    await crawler.run([url])


asyncio.run(main(sys.argv[1]))
