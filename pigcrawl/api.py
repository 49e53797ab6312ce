"""The Python interface to a collection."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from sqlalchemy import Row

from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.extract import inline, urls
from pigcrawl.items import Type
from pigcrawl.search.index import Index
from pigcrawl.search.results import Result
from pigcrawl.store import addresses, captures, jobs, summary, verify
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.home import Home
from pigcrawl.store.jobs import Job
from pigcrawl.store.vault import Vault


class Collection:
    """The collection in the folder `home`; by default, the one that the commands use.

    The first crawl makes it. Every error that a user can put right is a PigcrawlError.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self.home = Home.find(home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if catalog := self.__dict__.pop("_catalog", None):
            catalog.close()

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self.home)

    @cached_property
    def vault(self) -> Vault:
        with storage_errors(self.home):
            return Vault(self.home.vault)

    def crawl(
        self,
        *url: str,
        mode: str = "site",
        settings: Mapping[str, Any] | None = None,
        progress: Callable[[dict[str, int]], None] | None = None,
        **arguments: Any,
    ) -> Job:
        """Run a spider with these `arguments` and Scrapy `settings`, and return the job when it has ended.

        It runs in a process of its own, so this works any number of times, and within an event loop such as a
        notebook's. `progress` is called with the job's counts. An interrupt leaves the job `stopped`.
        """
        from pigcrawl.jobs.process import Event, run_crawl

        def listener(event: Event) -> None:
            if progress and event["event"] == "progress":
                progress(event["counts"])

        return Job(**run_crawl(self.home, mode, {"url": url, **arguments}, settings or {}, listener)["job"])

    def search(self, query: str, *, type: str | None = None, limit: int = 20) -> list[Result]:
        """The best results, best first. No query is an error."""
        if type is not None and type not in list(Type):
            raise ArgumentError(f"wrong type {type!r}: give one of {', '.join(Type)}")
        if limit < 1:
            raise ArgumentError(f"wrong limit {limit}: give 1 or more")
        return Index(self._catalog).search(query, type, limit)

    def path(self, url: str) -> Path:
        """The vault's file with the latest good copy of `url`, or of where it redirects."""
        return self._path(self._capture(url))

    def text(self, url: str, form: Literal["text", "main", "markdown"] = "text") -> str:
        """A page's visible text, its main text, or its Markdown."""
        if form not in ("text", "main", "markdown"):
            raise ArgumentError(f"wrong form {form!r}: give text, main or markdown")
        capture = self._capture(url)
        if capture.text is None:
            raise NotFoundError(f"{url} is of the type {capture.type}, and has no text")
        stored = {"text": capture.text, "main": capture.main_text, "markdown": capture.markdown}[form]
        if stored is not None or capture.type != Type.PAGE:
            return str(capture.text if stored is None else stored)
        from pigcrawl.extract import readable

        extract = readable.main_text if form == "main" else readable.markdown
        return extract(self._path(capture).read_bytes(), capture.url, dict(capture.headers).get("Content-Type", ""))

    def file(self, digest: str) -> captures.StoredFile:
        """The facts and the sightings of the file with this SHA-256 or MD5."""
        with self._catalog.reading() as connection:
            if found := captures.stored_file(connection, digest.lower()):
                return found
        raise NotFoundError(f"the collection has no file {digest}")

    def jobs(self) -> list[Job]:
        """Every job, oldest first."""
        return jobs.listed(self._catalog)

    def report(self, job: int | None = None) -> Iterator[dict[str, Any]]:
        """Yield a row for each address that the job met. The default is the latest job."""
        job_id = jobs.find(self._catalog, job).id
        with self._catalog.reading() as connection:
            yield from addresses.report(connection, job_id)

    def summary(self, job: int | None = None) -> list[str]:
        """The job's result, in lines for a person."""
        return summary.lines(self._catalog, jobs.find(self._catalog, job))

    def verify(self) -> Iterator[verify.Damage]:
        """Re-hash every stored file, check both databases, and yield what is damaged."""
        yield from verify.damage(self._catalog, self.vault)
        if Index(self._catalog).is_corrupt():
            yield verify.Damage("corrupt", str(self.home.index))

    def reindex(self) -> int:
        """Make the search index anew from the catalog. Returns how many things it holds."""
        return Index(self._catalog).rebuild()

    def _capture(self, written: str) -> Row[Any]:
        forms = [written] if "://" in written else [f"https://{written}", f"http://{written}"]
        with self._catalog.reading() as connection:
            for form in forms:
                url = form if inline.is_inline(form) else urls.resolve(form, form)
                if url and (capture := captures.landing(connection, url)):
                    return capture
        raise NotFoundError(f"the collection has no copy of {written}")

    def _path(self, capture: Row[Any]) -> Path:
        if not capture.sha256 or not self.vault.exists(capture.sha256):
            raise NotFoundError(f"the collection knows {capture.url}, but the vault does not have its bytes")
        return self.vault.path(capture.sha256)
