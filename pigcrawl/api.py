"""The Python interface to a collection."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from sqlalchemy import Connection, Row

from pigcrawl.browser.shelf import RENDERED
from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.extract import inline, repositories, urls
from pigcrawl.items import Type
from pigcrawl.search.index import Index
from pigcrawl.search.results import Result
from pigcrawl.store import captures, feeds, history, jobs, purge, report, screenshots, summary, trees, verify
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.history import Change
from pigcrawl.store.home import Home
from pigcrawl.store.jobs import Job
from pigcrawl.store.purge import Purge
from pigcrawl.store.vault import Vault
from pigcrawl.store.verify import Finding

Progress = Callable[[dict[str, int]], None] | None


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
        mode: str | None = None,
        settings: Mapping[str, Any] | None = None,
        progress: Progress = None,
        **arguments: Any,
    ) -> Job:
        """Run a spider with these `arguments` and Scrapy `settings`, and return the job when it has ended.

        The `mode` is `site`, or `repo` for a repository's address. It runs in a process of its own, so this works any
        number of times, and within an event loop such as a notebook's. `progress` is called with the job's counts. An
        interrupt leaves the job `stopped`.
        """
        from pigcrawl.jobs.process import run_crawl

        return Job(**run_crawl(self.home, mode, {"url": url, **arguments}, settings or {}, _listener(progress))["job"])

    def retry(
        self, job: int, *, settings: Mapping[str, Any] | None = None, progress: Progress = None, **arguments: Any
    ) -> Job:
        """Like `crawl`, but fetch only what the job failed to get, and what that leads to."""
        from pigcrawl.jobs.retry import run_retry

        return Job(**run_retry(self.home, job, arguments, settings or {}, _listener(progress))["job"])

    def stop(self, job: int) -> Job:
        """Stop a job that any process is running, and return it once it has."""
        return jobs.stop(self._catalog, job)

    def search(self, query: str, *, type: str | None = None, limit: int = 20) -> list[Result]:
        """The best results, best first. No query is an error."""
        if type is not None and type not in list(Type):
            raise ArgumentError(f"wrong type {type!r}: give one of {', '.join(Type)}")
        if limit < 1:
            raise ArgumentError(f"wrong limit {limit}: give 1 or more")
        return Index(self._catalog).search(query, type, limit)

    def path(
        self,
        url: str,
        form: Literal["raw", "rendered", "screenshot"] = "raw",
        *,
        job: int | None = None,
        capture: int | None = None,
    ) -> Path:
        """The vault's file for `url`, or for where it redirects: the latest good copy, a `job`'s, or one `capture`."""
        found = self._capture(url, job, capture)
        if form not in ("raw", "rendered", "screenshot"):
            raise ArgumentError(f"wrong form {form!r}: give raw, rendered or screenshot")
        digest = found.rendered if form == "rendered" else None
        if form == "screenshot":
            with self._catalog.reading() as connection:
                digest = screenshots.of_capture(connection, found.id)
        if form != "raw" and not digest:
            raise NotFoundError(f"{url} {'was not rendered' if form == 'rendered' else 'has no screenshot'}")
        return self._path(found, digest)

    def text(
        self,
        url: str,
        form: Literal["text", "main", "markdown"] = "text",
        *,
        job: int | None = None,
        capture: int | None = None,
    ) -> str:
        """A page's visible text, its main text, or its Markdown."""
        if form not in ("text", "main", "markdown"):
            raise ArgumentError(f"wrong form {form!r}: give text, main or markdown")
        found = self._capture(url, job, capture)
        if found.text is None:
            raise NotFoundError(f"{url} is of the type {found.type}, and has no text")
        stored = {"text": found.text, "main": found.main_text, "markdown": found.markdown}[form]
        if stored is not None or found.type != Type.PAGE:
            return str(found.text if stored is None else stored)
        from pigcrawl.extract import readable

        extract = readable.main_text if form == "main" else readable.markdown
        content_type = RENDERED if found.rendered else dict(found.headers).get("Content-Type", "")
        return extract(self._path(found, found.rendered).read_bytes(), found.url, content_type)

    def take_screenshots(
        self, job: int | None = None, *, viewport: str | None = None, progress: Callable[[int, int], None] | None = None
    ) -> dict[str, int]:
        """Take those that the job's pages lack, with no network. Returns how many are `taken`, `owed` and `failed`."""
        from pigcrawl.jobs.screenshots import add_screenshots

        return add_screenshots(self._catalog, self.vault, jobs.find(self._catalog, job), viewport, progress)

    def history(self, url: str) -> list[dict[str, Any]]:
        """A row for each capture of `url`, oldest first."""
        with self._catalog.reading() as connection:
            return history.of_address(connection, _spelling(connection, url))

    def diff(self, job: int | None = None) -> Iterator[Change]:
        """Yield what the job found new, changed or gone. The default is the latest job."""
        job_id = jobs.find(self._catalog, job).id
        with self._catalog.reading() as connection:
            yield from history.changes(connection, job_id)

    def text_changes(self, url: str, *, job: int | None = None) -> list[str]:
        """A unified diff from the copy before. The copy after is the latest, or the one that `job` saw."""
        new = self._capture(url, job, None)
        with self._catalog.reading() as connection:
            old = history.copy_before(connection, new)
        if new.text is None or old is None:
            raise NotFoundError(f"{url} has no {'text' if new.text is None else 'earlier copy'} to compare")
        return history.text_changes(old, new) if job in (None, new.made_by) else []

    def file(self, digest: str) -> captures.StoredFile:
        """The facts and the sightings of the file with this SHA-256 or MD5."""
        with self._catalog.reading() as connection:
            if found := captures.stored_file(connection, digest.lower()):
                return found
        raise NotFoundError(f"the collection has no file {digest}")

    def feeds(self) -> list[dict[str, Any]]:
        """The feeds and sitemaps that are remembered, each with its `site`, `url`, `kind` and any `problem`."""
        with self._catalog.reading() as connection:
            return feeds.remembered(connection)

    def entries(self) -> Iterator[dict[str, Any]]:
        """Yield what feeds have said about the pages and files that they led to, newest first."""
        with self._catalog.reading() as connection:
            yield from feeds.fetched_entries(connection)

    def jobs(self) -> list[Job]:
        """Every job, oldest first."""
        return jobs.listed(self._catalog)

    def report(self, job: int | None = None) -> Iterator[dict[str, Any]]:
        """Yield a row for each address that the job met. The default is the latest job."""
        job_id = jobs.find(self._catalog, job).id
        with self._catalog.reading() as connection:
            yield from report.rows(connection, job_id)

    def summary(self, job: int | None = None) -> list[str]:
        """The job's result, in lines for a person."""
        return summary.lines(self._catalog, jobs.find(self._catalog, job))

    def purge(self, job: int, *, keep_data: bool = False, dry_run: bool = False) -> Purge:
        """Delete the job, and unless `keep_data` what no other job refers to. Returns how much that is."""
        found = jobs.find(self._catalog, job)
        if dry_run:
            return purge.plan(self._catalog, found.id, keep_data=keep_data)
        deleted = purge.purge(self._catalog, self.vault, found.id, keep_data=keep_data)
        with storage_errors(self.home):
            for repository in filter(None, map(repositories.parse, found.seeds if found.mode == "repo" else ())):
                trees.forget(self._catalog, self.vault, repository)
        Index(self._catalog).forget_the_deleted()
        return deleted

    def verify(self, *, repair: bool = False) -> Iterator[Finding]:
        """Re-hash every stored file, check the catalog and the index against them, and yield what is wrong."""
        for finding in verify.check(self._catalog, self.vault, repair=repair):
            yield finding
            if finding.problem == "corrupt":
                return
        index, name = Index(self._catalog), str(self.home.index)
        found = [Finding("corrupt", name)] if index.is_corrupt() else [Finding("stale", name, u) for u in index.stale()]
        if found and repair:
            index.rebuild()
            found = [found[0]._replace(url=None, repair="rebuilt")]
        yield from found

    def reindex(self) -> int:
        """Make the search index anew from the catalog. Returns how many things it holds."""
        return Index(self._catalog).rebuild()

    def _capture(self, written: str, job: int | None, capture: int | None) -> Row[Any]:
        job_id = None if job is None else jobs.find(self._catalog, job).id
        with self._catalog.reading() as connection:
            url = _spelling(connection, written)
            found = captures.landing(connection, url, job_id) if capture is None else history.by_id(connection, capture)
        if capture is not None and not (found and found.url == url and found.type):
            raise NotFoundError(f"capture {capture} is not a copy of {written}")
        if found is None:
            raise NotFoundError(f"{f'job {job}' if job else 'the collection'} has no copy of {written}")
        return found

    def _path(self, capture: Row[Any], digest: str | None) -> Path:
        digest = digest or capture.sha256
        if not digest or not self.vault.exists(digest):
            raise NotFoundError(f"the collection knows {capture.url}, but the vault does not have its bytes")
        return self.vault.path(digest)


def _spelling(connection: Connection, written: str) -> str:
    for form in [written] if "://" in written else [f"https://{written}", f"http://{written}"]:
        url = form if inline.is_inline(form) or form.startswith(repositories.SCHEME) else urls.resolve(form, form)
        if url and (known := captures.spelling(connection, url)):
            return known
    raise NotFoundError(f"the collection has no copy of {written}")


def _listener(progress: Progress) -> Callable[[dict[str, Any]], None]:
    def listen(event: dict[str, Any]) -> None:
        if progress and event["event"] == "progress":
            progress(event["counts"])

    return listen
