"""A crawl's process. It reads its order as one line of JSON, and reports in JSON Lines until it ends.

Unless it is detached it stops, resumably, when its standard input closes: because the parent asks it to, or has died.
"""

import asyncio
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from pigcrawl.spiders.base import SiteWalker


def _tell(event: str, **facts: Any) -> None:
    with suppress(BrokenPipeError):
        os.write(1, json.dumps({"event": event, **facts}).encode() + b"\n")


def main() -> None:
    # A terminal's Ctrl-C reaches the parent too, and that decides.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from scrapy import signals
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    from pigcrawl.errors import ArgumentError
    from pigcrawl.store.catalog.reports import summary

    order = json.loads(sys.stdin.readline())
    settings = Settings()
    settings.setmodule("pigcrawl.settings", "project")
    # The parent shows what the run would log.
    settings.setdict({"LOG_LEVEL": "WARNING", **order["settings"]}, "cmdline")
    for name in ("run", "job.keeper"):
        logging.getLogger(f"pigcrawl.crawl.{name}").addFilter(lambda _: False)
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(order["mode"])

    def opened(spider: "SiteWalker") -> None:
        run, counts, loop = spider.run, spider.run.frontier.counts, asyncio.get_event_loop()

        def stop() -> None:
            loop.remove_reader(0)
            run.stop()

        _tell("started", job=run.job.id, lines=[run.headline(), *run.first_notes])
        run.listeners.append(lambda: _tell("progress", counts=counts, kept=summary.kept(counts)))
        run.activity_listeners.append(lambda done, total: _tell("activity", words=run.activity, done=done, total=total))
        if not order["is_detached"]:
            loop.add_reader(0, stop)
        loop.add_signal_handler(signal.SIGTERM, stop)

    crawler.signals.connect(opened, signals.spider_opened)
    try:
        process.crawl(crawler, **order["arguments"])
        process.start(install_signal_handlers=False)
    except SystemExit as refusal:
        is_argument = isinstance(refusal.__cause__, ArgumentError)
        _tell("error", message=str(refusal).removeprefix("pigcrawl: "), is_argument=is_argument)
        return
    run = cast("SiteWalker", crawler.spider).run
    if run.error:
        _tell("error", message=f"{run.error}; the same command resumes the job")
    else:
        _tell("ended", job=run.job.row(), summary=run.summary)


if __name__ == "__main__":
    main()
