"""The one place where the parts of a crawl are built and joined."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple, Protocol

from scrapy.crawler import Crawler

from pigcrawl.browser.launching import Availability
from pigcrawl.browser.stored_responses import StoredResponses
from pigcrawl.crawl import failures
from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.auth.session import Sessions
from pigcrawl.crawl.decoration.asking import Asker
from pigcrawl.crawl.decoration.examiner import Examiner
from pigcrawl.crawl.feeds.feed_items import FeedItems
from pigcrawl.crawl.feeds.sources import Sources
from pigcrawl.crawl.fetch import partials
from pigcrawl.crawl.fetch.previous import PreviousCaptures
from pigcrawl.crawl.fetch.resolver import Resolver
from pigcrawl.crawl.frontier import order
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.frontier.records import Records
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.job.duplicates import mark_duplicates
from pigcrawl.crawl.job.follower import Follower
from pigcrawl.crawl.job.intake import SubclassIntake
from pigcrawl.crawl.job.outcomes import Outcomes
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.job.setup import Setup
from pigcrawl.crawl.job.starting import Start, start_job
from pigcrawl.crawl.job.storage import Storage
from pigcrawl.crawl.notes import UNREAD, Notes
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.crawl.politeness.politeness import Politeness
from pigcrawl.crawl.politeness.servers import Locator
from pigcrawl.crawl.recrawl.changes import Changes
from pigcrawl.crawl.recrawl.corrections import Corrections
from pigcrawl.crawl.recrawl.repairs import Repairs
from pigcrawl.crawl.recrawl.unlinked import Unlinked
from pigcrawl.crawl.responses.custom import CustomRequests
from pigcrawl.crawl.responses.derived import DerivedItems
from pigcrawl.crawl.responses.downloads import Downloads
from pigcrawl.crawl.responses.handler import ResponseHandler
from pigcrawl.crawl.responses.hooks import Hooks
from pigcrawl.crawl.responses.linked import LinkedTexts
from pigcrawl.crawl.responses.reader import ItemReader
from pigcrawl.crawl.responses.visits.apps import Apps
from pigcrawl.crawl.responses.visits.case import Tools
from pigcrawl.crawl.responses.visits.renderer import Renderer
from pigcrawl.crawl.responses.visits.subresources import Subresources
from pigcrawl.crawl.responses.visits.visitor import Visitor
from pigcrawl.crawl.stopper import Stopper
from pigcrawl.crawl.traps.detector import Traps
from pigcrawl.crawl.traps.novelty import Novelty
from pigcrawl.crawl.walls.judge import Walls
from pigcrawl.crawl.walls.lockouts import Lockouts
from pigcrawl.crawl.walls.probes import Probes
from pigcrawl.items import WALLS
from pigcrawl.store.catalog.catalog import storage_errors
from pigcrawl.store.catalog.content import feeds
from pigcrawl.store.catalog.crawls import addresses, lessons

_FEW_SITES = 10


class SpiderParts(NamedTuple):
    """What a spider brings to its run."""

    #: The name of the built-in spider, and that of the user's subclass of it or None.
    mode: str
    subclass: str | None
    setup: Setup
    policy: Policy
    hooks: Hooks
    parsers: Parsers
    sources_class: type[Sources]
    feed_items_class: type[FeedItems]


class EngineAccess(Protocol):
    """The two calls on Scrapy's engine that have no public form. `components/internals.py` makes them."""

    def wake(self) -> None: ...
    def raised_byte_limit(self, size: int) -> AbstractContextManager[None]: ...


