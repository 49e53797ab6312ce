"""What one sweep found of one firm, and which earlier sweeps are of the same study."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from pigcrawl.export.tables import overview
from pigcrawl.export.tables.choosing import KeptCapture, TableScope
from pigcrawl.extract import urls
from pigcrawl.items import GONE, KEPT, Outcome, Type, Wall
from pigcrawl.store.catalog.catalog import Connection
from pigcrawl.store.catalog.crawls import lists
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.crawls.lists import ListRow
from pigcrawl.store.catalog.exports import sweeps
from pigcrawl.store.catalog.exports.sweeps import Walk

_BLOCKED = frozenset(
    {"robots", "http_401", "http_403", "http_429", "http_451", "sign_in_required", Wall.CHALLENGE, Wall.CONSENT}
)
_OVER_A_LIMIT = ("max_pages", "max_pages_per_domain")


class State(StrEnum):
    """How far a sweep got with a firm's site, the best first."""

    REACHED = "reached"
    #: It leads to another site, which the sweep was not to enter.
    ELSEWHERE = "elsewhere"
    BLOCKED = "blocked"
    PARKED = "parked"
    DEAD = "dead"
    #: The row has no usable URL, or the sweep has not asked for it.
    UNTRIED = "untried"


@dataclass
class Visit:
    """The walks of one identifier's rows in one sweep."""

    choice: TableScope
    job: Job
    walks: list[Walk]

    @cached_property
    def _best(self) -> Walk:
        return min(self.walks, key=lambda walk: list(State).index(_state(walk)))

    @property
    def state(self) -> State:
        return _state(self._best)

    @cached_property
    def outcome(self) -> dict[str, object]:
        return overview.domain_outcome(self.job, self._best)

    @property
    def target(self) -> str | None:
        """The site where the row's URL ends up."""
        return urls.site(self._best.landing.url) if self._best.landing else self._best.row.domain or None

    def copies(self) -> list[KeptCapture]:
        return [copy for walk in self.walks for copy in self.choice.copies_on(self.job, walk, (Type.PAGE, Type.FILE))]

    def lacks(self, url: str) -> bool:
        """Whether the sweep shows that the site no longer has this page. A page that failed may still be there."""
        return self._missed.get(place(url), not any(self._has_gaps))

    @cached_property
    def _missed(self) -> dict[str, bool]:
        steps = (address for walk in self.walks for address, _ in walk.steps)
        return {place(each.url): each.reason in GONE or bool(each.location) for each in steps}

    @cached_property
    def _has_gaps(self) -> list[bool]:
        """A page that could not be read may be the one that links to the others."""
        steps = (address for walk in self.walks for address, _ in walk.steps)
        return [
            each.outcome == Outcome.PENDING
            or each.reason in (*_OVER_A_LIMIT, "robots")
            or (each.outcome == Outcome.FAILED and each.reason not in (*GONE, "no_https"))
            for each in steps
        ]


def place(url: str) -> str:
    """What is left of a URL when its site moves."""
    return urls.local(url).rstrip("/")


def name_of(row: ListRow) -> str:
    return row.name or row.written or f"line {row.line}"


def visits(choice: TableScope, job: Job) -> dict[str, Visit]:
    found: dict[str, list[Walk]] = defaultdict(list)
    for walk in sweeps.walks(choice.connection, job):
        found[name_of(walk.row)].append(walk)
    return {name: Visit(choice, job, walks) for name, walks in found.items()}


def of_the_same_study(connection: Connection, job: Job, others: list[Job]) -> list[Job]:
    """The earlier sweeps that share half of the shorter list's firms with `job`, the latest first."""

    def firms(each: Job) -> set[tuple[str, str]]:
        return {(row.name, row.domain) for row in lists.load(connection, each.id) if row.url}

    own = firms(job)
    earlier = (each for each in reversed(others) if each.id < job.id and each.traits.has_list)
    return [
        each
        for each in earlier
        if (shared := own & (theirs := firms(each))) and 2 * len(shared) >= min(len(own), len(theirs))
    ]


def _state(walk: Walk) -> State:
    row, landing, _ = walk
    if not landing or landing.outcome == Outcome.PENDING or landing.reason in _OVER_A_LIMIT:
        return State.UNTRIED
    if landing.outcome in KEPT:
        return State.REACHED
    if landing.reason == Wall.PARKED:
        return State.PARKED
    if landing.reason in _BLOCKED:
        return State.BLOCKED
    is_elsewhere = landing.outcome == Outcome.SKIPPED and urls.site(landing.url) != row.domain
    return State.ELSEWHERE if is_elsewhere and landing.reason != "robots_unreachable" else State.DEAD
