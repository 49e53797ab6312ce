"""Soft 404s: pages that say "not found" with the status 200."""

import re
from collections.abc import Iterable

from pigcrawl.extract import urls
from pigcrawl.extract.html.page import Page

_NOT_FOUND = (
    r"(?:(?:the |this |that )?(?:requested )?(?:page|file|article|document|post|product) )?"
    r"(?:not found|(?:could not|couldn.t|cannot|can.t) be found|(?:does not|doesn.t) exist)"
    r"|(?:seite )?nicht gefunden|page (?:non trouvée|introuvable)|página n(?:o|ão) encontrada|pagina non trovata"
    r"|pagina niet gevonden|страница не найдена|ページが見つかりません|页面不存在"
)
_SAYS_MISSING = re.compile(
    rf"(?:(?:oops|sorry|error|404)\W+)*(?:{_NOT_FOUND})\W*(?:404\W*)?|error\W+404|404 error", re.I
)
# Any page may say this about its subject, so it counts only when it replaces a page that said something else.
_SAYS_REMOVED = re.compile(
    r"(?:sorry\W+)?(?:this|that|the)(?: \w+){1,2} "
    r"(?:is no longer available|no longer exists|has been (?:removed|deleted))\W*"
    r"|diese[rs]? \w+ (?:existiert nicht mehr|ist nicht mehr verfügbar)\W*|cette \w+ n.existe plus\W*",
    re.I,
)
_SEPARATOR = re.compile(r" [-–—|·»] ")
_ABOUT_IT = re.compile(r"404(?<!\d404)(?!\d)|not[-_]?found", re.I)
_ERROR_PAGE = re.compile(r"(?:/errors?)?/[^/]+/?", re.I)
_APOLOGY = re.compile(
    r"you(?: are| were|.re) looking for|you (?:have )?requested|requested (?:page|url)|been (?:re)?moved", re.I
)
# The most characters in a soft 404, with an apology and without. An article or a question about the error has more.
_MOST_PROSE, _MOST_WITHOUT = 600, 120


def may_be_missing(text: str) -> bool:
    """A loose test for a soft 404. It decides whether to request a URL that cannot exist, for comparison."""
    return bool(
        re.search(rf"{_NOT_FOUND}|{_APOLOGY.pattern}|404|oops|sorry|nothing|no longer|no such|n.t find", text, re.I)
    )


def says_so(titles: Iterable[str]) -> bool:
    """Whether a whole title or heading says that the page is not there, or is there no longer."""
    labels = [label for title in titles for label in _SEPARATOR.split(title)]
    return any(_SAYS_MISSING.fullmatch(label) or _SAYS_REMOVED.fullmatch(label) for label in labels)


def is_missing(page: Page, url: str, *, is_sent: bool = False) -> bool:
    """A strict test for a soft 404, since one is not kept: a short page whose whole title or heading says so.

    A URL that is named after the error is a page about it, unless `is_sent` says that a redirect led to `/404.html`.
    """
    labels, path = (page.heading, *_SEPARATOR.split(page.title)), urls.path(url)
    if not any(map(_SAYS_MISSING.fullmatch, labels)):
        return False
    if _ABOUT_IT.search(path) and not (is_sent and _ERROR_PAGE.fullmatch(path)):
        return False
    prose = " ".join(line for line in page.prose if line != page.heading)
    return len(prose) < (_MOST_PROSE if _APOLOGY.search(prose) else _MOST_WITHOUT)
