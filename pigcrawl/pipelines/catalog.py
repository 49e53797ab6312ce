"""The catalog pipeline."""

from typing import Any

from scrapy.crawler import Crawler

from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.job.intake import as_text
from pigcrawl.crawl.run import Run
from pigcrawl.items import Sighting
from pigcrawl.pipelines.base import Stage
from pigcrawl.store.catalog.writing.writer import TEXT_FIELDS, Capture


class CatalogPipeline(Stage):
    """The pipeline that makes the item's rows: its capture, with its text and sightings as they now are.

    They are written with the next batch. The capture always has the URL that was requested, whatever `url` says.
    """

    switch = "PIGCRAWL_CATALOG_ENABLED"

    def __init__(self, crawler: Crawler, job: ActiveJob, run: Run | None) -> None:
        super().__init__(crawler, job, run)
        self._completes_entries = bool(run and run.policy.completes_entries)

    async def process(self, item: CrawledItem) -> None:
        address, content, rows = item.address, item.content, item.rows
        capture = rows.capture = Capture(address.url, content.format.type, address.status, content.headers)
        capture.signed_in, capture.source, capture.request = content.signed_in, content.source, content.request
        capture.role = item.page.role if item.page else None
        if content.body:
            rows.file = rows.file or content.file_row(content.body)
            capture.sha256 = content.body.sha256
        capture.rendered = rows.rendered.sha256 if rows.rendered else None
        if "text" in item or "text_problem" in item:
            capture.text = {name: None if item.get(name) is None else as_text(item[name]) for name in TEXT_FIELDS}
        # The outline is of the page's own text, and could bring back words that a pipeline has taken out.
        capture.outline = item.page.outline if item.page and item.get("text") == item.page.text else None
        capture.sightings = _sightings(item.get("sightings"))
        capture.entries = (address.facts or {}).get("entries", [])
        capture.is_whole = self._completes_entries and rows.is_in_vault


def _sightings(value: Any) -> list[Sighting]:
    """A user's pipeline may have put anything there, and one malformed row would fail the whole batch."""
    found = (each for each in value if isinstance(each, dict)) if isinstance(value, list | tuple) else ()
    return [each for each in found if isinstance(each.get("url"), str) and isinstance(each.get("context"), dict)]  # type: ignore[misc]
