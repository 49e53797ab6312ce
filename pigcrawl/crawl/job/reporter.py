"""Reporting a job's progress and result, in the log and in `crawler.stats`."""

import logging
import time

from scrapy.crawler import Crawler

from pigcrawl import signals
from pigcrawl.crawl.frontier.table import UrlTable
from pigcrawl.errors import StorageError
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.wording import kept

logger = logging.getLogger(__name__)

#: Seconds between lines of progress in the log.
_LOG_EVERY = 30


class Reporter:
    """The listener to a job's signals that writes the log and the stats."""

    def __init__(self, crawler: Crawler, table: UrlTable) -> None:
        self._crawler, self._table, self._logged = crawler, table, time.monotonic()
        self._activity: str | None = None
        crawler.signals.connect(self._started, signals.job_started)
        crawler.signals.connect(self._progress, signals.batch_committed)
        crawler.signals.connect(self._progress, signals.activity_changed)
        crawler.signals.connect(self._finished, signals.job_finished)

    def log_progress(self) -> None:
        """Log a line if one is due. A crawl that only waits must not look as if it hangs."""
        if time.monotonic() - self._logged > _LOG_EVERY:
            self._logged, counts = time.monotonic(), self._table.counts
            logger.info("%s; %s.", kept(counts), self._activity or f"{counts[Outcome.PENDING]:,} to go")

    def _started(self, job: Job, lines: list[str]) -> None:
        self._set_stats(job_id=job.id, status="running")
        for line in lines:
            logger.info("%s", line)

    def _progress(self, words: str | None = None) -> None:
        self._activity = words or self._activity
        self._set_stats()

    def _finished(self, job: Job, summary: list[str], error: StorageError | None) -> None:
        self._set_stats(status="stopped" if error else job.status)
        for line in summary:
            logger.info("%s", line)
        if error:
            logger.error("Stopped: %s", error)

    def _set_stats(self, **values: object) -> None:
        stats, outcomes = self._crawler.stats, set[str](Outcome)
        counts = {f"{'outcome' if name in outcomes else 'type'}/{name}": n for name, n in self._table.counts.items()}
        counts |= {f"reason/{name}": count for name, count in self._table.reasons.items() if name}
        for name, value in (counts | values).items():
            if value or stats.get_value(f"pigcrawl/{name}"):
                stats.set_value(f"pigcrawl/{name}", value)
