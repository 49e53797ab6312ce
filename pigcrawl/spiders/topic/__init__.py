"""The `topic` spider."""

from functools import cached_property

from scrapy.http import Response

from pigcrawl.crawl.item import CrawledItem, LinkScore
from pigcrawl.crawl.responses import linked
from pigcrawl.extract.references import Role
from pigcrawl.items import NOT_RELEVANT, Type
from pigcrawl.params import TopicArguments
from pigcrawl.search import relevance
from pigcrawl.search.query.parser import parse
from pigcrawl.search.results.judging import Verdict
from pigcrawl.spiders.base import SiteWalker, content_type
from pigcrawl.spiders.topic.policy import TopicPolicy

_SECONDS = 30


class TopicSpider(SiteWalker):
    """Keep the pages and documents that match `query`, on any site, following links from those and from the seeds."""

    name = "topic"
    argument_model = TopicArguments
    arguments: TopicArguments
    policy_class = TopicPolicy
    keeps = frozenset({Type.PAGE, Type.FILE})

    @cached_property
    def _has_unwanted_terms(self) -> bool:
        return bool(parse(self.arguments.query).unwanted())

    async def examine_file(self, item: CrawledItem) -> None:
        words = item["url"], item.get("title", ""), item.get("text", "")
        self._take(item, await self.parsers.call(_SECONDS, relevance.assess_text, self.arguments.query, *words), {})

    async def examine(self, item: CrawledItem, response: Response) -> None:
        page = response.body, item["url"], content_type(response)
        more = self.arguments.query, item["title"], item["language"]
        verdict, shares = await self.parsers.call(_SECONDS, relevance.assess, *page, *more)
        # Most pages cannot match whatever their stylesheets hide, and so those are not requested.
        may_match = verdict.is_match or (verdict.strength and self._has_unwanted_terms)
        if may_match and linked.files_of(item):
            verdict, shares = await self.read_with_linked_files(relevance.assess, item, response, *more)
        self._take(item, verdict, shares)

    def _take(self, item: CrawledItem, verdict: Verdict, shares: dict[str, float]) -> None:
        address, links = item.address, item.links
        if verdict.is_match:
            item.findings = {name: getattr(verdict, name) for name in ("matched", "matched_in", "snippet")}
        else:
            item.skip_reason = NOT_RELEVANT
        patience = self.arguments.patience if verdict.is_match or address.roles & Role.SEED else address.patience - 1
        if not (verdict.is_match and self.arguments.screenshots):
            links.drop_embeds()
        # A frame is a part of its page, and is judged by itself.
        links.references = [each for each in links.references if patience >= 0 or each.role == Role.FRAME]
        priority = verdict.is_match + verdict.strength
        links.scores = {
            url: LinkScore(priority + 2 * shares.get(url, 0), max(0, patience)) for url, _ in links.references
        }
