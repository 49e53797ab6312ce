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
from typing import Any


def _tell(event: str, **facts: Any) -> None:
    with suppress(BrokenPipeError):
        os.write(1, json.dumps({"event": event, **facts}).encode() + b"\n")


def main() -> None:
    # A terminal's Ctrl-C reaches the parent too, and that decides.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    from pigcrawl import signals
    from pigcrawl.errors import ArgumentError
    from pigcrawl.store.catalog.crawls.jobs import Job
    from pigcrawl.store.wording import kept

    order = json.loads(sys.stdin.readline())
    settings = Settings()
    settings.setmodule("pigcrawl.settings", "project")
    # The parent shows what the run would log.
    settings.setdict({"LOG_LEVEL": "WARNING", **order["settings"]}, "cmdline")
    for name in ("auth.credentials", "job.reporter"):
        logging.getLogger(f"pigcrawl.crawl.{name}").addFilter(lambda _: False)
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(order["mode"])

    def started(job: Job, lines: list[str]) -> None:
        loop = asyncio.get_event_loop()

        def stop() -> None:
            loop.remove_reader(0)
            crawler.signals.send_catch_log(signals.stop_requested)

        _tell("started", job=job.id, lines=lines)
        if not order["is_detached"]:
            loop.add_reader(0, stop)
        loop.add_signal_handler(signal.SIGTERM, stop)

    def committed(counts: dict[str, int]) -> None:
        _tell("progress", counts=counts, kept=kept(counts))

    def advanced(words: str, done: int, total: int) -> None:
        _tell("activity", words=words, done=done, total=total)

    def finished(job: Job, summary: list[str], error: Exception | None) -> None:
        if error:
            ending.update(event="error", message=f"{error}; the same command resumes the job")
        else:
            ending.update(event="ended", job=job.row(), summary=summary)

    ending: dict[str, Any] = {}
    crawler.signals.connect(started, signals.job_started)
    crawler.signals.connect(committed, signals.batch_committed)
    crawler.signals.connect(advanced, signals.activity_changed)
    crawler.signals.connect(finished, signals.job_finished)
    try:
        process.crawl(crawler, **order["arguments"])
        process.start(install_signal_handlers=False)
    except SystemExit as refusal:
        message, is_argument = str(refusal).removeprefix("pigcrawl: "), isinstance(refusal.__cause__, ArgumentError)
        ending.update(event="error", message=message, is_argument=is_argument)
    if ending:
        _tell(**ending)


if __name__ == "__main__":
    main()
