"""The secrets in the cookie files that jobs were given, as far as those files are still there."""

from contextlib import suppress
from pathlib import Path

from pigcrawl.crawl.auth.cookiefile import CookieFile
from pigcrawl.errors import ArgumentError
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import jobs


def known_secrets(catalog: Catalog) -> set[str]:
    found: set[str] = set()
    for job in jobs.listed(catalog):
        if not job.traits.has_repositories and (path := Path(job.options.get("cookies", ""))).is_file():
            with suppress(ArgumentError):
                found.update(CookieFile(path, job.seeds).secrets)
    return found
