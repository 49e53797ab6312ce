"""The `sweep` spider."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from scrapy.http import Response

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.item import CrawledItem, LinkScore
from pigcrawl.extract import urls
from pigcrawl.extract.boilerplate.hiding import nothing_linked
from pigcrawl.extract.readable import reading
from pigcrawl.extract.records import page_records
from pigcrawl.extract.references import Role
from pigcrawl.params import SweepArguments
from pigcrawl.spiders.base import SiteWalker, content_type
from pigcrawl.spiders.sweep.policy import SweepPolicy
from pigcrawl.store.catalog.crawls import lists


class SweepSpider(SiteWalker):
    """Keep a few pages from each domain of a list, for one record per domain."""

    name = "sweep"
    argument_model = SweepArguments
    arguments: SweepArguments
    policy_class = SweepPolicy
    policy: SweepPolicy

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self._has_failed: set[str] = set()

    async def examine(self, item: CrawledItem, response: Response) -> None:
        address, links = item.address, item.links
        if not self.arguments.screenshots:
            links.drop_embeds()
        if address.roles & Role.SEED:
            links.refresh = links.refresh or _framed_site(item, response)
            if not links.refresh:
                self.policy.adopt(address)
        links.scores = {url: LinkScore(int(self.policy.is_keyword_page(url))) for url, _ in links.references}
        domain = urls.site(self.policy.seeds[address.seed].url)
        identifier = self._identifiers[address.seed] if address.seed < len(self._identifiers) else None
        item.findings = {"domain": domain, "identifier": identifier or domain, "level": address.depth}
        item.content.keeps_bytes = self.arguments.keep_html
        if self.arguments.addon or not self.arguments.keep_html:
            started = self.run.job.row.started_at if self.run else ""
            known = page_records.known(item.findings, address.url, item["title"], item["text"], started)
            record = item.findings["record"] = await self._record(response, known, self.arguments.addon)
            if not self.arguments.keep_html and (parts := await self._shown_parts(item, response)):
                record[page_records.SHOWN_PARTS] = parts
            for name, problem in record.get("errors", {}).items():
                if name not in self._has_failed:
                    self._has_failed.add(name)
                    first = f"first on {address.url} ({problem}). The column `errors` of `export pages` has each"
                    self.note(f"The add-on failed for {name}, {first}.")

    @cached_property
    def _identifiers(self) -> list[str | None]:
        """For each given seed, the identifier in its first row of the list."""
        if not self.run:
            return []
        found: dict[str, str | None] = dict.fromkeys(seed.url for seed in self.policy.seeds)
        with self.run.job.storage.catalog.reading() as connection:
            # The keys stay the seeds' own strings, which a long list would otherwise have twice.
            found.update(lists.identifiers(connection, self.run.job.row.id))
        return [found[seed.url] for seed in self.policy.seeds]

    async def _shown_parts(self, item: CrawledItem, response: Response) -> dict[str, str]:
        with suppress(Refusal):
            if self.arguments.stylesheets:
                return await self.read_with_linked_files(reading.shown_parts, item, response, item["text"])
            page = response.body, item["url"], content_type(response), item["text"]
            return await self.parsers.call(page_records.SECONDS, reading.shown_parts, *page, nothing_linked)
        return {}

    async def _record(self, response: Response, known: dict[str, Any], extractor: Path | None) -> dict[str, Any]:
        page = response.body, content_type(response), known
        try:
            fields = await self.parsers.call(page_records.SECONDS, page_records.read_record, *page, extractor)
        except Refusal:
            if not extractor:
                raise
            fields = await self._record(response, known, None) | page_records.EXTRACTOR_DIED
        return fields


def _framed_site(item: CrawledItem, response: Response) -> str | None:
    """Registrars forward a domain with a page that is nothing but a frame around another site."""
    frames = [url for url, role in item.links.references if role == Role.FRAME]
    sites = {urls.site(url) for url, _ in item.links.references}
    is_bare = not item["text"] or b"<frameset" in response.body[:4096].lower()
    is_forwarding = len(frames) == 1 and is_bare and len(sites) == 1 and urls.site(item["url"]) not in sites
    return frames[0] if is_forwarding and "embed" not in frames[0] else None
