"""An export as a task: what may be asked for over HTTP, and making one file of it to download."""

import re
import shutil
import zipfile
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from pigcrawl.api import Collection
from pigcrawl.errors import ArgumentError
from pigcrawl.export import wording
from pigcrawl.export.orders import ENDINGS, KINDS, TABLES, Exported, ExportOptions, Progress
from pigcrawl.store.catalog.catalog import now
from pigcrawl.web.tasks.records import OUT, Task

#: The formats of each kind, with its default first. A folder comes as a `zip`.
FORMATS = {
    **{kind: [ending[1:] for ending in endings] or ["zip"] for kind, endings in ENDINGS.items()},
    "markdown": ["zip", "md"],
    **{kind: list(dict.fromkeys(["csv", *(ending[1:] for ending in endings)])) for kind, endings in TABLES.items()},
}
FORMATS["graph"].sort(key=lambda name: name != "gexf")


class ExportOrder(BaseModel):
    """The options of `pigcrawl export`, without those that name a file. `job`, `site` and `query` choose the pages."""

    model_config = ConfigDict(extra="forbid")

    kind: Literal[KINDS]  # type: ignore[valid-type]
    format: str | None = Field(None, description="The file's ending, such as `run` for an archive or `xlsx`.")
    job: int | None = None
    site: str | None = None
    query: str | None = None
    with_signed_in: bool = Field(False, description="Include what was captured while signed in.")
    title: str | None = None
    markdown: bool = True
    screenshots: bool = True
    every_page: bool | None = None
    since: str | None = None
    until: str | None = None
    separator: str | None = None
    columns: list[str] | str | None = None
    size: int | None = None
    against: int | None = None
    count: list[str] | str | None = None
    every_run: bool | None = None
    variants: bool | None = None

    def checked(self, subject: str) -> dict[str, Any]:
        """A task's order, with a file name that starts with `subject`. Raises ArgumentError."""
        formats = FORMATS[self.kind]
        if (ending := (self.format or formats[0]).lstrip(".").lower()) not in formats:
            raise ArgumentError(f"wrong format {self.format!r:.40}: give one of {', '.join(formats)}")
        stem = re.sub(r"[^\w.]+", "-", subject, flags=re.ASCII)[:60].strip("-.") or "collection"
        name = f"{stem}-{self.kind}-{now():%Y-%m-%d}" + f".{ending}" * (ending != "zip")
        options = self.model_dump(exclude_defaults=True, exclude={"format"})
        ExportOptions(path=Path(name), **options)
        return options | {"name": name}


def export(collection: Collection, task: Task, folder: Path, progress: Progress) -> None:
    def refuse(count: int) -> bool:
        task.withheld = count
        return False

    options: dict[str, Any] = {"with_signed_in": refuse} | task.order
    (folder / OUT).mkdir()
    kind, name = options.pop("kind"), options.pop("name")
    done = collection.export(kind, folder / OUT / name, progress=progress, **options)
    task.notes = [f"It has {wording.amounts(kind, done)}."]
    _finish(task, folder / OUT, done, progress)


def pack_project(collection: Collection, task: Task, folder: Path, progress: Progress) -> None:
    options, projects = dict(task.order), collection.projects()
    (folder / OUT).mkdir()
    progress(0, None, "Writing its tables")
    pack = projects.delete if options.pop("delete") else projects.export
    _finish(task, folder / OUT, pack(path=folder / OUT, **options), progress)


def _finish(task: Task, out: Path, done: Exported, progress: Progress) -> None:
    task.notes += [*done.notes, *wording.left_out(done), *wording.gaps(done)]
    if len(made := sorted(out.iterdir())) > 1 or made[0].is_dir():
        paths, name = sorted(out.rglob("*")), task.order["name"].removesuffix(".md")
        with zipfile.ZipFile(out / f"{name}.zip", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for position, path in enumerate(paths):
                progress(position, len(paths), "Packing a zip")
                archive.write(path, path.relative_to(out))
        for path in made:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    [file] = out.iterdir()
    task.file, task.size, task.withheld = file.name, file.stat().st_size, done.withheld
