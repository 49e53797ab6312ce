"""A job's table for a page to show. It is the table that an export has, with its long cells cut short."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pigcrawl.api import Collection
from pigcrawl.export import wording
from pigcrawl.export.orders import Progress
from pigcrawl.reasons import explained
from pigcrawl.web.tasks.records import OUT, Task

_LONGEST_CELL = 160
# Another column says the same, or they would fill the page.
_LEFT_OUT = re.compile(r"meta_.*|links|main_text|sha256|job|path")
_REASONS = ("reason", "old_reason", "new_reason")


class Table(NamedTuple):
    """Some rows of a table. A row has only the cells that are not empty."""

    columns: list[str]
    rows: list[dict[str, str]]
    total: int


def make(collection: Collection, task: Task, folder: Path, progress: Progress) -> None:
    (out := folder / OUT).mkdir()
    done = collection.export(task.order["kind"], out / "whole.jsonl", job=task.order["job"], progress=progress)
    is_used: dict[str, bool] = {}
    with done.path.open("rb") as whole, (out / "rows.jsonl").open("w") as rows:
        for record in map(json.loads, whole):
            cells = {name: _cell(value) for name, value in record.items() if not _LEFT_OUT.fullmatch(name)}
            cells |= {name: explained(cells[name]) for name in _REASONS if cells.get(name)}
            is_used |= {name: is_used.get(name) or bool(cell) for name, cell in cells.items()}
            print(json.dumps({name: cell for name, cell in cells.items() if cell}), file=rows)
    done.path.unlink()
    (out / "columns.json").write_text(json.dumps([name for name in is_used if is_used[name]]))
    task.total, task.withheld, task.notes = done.rows, done.withheld, [*done.notes, *wording.gaps(done)]


def read(task: Task, folder: Path, offset: int, limit: int) -> Table:
    with (folder / OUT / "rows.jsonl").open() as file:
        rows = list(map(json.loads, islice(file, offset, offset + limit)))
    return Table(json.loads((folder / OUT / "columns.json").read_text()), rows, task.total or 0)


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        value = "; ".join(map(_cell, islice(value, _LONGEST_CELL)))
    text = "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)
    is_whole = len(text) <= _LONGEST_CELL or (text.startswith("http") and " " not in text)
    return text if is_whole else f"{text[:_LONGEST_CELL]}…"
