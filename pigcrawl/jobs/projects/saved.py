"""The Python interface to a collection's projects."""

import getpass
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pigcrawl import modes
from pigcrawl.errors import ArgumentError, BusyError, PigcrawlError
from pigcrawl.export.orders import Exported
from pigcrawl.jobs.process import Listener, as_nodes, checked_mode
from pigcrawl.jobs.projects import configuring, running
from pigcrawl.jobs.projects.seeding import SEARCH_OPTIONS, SeedEditor
from pigcrawl.store.catalog.catalog import Catalog, now, timestamp
from pigcrawl.store.catalog.crawls import claims, jobs, projects
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.crawls.projects import Project, ProjectSeed
from pigcrawl.store.catalog.reports import report
from pigcrawl.store.vault.vault import Vault

_NAME = re.compile(r"\w[\w .-]{0,63}(?<! )")


class Projects:
    """The saved crawls of one collection."""

    def __init__(self, catalog: Catalog, vault: Vault) -> None:
        self._catalog, self._vault = catalog, vault

    def create(self, name: str, *url: str, mode: str | None = None, **changes: Any) -> list[str]:
        """Save a new project. It takes the same `changes` as `set`, and returns notes for the user, a line each."""
        if not _NAME.fullmatch(name):
            raise ArgumentError(f"wrong name {name!r:.80}: give up to 64 letters, digits, spaces, dots and hyphens")
        mode = checked_mode(mode, {**changes, "url": url})
        with running.claimed(self._catalog, name):
            if any(project["name"] == name for project in self.list()):
                raise PigcrawlError(f"there is a project {name} already: `pigcrawl project set` changes it")
            project = Project(name, changes.pop("owner", None) or _user(), mode)
            return self._change(project, [], add=[*url, *changes.pop("add", ())], **changes)

    def set(self, name: str, **changes: Any) -> list[str]:
        """Apply all of the `changes`, or none. They are the options of `pigcrawl project set`.

        With `forget_files`, the rows of a new `urls_file` replace those of all earlier files.
        """
        with running.claimed(self._catalog, name):
            with self._catalog.reading() as connection:
                project, seeds = projects.find(connection, name), projects.seeds_of(connection, name)
            return self._change(project, seeds, **changes)

    def show(self, name: str) -> dict[str, Any]:
        """The project's settings, its `seeds`, and the rows of its `jobs`."""
        from pigcrawl.jobs.projects.packing import sources

        return self._row(self._find(name)) | {"seeds": sources(self._catalog, name), "jobs": self._runs(name)}

    def start(
        self,
        name: str,
        *,
        settings: Mapping[str, Any] | None = None,
        listener: Listener | None = None,
        scrapyd: str | Sequence[str] = (),
    ) -> Job:
        """Resume the project's stopped job of this period, or else run a new one. Returns the job when it ends."""
        ended = running.run(self._catalog, name, settings, listener, as_nodes(scrapyd), only_if_due=False)
        assert ended
        return Job(**ended["job"])

    def run_due(
        self,
        *,
        settings: Mapping[str, Any] | None = None,
        listener: Listener | None = None,
        scrapyd: str | Sequence[str] = (),
    ) -> Iterator[tuple[str, Job | PigcrawlError]]:
        """Run the due projects in turn. Yields each name with its job, or with the error that kept it from running."""
        for name in (project["name"] for project in self.list() if project["is_due"]):
            try:
                if ended := running.run(self._catalog, name, settings, listener, as_nodes(scrapyd), only_if_due=True):
                    yield name, Job(**ended["job"])
            except BusyError:
                continue
            except PigcrawlError as error:
                yield name, error

    def stop(self, name: str) -> Job:
        """Stop the project's job. `run_due` then waits for the next period, and `start` resumes the job."""
        last = self.last_job(name)
        if last.status == "running":
            with self._catalog.writing() as connection:
                projects.hold(connection, last.id)
        return claims.stop(self._catalog, last.id)

    def last_job(self, name: str) -> Job:
        if last := running.last_job(self._catalog, self._find(name).name):
            return last
        raise PigcrawlError(f"project {name} has not run yet")

    def export(
        self,
        name: str,
        path: str | os.PathLike[str] | None = None,
        *,
        format: str = "json",
        force: bool = False,
        with_signed_in: bool = False,
    ) -> Exported:
        """Write the results, sources and logs into a zip. By default it is named for the project and the time."""
        from pigcrawl.jobs.projects.packing import pack

        if format not in ("json", "csv"):
            raise ArgumentError(f"wrong format {format!r}: give json or csv")
        place = Path(path or ".").expanduser().resolve()
        place = place / f"{name}-{now():%Y-%m-%d-%H%M%S}.zip" if place.is_dir() else place
        if place.suffix.lower() != ".zip":
            raise ArgumentError(f"wrong name {place.name}: give one that ends in .zip")
        project = self._find(name)
        facts: dict[str, Any] = self._row(project) | {"jobs": self._runs(name)}
        # An export must not reveal a path on the user's machine.
        facts["arguments"].pop("cookies", None)
        if file := project.standing.get("urls_file"):
            facts["every_run"] = project.standing | {"urls_file": Path(file).name}
        how = {"force": force, "with_signed_in": with_signed_in}
        return pack(self._catalog, self._vault, project, facts, place, f".{format}", **how)

    def delete(self, name: str, path: str | os.PathLike[str] | None = None, **how: Any) -> Exported:
        """Export the project, and only then delete it. Its jobs stay in the collection."""
        with running.claimed(self._catalog, name):
            done = self.export(name, path, **how)
            with self._catalog.writing() as connection:
                projects.remove(connection, name)
            shutil.rmtree(running.folder(self._catalog.home, name), ignore_errors=True)
        return done

    def _find(self, name: str) -> Project:
        with self._catalog.reading() as connection:
            return projects.find(connection, name)

    def _change(
        self,
        project: Project,
        seeds: Sequence[ProjectSeed],
        *,
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        expand: bool = False,
        every_run: bool | None = None,
        forget_files: bool = False,
        **given: Any,
    ) -> list[str]:
        add, remove = (words.split() if isinstance(words, str) else words for words in (add, remove))
        sources = {name: given.pop(name) for name in ("urls_file", *SEARCH_OPTIONS) if name in given}
        configuring.configure(project, given)
        seeding = SeedEditor(project, seeds)
        if forget_files or ("urls_file" in sources and not sources["urls_file"]):
            seeding.forget_files()
        seeding.read(configuring.sources_to_read(project, sources, every_run))
        if expand:
            seeding.notes.append(f"New seeds from the last results: {seeding.extend(self._results(project)):,}.")
        for written in remove:
            seeding.remove(written)
        for written in add:
            seeding.add(written)
        with self._catalog.writing() as connection:
            projects.save(connection, project, seeding.seeds)
        return seeding.notes

    def _results(self, project: Project) -> Sequence[ProjectSeed]:
        if (traits := modes.traits(project.mode)).has_list or traits.has_repositories:
            raise ArgumentError(f"--expand makes a seed of each page, which does not suit the {project.mode} spider")
        last = self.last_job(project.name)
        with self._catalog.reading() as connection:
            found = report.kept_page_urls(connection, last.id)
        return [ProjectSeed(url, None, "automatic", f"job {last.id}") for url in found]

    def _runs(self, name: str) -> list[dict[str, Any]]:
        with self._catalog.reading() as connection:
            own = projects.jobs_of(connection, name)
        rows = (jobs.find(self._catalog, job).row() for job in own)
        keys = ("id", "mode", "status", "counts", "started_at", "finished_at")
        return [{key: row[key] for key in keys} for row in rows]

    def _row(self, project: Project) -> dict[str, Any]:
        last = running.last_job(self._catalog, project.name)
        return {name: getattr(project, name) for name in ("name", "owner", "mode", "arguments", "repeat")} | {
            "has_addon": bool(project.addon),
            "every_run": project.standing,
            "created_at": timestamp(project.created_at),
            "job": last and last.id,
            "status": last.status if last else "new",
            "is_due": running.is_due(project, last),
        }

    def list(self, owner: str | None = None) -> Sequence[dict[str, Any]]:
        with self._catalog.reading() as connection:
            found = projects.listed(connection)
        return [self._row(each) for each in found if owner is None or each.owner.casefold() == owner.casefold()]


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise ArgumentError("this user has no name: give --owner") from None
