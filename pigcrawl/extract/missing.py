"""Soft 404s: pages that say "not found" with the status 200."""

import re

from pigcrawl.extract import urls
from pigcrawl.extract.page import Page

_NOT_FOUND = (
    r"(?:(?:the |this |that )?(?:requested )?(?:page|file|article|document|post|product) )?"
    r"(?:not found|(?:could not|couldn.t|cannot|can.t) be found|(?:does not|doesn.t) exist)"
    r"|(?:seite )?nicht gefunden|page (?:non trouvée|introuvable)|página n(?:o|ão) encontrada|pagina non trovata"
    r"|pagina niet gevonden|страница не найдена|ページが見つかりません|页面不存在"
)
_SAYS_MISSING = re.compile(
    rf"(?:(?:oops|sorry|error|404)\W+)*(?:{_NOT_FOUND})\W*(?:404\W*)?|error\W+404|404 error", re.I
)
_SEPARATOR = re.compile(r" [-–—|·»] ")
_ABOUT_IT = re.compile(r"404(?<!\d404)(?!\d)|not[-_]?found", re.I)
_APOLOGY = re.compile(
    r"you(?: are| were|.re) looking for|you (?:have )?requested|requested (?:page|url)|been (?:re)?moved", re.I
)
# Characters of text: with an apology, and without. An article or a question about that error has more.
_MOST_PROSE, _MOST_WITHOUT = 600, 120


def may_be_missing(text: str) -> bool:
    """Loose, for deciding whether to ask the site what it gives for a URL that cannot exist."""
    return bool(
        re.search(rf"{_NOT_FOUND}|{_APOLOGY.pattern}|404|oops|sorry|nothing|no longer|no such|n.t find", text, re.I)
    )


def is_missing(page: Page, url: str) -> bool:
    """Strict, because such a page is not kept: a short page whose whole title or heading says so."""
    labels = (page.heading, *_SEPARATOR.split(page.title))
    if not any(map(_SAYS_MISSING.fullmatch, labels)) or _ABOUT_IT.search(urls.path(url)):
        return False
    prose = " ".join(line for line in page.prose if line != page.heading)
    return len(prose) < (_MOST_PROSE if _APOLOGY.search(prose) else _MOST_WITHOUT)
