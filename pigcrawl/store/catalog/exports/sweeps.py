"""Assigning each URL of a sweep to the rows of the seed list that lead to it.

A job requests a URL once, but several rows may lead to it: the same domain twice, two domains that have moved to one,
or two folders of a host. So the stored links are walked again from each row.
"""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, select

from pigcrawl.extract import urls
from pigcrawl.extract.urls import identity
from pigcrawl.items import KEPT, Type
from pigcrawl.modes import SWEEP_LEVELS
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.crawls import lists
from pigcrawl.store.catalog.crawls.addresses import IS_SEED, OWNS_LINKS, unpack
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.crawls.lists import ListRow
from pigcrawl.store.catalog.models import addresses, links
from pigcrawl.store.chunking import chunks

_WITH_LINKS = select(addresses, links.c.targets).outerjoin(links, OWNS_LINKS)


class Walk(NamedTuple):
    """One row of a seed list, with the URLs that it leads to."""

    row: ListRow
    #: Where the seed's redirects end. None for a row without a usable URL, or if the job has saved nothing yet.
    landing: CatalogRow | None
    #: Each row of `addresses` that is reached, with its level: the number of links from the seed.
    steps: list[tuple[CatalogRow, int]]


def walks(connection: Connection, job: Job) -> Iterator[Walk]:
    """Yield a walk for each row of the seed list. Rows with the same domain and identifier share no URL."""
    by_seed: dict[str | None, list[ListRow]] = defaultdict(list)
    for row in lists.load(connection, job.id, with_cells=True):
        by_seed[row.url].append(row)
    positions = {seed: position for position, seed in enumerate(job.seeds)}
    each = (_of_seeds(connection, job, part, by_seed) for part in job.ids)
    yield from heapq.merge(*each, key=lambda walk: positions[walk.row.url or ""])
    yield from (Walk(row, None, []) for row in by_seed[None] if not job.part_of)


def _of_seeds(connection: Connection, job: Job, part: int, by_seed: dict[str | None, list[ListRow]]) -> Iterator[Walk]:
    """Yield one part's walks. `part` is the job's own id if it has no parts. A domain's rows are all in one part."""
    seeds = connection.execute(select(models.jobs.c.seeds).filter_by(id=part)).scalar() or []
    repeats = Counter((row.domain, row.name) for seed in seeds for row in by_seed[seed])
    given: dict[tuple[str, str], set[int]] = defaultdict(set)
    walker = _Walker(connection, job, part)
    own = _WITH_LINKS.where(addresses.c.job_id == part).order_by(addresses.c.seed, addresses.c.number)
    groups = groupby(connection.execute(own, execution_options=models.STREAM), attrgetter("seed"))
    group = next(groups, None)
    for position, seed in enumerate(seeds):
        has_any = group is not None and group[0] == position
        landing, steps = walker.walk(seed, group[1] if group and has_any else ())
        group = next(groups, None) if has_any else group
        for row in by_seed[seed]:
            before = given[owner] if repeats[owner := (row.domain, row.name)] > 1 else set()
            yield Walk(row, landing, [step for step in steps if step[0].number not in before])
            before.update(address.number for address, _ in steps)


def _is_wanted(address: CatalogRow, level: int) -> bool:
    """Whether a walk at `level` follows this URL, which another row may have reached by fewer links."""
    # A link that matches a keyword has a priority, and is followed one level deeper.
    is_near = level <= max(1, address.depth) or (level <= SWEEP_LEVELS and address.priority)
    return bool(is_near or address.type not in (None, Type.PAGE))


class _Walker:
    def __init__(self, connection: Connection, job: Job, part: int) -> None:
        self._connection, self._own = connection, addresses.c.job_id == part
        self._most_pages = job.arguments.get("max_pages_per_domain", 50)
        targets = select(addresses.c.location).where(self._own).correlate(None)
        is_start = IS_SEED | addresses.c.url.in_(targets)
        found = connection.execute(select(*addresses.c["url", "number"]).where(self._own, is_start))
        self._numbers = {identity.key(url): number for url, number in found}
        self._loaded: dict[int, CatalogRow] = {}

    def walk(self, seed: str, own: Iterable[CatalogRow]) -> tuple[CatalogRow | None, list[tuple[CatalogRow, int]]]:
        """Return the seed's landing and steps. `own` preloads most of them: the URLs first found from this seed."""
        self._loaded = {address.number: address for address in own}
        chain = self._chain(seed)
        seeds = {address.seed for address in chain}
        sites = {urls.site(address.url) for address in (*chain[:1], *chain[-1:])}
        levels, waiting, steps = {address.number: 0 for address in chain}, deque(chain), []
        while waiting:
            level = levels[(address := waiting.popleft()).number]
            steps.append((address, level))
            onward = self._at(address.location) if address.location else self._get(unpack(address.targets or b""))
            for target in (target for target in onward if target.number not in levels):
                is_link = not (address.location or target.nesting)
                if (target.seed in seeds or urls.site(target.url) in sites) and _is_wanted(target, level + is_link):
                    levels[target.number] = level + is_link
                    (waiting.append if is_link else waiting.appendleft)(target)
        steps.sort(key=lambda step: (step[1], step[0].url))
        if any(address.seed != chain[0].seed for address, _ in steps):
            # Each row that shares these pages had its own page budget, so cut this row back to one budget.
            pages = [row for row, level in steps if level and row.outcome in KEPT and row.type == Type.PAGE]
            over = {row.number for row in sorted(pages, key=lambda each: -each.priority)[self._most_pages - 1 :]}
            steps = [step for step in steps if step[0].number not in over]
        return next(reversed(chain), None), steps

    def _chain(self, seed: str) -> list[CatalogRow]:
        """The seed and each redirect after it, up to where it lands."""
        chain: dict[int, CatalogRow] = {}
        url: str | None = seed
        while url and (found := self._at(url)) and (address := found[0]).number not in chain:
            chain[address.number] = address
            plain = urls.on_http(address.url) if address.reason == "no_https" else None
            url = address.location or plain or (address.facts or {}).get("leads_to")
        return list(chain.values())

    def _at(self, url: str) -> list[CatalogRow]:
        number = self._numbers.get(identity.key(url))
        return [] if number is None else self._get([number])

    def _get(self, numbers: Iterable[int]) -> list[CatalogRow]:
        numbers = sorted(numbers)
        for some in chunks([number for number in numbers if number not in self._loaded]):
            rows = self._connection.execute(_WITH_LINKS.where(self._own, addresses.c.number.in_(some)))
            self._loaded |= {row.number: row for row in rows}
        return [self._loaded[number] for number in numbers if number in self._loaded]
