"""Running a user's own analyser, such as OCR or a captioner, over stored media."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.extract.records.extractors import classes_in, one_line
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import annotations
from pigcrawl.store.vault.vault import Vault

_TYPES = (Type.IMAGE, Type.VIDEO, Type.AUDIO, Type.FILE)


@dataclass(frozen=True)
class Analysis:
    """What an analyser has found in one file."""

    #: Words to find the file by. A form feed separates two pages.
    text: str = ""
    #: On a scale of the analyser's own.
    score: float | None = None


class Analyser(ABC):
    """The base class for a user's analyser of stored files. Subclass it, and give it a `name`."""

    name: str
    #: Change it to have every file analysed again.
    version: str | int = 1
    #: Any of `image`, `video`, `audio` and `file`.
    types: Collection[str] = (Type.IMAGE,)

    @abstractmethod
    def analyse(self, path: Path) -> Analysis | None:
        """Analyse the vault's read-only file, whose extension tells its format. Return None for no result."""


@dataclass(frozen=True)
class Analysed:
    """The counts of one run of an analyser."""

    handled: int
    #: How many files made it raise an exception, and the first such error with its file.
    failed: int
    first_problem: str | None


def run(catalog: Catalog, vault: Vault, analyser: Analyser, progress: Callable[[int, int], None] | None) -> Analysed:
    """Run `analyser` on each file that it has not handled, or has failed on. Each result is committed at once."""
    name, version, types = _checked(analyser)
    backlog = annotations.not_analysed(catalog, name, version, types)
    total, handled, failed, first_problem = len(backlog), 0, 0, None
    for digest in (digest for batch in backlog.batches() for digest in batch):
        try:
            path = vault.path(digest)
        except NotFoundError:
            continue
        result = _analyse_file(analyser, path)
        annotations.save_analysis(catalog, {"sha256": digest, "analyser": name, "version": version, **result})
        if result["problem"]:
            failed, first_problem = failed + 1, first_problem or f"{path}: {result['problem']}"
        else:
            handled += 1
        if progress:
            progress(handled + failed, max(total, handled + failed))
    return Analysed(handled, failed, first_problem)


def load(path: Path) -> list[Analyser]:
    """Return an instance of each analyser that a Python file defines. Raises ArgumentError."""
    try:
        found: list[Analyser] = [each() for each in classes_in(path, Analyser) if not inspect.isabstract(each)]
    except ArgumentError:
        raise
    except Exception as error:
        raise ArgumentError(f"cannot load {path}: {one_line(error)}") from error
    if not found:
        raise ArgumentError(f"{path} has no subclass of pigcrawl.Analyser with a method `analyse`")
    return found


def _checked(analyser: Analyser) -> tuple[str, str, list[str]]:
    if not isinstance(analyser, Analyser):
        raise ArgumentError(f"wrong analyser {analyser!r}: give an instance of a subclass of pigcrawl.Analyser")
    name, kind = getattr(analyser, "name", None), type(analyser).__name__
    if not isinstance(name, str) or not name.replace("-", "_").isidentifier():
        raise ArgumentError(f"{kind} needs a `name` of letters, digits, hyphens and underscores")
    types = [analyser.types] if isinstance(analyser.types, str) else list(analyser.types)
    if not types or not set(types) <= set(_TYPES):
        raise ArgumentError(f"{kind} has wrong `types`: give any of {', '.join(_TYPES)}")
    return name, str(analyser.version), types


def _analyse_file(analyser: Analyser, path: Path) -> dict[str, Any]:
    try:
        said = analyser.analyse(path)
        said = Analysis() if said is None else said
        if not isinstance(said, Analysis) or not isinstance(said.text, str):
            raise TypeError(f"`analyse` gave {said!r:.60}, and not None or an Analysis with a string for its text")
        if said.score is not None and not math.isfinite(said.score):
            raise ValueError(f"the score is {said.score}")
        score = None if said.score is None else float(said.score)
        return {"text": _trimmed(_storable(said.text)), "score": score, "problem": None}
    except (Exception, SystemExit) as error:
        return {"text": "", "score": None, "problem": _storable(one_line(error))}


def _trimmed(text: str) -> str:
    """Strip `text`, but keep the form feeds, which count its pages."""
    return "\f".join(page.strip() for page in text.split("\f")) if text.strip() else ""


def _storable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()
