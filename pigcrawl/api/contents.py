"""Reading what a collection holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pigcrawl.api.base import CollectionBase
from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.export.orders import PASSAGE_SIZE, checked_size
from pigcrawl.extract import packed
from pigcrawl.extract.html import inline
from pigcrawl.extract.urls import repositories, routes
from pigcrawl.store.catalog.catalog import CatalogRow, Connection
from pigcrawl.store.catalog.content import captures, feeds, history
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.reports import report, summary
from pigcrawl.store.catalog.reports.diffs import Change, Comparison
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.store.wording import TEXT_PROBLEMS

if TYPE_CHECKING:
    from pigcrawl.extract.readable.passages import Passage, Stored


class Contents(CollectionBase):
    """The methods of `Collection` that read pages, files and jobs."""

    def path(
        self,
        url: str,
        form: Literal["raw", "rendered", "screenshot"] = "raw",
        *,
        job: int | None = None,
        capture: int | None = None,
    ) -> Path:
        """The vault's file for `url`, after redirects: the latest good copy, a `job`'s copy, or one `capture`."""
        found = self.capture(url, job, capture)
        if form not in ("raw", "rendered", "screenshot"):
            raise ArgumentError(f"wrong form {form!r}: give raw, rendered or screenshot")
        digest = found.rendered if form == "rendered" else None
        if form == "screenshot":
            with self.catalog.reading() as connection:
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
        """A page's visible text, its main text, or its Markdown. For a document, any of them gives its text."""
        if form not in ("text", "main", "markdown"):
            raise ArgumentError(f"wrong form {form!r}: give text, main or markdown")
        found, stored = self._stored(url, job, capture)
        if form == "text" or not stored.is_page:
            return stored.text
        if not stored.path and (kept := found.main_text if form == "main" else found.markdown) is not None:
            return str(kept)
        from pigcrawl.extract.readable import reading

        body = packed.read(stored.path or self._path(found, found.rendered))
        content = reading.read(body, found.url, stored.content_type, stored.repeated, stored.linked)
        return content.main_text if form == "main" else content.markdown

    def passages(
        self, url: str, *, size: int = PASSAGE_SIZE, job: int | None = None, capture: int | None = None
    ) -> list["Passage"]:
        """A page or a document, cut at its headings into passages of at most `size` characters."""
        from pigcrawl.extract.readable.passages import passages_of

        return passages_of(self._stored(url, job, capture)[1], checked_size(size))

    def is_signed_in(self, url: str) -> bool:
        """Whether the copy that `text` and `passages` read was captured while signed in."""
        return bool(self.capture(url).signed_in)

    def _stored(self, url: str, job: int | None, capture: int | None) -> tuple[CatalogRow, "Stored"]:
        from pigcrawl.store.catalog.stored_texts import StoredTexts

        found = self.capture(url, job, capture)
        with self.catalog.reading() as connection:
            _, stored = StoredTexts(connection, self.vault, self.home).of([found.id])[found.id]
        if found.text is None and not stored.text:
            why = f"has no text: it {TEXT_PROBLEMS[found.text_problem]}" if found.text_problem else ""
            raise NotFoundError(f"{url} {why or f'is of the type {found.type}, and has no text'}")
        return found, stored

    def history(self, url: str) -> list[dict[str, Any]]:
        """A row for each capture of `url`, oldest first."""
        with self.catalog.reading() as connection:
            return history.of_url(connection, _stored_url(connection, url))

    def diff(self, job: int | None = None, *, against: int | None = None) -> Iterator[Change]:
        """Yield what the job found new, changed, gone, moved or back. The default is the latest job.

        It is compared with the job `against`, or else with the previous run of the same command or project.
        """
        with self._comparison(job, against) as comparison:
            yield from comparison.changes()

    def text_changes(self, url: str, *, job: int | None = None, against: int | None = None) -> list[str]:
        """A unified diff of the last two copies; or given a job, of the copies that `diff` compares."""
        new, earlier = self.capture(url, job), None
        if by_jobs := job is not None or against is not None:
            with self._comparison(job, against) as comparison:
                earlier = comparison.before([new.url]).get(new.url)
        with self.catalog.reading() as connection:
            old = history.by_id(connection, earlier.id) if earlier and earlier.sha256 else None
            old = old or (None if by_jobs and not earlier else history.copy_before(connection, new))
        if new.text is None or old is None:
            raise NotFoundError(f"{url} has no {'text' if new.text is None else 'earlier copy'} to compare")
        return history.text_changes(old, new)

    def file(self, digest: str) -> captures.StoredFile:
        """The facts and the sightings of the file with this SHA-256 or MD5."""
        with self.catalog.reading() as connection:
            if found := captures.find_file(connection, digest):
                return captures.stored_file(connection, found)
        raise NotFoundError(f"the collection has no file {digest}")

    def feeds(self) -> list[dict[str, Any]]:
        """The feeds and sitemaps that are remembered, each with its `site`, `url`, `kind` and any `problem`."""
        with self.catalog.reading() as connection:
            return feeds.remembered(connection)

    def entries(self) -> Iterator[dict[str, Any]]:
        """Yield what feeds have said about the pages and files that they led to, newest first."""
        with self.catalog.reading() as connection:
            yield from feeds.fetched_entries(connection)

    def jobs(self) -> list[Job]:
        """Every job, oldest first."""
        return jobs.listed(self.catalog)

    def report(self, job: int | None = None, *, only_flawed: bool = False) -> Iterator[dict[str, Any]]:
        """Yield a row for each URL of the job, or only for gaps and shortfalls. The default is the latest job."""
        job_id = jobs.find(self.catalog, job).id
        with self.catalog.reading() as connection:
            yield from report.rows(connection, job_id, only_flawed=only_flawed)

    def summary(self, job: int | None = None) -> list[str]:
        """The job's result, in lines for a person."""
        return summary.lines(self.catalog, jobs.find(self.catalog, job))

    def capture(self, written: str, job: int | None = None, capture: int | None = None) -> CatalogRow:
        """The catalog's row behind `path` and `text`. For internal use."""
        job_id = None if job is None else jobs.find(self.catalog, job).id
        with self.catalog.reading() as connection:
            url = _stored_url(connection, written)
            found = (
                captures.final_capture(connection, url, job_id)
                if capture is None
                else history.by_id(connection, capture)
            )
        if capture is not None and not (found and found.url == url and found.type):
            raise NotFoundError(f"capture {capture} is not a copy of {written}")
        if found is None:
            raise NotFoundError(f"{f'job {job}' if job else 'the collection'} has no copy of {written}")
        return found

    @contextmanager
    def _comparison(self, job: int | None, against: int | None) -> Iterator[Comparison]:
        job_id = jobs.find(self.catalog, job).id
        other = None if against is None else jobs.find(self.catalog, against).id
        with self.catalog.reading() as connection:
            yield Comparison(connection, job_id, other)

    def _path(self, capture: CatalogRow, digest: str | None) -> Path:
        digest = digest or capture.sha256
        if not digest or not self.vault.exists(digest):
            raise NotFoundError(f"the collection knows {capture.url}, but the vault does not have its bytes")
        return self.vault.path(digest)


def _stored_url(connection: Connection, written: str) -> str:
    for form in [written] if "://" in written else [f"https://{written}", f"http://{written}"]:
        is_ours = inline.is_inline(form) or form.startswith(repositories.SCHEME)
        url = form if is_ours and "/" in form[len("https://") :] else routes.resolve(form, form)
        if url and (known := captures.UrlLookup(connection).of(url)):
            return known
    raise NotFoundError(f"the collection has no copy of {written}")
