"""The settings that a run uses, checked before it starts."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import ByteSize, TypeAdapter
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import is_asyncio_available
from scrapy.utils.reactor import is_reactor_installed
from w3lib.url import file_uri_to_path

from pigcrawl.crawl.job.starting import JobSelector
from pigcrawl.crawl.job.tickets import REFUSAL, Ticket
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.store.home import Home

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    home: Home
    #: None for the spider's own.
    retry_delays: list[float] | None
    min_free: int | None
    wish: JobSelector

    @classmethod
    def read(cls, settings: BaseSettings, scrapyd_id: str | None = None) -> Self:
        """Raises ArgumentError."""
        named = settings.get("PIGCRAWL_HOME")
        if scrapyd_id and not (named or os.environ.get("PIGCRAWL_HOME")):
            raise ArgumentError("on scrapyd, set PIGCRAWL_HOME: in its environment, or as a setting of the job")
        name = ""
        try:
            for name in (name for name in map(str, settings) if name.startswith("PIGCRAWL_")):
                if name.endswith("_ENABLED"):
                    settings.getbool(name)
            given = settings.getlist(name := "PIGCRAWL_RETRY_DELAYS")
            delays = None if settings[name] is None else [float(seconds) for seconds in given if seconds != ""]
            free = settings.get(name := "PIGCRAWL_MIN_FREE")
            min_free = None if free is None else int(TypeAdapter(ByteSize).validate_python(free))
            job = settings.getint(name := "PIGCRAWL_RETRY_JOB")
            resumed = settings.getint(name := "PIGCRAWL_RESUME_JOB")
            ticket = Ticket.parse(sent) if (sent := settings.get(name := "PIGCRAWL_TICKET")) else None
        except ValueError:
            raise ArgumentError(f"wrong {name} {settings[name]!r}: see the settings in docs/scrapy.md") from None
        for feed in settings.getdict("FEEDS"):
            _check_feed(str(feed))
        return cls(Home.find(named, settings), delays, min_free, JobSelector(job, resumed, scrapyd_id, ticket))


@contextmanager
def refusing() -> Iterator[None]:
    """End the process with one line, if the block finds that the job cannot start."""
    if is_reactor_installed() and not is_asyncio_available():
        # With such a reactor, Scrapy shows the error only if it happens to collect its garbage.
        logger.critical(why := "pigcrawl needs Scrapy's default TWISTED_REACTOR, for asyncio, and another is installed")
        raise PigcrawlError(why)
    try:
        yield
    except PigcrawlError as error:
        # On scrapyd, standard error does not go to the job's log.
        if any(isinstance(handler, logging.FileHandler) for handler in logging.root.handlers):
            logger.critical("%s%s", REFUSAL, error)
        raise SystemExit(f"{REFUSAL}{error}") from error


def _check_feed(uri: str) -> None:
    """Scrapy finds out only at the first item, and then logs a traceback for each."""
    if urlsplit(uri).scheme not in ("", "file") or "%(" in uri:
        return
    path = Path(file_uri_to_path(uri) if uri.startswith("file:") else uri).absolute()
    nearest = next(part for part in (path, *path.parents) if part.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise ArgumentError(f"cannot write the items to {uri}")
