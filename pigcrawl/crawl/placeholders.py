"""Error pages with the status 200, which must not take the place of good copies in a recrawl."""

import re
from collections import defaultdict

from pigcrawl.crawl.copies import Copy
from pigcrawl.crawl.frontier import Frontier
from pigcrawl.extract.page import Page
from pigcrawl.items import Outcome, Type
from pigcrawl.store.addresses import Address

# Characters of the new text, and bytes of the copy.
_MOST_TEXT, _LEAST_SIZE = 1000, 200
_APOLOGY = re.compile(r"\b(?:error|maintenance|unavailable|try again later|suspended)\b", re.I)


class Placeholders:
    """A short page that has shrunk to less than half waits. It is one if another page has turned into the same text."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._by_text: dict[str, set[Address]] = defaultdict(set)
        self._waiting: dict[Address, str] = {}
        self._cleared: set[Address] = set()

    def holds(self, address: Address, page: Page, size: int, copy: Copy | None) -> bool:
        has_shrunk = copy and copy.type == Type.PAGE and copy.size > max(2 * size, _LEAST_SIZE)
        if not has_shrunk or len(page.text) > _MOST_TEXT or page.refresh:
            return False
        alike = self._by_text[page.text]
        if address in self._cleared:
            return False
        alike.add(address)
        if len(alike) > 1 or (not page.references and _APOLOGY.search(f"{page.title} {page.text}")):
            self._frontier.settle(address, Outcome.FAILED, "placeholder")
        else:
            self._frontier.put_aside(address)
            self._waiting[address] = page.text
        return True

    def decide(self) -> None:
        """There is nothing else to do. A page that is still the only one of its kind is fetched again, and kept."""
        while self._waiting:
            address, text = self._waiting.popitem()
            if len(self._by_text[text]) > 1:
                self._frontier.settle(address, Outcome.FAILED, "placeholder")
            else:
                self._cleared.add(address)
                self._frontier.retry(address, 0)
