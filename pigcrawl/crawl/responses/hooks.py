"""Calling the methods that a mode or a user's subclass gives a spider. A mistake in a subclass costs no page."""

import logging
from collections.abc import Collection, Mapping
from typing import Any, Protocol

from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.utils.url import url_is_from_any_domain

from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.extract import urls
from pigcrawl.extract.html.text import decode
from pigcrawl.extract.records.extractors import as_json, one_line
from pigcrawl.extract.urls.identity import without_secrets_within
from pigcrawl.items import OF_THE_PIPELINES

logger = logging.getLogger(__name__)

#: The key in a response's `meta` under which the base spider's `parse` finds the page's item.
ITEM = "pigcrawl_item"

_RESERVED = {"url", "type", "sightings", *OF_THE_PIPELINES}


class HookedSpider(Protocol):
    """The methods that `spiders/base.py` describes."""

    def follows(self, url: str) -> bool: ...
    def fields(self, response: TextResponse) -> Mapping[str, Any]: ...
    def parse(self, response: Response, **kwargs: Any) -> Any: ...
    def note(self, line: str) -> None: ...
    async def examine(self, item: CrawledItem, response: Response) -> None: ...
    async def examine_file(self, item: CrawledItem) -> None: ...


class Hooks:
    """The crawl's way to call into its spider."""

    def __init__(self, spider: HookedSpider) -> None:
        self._spider, self.parse, self.note = spider, spider.parse, spider.note
        #: Whether a subclass's `parse` has been given any page, and whether it has ever called the base spider's.
        self.has_parsed = self.has_called_super = False
        #: The names of the methods that a user's subclass overrides.
        self.overridden = {name for name in ("start", "parse", "fields") if _is_overridden(spider, name)}
        self._failed: set[str] = set()

    def is_allowed(self, url: str) -> bool:
        """Whether the URL is within the spider's `allowed_domains`, if it has any."""
        domains = getattr(self._spider, "allowed_domains", None)
        return not domains or url_is_from_any_domain(f"//{urls.host(url)}", domains)

    def follows(self, url: str) -> bool:
        try:
            return self.is_allowed(url) and self._spider.follows(url)
        except Exception as error:
            self.report("follows", url, error)
            return True

    async def examine(self, item: CrawledItem, response: Response, secrets: Collection[str] = ()) -> None:
        """Let the spider examine a page, and add what it finds to the item's fields. May raise Refusal."""
        await self._spider.examine(item, response)
        if "fields" in self.overridden and not item.skip_reason:
            item.findings["fields"] = self._fields(response)
        self._take_findings(item, secrets)

    async def examine_file(self, item: CrawledItem, secrets: Collection[str] = ()) -> None:
        await self._spider.examine_file(item)
        self._take_findings(item, secrets)

    @staticmethod
    def _take_findings(item: CrawledItem, secrets: Collection[str]) -> None:
        item.findings = without_secrets_within(item.findings, secrets)
        item.update(item.findings)
        item.update(item.pop("fields", {}))

    def conclude(self) -> None:
        if self.has_parsed and not self.has_called_super:
            self.note("The spider's parse() does not call super().parse(), so its pages are not kept.")

    def report(self, name: str, url: str, error: Exception, *, is_logged: bool = False) -> None:
        """Note in the summary that one of the spider's methods has raised, the first time that it does."""
        if name not in self._failed:
            self._failed.add(name)
            if not is_logged:
                logger.error("%s() failed on %s", name, url, exc_info=error)
            self.note(f"The spider's {name}() failed, first on {url} ({one_line(error)}).")

    def _fields(self, response: Response) -> Any:
        try:
            found = dict(self._spider.fields(as_html(response)))
            if taken := found.keys() & _RESERVED:
                raise ValueError(f"the field {min(taken)} is pigcrawl's")
            return as_json(found)
        except Exception as error:
            self.report("fields", response.url, error)
            return {}


def as_html(response: Response) -> HtmlResponse:
    """The response as a subclass gets it. Scrapy would guess its encoding in another way than the page's reader."""
    _, text = decode(response.body, headers.value(response.headers, "Content-Type"), response.url)
    return response.replace(cls=HtmlResponse, body=text, encoding="utf-8")


def _is_overridden(spider: HookedSpider, name: str) -> bool:
    owner = next(cls for cls in type(spider).__mro__ if name in vars(cls))
    return not owner.__module__.startswith("pigcrawl.")
