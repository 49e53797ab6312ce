"""Crawling level by level, under a depth limit."""

from pigcrawl.crawl.politeness.hosts import is_page_request
from pigcrawl.extract.references import Role
from pigcrawl.store.catalog.crawls.addresses import Address

_LEADS_TO_PAGES = Role.SEED | Role.LINK | Role.FRAME | Role.DOWNLOAD | Role.FEED


class Levels:
    """A gate that starts a level of depth only when the one before has ended.

    Without it, a slow page could let a longer route reach a URL first, and the links on that URL would be cut off.
    """

    def __init__(self) -> None:
        self._level = 0
        # The numbers of the unfinished URLs on the current level.
        self._unfinished: set[int] = set()
        # The deeper URLs that wait for the next level, with their depths.
        self._held: dict[str, int] = {}

    def holds(self, address: Address) -> bool:
        """Whether a URL has to wait for a later level. If not, the current level waits for it."""
        if address.depth > self._level and is_page_request(address):
            self._held[address.url] = address.depth
            return True
        if address.roles & _LEADS_TO_PAGES:
            self._unfinished.add(address.number)
        return False

    def let_go(self, address: Address) -> bool:
        """Stop holding a URL. Returns whether it was held."""
        return self._held.pop(address.url, None) is not None

    def finish(self, address: Address) -> None:
        self._unfinished.discard(address.number)

    def advance(self) -> list[str]:
        """If the current level has ended, start the next. Returns the URLs that are to be queued again."""
        if self._unfinished or not self._held:
            return []
        held, self._held = self._held, {}
        self._level = min(held.values())
        return list(held)
