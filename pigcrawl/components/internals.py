"""Every use of Scrapy's private names and of its engine's inside.

tests/components/test_internals.py has a test for each, and `pyproject.toml` pins the minor version that they pass on.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from scrapy.crawler import Crawler
from scrapy.pipelines import ItemPipelineManager
from scrapy.settings import Settings
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name

#: The class that takes an item through the pipelines, which the setting `ITEM_PROCESSOR` names.
BaseItemProcessor = ItemPipelineManager


class Engine:
    """Our access to the inside of a crawler's engine."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @property
    def is_shutting_down(self) -> bool:
        """Whether the engine has been told to stop, as by Ctrl-C. It sends no signal until its downloads have ended."""
        return bool(self._crawler.engine.start_time) and not self._crawler.engine.running

    def wake(self) -> None:
        """Make the engine ask the scheduler for a request. Left alone, it would ask only after five seconds."""
        if (engine := self._crawler._engine) and engine._slot:
            engine._slot.nextcall.schedule()

    def drop_idle_slots(self) -> None:
        """Scrapy would keep the downloader slot of each host for two minutes, and a sweep meets 30,000 in that time."""
        self._crawler.engine.downloader._slot_gc(age=0)

    @contextmanager
    def raised_byte_limit(self, size: int) -> Iterator[None]:
        """Raise the limit on bytes in callbacks, at which Scrapy stops requesting, for one that awaits requests."""
        slot = self._crawler.engine.scraper.slot
        assert slot
        slot.max_active_size += size
        try:
            yield
        finally:
            slot.max_active_size -= size


def is_debugging(crawler: Crawler) -> bool:
    """Whether this is `scrapy shell`, which has no spider yet, or a command such as `parse` that replaces `start`."""
    return crawler.spider is None or crawler.spidercls.start.__module__.startswith("scrapy.commands.")


def remove_components(settings: Settings, name: str, paths: list[str]) -> None:
    """Turn built-in components off. Setting them to None would still import them, which slows the start."""
    for path in paths:
        settings[f"{name}_BASE"].pop(path, None)
    for listed, order in settings.getdict(name).items():
        if order is not None and global_object_name(load_object(listed)) in paths:
            settings[name].set(listed, None, "cmdline")
