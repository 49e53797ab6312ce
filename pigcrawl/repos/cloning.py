"""Clones or updates a repository, with whichever tool it needs."""

import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pigcrawl.extract.urls.repositories import Repository
from pigcrawl.repos.fossil import Fossil
from pigcrawl.repos.git import Git
from pigcrawl.repos.mercurial import Mercurial
from pigcrawl.repos.subversion import Subversion
from pigcrawl.repos.tool import Tool, ToolError

TOOLS: dict[str, type[Tool]] = {tool.kind: tool for tool in (Git, Mercurial, Subversion, Fossil)}

_MARKS = {"git": (".git", "objects"), "hg": (".hg",), "svn": ("db/uuid",)}


class MissingToolError(ToolError):
    """The tool that a repository needs is not installed."""

    pass


def existing(repository: Repository, folder: Path, timeout: float, *, is_insecure: bool) -> Tool | None:
    """The clone under `folder`, if there is one."""
    kinds = (kind for kind in _kinds(repository) if (folder / kind).exists() and TOOLS[kind].program())
    return next((TOOLS[kind](repository, folder / kind, timeout, is_insecure) for kind in kinds), None)


async def clone(repository: Repository, folder: Path, timeout: float, *, is_insecure: bool) -> Tool:
    """Pull into the clone under `folder`, or make one. Where the URL does not tell the kind, each tool tries.

    A clone that cannot be pulled into, such as after a kill, is replaced only once a new one is complete.
    """
    kinds, errors = _kinds(repository), []
    if old := existing(repository, folder, timeout, is_insecure=is_insecure):
        try:
            await old.pull()
            return old
        except ToolError:
            kinds = [old.kind]
    for kind in (kind for kind in kinds if TOOLS[kind].program()):
        tool = TOOLS[kind](repository, folder / "new", timeout, is_insecure)
        shutil.rmtree(tool.folder, ignore_errors=True)
        tool.folder.mkdir(parents=True)
        try:
            await tool.pull()
        except ToolError as error:
            errors.append(str(error))
            shutil.rmtree(tool.folder)
            continue
        shutil.rmtree(folder / kind, ignore_errors=True)
        return replace(tool, folder=tool.folder.rename(folder / kind))
    missing = [f"{kind} is not installed: {TOOLS[kind].installation()}" for kind in kinds if not TOOLS[kind].program()]
    raise (ToolError if errors else MissingToolError)("; ".join([*errors, *missing]))


def _kinds(repository: Repository) -> list[str]:
    if repository.kind:
        return [repository.kind]
    if not repository.address.startswith("file:"):
        return list(TOOLS)
    path = Path(url2pathname(urlsplit(repository.address).path))
    if path.is_file():
        return ["fossil"]
    for kind, marks in _MARKS.items():
        # A Subversion URL may name a folder within its repository.
        folders = (path, *path.parents) if kind == "svn" else (path,)
        if any((folder / mark).exists() for folder in folders for mark in marks):
            return [kind]
    raise ToolError("there is no repository there")
