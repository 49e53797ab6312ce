"""Comparing a page as the server sent it with the page as a browser showed it."""

import re
from datetime import date

from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import MEDIA_ROLES, Reference, Role

_WORD = re.compile(r"\w+")
_CONTENT_ROLES = frozenset({Role.LINK, Role.DOWNLOAD, Role.FRAME, *MEDIA_ROLES.values()})
# A shorter line that a script has removed is a message such as "Loading", or a fallback.
_SENTENCE = 60


def added_words(sent: Page, shown: Page, apart_from: str = "") -> set[str]:
    """The words that only the shown page has. The year does not count, since many footers have a script write it."""
    before = f"{sent.text} {apart_from} {date.today().year}".lower()
    new = _words(shown.text) - _words(before)
    # Markup for colours may split a word.
    return new if len(new) > 100 else {word for word in new if word.isdigit() or word not in before}


def added_references(sent: Page, shown: Page, url: str) -> list[Reference]:
    """The links and media that only the shown page has."""
    known = {url, *(each.url for each in sent.references)}
    return [each for each in shown.references if each.role in _CONTENT_ROLES and each.url not in known]


def lost_lines(sent: Page, shown: Page, dismissed: str) -> list[str]:
    """The sentences that the scripts have taken away, apart from the text that was `dismissed` on purpose."""
    kept = _words(f"{shown.text} {dismissed}")
    lines = (line for line in sent.text.splitlines() if len(line) >= _SENTENCE and "javascript" not in line.lower())
    return [line for line in lines if 2 * len(_words(line) & kept) < len(_words(line))]


def is_ruined(sent: Page, shown: Page, lost: list[str]) -> bool:
    """Whether the scripts have cost more than they gave, as when an error or a paywall takes the place of the text."""
    size = sum(map(len, lost))
    return size > len(sent.text) / 2 and size > sum(len(word) + 1 for word in added_words(sent, shown))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
