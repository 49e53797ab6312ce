"""Starting a new job, or finding the one that this run continues."""

from dataclasses import replace
from typing import Any, NamedTuple

from pigcrawl.crawl.job.tickets import Ticket
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.scope import Scope
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.seeds.seeds import GivenSeeds, Seed, is_bare
from pigcrawl.store.catalog.crawls import jobs, lists
from pigcrawl.store.catalog.crawls.claims import JobClaim, seeds_that_need_passwords


class JobSelector(NamedTuple):
    """The settings that say which job a run is for, where its arguments alone do not."""

    #: The job whose failures this run fetches again.
    retried_job: int | None = None
    #: The only job that this run may resume, among those with the same arguments.
    resumed_job: int | None = None
    #: On scrapyd: the run's id there, and the ticket if pigcrawl sent the job.
    scrapyd_id: str | None = None
    ticket: Ticket | None = None


class Start(NamedTuple):
    """A job that has been started or resumed."""

    job: jobs.Job
    is_resumed: bool
    #: What the summary should say about its seeds and arguments.
    notes: list[str]
    #: What the user is told at once.
    lines: list[str]


def start_job(
    claim: JobClaim, policy: Policy, given: GivenSeeds, selector: JobSelector, *, to_send: bool = False
) -> Start:
    """Start or resume the job, and give `policy` its seeds and its scope. Raises PigcrawlError.

    With `to_send`, the job is saved as stopped, for another process to run.
    """
    arguments, seeds, notes, ticket = policy.arguments, given.seeds, list(given.notes), selector.ticket
    options = arguments.options()
    if known := ticket.job_id if ticket else selector.retried_job:
        continued: jobs.Job | None = (job := claim.retried(known))
        with claim.catalog.reading() as connection:
            bare = {row.url for row in lists.load(connection, known) if is_bare(row.written)}
        # All its seeds now arrive as `url`. Those from a list must not gain the right to a private network by that.
        seeds = [
            replace(seed, is_listed=position >= job.typed_seeds, is_bare=seed.url in bare)
            for position, seed in enumerate(seeds)
        ]
    else:
        continued = claim.continued(options, fresh=arguments.fresh, only=selector.resumed_job)
    if continued and continued.parts and not to_send:
        raise PigcrawlError(
            f"this crawl is job {continued.id}, which is in parts: resume it with `pigcrawl crawl --scrapyd`, or here"
            f" with `pigcrawl retry {continued.id}`"
        )
    password_seeds = [seed.name for seed in seeds if seed.has_password]
    if continued and (lacking := set(seeds_that_need_passwords(claim.catalog, continued)) - set(password_seeds)):
        example = min(lacking).replace("://", "://USER:PASSWORD@", 1)
        raise ArgumentError(f"job {continued.id} had a password, which is not stored: give its seed as {example}")
    found = continued.seeds[len(seeds) :] if continued else policy.find_seeds(seeds, notes)
    row: dict[str, Any] = {
        "options": options,
        "typed_seeds": sum(not seed.is_listed for seed in seeds),
        "keywords": arguments.keywords,
    }
    row["password_seeds"] = list(dict.fromkeys([*(continued.password_seeds if continued else ()), *password_seeds]))
    if ticket:
        assert continued
        job = claim.take_up(continued, selector.scrapyd_id, is_as_sent=selector.scrapyd_id == ticket.scrapyd_id)
    elif to_send:
        job = claim.prepare(row, continued, found)
    else:
        job = claim.start(row | {"scrapyd_id": selector.scrapyd_id, "scrapyd": None}, continued, found)
    # A retry learns from these rows which seeds may be tried on http.
    if (job.traits.has_list or to_send or any(seed.is_bare for seed in seeds)) and not known:
        with claim.catalog.writing() as connection:
            lists.save(connection, job.id, given.rows)
    notes += policy.doubts(given)
    policy.set_seeds([*seeds, *(Seed(url, is_listed=arguments.has_seeds) for url in found)], job.prefixes)
    # The row then shares the seeds' strings, which a long list would otherwise have twice.
    if (names := [seed.name for seed in policy.seeds]) == job.seeds:
        job = replace(job, seeds=names)
    if job.part_of:
        whole = jobs.find(claim.catalog, job.part_of)
        policy.join(Scope(arguments.scope, whole.seeds), len(whole.parts))
    is_resumed = bool(job.counts if ticket else continued)
    headline = f"Job {job.id} {'resumes' if is_resumed else 'starts'}: {policy.describe()}."
    # Before a long job, the user should hear whatever may mean that a list or a query was misread.
    return Start(job, is_resumed, notes, [headline, *(notes if job.traits.has_many_sites else ())])
