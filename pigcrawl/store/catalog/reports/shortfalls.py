"""The pages of a job that may lack what their scripts would show, and what to do about them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, select

from pigcrawl.items import KEPT, Shortfall
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.crawls.addresses import Mark
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.models import STREAM, addresses
from pigcrawl.store.wording import counted

#: True for the `addresses` rows that have a shortfall. A route cannot be kept at all without a browser.
FALLS_SHORT = (addresses.c.reason == Shortfall.NO_BROWSER) | (
    addresses.c.outcome.in_(KEPT) & (addresses.c.marks.bitwise_and(int(Mark.FALLS_SHORT)) != 0)
)

_CAUSES: dict[str, str] = {
    Shortfall.NO_BROWSER: "needed a browser and had none",
    Shortfall.RENDER_FAILED: "hung or crashed in the browser",
    Shortfall.DATA_FAILED: "asked for data that did not come",
    Shortfall.POST_NOT_SENT: "asked for data by POST while signed in",
    Shortfall.POST_REFUSED: "made a POST that was not sent, since it may act for the user",
    Shortfall.STAYED_EMPTY: "stayed empty in the browser, or never finished loading",
    Shortfall.TOO_MANY_REQUESTS: "made more requests than one visit serves",
}


def of_address(row: Row[Any]) -> list[str]:
    """The shortfalls of a row that has `outcome`, `reason`, `marks` and `facts`."""
    if row.reason == Shortfall.NO_BROWSER:
        return [row.reason]
    is_marked = row.marks & Mark.FALLS_SHORT and row.outcome in KEPT
    return list(dict.fromkeys((row.facts or {}).get("shortfalls", ()))) if is_marked else []


def counts(connection: Connection, job_id: int) -> dict[str, int]:
    """How many of the job's pages have each shortfall, most first."""
    query = select(*addresses.c["outcome", "reason", "marks", "facts"])
    rows = connection.execute(query.where(parts.met_once(connection, job_id), FALLS_SHORT), execution_options=STREAM)
    return dict(Counter(name for row in rows for name in of_address(row)).most_common())


def cause(name: str) -> str:
    """The shortfall in words, to follow "3 pages"."""
    return _CAUSES.get(name, f"met the limit of the behaviour `{name}`")


def lines(job: Job, found: Mapping[str, int]) -> list[str]:
    """A line of the summary for each of the `counts`."""
    return [
        f"May be incomplete: {counted(count, 'page')} {cause(name)}.{_remedy(job, name)}"
        for name, count in found.items()
    ]


def _remedy(job: Job, name: str) -> str:
    if name == Shortfall.POST_NOT_SENT:
        return " To send such requests, crawl with render=always."
    if name == Shortfall.NO_BROWSER and (job.arguments | job.options).get("render") == "never":
        return " The job had render=never: crawl again without it."
    retry = "a retry" if job.spider else f"`pigcrawl retry {job.id}`"
    if name == Shortfall.NO_BROWSER:
        return f" Once there is a browser (see `pigcrawl doctor`), {retry} renders such pages."
    return f" To render such pages again, use {retry}." * (name in (Shortfall.RENDER_FAILED, Shortfall.DATA_FAILED))
