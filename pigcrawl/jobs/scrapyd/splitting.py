"""Dividing a job into parts, so that each domain belongs to exactly one part."""

from collections import defaultdict
from typing import Any

from pigcrawl.extract import urls
from pigcrawl.extract.urls.domains import domain
from pigcrawl.seeds.seeds import Seed
from pigcrawl.store.catalog.catalog import Connection
from pigcrawl.store.catalog.crawls import claims
from pigcrawl.store.catalog.crawls.jobs import Job


def groups(seeds: list[Seed], most: int) -> list[list[int]]:
    """Split the seeds' positions into at most `most` groups of about equal size, each in order."""
    by_domain = defaultdict(list)
    for position, seed in enumerate(seeds):
        by_domain[domain(seed.repository.host if seed.repository else urls.host(seed.url))].append(position)
    found: list[list[int]] = [[] for _ in range(min(most, len(by_domain)))]
    for positions in sorted(by_domain.values(), key=len, reverse=True):
        min(found, key=len).extend(positions)
    return [sorted(group) for group in found]


def add_parts(connection: Connection, whole: Job, positions: list[list[int]]) -> None:
    common = {name: getattr(whole, name) for name in ("mode", "arguments", "keywords")} | {"part_of": whole.id}
    for number, group in enumerate(positions):
        seeds = [whole.seeds[position] for position in group]
        own: dict[str, Any] = {"seeds": seeds, "key": claims.key_of(whole.mode, seeds, whole.arguments)}
        own["typed_seeds"] = sum(position < whole.typed_seeds for position in group)
        claims.add(connection, common | own | {"options": options_of(whole.options, number, len(positions))})


def options_of(options: dict[str, Any], number: int, parts: int) -> dict[str, Any]:
    """A part's options: those of the whole job, with an equal share of any `max_pages`."""
    if (pages := options.get("max_pages", -1)) < 0:
        return options
    return options | {"max_pages": pages // parts + (number < pages % parts)}
