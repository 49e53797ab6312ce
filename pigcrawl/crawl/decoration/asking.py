"""Requesting a page again, to see which of its parts differ each time."""

from collections.abc import Collection
from pathlib import Path

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.walls.judge import Walls
from pigcrawl.crawl.walls.probes import ProbeResult
from pigcrawl.extract.html.page import Page
from pigcrawl.store.catalog.crawls.addresses import Address


class Asker:
    """The reader of pages as blocks, whether they are in hand or have to be requested."""

    def __init__(self, walls: Walls, parsers: Parsers, secrets: Collection[str]) -> None:
        self._walls, self._parsers, self._secrets = walls, parsers, secrets

    async def ask(self, address: Address) -> ProbeResult | None:
        """A probe's result; None unless it is a page, and no wall. Raises Interrupted."""
        result = await self._walls.probes.ask_if_allowed(address)
        return result if result.gist and not self._walls.in_probe(result) else None

    async def read(self, body: bytes | Path, url: str, content_type: str) -> Page | None:
        """The page with its blocks; None if it cannot be read."""
        try:
            return await self._parsers.read_blocks(body, url, content_type, self._secrets)
        except Refusal:
            return None
