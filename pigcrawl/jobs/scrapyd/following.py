"""Following a job that was sent to scrapyd, with the events that a crawl's own process would give."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from pigcrawl.errors import PigcrawlError
from pigcrawl.jobs.scrapyd.nodes import NodeError
from pigcrawl.jobs.scrapyd.sending import Sending, Waiting
from pigcrawl.store.catalog.crawls import claims, jobs
from pigcrawl.store.catalog.reports import summary
from pigcrawl.store.wording import kept

_POLL_SECONDS = 0.2


def follow(sending: Sending, listener: Callable[[dict[str, Any]], None], *, to_the_end: bool = True) -> dict[str, Any]:
    """Follow a job until it ends, or without `to_the_end` until it starts. Raises PigcrawlError if no node starts it.

    The first KeyboardInterrupt stops the job, and the second stops only the following.
    """
    catalog, sent, refusals, is_stopping = sending.catalog, len(sending.waiting), list[str](), False
    with closing(sending):
        listener({"event": "started", "job": sending.job_id, "lines": sending.lines})
        while True:
            try:
                began = time.monotonic()
                refusals += filter(None, [_check_waiting(sending, waiting) for waiting in list(sending.waiting)])
                job = jobs.find(catalog, sending.job_id)
                listener({"event": "progress", "counts": job.counts, "kept": kept(job.counts)})
                if not sending.waiting and not (to_the_end and job.status == "running"):
                    break
                # Poll less often if reading the job is slow, as it is with a long seed list.
                time.sleep(_POLL_SECONDS + 5 * min(time.monotonic() - began, 1))
            except KeyboardInterrupt:
                if is_stopping:
                    raise
                is_stopping = True
                with suppress(PigcrawlError):
                    claims.stop(catalog, sending.job_id, 0)
        if refusals and len(refusals) == sent:
            raise PigcrawlError(refusals[0])
        lines = summary.at_the_end(catalog, job)
        return {"event": "ended", "job": job.row(), "summary": lines[-1:] if job.status == "running" else lines}


def watch(sending: Sending) -> None:
    """Follow a job in a thread until no part of it is queued. Any problem is recorded in the job's row."""

    def run() -> None:
        with suppress(PigcrawlError):
            follow(sending, lambda _: None, to_the_end=False)

    threading.Thread(target=run, daemon=True).start()


def _check_waiting(sending: Sending, waiting: Waiting) -> str | None:
    """Check on a queued job or part. If it will never start, return the reason."""
    row, why = jobs.state_as_sent(sending.catalog, waiting.job_id, waiting.scrapyd_id), None
    if row and row.status == "stopped" and not row.finished_at:
        waiting.node.cancel(waiting.scrapyd_id)
    elif row and row.status == jobs.QUEUED:
        try:
            if waiting.node.has(waiting.scrapyd_id):
                return None
            why = waiting.node.why_not_started(waiting.spider, waiting.scrapyd_id)
        except NodeError as error:
            why = str(error)
        why = why if sending.give_up(waiting, why) else None
    sending.forget(waiting)
    return why
