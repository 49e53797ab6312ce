"""Changing a project's settings, its arguments, and what it reads at every run. These raise ArgumentError."""

from pathlib import Path
from typing import Any

from pigcrawl.errors import ArgumentError
from pigcrawl.extract.records import extractors
from pigcrawl.jobs.process import checked_mode
from pigcrawl.jobs.projects import running
from pigcrawl.jobs.projects.seeding import SEARCH_OPTIONS
from pigcrawl.params import MODES
from pigcrawl.store.catalog.crawls.projects import Project

# A stand-in seed for checking the arguments, since a project may have no seed yet.
_ANY_SEED = {"url": "localhost"}


def configure(project: Project, given: dict[str, Any]) -> None:
    """Apply the `given` settings and spider arguments. An empty value resets an argument."""
    project.owner = given.pop("owner", None) or project.owner
    if not project.owner.isprintable():
        raise ArgumentError(f"wrong owner {project.owner!r:.80}: give a line of text")
    project.mode = checked_mode(given.pop("mode", None) or project.mode, {})
    if (repeat := given.pop("repeat", None)) not in (None, "", "never", *running.PERIODS):
        raise ArgumentError(f"wrong repeat {repeat!r:.80}: give one of {', '.join(running.PERIODS)}, or never")
    project.repeat = None if repeat in ("", "never") else repeat or project.repeat
    if wrong := given.keys() & {"url", "fresh"}:
        raise ArgumentError(f"a project takes no argument {min(wrong)}")
    has_addon = given.get("addon", project.addon)
    checked = MODES[project.mode].parse(project.arguments | given | _ANY_SEED | {"addon": has_addon and "addon.py"})
    project.arguments = {name: value for name, value in checked.given().items() if name not in ("url", "addon")}
    if given.get("addon"):
        extractors.load(path := Path(given["addon"]).expanduser())
        project.addon = path.read_bytes()
    elif "addon" in given:
        project.addon = None


def sources_to_read(project: Project, given: dict[str, Any], every_run: bool | None) -> dict[str, Any]:
    """Return the seed sources to read now, and update `project.standing`: the ones that every run reads.

    New search words change a standing search even without `every_run`, unless another engine is given.
    """
    if given.get("urls_file"):
        given["urls_file"] = str(Path(given["urls_file"]).expanduser().absolute())
    if every_run and not (given.get("urls_file") or given.get("searxng")):
        raise ArgumentError("--every-run goes with --urls-file or --searxng")
    standing = {} if every_run is False else dict(project.standing)
    is_about_a_search = bool(given.keys() & set(SEARCH_OPTIONS)) and "searxng" not in given
    if is_about_a_search and "searxng" not in standing:
        raise ArgumentError("--search and --search-results go with --searxng")
    lasting = {n: v for n, v in given.items() if every_run or not v or (is_about_a_search and n in SEARCH_OPTIONS)}
    project.standing = {name: value for name, value in (standing | lasting).items() if value}
    if "searxng" not in project.standing:
        project.standing = {name: value for name, value in project.standing.items() if name not in SEARCH_OPTIONS}
    return given | {name: project.standing.get(name) for name in SEARCH_OPTIONS if is_about_a_search}
