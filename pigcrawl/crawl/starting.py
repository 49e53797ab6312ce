"""Finding the job that a run belongs to, with the seeds that only the job knows."""

from dataclasses import replace
from typing import NamedTuple

from pigcrawl.crawl import searxng
from pigcrawl.crawl.preflight import Setup
from pigcrawl.crawl.seeds import Given, Seed, is_bare
from pigcrawl.errors import PigcrawlError
from pigcrawl.params import Arguments, SweepArguments, TopicArguments
from pigcrawl.search.query import is_misread
from pigcrawl.store import jobs, lists
from pigcrawl.store.catalog import Catalog


class Start(NamedTuple):
    job: jobs.Job
    is_resumed: bool
    seeds: list[Seed]
    notes: list[str]


def start_job(catalog: Catalog, claim: jobs.Claim, arguments: Arguments, given: Given, setup: Setup) -> Start:
    """Raises PigcrawlError."""
    seeds, notes, options = given.seeds, list(given.notes), arguments.options()
    continued = claim.continued(options, fresh=arguments.fresh, only=setup.resumed_job)
    if retried := setup.retried_job:
        continued = claim.retried(retried)
        with catalog.reading() as connection:
            bare = {row.url for row in lists.load(connection, retried) if is_bare(row.written)}
        # All its seeds arrive as typed ones, which must not win them the right to a private network.
        seeds = [
            replace(seed, is_listed=position >= continued.typed_seeds, is_bare=seed.url in bare)
            for position, seed in enumerate(seeds)
        ]
    found = continued.seeds[len(seeds) :] if continued else _search(arguments, seeds, notes)
    if isinstance(arguments, TopicArguments) and is_misread(arguments.query):
        notes.append("Check the query: it has -word for NOT word, or does not parse and so needs all of its words.")
    typed = sum(not seed.is_listed for seed in seeds)
    job = claim.start({"options": options, "typed_seeds": typed, "keywords": arguments.keywords}, continued, found)
    if isinstance(arguments, SweepArguments) and not retried:
        with catalog.writing() as connection:
            lists.save(connection, job.id, given.rows)
        if arguments.urls_file and not any(row.identifier for row in given.rows):
            notes.append("The list has no column headed `id` or `identifier`, so each domain is its own identifier.")
    return Start(job, bool(continued), [*seeds, *(Seed(url, is_listed=True) for url in found)], notes)


def _search(arguments: Arguments, seeds: list[Seed], notes: list[str]) -> list[str]:
    """Asked once for each job, since the answer changes."""
    if not isinstance(arguments, TopicArguments) or not arguments.searxng:
        return []
    words = arguments.search or searxng.plain(arguments.query)
    found, problem = searxng.search(arguments.searxng, words, arguments.search_results, arguments.timeout)
    if not (found or seeds):
        raise PigcrawlError(f"{arguments.searxng} finds nothing for {words!r}")
    notes += [f"Seeds from the search for {words!r}: {len(found):,}.", *filter(None, [problem])]
    known = {seed.url for seed in seeds}
    return [url for url in found if url not in known]
