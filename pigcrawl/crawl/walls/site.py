"""What a run has learnt about one site's pages, as evidence for the next."""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache

from pigcrawl.crawl.probes import kind_of
from pigcrawl.crawl.walls.templates import Template
from pigcrawl.extract.gists import Gist
from pigcrawl.extract.references import Role
from pigcrawl.items import SOFT_404
from pigcrawl.store.addresses import Address

# Alike pages are looked for among the last pages of each of the last titles.
_PAGES, _TITLES = 12, 50
_SIGNATURES = 1000


class Seen(NamedTuple):
    """A page that is being judged, or that has been kept."""

    address: Address
    gist: Gist
    #: It has taken the place of a copy that said something else.
    is_replacement: bool


@dataclass
class Site:
    """One site's template, its recent short pages, and the verdicts on it so far."""

    template: Template = field(default_factory=Template)
    #: By signature: the reason for which such a response fails, and the inquiries into alike responses.
    verdicts: LRUCache[int, str] = field(default_factory=lambda: LRUCache(_SIGNATURES))
    inquiries: LRUCache[int, asyncio.Task[bool]] = field(default_factory=lambda: LRUCache(_SIGNATURES))
    #: The last page, if it was foreign to the site and led nowhere, in a chain of pages of its kind.
    dead_end: Seen | None = None
    _recent: LRUCache[str, deque[Seen]] = field(default_factory=lambda: LRUCache(_TITLES))

    def remember(self, seen: Seen) -> None:
        """It has been kept."""
        gist = seen.gist
        if gist.is_short or seen.address.roles & Role.SEED:
            self._recent.setdefault(gist.title, deque(maxlen=_PAGES)).append(seen)
        is_odd = gist.is_short and not gist.leads and self.template.is_foreign(gist)
        referrer = seen.address.referrer
        self.dead_end = seen if is_odd and referrer and kind_of(referrer) == kind_of(gist.url) else None
        self.template.learn(gist)

    def alike(self, gist: Gist) -> list[Seen]:
        """The recent pages at other URLs that have its signature."""
        recent = self._recent.get(gist.title, ())
        return [seen for seen in recent if seen.gist.url != gist.url and seen.gist.signature == gist.signature]

    def condemn(self, gist: Gist, reason: str) -> list[Address]:
        """Fail such a response from now on. Returns the addresses that have been kept with it."""
        self.verdicts[gist.signature] = reason
        recent = self._recent.get(gist.title, deque())
        wrong = [seen for seen in recent if seen.gist.signature == gist.signature]
        if reason == SOFT_404:
            # A site may give its front page for what it does not have.
            wrong = [seen for seen in wrong if seen.is_replacement and not seen.address.roles & Role.SEED]
        for seen in wrong:
            recent.remove(seen)
        return [seen.address for seen in wrong]
