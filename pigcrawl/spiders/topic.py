"""The `topic` spider."""

from scrapy.http import Response

from pigcrawl.crawl.entry import Entry, LinkScore
from pigcrawl.extract.references import Role
from pigcrawl.items import NOT_RELEVANT, Item
from pigcrawl.params import TopicArguments
from pigcrawl.search import relevance
from pigcrawl.spiders.base import SiteWalker, content_type

_SECONDS = 30


class TopicSpider(SiteWalker):
    """Keep the pages that match `query`, on any site, following links from those and from the seeds."""

    name = "topic"
    argument_model = TopicArguments
    arguments: TopicArguments

    async def examine(self, entry: Entry, item: Item, response: Response) -> None:
        page = response.body, item["url"], content_type(response), item["title"], item["language"]
        verdict, links = await self.reader.call(_SECONDS, relevance.assess, self.arguments.query, *page)
        address = entry.address
        if verdict.is_match:
            entry.findings = {name: getattr(verdict, name) for name in ("matched", "matched_in", "snippet")}
        else:
            entry.unwanted = NOT_RELEVANT
        patience = self.arguments.patience if verdict.is_match or address.roles & Role.SEED else address.patience - 1
        entry.keep_only_links(with_embeds=verdict.is_match and self.arguments.screenshots)
        # A frame is a part of its page, and is judged by itself.
        entry.references = [each for each in entry.references if patience >= 0 or each.role == Role.FRAME]
        priority = verdict.is_match + verdict.strength
        entry.leads = {
            url: LinkScore(priority + 2 * links.get(url, 0), max(0, patience)) for url, _ in entry.references
        }
