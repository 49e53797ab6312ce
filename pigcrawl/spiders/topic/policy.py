"""How the `topic` mode starts: it checks the query, and may take its seeds from a search engine."""

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.policy import expected_type
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract import document_types
from pigcrawl.extract.formats import Format
from pigcrawl.extract.references import Role
from pigcrawl.items import Outcome, Type
from pigcrawl.params import TopicArguments
from pigcrawl.search.query.parser import is_misread, parse
from pigcrawl.seeds import searxng
from pigcrawl.seeds.seeds import GivenSeeds, Seed
from pigcrawl.spiders.wide import WidePolicy
from pigcrawl.store.catalog.crawls.addresses import Address


class TopicPolicy(WidePolicy):
    """The policy of a crawl whose links are ranked by a query."""

    arguments: TopicArguments
    # Seeds go before any link.
    seed_priority = 10

    def check(self) -> None:
        if parse(self.arguments.query).condition is None:
            raise ArgumentError(f"wrong query {self.arguments.query!r:.200}: it has no word to look for")

    def reason_to_skip(self, address: Address, role: Role) -> str | None:
        """Of files, only documents can match."""
        is_file = role == Role.DOWNLOAD and expected_type(address.url, role) == Type.FILE
        if is_file and not (address.hops or document_types.is_named_like_one(address.url)):
            return "type_not_kept"
        return super().reason_to_skip(address, role)

    def accept(self, address: Address, format: Format) -> Type:
        if (found := super().accept(address, format)) == Type.FILE and not document_types.is_document(
            format.mime, address.url
        ):
            raise Refusal(Outcome.SKIPPED, "type_not_kept")
        return found

    def find_seeds(self, seeds: list[Seed], notes: list[str]) -> list[str]:
        """The search engine is asked once for each job, since its results change."""
        if not (engine := self.arguments.searxng):
            return []
        words = self.arguments.search or searxng.plain(self.arguments.query)
        found, problem = searxng.search(engine, words, self.arguments.search_results, self.arguments.timeout)
        if not (found or seeds):
            raise PigcrawlError(f"{engine} finds nothing for {words!r}")
        notes += [f"Seeds from the search for {words!r}: {len(found):,}.", *filter(None, [problem])]
        known = {seed.url for seed in seeds}
        return [url for url in found if url not in known]

    def doubts(self, given: GivenSeeds) -> list[str]:
        doubt = "Check the query: it does not parse, and so needs all of its words."
        return [doubt] if is_misread(self.arguments.query) else []
