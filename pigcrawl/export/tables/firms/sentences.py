"""The sentences that a firm's pages have gained and lost between two sweeps."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC
from typing import NamedTuple

from pigcrawl.export.tables.page_fields import StoredPage
from pigcrawl.extract.boilerplate.hiding import Linked
from pigcrawl.extract.content.statements import without_the_present
from pigcrawl.extract.readable import plain, reading
from pigcrawl.extract.records.stored_pages import StoredHtml

_END = re.compile(
    r"(?<=[^\W\d_]{2}[.!?])\s+(?=[\"“„«]?[^\W\d_a-z])|(?<=\d[.!?])(?<!\b\d\.)(?<!\b\d\d\.)\s+(?=[A-Z])|(?<=[。！？])"
)
_NOTICE = re.compile(r"©|\(c\)|copyright|all rights reserved|alle rechte|tous droits", re.I)
_YEARS = re.compile(r"\b(?:19|20)\d\d(?: ?[-–] ?(?:19|20)?\d\d)?\b")
_COUNTER = re.compile(r"(?i)\b(?:visitors?|visits|views|hits|besucher|bezoekers|generated in|request id)\b")
# A line this short, with no full stop, may be a footer's.
_LABEL = 80


class Text(NamedTuple):
    """One copy of a page or a document. `main` is as much of its `whole` text as is compared."""

    whole: str
    main: str
    #: When it was fetched, in seconds since 1970.
    moment: float
    #: The lines that asking twice has shown to be decoration.
    decoration: list[str]


def text_of(page: StoredPage, main: str | None = None) -> Text:
    moment = page.row.last_seen.replace(tzinfo=UTC).timestamp()
    return Text(page.row.text or "", page.without_menus if main is None else main, moment, page.row.decoration or [])


def content_of(html: StoredHtml, url: str, linked: Linked) -> str:
    """Runs in a worker process. It has the headline and the captions, unlike the main text."""
    return "\n".join(plain.lines(reading.tree_of(html.read(), url, html.content_type, linked=linked)))


def only_in(own: Iterable[Text], others: Iterable[Text]) -> list[str]:
    """The sentences of the `own` main texts that are no decoration, and that none of the `others` has anywhere."""
    known = {key for text in others for part in (text.whole, text.main) for key, _ in _sentences(part, text)}
    found = dict[str, str]()
    for text in own:
        passing = {key for key, _ in _sentences("\n".join(text.decoration), text)}
        found |= {key: said for key, said in _sentences(text.main, text) if key not in known and key not in passing}
    return list(found.values())


def _sentences(part: str, text: Text) -> Iterator[tuple[str, str]]:
    """Yield each sentence, after a key that has no spacing, no clock and no year of a footer."""
    last = text.whole.splitlines()[-1:]
    for line in part.splitlines():
        is_short = len(line) < _LABEL
        if is_short and _COUNTER.search(line) and not line.endswith("."):
            continue
        is_footer = (len(line) < 3 * _LABEL and _NOTICE.search(line)) or (
            is_short and line in last and not line.endswith(".")
        )
        for sentence in filter(None, map(str.strip, _END.split(line))):
            said = without_the_present(sentence, text.moment)
            yield "".join((_YEARS.sub("", said) if is_footer else said).lower().split()), sentence
