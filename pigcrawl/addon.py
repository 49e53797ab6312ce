"""The Scrapy add-on that wires pigcrawl's components together. It leaves other spiders alone."""

import logging
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, Settings
from scrapy.utils.misc import load_object

from pigcrawl import __version__

#: Our pipelines, in their order.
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
    "FEED_EXPORT_ENCODING": "utf-8",
    # Scrapy's default asks for English.
    "DEFAULT_REQUEST_HEADERS": {},
}
# The spiders do not work without these. By now, they have taken the user's delay and connections as arguments.
_REQUIRED = {
    "SCHEDULER": "pigcrawl.components.scheduler.Scheduler",
    "ITEM_PROCESSOR": "pigcrawl.components.item_processor.ItemProcessor",
    # The scheduler paces each host, so the downloader must hold nothing back.
    "DOWNLOAD_DELAY": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1000,
    # A page's items are settled in the order that it yields them.
    "CONCURRENT_ITEMS": 1,
    # Where a project has another reactor, Scrapy installs the one that its first spider asks for.
    "TWISTED_REACTOR": "twisted.internet.asyncioreactor.AsyncioSelectorReactor",
}
_HANDLERS = {
    **dict.fromkeys(("http", "https"), "pigcrawl.components.download_handler.DownloadHandler"),
    **dict.fromkeys(("file", "ftp", "data", "s3")),
}
# Our own components do their work. Most of them would drop or replace a request without a record.
_REPLACED = {
    "EXTENSIONS": ["scrapy.extensions.throttle.AutoThrottle"],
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
    """The add-on to list in a project's `ADDONS`."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        from pigcrawl.components import internals, settings_check
        from pigcrawl.spiders.base import SiteWalker

        if not issubclass(spider_class := self._crawler.spidercls, SiteWalker):
            return
        settings.setdict(DEFAULTS, "addon")
        if isinstance(self._crawler.spider, SiteWalker):
            self._crawler.spider.configure(settings)
        if internals.is_debugging(self._crawler):
            return
        settings_check.warn(settings)
        settings.set("CONCURRENT_REQUESTS", spider_class.policy_class.concurrent_requests, "addon")
        settings.setdict(_REQUIRED, "cmdline")
        settings["DOWNLOAD_HANDLERS"].update(_HANDLERS, "cmdline")
        # It goes before Scrapy's extensions, which read their settings when they are made.
        settings["EXTENSIONS"].set("pigcrawl.components.lifecycle.Lifecycle", -1, "cmdline")
        settings["FEED_EXPORTERS"].setdefault("csv", "pigcrawl.components.exporters.CsvExporter", "addon")
        settings["FEED_EXPORTERS"].setdefault("xml", "pigcrawl.components.exporters.XmlExporter", "addon")
        for name, paths in _REPLACED.items():
            internals.remove_components(settings, name, paths)
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):
            internals.remove_components(settings, "EXTENSIONS", ["scrapy.extensions.remote_control.RemoteControl"])
        settings["DOWNLOADER_MIDDLEWARES"].setdefault("pigcrawl.components.cookies.CookiesMiddleware", 700, "addon")
        _add_pipelines(settings)
        if settings.getbool("PIGCRAWL_CALM_LOG") and not _is_from_command_line(settings, "LOG_LEVEL"):
            settings.set("LOG_LEVEL", "INFO", "spider")
            for name in ("scrapy", "alembic"):
                logging.getLogger(name).setLevel(logging.WARNING)
        elif settings.getbool("PIGCRAWL_CALM_LOG"):
            # Scrapy would make two log records for each page, only for the handler to drop them.
            logging.getLogger("scrapy.core").setLevel(settings["LOG_LEVEL"])


def _add_pipelines(settings: Settings) -> None:
    """Add our pipelines, unless the project turns any on itself. If it only turns some off, it gets the rest."""
    listed: dict[Any, int | None] = settings.getdict("ITEM_PIPELINES")
    ours = {load_object(path): order for path, order in PIPELINES.items()}
    if any(order is not None and load_object(path) in ours for path, order in listed.items()):
        return
    if listed or not _is_from_command_line(settings, "ITEM_PIPELINES"):
        for pipeline, order in ours.items():
            settings.setdefault_in_component_priority_dict("ITEM_PIPELINES", pipeline, order)


def _is_from_command_line(settings: Settings, name: str) -> bool:
    return (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
