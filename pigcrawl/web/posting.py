"""Posted forms: their fields and files, how large they may be, and a second click on the same button."""

import threading
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Annotated

from cachetools import LRUCache
from fastapi import Depends, Request
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile

from pigcrawl.errors import ArgumentError
from pigcrawl.jobs.uploads import Upload, safe_name
from pigcrawl.seeds.lists.list_file import MAX_LIST_BYTES

MIB = 2**20
#: The most bytes of a body that has no file.
MAX_BODY = MIB
#: The most bytes of a file, by the name of its field.
MAX_FILES = {"picture": 32 * MIB, "urls_file": MAX_LIST_BYTES, "cookies": 10 * MIB, "warc": 2048 * MIB}

_NOUNS = {"picture": "a picture", "urls_file": "a list", "cookies": "cookies", "warc": "a WARC"}
_DOUBLE_CLICK_SECONDS = 0.8


def max_body(*files: str) -> int:
    """The limit for a route whose form has these file fields."""
    return MAX_BODY + sum(MAX_FILES[name] for name in files)


def limit_in_words(name: str) -> str:
    return f"{MAX_FILES[name] // MIB:,} MiB"


def limits_in_words() -> str:
    files = ", ".join(f"{limit_in_words(name)} for {noun}" for name, noun in _NOUNS.items())
    return f"the request is too large: the limit is {files}, and {MAX_BODY // MIB} MiB for all else"


@dataclass
class PostedForm:
    """The content of a form, without the file fields that were left empty."""

    path: str
    fields: dict[str, str]
    files: dict[str, UploadFile]

    def file(self, name: str) -> UploadFile | None:
        """Raises ArgumentError if it is past its limit."""
        if (found := self.files.get(name)) and (found.size or 0) > MAX_FILES[name]:
            raise ArgumentError(f"wrong {name}: give a file of up to {limit_in_words(name)}")
        return found

    def uploads(self, *names: str) -> dict[str, Upload]:
        """Copies of the files, which are all in fields with these `names`. Raises ArgumentError."""
        if others := self.files.keys() - set(names):
            raise ArgumentError(f"wrong {min(others)}: this takes no such file")
        files = {name: file for name in names if (file := self.file(name))}
        return {name: Upload(safe_name(file.filename or ""), file.file) for name, file in files.items()}


async def _posted(request: Request) -> AsyncIterator[PostedForm]:
    async with request.form(max_files=len(MAX_FILES)) as form:
        fields = {name: value for name, value in form.items() if isinstance(value, str)}
        fields = {name: value if name.startswith("password") else value.strip() for name, value in fields.items()}
        files = {name: value for name, value in form.items() if isinstance(value, UploadFile) and value.filename}
        yield PostedForm(f"{request.url.path}?{request.url.query}", fields, files)


Posted = Annotated[PostedForm, Depends(_posted)]


class Clicks:
    """A browser sends a form twice for a double click, and shows only the second response."""

    def __init__(self) -> None:
        self._changed, self._under_way = threading.Condition(), set[object]()
        # For a form: where it led, and the time until which the same form is no new request.
        self._done = LRUCache[object, tuple[str, float]](100)

    def once(self, form: PostedForm, act: Callable[[], str]) -> RedirectResponse:
        """Call `act` and redirect to the URL that it returns, unless the same form has just done so."""
        files = ((file.filename, file.size) for file in form.files.values())
        # A field may have a password, so only a hash is kept.
        arrived, digest = time.monotonic(), hash((form.path, *form.fields.items(), *files))
        with self._changed:
            self._changed.wait_for(lambda: digest not in self._under_way)
            place, until = self._done.get(digest, ("", 0))
            if arrived < until:
                return RedirectResponse(place, 303)
            self._under_way.add(digest)
        try:
            place, until = act(), max(time.monotonic(), arrived + _DOUBLE_CLICK_SECONDS)
        finally:
            with self._changed:
                self._done[digest] = place, until
                self._under_way.remove(digest)
                self._changed.notify_all()
        return RedirectResponse(place, 303)
