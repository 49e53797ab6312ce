"""The project's spider loader."""

from scrapy import spiderloader
from scrapy.settings import BaseSettings

from pigcrawl.workers.inside import collect_seldom


class SpiderLoader(spiderloader.SpiderLoader):
    """The first of our code that a command runs, and so the place to calm the garbage collector."""

    def __init__(self, settings: BaseSettings) -> None:
        if settings.getbool("PIGCRAWL_GC_FREEZE_ENABLED"):
            collect_seldom()
        super().__init__(settings)
