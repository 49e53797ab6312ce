"""Parsing a response that no job has asked for, as under `scrapy parse` and in a contract. Nothing is stored."""

from pathlib import Path
from typing import Any

from scrapy import Request
from scrapy.http import Response

from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.item import Content, CrawledItem
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.responses.hooks import Hooks
from pigcrawl.extract import formats
from pigcrawl.extract.references import Role
from pigcrawl.seeds.seeds import Seed
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.vault.body import Body


async def parse(response: Response, policy: Policy, parsers: Parsers, hooks: Hooks) -> list[dict[str, Any] | Request]:
    """The item that a crawl would yield without a browser, and a request for each URL that it would go on to."""
    if not policy.seeds:
        policy.set_seeds([Seed(response.url)])
    address = Address(0, response.url, Role.SEED, 0, status=response.status)
    body = Body(Path())
    body.memory = len(response.body) + 1
    body.write(response.body)
    found = formats.sniff(body.head, headers.value(response.headers, "Content-Type"))
    item = CrawledItem(address, Content(found, body, headers.pairs(response.headers)))
    item.fill(await parsers.read(address, item.content))
    if item.page:
        await hooks.examine(item, response)
    policy.reason_to_skip(address, Role.SEED)
    routes = ((Address(0, url, 0, 0, 1, referrer=response.url), role) for url, role in item.links.references)
    targets = dict.fromkeys(route.url for route, role in routes if not policy.reason_to_skip(route, role))
    return [*([] if item.skip_reason else [dict(item)]), *map(Request, targets)]
