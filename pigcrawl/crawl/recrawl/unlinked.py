"""Requesting what the previous run stored and nothing links to now, to find the pages that a site has removed."""

from collections.abc import Iterator
from typing import Any

from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.frontier.frontier import Frontier, is_requested
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract.references import MEDIA_ROLES, Role
from pigcrawl.items import KEPT, Outcome
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import absences
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.reports import runs

_ROLES = (Role.LINK, Role.DOWNLOAD, Role.FRAME, *MEDIA_ROLES.values())


class Unlinked:
    """The last source of a recrawl's URLs."""

    def __init__(
        self, frontier: Frontier, policy: Policy, credentials: Credentials, catalog: Catalog, job_id: int
    ) -> None:
        self._frontier, self._policy, self._credentials = frontier, policy, credentials
        self._batches = self._each_batch(catalog, job_id) if policy.rechecks_previous_run else iter(())

    def offer(self) -> None:
        """When the spider is idle: give the frontier some more URLs, if there are any."""
        pending = self._frontier.counts[Outcome.PENDING]
        if self._frontier.has_room:
            for _ in self._batches:
                if self._frontier.counts[Outcome.PENDING] > pending:
                    return

    def _each_batch(self, catalog: Catalog, job_id: int) -> Iterator[None]:
        with catalog.reading() as connection:
            earlier = runs.to_recrawl(connection, job_id)
        positions = {seed.name: position for position, seed in enumerate(self._policy.seeds)}
        recent = [each for each in earlier if each.is_recent]
        # Pages go first, since they lead to many of the files. An older run's pages may have been missed since.
        turns = [
            *((each, True) for each in (earlier if self._policy.rechecks_older_runs else recent)),
            *((each, False) for each in recent),
        ]
        for each, pages in turns:
            after, seeds = -1, list[str]()
            while True:
                with catalog.reading() as connection:
                    if not (rows := runs.stored_by(connection, each, job_id, after, pages=pages)):
                        break
                    seeds = seeds or runs.seeds_of(connection, each)
                    gone = () if each.is_recent else absences.gone_since(connection, [row.url for row in rows])
                for row in rows:
                    # A seed that has left a project's list takes its pages along.
                    if row.url not in gone and (seed := positions.get(seeds[row.seed])) is not None:
                        self._offer(row, seed)
                self._frontier.known.trim()
                after = rows[-1].place
                yield

    def _offer(self, row: Any, seed: int) -> None:
        role = next((role for role in _ROLES if row.roles & role), Role.LINK if row.roles & Role.SEED else None)
        # What pages embed may have a new URL each time, so it is not carried from run to run.
        is_spent = row.marks & Mark.UNLINKED and row.outcome in KEPT and role not in (Role.LINK, Role.DOWNLOAD)
        is_spent = is_spent or row.marks & Mark.DECORATION
        route = Address(0, row.url, 0, seed, row.depth, marks=Mark.UNLINKED, patience=row.patience)
        if not role or is_spent or not is_requested(route) or self._frontier.find(row.url):
            return
        if row.is_members_only and not self._credentials.is_signed_in(route):
            return
        # Where hosts are given up, a site that is down must not cost a request for each of its pages.
        start = self._frontier.find(self._policy.seeds[seed].url)
        if not (self._policy.gives_up_hosts and start and start.outcome == Outcome.FAILED):
            self._frontier.add_unlinked(route, role)
