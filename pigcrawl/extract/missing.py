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
# An article about that error is longer than the error.
_MOST_PROSE = 600


def is_missing(page: Page, url: str) -> bool:
    """Strict, because such a page is not kept: a short page whose whole title or heading says so."""
    labels = (page.heading, *_SEPARATOR.split(page.title))
    return (
        any(_SAYS_MISSING.fullmatch(label) for label in labels)
        and sum(map(len, page.prose)) < _MOST_PROSE
        and not _ABOUT_IT.search(urls.path(url))
    )
