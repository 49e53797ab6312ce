"""Reading and checking the settings that a run uses, before it starts."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import ByteSize, TypeAdapter
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import is_asyncio_available
from scrapy.utils.reactor import is_reactor_installed
from w3lib.url import file_uri_to_path

from pigcrawl.crawl.job.starting import JobSelector
from pigcrawl.crawl.job.tickets import REFUSAL, Ticket
from pigcrawl.crawl.politeness.throttle import Throttle
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.params import Arguments
from pigcrawl.store.home import Home

logger = logging.getLogger(__name__)

#: Scrapy's settings that are the defaults of our arguments: the argument, and its value where Scrapy's 0 is no limit.
_AS_ARGUMENTS = {
    "DOWNLOAD_DELAY": ("delay", 0),
    "CONCURRENT_REQUESTS_PER_DOMAIN": ("connections", None),
    "DOWNLOAD_TIMEOUT": ("timeout", None),
    "DOWNLOAD_MAXSIZE": ("max_size", 2**60),
    "DEPTH_LIMIT": ("depth", -1),
    "RETRY_TIMES": ("retries", 0),
}


@dataclass(frozen=True)
class Setup:
    """The checked values of the settings that belong to no argument."""

    home: Home
    vault_depth: str | None
    #: None for the mode's own.
    retry_delays: list[float] | None
    min_free: int | None
    throttle: Throttle | None
    selector: JobSelector

    @classmethod
    def read(cls, settings: BaseSettings, scrapyd_id: str | None = None) -> Self:
        """Raises ArgumentError."""
        named = settings.get("PIGCRAWL_HOME")
        if scrapyd_id and not (named or os.environ.get("PIGCRAWL_HOME")):
            raise ArgumentError("on scrapyd, set PIGCRAWL_HOME: in its environment, or as a setting of the job")
        name = ""
        try:
            for name in (name for name in map(str, settings) if name.startswith(("PIGCRAWL_", "AUTOTHROTTLE_"))):
                if name.endswith("_ENABLED"):
                    settings.getbool(name)
                elif name.removeprefix("AUTOTHROTTLE_").lower() in Throttle._fields:
                    settings.getfloat(name)
            given = settings.getlist(name := "PIGCRAWL_RETRY_DELAYS")
            delays = None if settings[name] is None else [float(seconds) for seconds in given if seconds != ""]
            free = settings.get(name := "PIGCRAWL_MIN_FREE")
            min_free = None if free is None else int(TypeAdapter(ByteSize).validate_python(free))
            job = settings.getint(name := "PIGCRAWL_RETRY_JOB")
            resumed = settings.getint(name := "PIGCRAWL_RESUME_JOB")
            ticket = Ticket.parse(sent) if (sent := settings.get(name := "PIGCRAWL_TICKET")) else None
        except ValueError:
            raise _wrong(name, settings[name]) from None
        for feed in settings.getdict("FEEDS"):
            _check_feed(str(feed))
        home, depth = Home.find(named, settings), settings.get("PIGCRAWL_VAULT_DEPTH")
        selector = JobSelector(job, resumed, scrapyd_id, ticket)
        return cls(home, depth, delays, min_free, Throttle.from_settings(settings), selector)


def argument_defaults(settings: BaseSettings) -> dict[str, Any]:
    """The arguments that the user has given as Scrapy settings. Raises ArgumentError."""
    defaults, name = {}, ""
    try:
        for name, (argument, for_zero) in _AS_ARGUMENTS.items():
            # Scrapy's own defaults have the priority 0.
            if settings.getpriority(name) and settings[name] is not None:
                defaults[argument] = settings.getfloat(name) or for_zero
                Arguments.parse({argument: defaults[argument]}, needs_seeds=False)
        return defaults if settings.getbool(name := "RETRY_ENABLED") else defaults | {"retries": 0}
    except (ValueError, ArgumentError):
        raise _wrong(name, settings[name]) from None


@contextmanager
def exit_if_refused() -> Iterator[None]:
    """End the process with a one-line message, if the block finds that the job cannot start."""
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


def _wrong(name: str, value: object) -> ArgumentError:
    return ArgumentError(f"wrong {name} {value!r}: see the settings in docs/scrapy.md")


def _check_feed(uri: str) -> None:
    """Refuse an output file that cannot be written. Scrapy would log a traceback for each item."""
    if urlsplit(uri).scheme not in ("", "file") or "%(" in uri:
        return
    path = Path(file_uri_to_path(uri) if uri.startswith("file:") else uri).absolute()
    nearest = next(part for part in (path, *path.parents) if part.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise ArgumentError(f"cannot write the items to {uri}")
