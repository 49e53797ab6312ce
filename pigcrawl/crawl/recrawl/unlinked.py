"""Asking again for what the previous run stored and nothing leads to now. That is how a tidy site removes a page."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Row

from pigcrawl.crawl.frontier.frontier import is_requested
from pigcrawl.crawl.run import Run
from pigcrawl.extract.references import MEDIA_ROLES, Role
from pigcrawl.items import KEPT, Outcome
from pigcrawl.store.catalog.content import absences
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.reports import runs

_ROLES = (Role.LINK, Role.DOWNLOAD, Role.FRAME, *MEDIA_ROLES.values())


class Unlinked:
    """The last source of a recrawl's addresses. The scheduler calls `offer` whenever there is nothing else to do."""

    def __init__(self, run: Run) -> None:
        self._run, self._frontier = run, run.frontier
        self._batches = self._each_batch()

    def offer(self) -> None:
        """Give the frontier some more, if there are any."""
        pending = self._frontier.counts[Outcome.PENDING]
        # What is pending now has a host that is not being asked, or waits for a higher page limit.
        if not (pending and self._run.outcomes.obstacles) and self._frontier.has_room:
            for _ in self._batches:
                if self._frontier.counts[Outcome.PENDING] > pending:
                    return

    def _each_batch(self) -> Iterator[None]:
        run = self._run
        if run.rules.only_entries or run.job.mode == "repo":
            return
        with run.catalog.reading() as connection:
            earlier = runs.to_ask_again(connection, run.job.id)
        positions = {seed.name: position for position, seed in enumerate(run.seeds)}
        recent = [each for each in earlier if each.is_recent]
        # Pages go first, since they lead to many of the files. An older run's pages may have been missed by the later
        # ones, but a study leaves out pages on purpose.
        turns = [
            *((each, True) for each in (recent if run.rules.is_wide else earlier)),
            *((each, False) for each in recent),
        ]
        for each, pages in turns:
            after, seeds = -1, list[str]()
            while True:
                with run.catalog.reading() as connection:
                    if not (rows := runs.stored_by(connection, each, run.job.id, after, pages=pages)):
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

    def _offer(self, row: Row[Any], seed: int) -> None:
        role = next((role for role in _ROLES if row.roles & role), Role.LINK if row.roles & Role.SEED else None)
        # What pages embed may have a new URL each time, so it is not carried from run to run.
        is_spent = row.marks & Mark.UNLINKED and row.outcome in KEPT and role not in (Role.LINK, Role.DOWNLOAD)
        route = Address(0, row.url, 0, seed, row.depth, marks=Mark.UNLINKED, patience=row.patience)
        if not role or is_spent or not is_requested(route) or self._frontier.find(row.url):
            return
        if row.is_a_members and not self._run.is_signed_in(route):
            return
        # Among many sites, one that is down must not cost a request for each of its pages.
        start = self._frontier.find(self._run.seeds[seed].url)
        if not (self._run.rules.is_wide and start and start.outcome == Outcome.FAILED):
            self._frontier.add_unlinked(route, role)
