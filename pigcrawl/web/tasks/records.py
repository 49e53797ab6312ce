"""A task's record, which is a file in its folder. Its process keeps it up to date."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

#: In a task's folder: the folders for the file that it reads, and for the one that it makes.
IN, OUT = "in", "out"
#: How many tasks work at a time. The others wait.
AT_ONCE = 2

#: A `table` is for showing in a page, and an `export` for downloading.
Work = Literal["export", "table", "import", "audit", "screenshots", "project"]


@dataclass
class Task:
    """An export or other long work, with its progress and its result."""

    id: int
    work: Work
    title: str
    order: Annotated[dict[str, Any], Field(description="What was asked for.")]
    started_at: str
    status: Annotated[
        Literal["running", "finished", "failed", "stopped"], Field(description="`stopped` if its process was killed.")
    ] = "running"
    activity: str = "Starting"
    done: int = 0
    total: int | None = None
    error: str | None = None
    notes: Annotated[list[str], Field(description="What it holds and what was left out, a line each.")] = field(
        default_factory=list
    )
    withheld: Annotated[int, Field(description="How many URLs were left out as captured while signed in.")] = 0
    file: Annotated[str | None, Field(description="The name of the file to download.")] = None
    size: int | None = None
    job: Annotated[int | None, Field(description="The job that it has made or worked on.")] = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / "task.json").read_text()))

    def save(self, folder: Path) -> None:
        (new := folder / "task.new").write_text(json.dumps(asdict(self)))
        new.replace(folder / "task.json")
