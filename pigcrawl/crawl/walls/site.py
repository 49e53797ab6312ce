"""What a run has learnt about one site's pages, as evidence for the next."""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache

from pigcrawl.crawl.walls.probes import kind_of
from pigcrawl.crawl.walls.templates import Template
from pigcrawl.extract.references import Role
from pigcrawl.extract.walls import signs
from pigcrawl.extract.walls.gists import Gist
from pigcrawl.items import SOFT_404
from pigcrawl.store.catalog.crawls.addresses import Address

# Alike pages are looked for among the last pages of each of the last titles.
_PAGES, _TITLES = 12, 50
_SIGNATURES = 1000
# If so many images have all turned into the same one, that one is a placeholder.
_SUCCEEDED = 5


class SeenPage(NamedTuple):
    """A page that is being judged, or that has been kept."""

    address: Address
    gist: Gist
    #: Whether it has replaced a copy that said something else.
    is_replacement: bool


@dataclass
class SiteEvidence:
    """One site's template, its recent short pages, and the verdicts on it so far."""

    template: Template = field(default_factory=Template)
    #: By signature: the probes that decide on a group of alike responses.
    inquiries: LRUCache[int, asyncio.Task[bool]] = field(default_factory=lambda: LRUCache(_SIGNATURES))
    #: The last page that was kept.
    last: SeenPage | None = None
    #: By signature: a response that has failed, and its reason.
    _verdicts: LRUCache[int, tuple[Gist, str]] = field(default_factory=lambda: LRUCache(_SIGNATURES))
    _recent: LRUCache[str, deque[SeenPage]] = field(default_factory=lambda: LRUCache(_TITLES))
    #: By an image's SHA-256: the URLs where it has replaced another image, by the SHA-256 of that one.
    _successors: LRUCache[str, dict[str, Address]] = field(default_factory=lambda: LRUCache(_TITLES))

    def remember(self, seen: SeenPage) -> None:
        """Remember a page that has been kept."""
        if not seen.gist.is_long or seen.address.roles & Role.SEED:
            self._recent.setdefault(seen.gist.title, deque(maxlen=_PAGES)).append(seen)
        self.last = seen

    def dead_end(self) -> SeenPage | None:
        """The last page, if it may be a wall that has ended a chain of pages of its kind."""
        if not self.last or not self.last.gist.is_short:
            return None
        referrer, gist = self.last.address.referrer, self.last.gist
        is_odd = (not gist.leads and self.template.is_foreign(gist)) or signs.hinted(gist.titles, "")
        return self.last if is_odd and referrer and kind_of(referrer) == kind_of(gist.url) else None

    def alike(self, gist: Gist) -> list[SeenPage]:
        """The recent pages at other URLs that are like this one."""
        recent = self._recent.get(gist.title, ())
        return [seen for seen in recent if seen.gist.url != gist.url and seen.gist.is_alike(gist)]

    def verdict(self, gist: Gist) -> str | None:
        """The reason for which a response like this has failed before, if any has."""
        found = self._verdicts.get(gist.signature) if self._verdicts and not gist.is_long else None
        return found[1] if found and found[0].is_alike(gist) else None

    def succeeded(self, address: Address, old: str, new: str) -> list[Address]:
        """Note that an image has changed. If many have turned into the same, returns those URLs not yet returned."""
        places = self._successors.setdefault(new, {})
        if len(places) >= _SUCCEEDED:
            return [address]
        places[old] = address
        return list(places.values()) if len(places) == _SUCCEEDED else []

    def condemn(self, gist: Gist, reason: str) -> list[Address]:
        """Fail such a response from now on. Returns the URLs that were kept with such a response."""
        self._verdicts[gist.signature] = gist, reason
        recent = self._recent.get(gist.title, deque())
        wrong = [seen for seen in recent if seen.gist.is_alike(gist)]
        if reason == SOFT_404:
            # A site may give its front page for what it does not have.
            wrong = [seen for seen in wrong if seen.is_replacement and not seen.address.roles & Role.SEED]
        for seen in wrong:
            recent.remove(seen)
        return [seen.address for seen in wrong]
