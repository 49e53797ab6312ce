"""Crawlee, with all that it keeps in memory. Usage: with_crawlee.py site URL | pages FILE | screenshots FILE

FILE has a URL on each line. `same-origin` avoids the need for the Public Suffix List.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.storage_clients import MemoryStorageClient

WIDTH, HEIGHT, MAX_HEIGHT = 1280, 1024, 10_000


def settings(at_once):
    connections = ConcurrencySettings(min_concurrency=at_once, desired_concurrency=at_once, max_concurrency=at_once)
    return {"storage_client": MemoryStorageClient(), "concurrency_settings": connections, "configure_logging": False}


async def read(urls, *, follows):
    from crawlee.crawlers import ParselCrawler

    crawler = ParselCrawler(**settings(16))

    @crawler.router.default_handler
    async def page(context):
        found = {"url": context.request.url, "text": context.selector.xpath("string(//body)").get()}
        if follows:
            await context.enqueue_links(strategy="same-origin")
        else:
            found["links"] = context.selector.xpath("//a/@href").getall()
        await context.push_data(found)

    await crawler.run(urls)


async def shoot(urls):
    from crawlee.crawlers import PlaywrightCrawler

    loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    # Chromium cannot have a sandbox as root.
    options = {"executable_path": shutil.which("chromium"), "args": [loopback], "chromium_sandbox": os.geteuid() != 0}
    crawler = PlaywrightCrawler(
        **settings(4),
        browser_launch_options=options,
        browser_new_context_options={"viewport": {"width": WIDTH, "height": HEIGHT}},
        fingerprint_generator=None,
    )

    @crawler.router.default_handler
    async def page(context):
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": MAX_HEIGHT}
        await context.page.screenshot(path=f"{urls.index(context.request.url)}.png", full_page=True, clip=clip)

    await crawler.run(urls)
    if (taken := len(list(Path().glob("*.png")))) != len(urls):
        sys.exit(f"only {taken} screenshots")


work, given = sys.argv[1:]
urls = [given] if work == "site" else Path(given).read_text().split()
asyncio.run(shoot(urls) if work == "screenshots" else read(urls, follows=work == "site"))
