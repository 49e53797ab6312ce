"""The Scrapy add-on that wires pigcrawl's components together. It leaves other spiders alone."""

import logging
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, Settings
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name

from pigcrawl import __version__

PIPELINES = {
    "pigcrawl.pipelines.DedupPipeline": 100,
    "pigcrawl.pipelines.VaultPipeline": 200,
    "pigcrawl.pipelines.CatalogPipeline": 300,
    "pigcrawl.pipelines.IndexPipeline": 400,
    "pigcrawl.pipelines.ScreenshotPipeline": 500,
}

#: A project's own settings outrank these.
DEFAULTS = {
    "USER_AGENT": f"pigcrawl/{__version__} (site archiver)",
    "ROBOTSTXT_OBEY": True,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    # Both consoles run any code that is sent to them.
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "CONCURRENT_REQUESTS": 64,
    "FEED_EXPORT_ENCODING": "utf-8",
    # Scrapy's default asks for English.
    "DEFAULT_REQUEST_HEADERS": {},
}
_REQUESTS_TO_MANY_SITES = 256

# The spiders do not work without these.
_REQUIRED = {
    "SCHEDULER": "pigcrawl.components.scheduler.Scheduler",
    # The scheduler paces each host, so the downloader must hold nothing back.
    "DOWNLOAD_DELAY": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1000,
    "AUTOTHROTTLE_ENABLED": False,
    # A page's items are settled in the order that it yields them.
    "CONCURRENT_ITEMS": 1,
}
_HANDLERS = {
    **dict.fromkeys(("http", "https"), "pigcrawl.components.download_handler.DownloadHandler"),
    **dict.fromkeys(("file", "ftp", "data", "s3")),
}
# Our own components do their work. Most of them would drop or replace a request without a record.
_REPLACED = {
    "DOWNLOADER_MIDDLEWARES": [
        f"scrapy.downloadermiddlewares.{name}"
        for name in (
            "offsite.OffsiteMiddleware",
            "robotstxt.RobotsTxtMiddleware",
            "downloadtimeout.DownloadTimeoutMiddleware",
            "retry.RetryMiddleware",
            "redirect.MetaRefreshMiddleware",
            "redirect.RedirectMiddleware",
            "httpcompression.HttpCompressionMiddleware",
            "cookies.CookiesMiddleware",
            "httpcache.HttpCacheMiddleware",
        )
    ],
    "SPIDER_MIDDLEWARES": [
        f"scrapy.spidermiddlewares.{name}"
        for name in (
            "start.StartSpiderMiddleware",
            "httperror.HttpErrorMiddleware",
            "referer.RefererMiddleware",
            "urllength.UrlLengthMiddleware",
            "depth.DepthMiddleware",
            "metacopy.MetaCopyDetectionMiddleware",
        )
    ],
}


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        from pigcrawl.spiders.base import SiteWalker

        if not isinstance(self._crawler.spider, SiteWalker):
            return
        settings.setdict(DEFAULTS, "addon")
        if self._crawler.spider.run.rules.is_wide:
            settings.set("CONCURRENT_REQUESTS", _REQUESTS_TO_MANY_SITES, "addon")
        settings.setdict(_REQUIRED, "spider")
        # Where a project has another, Scrapy installs the one that its first spider asks for.
        settings.set("TWISTED_REACTOR", "twisted.internet.asyncioreactor.AsyncioSelectorReactor", "cmdline")
        settings["DOWNLOAD_HANDLERS"].update(_HANDLERS, "spider")
        settings["FEED_EXPORTERS"].setdefault("csv", "pigcrawl.components.exporters.CsvExporter", "addon")
        settings["FEED_EXPORTERS"].setdefault("xml", "pigcrawl.components.exporters.XmlExporter", "addon")
        for name, paths in _REPLACED.items():
            _remove(settings, name, paths)
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):
            _remove(settings, "EXTENSIONS", ["scrapy.extensions.remote_control.RemoteControl"])
        settings["DOWNLOADER_MIDDLEWARES"].setdefault("pigcrawl.components.cookies.CookiesMiddleware", 700, "addon")
        _add_pipelines(settings)
        if settings.getbool("PIGCRAWL_CALM_LOG") and not _is_from_command_line(settings, "LOG_LEVEL"):
            settings.set("LOG_LEVEL", "INFO", "spider")
            for name in ("scrapy", "alembic"):
                logging.getLogger(name).setLevel(logging.WARNING)
        elif settings.getbool("PIGCRAWL_CALM_LOG"):
            # It would make two records for each page, only for the handler to drop them.
            logging.getLogger("scrapy.core").setLevel(settings["LOG_LEVEL"])


def _remove(settings: Settings, name: str, paths: list[str]) -> None:
    """Scrapy would import a component that is merely set to None, and these take a tenth of the start."""
    for path in paths:
        settings[f"{name}_BASE"].pop(path, None)
    for listed, order in settings.getdict(name).items():
        if order is not None and global_object_name(load_object(listed)) in paths:
            settings[name].set(listed, None, "cmdline")


def _add_pipelines(settings: Settings) -> None:
    """A project that turns any pipeline on lists all that it wants. One that only turns some off gets the rest."""
    listed: dict[Any, int | None] = settings.getdict("ITEM_PIPELINES")
    ours = {load_object(path): order for path, order in PIPELINES.items()}
    if any(order is not None and load_object(path) in ours for path, order in listed.items()):
        return
    if listed or not _is_from_command_line(settings, "ITEM_PIPELINES"):
        for pipeline, order in ours.items():
            settings.setdefault_in_component_priority_dict("ITEM_PIPELINES", pipeline, order)


def _is_from_command_line(settings: Settings, name: str) -> bool:
    return (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