class Run:
    """The parts of one run of a job. Raises PigcrawlError if the job cannot start.

    No part refers to the run: each is given what it needs. Only the spider and Scrapy's components read its attributes.
    """

    def __init__(self, crawler: Crawler, spider: SpiderParts, engine: EngineAccess) -> None:
        policy, setup, parsers, hooks = spider.policy, spider.setup, spider.parsers, spider.hooks
        self.policy, self.hooks, is_retry = policy, hooks, bool(setup.selector.retried_job)

        # The job.
        given = policy.read_seeds()
        self.credentials = credentials = Credentials(policy, given, hooks.note)
        self.browser = Availability(crawler.settings.get("PIGCRAWL_BROWSER"), hooks.note)
        seeds, arguments = [seed.name for seed in given.seeds], policy.arguments.defining()
        storage = Storage(setup, mode=spider.mode, seeds=seeds, arguments=arguments, spider=spider.subclass)
        start = start_job(storage.claim, policy, given, setup.selector)
        # The rows of a long list take much memory, and the catalog has them now.
        del given, seeds
        catalog, spool, job_id, self.first_lines = storage.catalog, storage.spool, start.job.id, start.lines
        self.notes = notes = _notes(start, len(policy.seeds), is_retry=is_retry)
        self.stopper = stopper = Stopper(crawler, can_resume=True)

        # Politeness.
        self.resolver = Resolver(policy.arguments.timeout)
        self.locator = Locator(self.resolver)
        self.hosts = hosts = Hosts(policy, self.locator, setup.throttle, engine.wake)
        politeness = Politeness(crawler, policy, hosts, setup.retry_delays)
        self.retries, self.robots = politeness.retries, politeness.robots
        previous = PreviousCaptures(catalog, storage.vault)
        with storage_errors(storage.home):
            partials.clear(spool, keep=start.is_resumed)
            spool.mkdir(exist_ok=True)
            downloads = Downloads(policy, hosts, credentials, previous, spool)

        # The frontier, and what feeds it.
        self.frontier = frontier = Frontier(policy, hosts, spool)
        with catalog.reading() as connection:
            self.sources = spider.sources_class(frontier, policy, feeds.remembered(connection), notes)
            records, novelty = Records(lessons.records(connection, job_id)), Novelty(lessons.bits(connection, job_id))
            if policy.learns_sites:
                hosts.rank = partial(order.rank, records=records)
            self.traps = Traps(frontier, policy, records, novelty)
            saved = addresses.load(connection, addresses.of_job(job_id))
            frontier.load(map(self.traps.resume, saved), is_retry=is_retry)
        self.robots.on_sitemap = self.sources.remember
        self.unlinked = Unlinked(frontier, policy, credentials, catalog, job_id)
        follower = Follower(frontier, policy, self.sources, self.traps, notes)
        self.custom = custom = CustomRequests(
            crawler, policy, hooks, frontier, downloads, politeness, credentials.secrets, stopper
        )

        # Recording.
        recorder = Recorder(frontier, notes, follower)
        self.outcomes = outcomes = Outcomes(frontier, policy, self.retries, recorder, follower, notes)
        intake = SubclassIntake(frontier, parsers, spool, notes, credentials.is_signed_in, credentials.secrets)
        self.job = ActiveJob(crawler, start.job, storage, frontier, recorder, intake, stopper)
        frontier.add_seeds(self.job.commits.flush_before_start, is_retry=is_retry)

        # Detecting sign-in forms, walls and lockouts.
        self.sessions = sessions = Sessions(frontier, credentials, politeness, parsers, outcomes)
        walls = Walls(
            policy, parsers, previous, Probes(frontier, policy, politeness, parsers, credentials.secrets, stopper)
        )
        self.lockouts = lockouts = Lockouts(frontier, policy, credentials, politeness, walls, recorder, stopper)
        repairs, corrections = (
            Repairs(frontier, recorder, walls, catalog, job_id, may_render=policy.arguments.render != "never"),
            Corrections(frontier, hosts, walls, catalog, job_id),
        )
        self.retry_steps = [repairs.fetch, *corrections.steps] if is_retry else []

        # The checks that need all of the job's pages.
        asker = Asker(walls, parsers, credentials.secrets)
        changes = Changes(frontier, hosts, storage, recorder, asker, job_id, policy.rechecks_of_a_change)
        self.last_steps: list[Callable[[], Awaitable[None]]] = [changes.check]
        if policy.learns_sites:
            self.last_steps.append(partial(mark_duplicates, catalog, job_id, recorder))

        # From a response to items.
        stored, commits = StoredResponses(catalog, storage.vault, job_id), self.job.commits
        network = Subresources(frontier, policy, credentials, politeness, downloads, stored, commits, stopper)
        self.visitor = Visitor(crawler, network, self.browser, engine.raised_byte_limit)
        self.linked_texts = LinkedTexts(self.visitor, parsers, recorder)
        self.renderer = Renderer(Tools(self.visitor, parsers, previous, Apps(), spool, repairs.must_visit), notes)
        asker.show = self.visitor.probe
        self.feed_items = spider.feed_items_class(policy.scope, catalog)
        self.reader = reader = ItemReader(frontier, policy, credentials, parsers, self.renderer, self.feed_items)
        self.handler = ResponseHandler(
            frontier,
            hosts,
            credentials,
            downloads,
            reader,
            self.renderer,
            self.linked_texts,
            DerivedItems(frontier, policy, reader, spool),
            sessions,
            walls,
            lockouts,
            Examiner(records, novelty, asker, frontier),
            hooks,
            custom,
            recorder,
            outcomes,
            stopper,
        )


def _notes(start: Start, seeds: int, *, is_retry: bool) -> Notes:
    """The job's notes so far, less those about URLs that this run requests again."""
    # A retry requests every failed URL again, and the empty ending matches every line.
    again = ("",) if is_retry else tuple(f"{failures.explain(wall, '')}." for wall in WALLS)
    lines = (
        line for line in (*start.job.notes, *start.notes) if not (line.startswith(UNREAD) and line.endswith(again))
    )
    return Notes(lines, lists_sites=not start.job.traits.has_many_sites or seeds <= _FEW_SITES)
