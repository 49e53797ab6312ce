"""The settings that a run uses, checked before it starts."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import ByteSize, TypeAdapter
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from pigcrawl.errors import ArgumentError


@dataclass(frozen=True)
class Setup:
    retry_delays: list[float]
    min_free: int | None
    #: The job whose failures this run fetches again.
    retried_job: int | None
    #: Of those with the same arguments, the only one that it may resume.
    resumed_job: int | None

    @classmethod
    def read(cls, settings: BaseSettings, *, is_wide: bool) -> Self:
        """Raises ArgumentError."""
        name = ""
        try:
            for name in (name for name in map(str, settings) if name.startswith("PIGCRAWL_")):
                if name.endswith("_ENABLED"):
                    settings.getbool(name)
            given = settings.getlist(name := "PIGCRAWL_RETRY_DELAYS", [1] if is_wide else [0.5, 1.5, 4])
            delays = [float(seconds) for seconds in given if seconds != ""]
            free = settings.get(name := "PIGCRAWL_MIN_FREE")
            min_free = None if free is None else int(TypeAdapter(ByteSize).validate_python(free))
            job = settings.getint(name := "PIGCRAWL_RETRY_JOB")
            resumed = settings.getint(name := "PIGCRAWL_RESUME_JOB")
        except ValueError:
            raise ArgumentError(f"wrong {name} {settings[name]!r}: see the settings in docs/scrapy.md") from None
        for feed in settings.getdict("FEEDS"):
            _check_feed(str(feed))
        return cls(delays, min_free, job or None, resumed or None)


def _check_feed(uri: str) -> None:
    """Scrapy finds out only at the first item, and then logs a traceback for each."""
    if urlsplit(uri).scheme not in ("", "file") or "%(" in uri:
        return
    path = Path(file_uri_to_path(uri) if uri.startswith("file:") else uri).absolute()
    nearest = next(part for part in (path, *path.parents) if part.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise ArgumentError(f"cannot write the items to {uri}")
