"""The `sweep` spider."""

from functools import cached_property
from pathlib import Path
from typing import Any, cast

from scrapy.http import Response

from pigcrawl.crawl.entry import Entry, Lead
from pigcrawl.crawl.levels import LevelRules
from pigcrawl.crawl.rules import Refusal
from pigcrawl.crawl.walker import SiteWalker, content_type
from pigcrawl.extract import addons, records
from pigcrawl.items import Item
from pigcrawl.params import SweepArguments
from pigcrawl.store import lists


class SweepSpider(SiteWalker):
    """Keep a few pages from each domain of a list, for one record per domain."""

    name = "sweep"
    argument_model = SweepArguments
    arguments: SweepArguments
    rules_class = LevelRules

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self._has_failed: set[str] = set()
        if self.arguments.addon:
            addons.load(self.arguments.addon)

    async def examine(self, entry: Entry, item: Item, response: Response) -> None:
        address, rules = entry.address, cast(LevelRules, self.run.rules)
        entry.keep_only_links(with_embeds=self.arguments.screenshots)
        entry.leads = {url: Lead(promise=1) for url, _ in entry.references if rules.is_keyword_page(url)}
        row = self._rows[self.run.seeds[address.seed].url]
        entry.findings = {"domain": row.domain, "identifier": row.name, "level": address.depth}
        entry.keeps_bytes = self.arguments.keep_html
        if self.arguments.addon or not self.arguments.keep_html:
            known = records.known(entry.findings, address.url, item["title"], item["text"], self.run.job.started_at)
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
            fields = await self.reader.call(records.SECONDS, records.read_record, *page, addon)
        except Refusal as refusal:
            if not addon:
                raise
            fields = records.without_addon(await self._record(response, known, None), refusal.reason or "")
        return fields
