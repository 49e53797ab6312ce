"""Adding screenshots to a job that has ended."""

from collections.abc import Callable

from pigcrawl.browser import launching, offline
from pigcrawl.browser.screenshots import Screenshotter
from pigcrawl.errors import PigcrawlError
from pigcrawl.params import Arguments
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.store.vault.vault import Vault


def add_screenshots(
    catalog: Catalog, vault: Vault, job: Job, viewport: str | None, progress: Callable[[int, int], None] | None
) -> dict[str, int]:
    """Take the job's missing screenshots, and return their counts. An interrupt leaves the rest pending."""
    given = {"viewport": viewport or job.arguments.get("viewport"), "timeout": job.options.get("timeout")}
    arguments = Arguments.parse({"url": job.seeds, **given})
    if job.status in ("running", "stopped"):
        raise PigcrawlError(f"job {job.id} is {job.status}, so its pages may lack their styles: let it finish first")
    if isinstance(browser := launching.choose(None), str):
        raise PigcrawlError(browser)
    screenshots.owe(catalog, job.id, arguments.viewport)
    camera = Screenshotter(catalog, vault, job.id, arguments.timeout, progress or (lambda *_: None))
    offline.run(camera.take_all(browser), camera.stop)
    with catalog.reading() as connection:
        return screenshots.counts(connection, job.id)
