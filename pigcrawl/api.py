"""The Python interface to a collection."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from sqlalchemy import Connection, Row

from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.export.orders import TABLES, Exported, Order
from pigcrawl.extract import inline, repositories, urls
from pigcrawl.extract.formats import RENDERED
from pigcrawl.items import Type
from pigcrawl.jobs import analysing
from pigcrawl.jobs.analysing import Analysed, Analyser
from pigcrawl.search.index import Index
from pigcrawl.search.options import Options
from pigcrawl.search.results import Results
from pigcrawl.store import (
    annotations,
    captures,
    claims,
    feeds,
    history,
    jobs,
    pairing,
    parts,
    purge,
    report,
    screenshots,
    slimming,
    summary,
    trees,
    verify,
)
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.history import Change
from pigcrawl.store.home import Home
from pigcrawl.store.jobs import Job
from pigcrawl.store.purge import Purge
from pigcrawl.store.vault import Vault
from pigcrawl.store.verify import Finding

if TYPE_CHECKING:
    from pigcrawl.jobs.projects.saved import Projects

Progress = Callable[[dict[str, int]], None] | None
#: Is told how many are done, and of how many.
Count = Callable[[int, int], None] | None
#: Likewise, with words for what is being done. Of how many is not always known.
Step = Callable[[int, int | None, str], None] | None


class Collection:
    """The collection in the folder `home`; by default, the one that the commands use.

    `database_url` and `vault_url` take the place of the environment's. The first crawl makes the collection. Every
    error that a user can put right is a PigcrawlError.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        database_url: str | None = None,
        vault_url: str | None = None,
    ) -> None:
        self.home = Home.find(home, {"PIGCRAWL_DATABASE_URL": database_url, "PIGCRAWL_VAULT_URL": vault_url})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for name in ("_vault", "_lone_vault", "catalog"):
            if (part := self.__dict__.pop(name, None)) is not None:
                part.close()

    @property
    def exists(self) -> bool:
        """False before the first crawl."""
        if not self.home.database_url:
            return self.home.catalog.exists()
        with suppress(NotFoundError):
            return bool(self.catalog)
        return False

    @cached_property
    def catalog(self) -> Catalog:
        """For pigcrawl's own layers. Raises NotFoundError before the first crawl."""
        return Catalog(self.home)

    @property
    def vault(self) -> Vault:
        return self._vault if "_vault" in self.__dict__ or self.exists else self._lone_vault

    @cached_property
    def _vault(self) -> Vault:
        return pairing.vault_of(self.catalog)

    @cached_property
    def _lone_vault(self) -> Vault:
        return pairing.open_vault(self.home)

    def crawl(
        self,
        *url: str,
        mode: str | None = None,
        settings: Mapping[str, Any] | None = None,
        progress: Progress = None,
        scrapyd: str | Sequence[str] = (),
        **arguments: Any,
    ) -> Job:
        """Run a spider with these `arguments` and Scrapy `settings`, and return the job when it has ended.

        The `mode` is `site`, `topic` for a query, or `repo` for a repository's address. It runs in a process of its
        own, so this works any number of times, and within an event loop such as a notebook's. `progress` is called with
        the job's counts. An interrupt leaves the job `stopped`. `scrapyd` names one or more nodes to run it on.
        """
        from pigcrawl.jobs.process import as_nodes, run_crawl

        how = settings or {}, _listener(progress), as_nodes(scrapyd)
        return Job(**run_crawl(self.home, mode, {"url": url, **arguments}, *how)["job"])

    def retry(
        self,
        job: int,
        *,
        settings: Mapping[str, Any] | None = None,
        progress: Progress = None,
        scrapyd: str | Sequence[str] = (),
        **arguments: Any,
    ) -> Job:
        """Like `crawl`, but fetch only what the job failed to get, and what that leads to."""
        from pigcrawl.jobs.process import as_nodes
        from pigcrawl.jobs.retry import run_retry

        return Job(
            **run_retry(self.home, job, arguments, settings or {}, _listener(progress), as_nodes(scrapyd))["job"]
        )

    def stop(self, job: int) -> Job:
        """Stop a job that any process is running, and return it once it has."""
        return claims.stop(self.catalog, job)

    def projects(self, *, create: bool = False) -> "Projects":
        """The saved crawls. With `create`, the collection is made if there is none."""
        from pigcrawl.jobs.projects.saved import Projects

        if create:
            self._create()
        return Projects(self.catalog, self.vault)

    def search(self, query: str = "", **options: Any) -> Results:
        """The best results, best first. No query is an error. The `options` are those of `pigcrawl search`."""
        checked = Options.checked(options)
        if checked.job:
            jobs.find(self.catalog, checked.job)
        for name in checked.min_score or ():
            self._check_analyser(name)
        if checked.like is not None:
            if query.strip():
                raise ArgumentError("give either words or a picture to search by, and not both")
            self._add_fingerprints(None)
        return Index(self.catalog).search(query, checked)

    def path(
        self,
        url: str,
        form: Literal["raw", "rendered", "screenshot"] = "raw",
        *,
        job: int | None = None,
        capture: int | None = None,
    ) -> Path:
        """The vault's file for `url`, or for where it redirects: the latest good copy, a `job`'s, or one `capture`."""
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
        """A page's visible text, its main text, or its Markdown."""
        if form not in ("text", "main", "markdown"):
            raise ArgumentError(f"wrong form {form!r}: give text, main or markdown")
        found = self.capture(url, job, capture)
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
        self, job: int | None = None, *, viewport: str | None = None, progress: Count = None
    ) -> dict[str, int]:
        """Take those that the job's pages lack, with no network. Returns how many are `taken`, `owed` and `failed`."""
        from pigcrawl.jobs.screenshots import add_screenshots

        return add_screenshots(self.catalog, self.vault, jobs.find(self.catalog, job), viewport, progress)

    def export(
        self,
        kind: str,
        path: str | os.PathLike[str],
        *,
        progress: Step = None,
        **options: Any,
    ) -> Exported:
        """Write any kind that `pigcrawl export` does, whole or not at all.

        The `options` are the command's, with `from_file` for `--from`.
        """
        from pigcrawl.jobs.cookies import known_secrets

        for name in ("from_mirror", "from_file", "addon"):
            options[name] = Path(options[name]).expanduser() if options.get(name) else None
        order, progress = Order(kind, Path(path).expanduser().resolve(), **options), progress or _unheard
        if kind in TABLES:
            from pigcrawl.export.tables.tabulating import from_collection, from_file
        else:
            from pigcrawl.export.exporting import from_collection
            from pigcrawl.export.exporting import from_mirror as from_file
        if order.from_mirror or order.from_file:
            return from_file(order, progress)
        return from_collection(self.catalog, self.vault, order, known_secrets(self.catalog), progress)

    def import_files(self, *paths: str | os.PathLike[str], progress: Step = None) -> Job:
        """Read WARC and WACZ files as one job, and return it. Its `notes` name the damaged records."""
        from pigcrawl.ingest import importing

        importing.check(files := [Path(path).expanduser() for path in paths])
        self._create()
        return importing.run(self.catalog, self.vault, files, progress or _unheard)

    def history(self, url: str) -> list[dict[str, Any]]:
        """A row for each capture of `url`, oldest first."""
        with self.catalog.reading() as connection:
            return history.of_address(connection, _spelling(connection, url))

    def diff(self, job: int | None = None) -> Iterator[Change]:
        """Yield what the job found new, changed or gone. The default is the latest job."""
        job_id = jobs.find(self.catalog, job).id
        with self.catalog.reading() as connection:
            yield from history.changes(connection, job_id)

    def text_changes(self, url: str, *, job: int | None = None) -> list[str]:
        """A unified diff from the copy before. The copy after is the latest, or the one that `job` saw."""
        new = self.capture(url, job)
        with self.catalog.reading() as connection:
            old, maker = history.copy_before(connection, new), job and parts.whole(connection, job)
        if new.text is None or old is None:
            raise NotFoundError(f"{url} has no {'text' if new.text is None else 'earlier copy'} to compare")
        return history.text_changes(old, new) if job is None or maker == new.made_by else []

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

    def report(self, job: int | None = None) -> Iterator[dict[str, Any]]:
        """Yield a row for each address that the job met. The default is the latest job."""
        job_id = jobs.find(self.catalog, job).id
        with self.catalog.reading() as connection:
            yield from report.rows(connection, job_id)

    def summary(self, job: int | None = None) -> list[str]:
        """The job's result, in lines for a person."""
        return summary.lines(self.catalog, jobs.find(self.catalog, job))

    def purge(self, job: int, *, keep_data: bool = False, dry_run: bool = False) -> Purge:
        """Delete the job, and unless `keep_data` what no other job refers to. Returns how much that is."""
        if dry_run:
            return purge.plan(self.catalog, job, keep_data=keep_data)
        read = purge.repositories(self.catalog, job)
        deleted = purge.purge(self.catalog, self.vault, job, keep_data=keep_data)
        with storage_errors(self.home):
            for repository in filter(None, map(repositories.parse, read)):
                trees.forget(self.catalog, self.vault, repository)
        Index(self.catalog).forget_the_deleted()
        return deleted

    def purge_html(
        self, job: int, *, addon: str | os.PathLike[str] | None = None, dry_run: bool = False, progress: Count = None
    ) -> Purge:
        """Extract the fields of the job's pages, with any `addon`, and delete the HTML that no other job has stored."""
        from pigcrawl.jobs.slimming import purge_html

        found = jobs.find(self.catalog, job)
        if dry_run:
            return slimming.plan(self.catalog, found.id)
        return purge_html(self.catalog, self.vault, found, Path(addon).expanduser() if addon else None, progress)

    def verify(self, *, repair: bool = False) -> Iterator[Finding]:
        """Re-hash every stored file, check the catalog and the index against them, and yield what is wrong."""
        for finding in verify.check(self.catalog, self.vault, repair=repair):
            yield finding
            if finding.problem == "corrupt":
                return
        index, name = Index(self.catalog), str(self.home.index)
        corrupt = index.corrupt_files()
        if self.home.vectors in corrupt:
            if repair:
                index.drop_corrupt_embeddings()
            advice = "deleted: `pigcrawl reindex --semantic` makes it again" if repair else None
            yield Finding("corrupt", str(self.home.vectors), repair=advice)
        is_corrupt = self.home.index in corrupt
        found = [Finding("corrupt", name)] if is_corrupt else [Finding("stale", name, url) for url in index.stale()]
        if found and repair:
            index.rebuild()
            found = [found[0]._replace(url=None, repair="rebuilt")]
        yield from found

    def reindex(self, *, progress: Count = None) -> int:
        """Make the search index anew, with any fingerprints that pictures lack. Returns how many things it holds."""
        self._add_fingerprints(progress)
        return Index(self.catalog).rebuild()

    def embed(self, model: str | os.PathLike[str] | None = None, *, progress: Count = None) -> int:
        """Embed what is new, for the hybrid ranker, and return how many things that was.

        `model` is a name on Hugging Face or a folder. It is remembered, and another one embeds everything anew.
        """
        return Index(self.catalog).embed(os.fspath(model) if model else None, progress)

    def analyse(self, analyser: Analyser, *, progress: Count = None) -> Analysed:
        """Give `analyser` the stored files that it has not handled, and make what it says searchable."""
        return analysing.run(self.catalog, self.vault, analyser, progress)

    def analysers(self) -> list[dict[str, Any]]:
        """For each `analyser` and `version`, how many files it has `handled` and `failed` on."""
        with self.catalog.reading() as connection:
            return annotations.analysers(connection)

    def forget_analyser(self, name: str) -> int:
        """Delete all that it said, and return of how many files."""
        self._check_analyser(name)
        return annotations.forget(self.catalog, name)

    def _create(self) -> None:
        Catalog(self.home, create=True).close()

    def _check_analyser(self, name: str) -> None:
        if name not in (row["analyser"] for row in self.analysers()):
            raise NotFoundError(f"no analyser named {name} has run")

    def _add_fingerprints(self, progress: Count) -> None:
        from pigcrawl.jobs.fingerprints import add_fingerprints

        add_fingerprints(self.catalog, self.vault, progress)

    def capture(self, written: str, job: int | None = None, capture: int | None = None) -> Row[Any]:
        """For pigcrawl's own layers: the catalog's row behind `path` and `text`."""
        job_id = None if job is None else jobs.find(self.catalog, job).id
        with self.catalog.reading() as connection:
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
        is_ours = inline.is_inline(form) or form.startswith(repositories.SCHEME)
        url = form if is_ours and "/" in form[len("https://") :] else urls.resolve(form, form)
        if url and (known := captures.Spellings(connection).of(url)):
            return known
    raise NotFoundError(f"the collection has no copy of {written}")


def _listener(progress: Progress) -> Callable[[dict[str, Any]], None]:
    def listen(event: dict[str, Any]) -> None:
        if progress and event["event"] == "progress":
            progress(event["counts"])

    return listen


def _unheard(done: int, total: int | None, words: str) -> None:
    """For a caller that follows no progress."""
