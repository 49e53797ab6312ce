"""Loads and runs an extractor: a user's `FileExtractor` file, which adds fields to each page's record."""

import importlib.util
import io
import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pigcrawl.errors import ArgumentError

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

_PREFIX = "_extract_"
#: An extractor may replace `title`, `zipcode` and `address`, but not the fields that give a record's owner and source.
_RESERVED = frozenset(
    {"domain", "identifier", "level", "website", "url", "date", "path", "job", "text", "errors", "gone"}
    | {"status", "reason", "pages", "moved_to", "failed_pages", "language", "page_type", "other"}
    | {"query", "matched", "matched_in", "snippet", "referrer", "linked_from", "outlinks", "cited_domains"}
)
#: The limit on wall-clock time for one field of one page.
SECONDS = 20.0


class TooSlow(BaseException):
    """An extractor took too long. It is a BaseException, so that the extractor's own `except Exception` misses it."""


class FileExtractor:
    """The base class of a user's extractor. Each method `_extract_<name>(self)` adds the field `<name>` to a record."""

    def __init__(self, html: str, text: str, metadata: dict[str, Any]) -> None:
        self.html = html
        #: All visible text, with one line for each block element.
        self.text = text
        #: The record so far.
        self.metadata = metadata

    @cached_property
    def soup(self) -> "BeautifulSoup":
        from bs4 import BeautifulSoup

        return BeautifulSoup(self.html, "lxml")


def classes_in(path: Path, base: type) -> list[type]:
    """Run a user's Python file, and return the subclasses of `base` that it defines. Raises ArgumentError."""
    spec = importlib.util.spec_from_file_location(f"pigcrawl_user_{path.stem}", path)
    if not path.is_file() or not spec or not spec.loader:
        raise ArgumentError(f"{path} is no Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Let the file import its neighbours, as it could if Python ran it as a script.
    sys.path.insert(0, str(path.parent.absolute()))
    try:
        # Compile it here: the loader would reuse stale bytecode if an edit kept the size and the time to the second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise ArgumentError(f"cannot load {path}: {one_line(error)}") from error
    own = (each for each in vars(module).values() if isinstance(each, type) and each.__module__ == spec.name)
    return [each for each in dict.fromkeys(own) if issubclass(each, base)]


def load(path: Path) -> type[FileExtractor]:
    """The one extractor class in a user's file. Raises ArgumentError."""
    found = classes_in(path.expanduser(), FileExtractor)
    found = [each for each in found if not any(other is not each and issubclass(other, each) for other in found)]
    if len(found) != 1 or not (names := field_names(found[0])):
        raise ArgumentError(f"{path} must have one subclass of pigcrawl.FileExtractor, with methods `{_PREFIX}<name>`")
    if taken := [name for name in names if is_reserved(name)]:
        raise ArgumentError(f"{path} has a method {_PREFIX}{taken[0]}, but that field is pigcrawl's: rename it")
    return found[0]


def is_reserved(name: str) -> bool:
    """Whether the name belongs to one of pigcrawl's own columns in a table of pages."""
    return name.lower() in _RESERVED or name.startswith("meta_")


def field_names(cls: type[FileExtractor]) -> list[str]:
    names = (name for name in dir(cls) if name.startswith(_PREFIX) and callable(getattr(cls, name)))
    return [name.removeprefix(_PREFIX) for name in names if name != _PREFIX]


_loaded = cache(load)


def as_json(value: object) -> Any:
    """A value from a user's code, in a form that can be stored as JSON. NaN and infinity become None."""
    return json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)


def apply(path: Path, html: str, text: str, record: dict[str, Any]) -> dict[str, Any]:
    """Run the extractor on a page, in a worker process. A field that fails is None, and `errors` says why."""
    cls, extractor = _loaded(path), None
    fields: dict[str, Any] = {}
    errors = {}
    for name in field_names(cls):
        try:
            with _unattended():
                extractor = extractor or cls(html, text, json.loads(json.dumps(record)))
                value = getattr(extractor, _PREFIX + name)()
            fields[name] = extractor.metadata[name] = as_json(value)
        except (Exception, SystemExit, TooSlow) as error:
            fields[name], errors[name] = None, one_line(error)[:500]
    return fields | ({"errors": errors} if errors else {})


@contextmanager
def _unattended() -> Iterator[None]:
    """Run code that might wait for ever on the network or the keyboard, with a time limit and an empty stdin."""

    def interrupt(*_: object) -> None:
        raise TooSlow(f"it took over {SECONDS:g} s")

    before, keyboard, sys.stdin = signal.signal(signal.SIGALRM, interrupt), sys.stdin, io.StringIO()
    signal.setitimer(signal.ITIMER_REAL, SECONDS, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
        sys.stdin = keyboard


def one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


def _plain(value: object) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if hasattr(value, "__next__") else str(value)  # type: ignore[call-overload]
