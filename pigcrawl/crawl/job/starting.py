"""Finding the job that a run belongs to, with the seeds that only the job knows."""

from dataclasses import replace
from typing import NamedTuple

from pigcrawl.crawl.job.tickets import Ticket
from pigcrawl.crawl.scope import Scope
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract.records import extractors
from pigcrawl.params import Arguments, SweepArguments, TopicArguments
from pigcrawl.search.query.parser import is_misread, parse
from pigcrawl.seeds import searxng
from pigcrawl.seeds.seeds import GivenSeeds, Seed, is_bare
from pigcrawl.store.catalog.crawls import jobs, lists
from pigcrawl.store.catalog.crawls.claims import JobClaim


class JobSelector(NamedTuple):
    """Which job a run asks for, beyond its arguments."""

    #: The job whose failures it fetches again.
    retried_job: int | None = None
    #: Of those with the same arguments, the only one that it may resume.
    resumed_job: int | None = None
    #: On scrapyd: the run's id there, and with a job that pigcrawl has sent, which one.
    scrapyd_id: str | None = None
    ticket: Ticket | None = None


class Start(NamedTuple):
    job: jobs.Job
    is_resumed: bool
    seeds: list[Seed]
    notes: list[str]


def check(arguments: Arguments) -> None:
    """What the argument models cannot. Raises ArgumentError."""
    if isinstance(arguments, TopicArguments) and parse(arguments.query).condition is None:
        raise ArgumentError(f"wrong query {arguments.query!r:.200}: it has no word to look for")
    if isinstance(arguments, SweepArguments) and arguments.addon:
        extractors.load(arguments.addon)


def start_job(
    claim: JobClaim, arguments: Arguments, given: GivenSeeds, wish: JobSelector, *, to_send: bool = False
) -> Start:
    """With `to_send`, it is left stopped for a scrapyd node to take up. Raises PigcrawlError."""
    seeds, notes, options, ticket = given.seeds, list(given.notes), arguments.options(), wish.ticket
    if known := ticket.job_id if ticket else wish.retried_job:
        continued: jobs.Job | None = (job := claim.retried(known))
        with claim.catalog.reading() as connection:
            bare = {row.url for row in lists.load(connection, known) if is_bare(row.written)}
        # All its seeds arrive as typed ones, which must not win them the right to a private network.
        seeds = [
            replace(seed, is_listed=position >= job.typed_seeds, is_bare=seed.url in bare)
            for position, seed in enumerate(seeds)
        ]
    else:
        continued = claim.continued(options, fresh=arguments.fresh, only=wish.resumed_job)
    if continued and continued.parts and not to_send:
        raise PigcrawlError(
            f"this crawl is job {continued.id}, which is in parts: resume it with `pigcrawl crawl --scrapyd`, or here"
            f" with `pigcrawl retry {continued.id}`"
        )
    found = continued.seeds[len(seeds) :] if continued else _search(arguments, seeds, notes)
    if isinstance(arguments, TopicArguments) and is_misread(arguments.query):
        notes.append("Check the query: it has -word for NOT word, or does not parse and so needs all of its words.")
    row = {"options": options, "typed_seeds": sum(not seed.is_listed for seed in seeds), "keywords": arguments.keywords}
    if ticket:
        assert continued
        job = claim.take_up(continued, wish.scrapyd_id, is_as_sent=wish.scrapyd_id == ticket.scrapyd_id)
    elif to_send:
        job = claim.prepare(row, continued, found)
    else:
        job = claim.start(row | {"scrapyd_id": wish.scrapyd_id, "scrapyd": None}, continued, found)
    is_sweep = isinstance(arguments, SweepArguments)
    if (is_sweep or to_send) and not known:
        with claim.catalog.writing() as connection:
            lists.save(connection, job.id, given.rows)
        if is_sweep and arguments.urls_file and not any(row.identifier for row in given.rows):
            notes.append("The list has no column headed `id` or `identifier`, so each domain is its own identifier.")
    is_resumed = bool(job.counts if ticket else continued)
    return Start(job, is_resumed, [*seeds, *(Seed(url, is_listed=True) for url in found)], notes)


def headline(job: jobs.Job, scope: Scope, *, is_resumed: bool) -> str:
    aim = scope.describe()
    aim = aim.replace("pages", "new feed entries", 1) if job.mode == "feed" else aim
    aim = f"a few {aim}" if job.mode == "sweep" else aim
    if job.mode == "repo":
        aim = f"the files of {job.seeds[0]}" + (f" and {len(job.seeds) - 1:,} more" if job.seeds[1:] else "")
    return f"Job {job.id} {'resumes' if is_resumed else 'starts'}: {aim}."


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
