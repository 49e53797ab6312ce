"""The Python interface to a collection."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pigcrawl.api.base import Count, Progress, Step, ignore_progress
from pigcrawl.api.contents import Contents
from pigcrawl.api.searching import Searching
from pigcrawl.api.upkeep import Upkeep
from pigcrawl.export.orders import TABLES, Exported, ExportOptions
from pigcrawl.store.catalog.crawls import claims, jobs
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.reports.audits import PageAudit

if TYPE_CHECKING:
    from pigcrawl.jobs.projects.saved import Projects


class Collection(Contents, Searching, Upkeep):
    """The collection in the folder `home`; by default, the one that the commands use.

    `database_url` and `vault_url` override the environment variables. The first crawl makes the collection. Every error
    that a user can put right is a PigcrawlError.
    """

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

        The default `mode` is `site`, `topic` for a query, or `repo` for a repository's URL. The crawl has its own
        process, so this works any number of times, and within an event loop such as a notebook's. `progress` is called
        with the job's counts. An interrupt leaves the job `stopped`. `scrapyd` names the nodes to run it on.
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

        how = settings or {}, _listener(progress), as_nodes(scrapyd)
        return Job(**run_retry(self.home, job, arguments, *how)["job"])

    def stop(self, job: int) -> Job:
        """Stop a job that any process is running, and return it once it has stopped."""
        return claims.stop(self.catalog, job)

    def projects(self, *, create: bool = False) -> "Projects":
        """The saved crawls. With `create`, the collection is made if there is none."""
        from pigcrawl.jobs.projects.saved import Projects

        if create:
            self._create()
        return Projects(self.catalog, self.vault)

    def take_screenshots(
        self, job: int | None = None, *, viewport: str | None = None, progress: Count = None
    ) -> dict[str, int]:
        """Take the job's missing screenshots, with no network. Returns how many are `taken`, `owed` and `failed`."""
        from pigcrawl.jobs.screenshots import add_screenshots

        return add_screenshots(self.catalog, self.vault, jobs.find(self.catalog, job), viewport, progress)

    def audit(self, job: int | None = None, *, every_page: bool = False, progress: Count = None) -> list[PageAudit]:
        """Open the replay of each of the job's pages, or of a sample of a large job's. The worst come first.

        Each result has `url`, `missing`, `text_match` and `screenshot_match`. `retry` then fetches what is missing.
        """
        from pigcrawl.jobs.audit.auditor import audit

        found = jobs.find(self.catalog, job)
        return audit(self.catalog, self.vault, found, progress or ignore_progress, every_page=every_page)

    def export(self, kind: str, path: str | os.PathLike[str], *, progress: Step = None, **options: Any) -> Exported:
        """Write any kind that `pigcrawl export` does, whole or not at all.

        The `options` are the command's, with `from_file` for `--from`.
        """
        from pigcrawl.jobs.cookies import known_secrets

        for name in ("from_mirror", "from_file", "addon"):
            options[name] = Path(options[name]).expanduser() if options.get(name) else None
        order, progress = ExportOptions(kind, Path(path).expanduser().resolve(), **options), progress or ignore_progress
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
        return importing.run(self.catalog, self.vault, files, progress or ignore_progress)


def _listener(progress: Progress) -> Callable[[dict[str, Any]], None]:
    return lambda event: progress(event["counts"]) if progress and event["event"] == "progress" else None
