"""Calling what a user's subclass adds to a spider. Its mistakes cost no page."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from scrapy.http import HtmlResponse, Response, TextResponse

from pigcrawl.extract.html.text import decode
from pigcrawl.extract.records.extractors import as_json, one_line
from pigcrawl.items import OF_THE_PIPELINES

logger = logging.getLogger(__name__)

_RESERVED = {"url", "type", "sightings", *OF_THE_PIPELINES}


class Hooks:
    """`note` adds a line to the job's summary."""

    def __init__(
        self,
        follows: Callable[[str], bool],
        fields: Callable[[TextResponse], Mapping[str, Any]],
        note: Callable[[str], None],
    ) -> None:
        self._follows, self._fields, self._note = follows, fields, note
        self._failed: set[str] = set()

    def follows(self, url: str) -> bool:
        try:
            return self._follows(url)
        except Exception as error:
            self._report("follows", url, error)
            return True

    def fields(self, response: Response, content_type: str) -> Any:
        # Scrapy would guess the encoding in another way than the one that gave the page's text.
        _, text = decode(response.body, content_type, response.url)
        try:
            found = dict(self._fields(response.replace(cls=HtmlResponse, body=text, encoding="utf-8")))
            if taken := found.keys() & _RESERVED:
                raise ValueError(f"the field {min(taken)} is pigcrawl's")
            return as_json(found)
        except Exception as error:
            self._report("fields", response.url, error)
            return {}

    def _report(self, name: str, url: str, error: Exception) -> None:
        if name not in self._failed:
            self._failed.add(name)
            logger.error("%s() failed on %s", name, url, exc_info=error)
            self._note(f"The spider's {name}() failed, first on {url} ({one_line(error)}).")
