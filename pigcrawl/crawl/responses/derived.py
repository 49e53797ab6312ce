"""The items that need no request: inline images, pages made from feed entries, POSTs, and listed media."""

from pathlib import Path

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.transfer import Transfer
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.item import Content, CrawledItem
from pigcrawl.crawl.policy import Policy, expected_type
from pigcrawl.crawl.responses.reader import ItemReader
from pigcrawl.extract import formats
from pigcrawl.extract.formats import Format
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Type
from pigcrawl.store.vault.body import Body


class DerivedItems:
    """The maker of the items that come out of another item."""

    def __init__(self, frontier: Frontier, policy: Policy, reader: ItemReader, spool: Path) -> None:
        self._frontier, self._policy, self._reader, self._spool = frontier, policy, reader, spool

    async def of(self, source: CrawledItem) -> list[CrawledItem]:
        frontier, links, items = self._frontier, source.links, []
        role = Role.IMAGE if source.page else Role.FRAME
        for url in (url for url in links.inline if url not in links.already_seen):
            if address := frontier.add_without_request(source.address, Reference(url, role), links.contexts.get(url)):
                frontier.attach_entries(address, links.entries.get(url, []))
                transfer = Transfer(address, self._policy, self._spool)
                try:
                    transfer.write(links.inline[url])
                    items.append(await self._reader.read(transfer, []))
                except Refusal as refusal:
                    frontier.settle(address, refusal.outcome, refusal.reason)
        for url, post in source.posts.items():
            if address := frontier.add_without_request(source.address, Reference(url, Role.RESOURCE), None):
                (body := Body(self._spool)).write(post.body)
                found = formats.sniff(body.head, post.content_type)._replace(type=Type.ASSET)
                content, address.status = (
                    Content(found, body, [("Content-Type", post.content_type)], request=post.request),
                    post.status,
                )
                items.append(await self._reader.item_for(address, content))
        for reference in () if self._policy.arguments.download else links.references:
            type, context = expected_type(*reference), links.contexts.get(reference.url)
            if self._policy.only_lists(type) and (
                address := frontier.add_without_request(source.address, reference, context)
            ):
                items.append(await self._reader.item_for(address, Content(Format(type, "", ""))))
        for item in items:
            item.content.signed_in = source.content.signed_in
        return items
