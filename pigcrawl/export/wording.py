"""An export's result in words."""

from pigcrawl.export.orders import TABLES, Exported
from pigcrawl.store.wording import counted

_FAILURES_SHOWN = 10
_LEFT_OUT = {"index": "index page", "revision": "old revision", "duplicate": "duplicate", "machinery": "software page"}


def amounts(kind: str, done: Exported) -> str:
    if kind == "graph":
        return f"{counted(done.rows, 'site')}, {counted(done.links, 'link')}"
    if kind in TABLES:
        return counted(done.rows, "row")
    return counted(done.pages, "page") + f", {counted(done.files, 'other file')}" * bool(done.files)


def left_out(done: Exported) -> list[str]:
    """A line about the pages that a book leaves out, if there are any."""
    left = ", ".join(counted(count, _LEFT_OUT[role]) for role, count in done.left_out.items())
    return [f"Left out: {left}. --every-page keeps them."] * bool(left)


def gaps(done: Exported) -> list[str]:
    """A message for each thing that the export lacks."""
    found = [f"job {job} is unfinished, so its rows are not complete; --job chooses another" for job in done.unfinished]
    found += [f"could not write {what}: {reason}" for what, reason in list(done.failed.items())[:_FAILURES_SHOWN]]
    more = len(done.failed) - _FAILURES_SHOWN
    return found + [f"and {more:,} more"] * (more > 0)
