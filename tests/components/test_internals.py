"""Each undocumented name of Scrapy's that `components/internals.py` uses still does what we need."""

import asyncio
import re
from importlib import metadata

import pytest
import scrapy
from scrapy.core.scraper import Slot
from scrapy.crawler import AsyncCrawlerRunner, Crawler
from scrapy.settings import Settings
from scrapy.utils.misc import load_object
from support.crawls import PROJECT

from pigcrawl.components import internals

QUIET = {"TWISTED_REACTOR_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}


def within_a_crawl(check):
    """Run `check(crawler, engine)` while a spider's `start` waits, and return its result."""
    results = []

    class Waiting(scrapy.Spider):
        name = "waiting"

        async def start(self):
            results.append(await check(self.crawler, internals.Engine(self.crawler)))
            return
            yield

    async def crawl():
        await AsyncCrawlerRunner(QUIET | {"DOWNLOAD_HANDLERS": {"http": None, "https": None}}).crawl(Waiting)

    asyncio.run(crawl())
    return results[0]


def test_waking_makes_the_engine_ask_the_scheduler():
    async def check(crawler, engine):
        asked = []
        await asyncio.sleep(0.01)
        crawler.signals.connect(listener := lambda: asked.append(1), scrapy.signals.scheduler_empty)
        engine.wake()
        await asyncio.sleep(0.01)
        return asked, listener

    assert within_a_crawl(check)[0]


def test_the_downloader_slot_of_an_idle_host_is_dropped():
    async def check(crawler, engine):
        await crawler.engine.download_async(scrapy.Request("data:,a", meta={"download_slot": "a.test"}))
        before = list(crawler.engine.downloader.slots)
        engine.drop_idle_slots()
        return before, list(crawler.engine.downloader.slots)

    assert within_a_crawl(check) == (["a.test"], [])


def test_waking_before_there_is_an_engine_does_nothing():
    assert internals.Engine(Crawler(scrapy.Spider)).wake() is None


def test_a_waiting_callbacks_bytes_do_not_stop_the_engine():
    async def check(crawler, engine):
        slot: Slot = crawler.engine.scraper.slot
        slot.active_size += (size := slot.max_active_size + 1)
        with engine.raised_byte_limit(size):
            within = crawler.engine.needs_backout()
        after = crawler.engine.needs_backout()
        slot.active_size -= size
        return within, after

    assert within_a_crawl(check) == (False, True)


def test_a_shutdown_shows_before_the_spider_is_closed():
    seen = []

    async def check(crawler, engine):
        seen.extend([engine.is_shutting_down, lambda: seen.append(engine.is_shutting_down)])
        crawler.signals.connect(seen[1], scrapy.signals.spider_closed)
        seen.append(asyncio.ensure_future(crawler.stop_async()))

    within_a_crawl(check)
    assert (seen[0], seen[-1]) == (False, True)


def test_the_item_processor_is_the_class_that_scrapy_would_load():
    assert load_object(Settings()["ITEM_PROCESSOR"]) is internals.BaseItemProcessor
    assert asyncio.iscoroutinefunction(internals.BaseItemProcessor.process_item_async)


def test_a_crawl_is_not_taken_for_debugging():
    """`test_commands.py` has the commands that are."""

    async def check(crawler, engine):
        return internals.is_debugging(crawler)

    assert within_a_crawl(check) is False and internals.is_debugging(Crawler(scrapy.Spider))


@pytest.mark.parametrize("listed", [{}, {"scrapy.downloadermiddlewares.retry.RetryMiddleware": 10}])
def test_a_removed_component_is_not_loaded(listed):
    settings, path = Settings({"DOWNLOADER_MIDDLEWARES": listed}), "scrapy.downloadermiddlewares.retry.RetryMiddleware"
    internals.remove_components(settings, "DOWNLOADER_MIDDLEWARES", [path])
    assert settings.get_component_priority_dict_with_base("DOWNLOADER_MIDDLEWARES").get(path) is None


def test_only_the_tested_minor_version_is_allowed():
    major, minor, _ = metadata.version("scrapy").split(".")
    assert re.search(rf'"scrapy>=[\d.]+,<{major}\.{int(minor) + 1}"', (PROJECT / "pyproject.toml").read_text())
