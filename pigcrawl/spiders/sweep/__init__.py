"""The `sweep` spider."""

from functools import cached_property
from pathlib import Path
from typing import Any, cast

from scrapy.http import Response

from pigcrawl.crawl.entry import Entry, LinkScore
from pigcrawl.crawl.policy import Refusal
from pigcrawl.extract import urls
from pigcrawl.extract.records import page_records
from pigcrawl.extract.references import Role
from pigcrawl.items import Item
from pigcrawl.params import SweepArguments
from pigcrawl.spiders.base import SiteWalker, content_type
from pigcrawl.spiders.sweep.policy import SweepPolicy
from pigcrawl.store.catalog.crawls import lists


class SweepSpider(SiteWalker):
    """Keep a few pages from each domain of a list, for one record per domain."""

    name = "sweep"
    argument_model = SweepArguments
    arguments: SweepArguments
    rules_class = SweepPolicy

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self._has_failed: set[str] = set()

    async def examine(self, entry: Entry, item: Item, response: Response) -> None:
        address, rules = entry.address, cast(SweepPolicy, self.run.rules)
        entry.keep_only_links(with_embeds=self.arguments.screenshots)
        if address.roles & Role.SEED:
            entry.refresh = entry.refresh or _framed_site(entry, item, response)
            if not entry.refresh:
                rules.adopt(address)
        entry.leads = {url: LinkScore(priority=int(rules.is_keyword_page(url))) for url, _ in entry.references}
        row = self._rows[self.run.seeds[address.seed].url]
        entry.findings = {"domain": row.domain, "identifier": row.name, "level": address.depth}
        entry.keeps_bytes = self.arguments.keep_html
        if self.arguments.addon or not self.arguments.keep_html:
            known = page_records.known(
                entry.findings, address.url, item["title"], item["text"], self.run.job.started_at
            )
            record = entry.findings["record"] = await self._record(response, known, self.arguments.addon)
            for name, problem in record.get("errors", {}).items():
                if name not in self._has_failed:
                    self._has_failed.add(name)
                    first = f"first on {address.url} ({problem}). The column `errors` of `export pages` has each"
                    self.run.recorder.note(f"The add-on failed for {name}, {first}.")

    @cached_property
    def _rows(self) -> dict[str | None, lists.ListRow]:
        """The first for each seed."""
        with self.run.catalog.reading() as connection:
            return {row.url: row for row in reversed(lists.load(connection, self.run.job.id))}

    async def _record(self, response: Response, known: dict[str, Any], addon: Path | None) -> dict[str, Any]:
        page = response.body, content_type(response), known
        try:
            fields = await self.reader.call(page_records.SECONDS, page_records.read_record, *page, addon)
        except Refusal:
            if not addon:
                raise
            fields = await self._record(response, known, None) | page_records.ADDON_DIED
        return fields


def _framed_site(entry: Entry, item: Item, response: Response) -> str | None:
    """Registrars forward a domain with a page that is nothing but a frame around another site."""
    frames = [url for url, role in entry.references if role == Role.FRAME]
    sites = {urls.site(url) for url, _ in entry.references}
    is_bare = not item["text"] or b"<frameset" in response.body[:4096].lower()
    is_forwarding = len(frames) == 1 and is_bare and len(sites) == 1 and urls.site(item["url"]) not in sites
    return frames[0] if is_forwarding and "embed" not in frames[0] else None
