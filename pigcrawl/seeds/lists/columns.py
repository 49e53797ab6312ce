"""Finds a table's header row, and the columns that hold the URLs and the identifiers."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from pigcrawl.seeds.lists.grids import UNSEEN, Line, sample, tidy

#: Ranks for how well a header names the URL column, best first. Ranks 0 to 2 are WebSweep's names, in its order.
USUAL, PARTLY, UNNAMED = 3, 4, 5

_WEBSWEEP = ("url", "website", "domain")
_USUAL = re.compile(
    r"(?:ur[li]|link|seed|host(?:name)?|www|web|site|homepage|internet|repo(?:sitory)?|lien|enlace|siteweb|siteinternet"
    r"|web(?:site|seite|page|pagina|sted|side|sida|bplats)|(?:web|website|internet)ad+res+e?|internetseite|hemsida"
    r"|dom(?:ain|ein|aine|ane|inio|ena)(?:name|naam)?|(?:siti?o|pagina)web|hjemmeside|kotisivu|honlap"
    r"|strona(?:www|internetowa)|(?:веб)?саит|домен|网址|网站|網址)s?"
)
_IDENTIFIERS = ("identifier", "id")
_IDENTIFIER_WORDS = {*_IDENTIFIERS, "identifiant", "identificatie", "identificador", "identificativo", "kennung"}
_HEADER_WITHIN = 100

# A spider may accept "007" or "Acme" as a host, so a cell must also look like one to count as evidence.
_HOST_LIKE = re.compile(r"://|\.[^\W\d_]{2}|^\d+(?:\.\d+){3}|^localhost|^\[|@.+:")
_EMAIL = re.compile(r"[^/:@]+@[^/:]+")
# A company name such as "Bol.com", or a row that is split at the wrong separator.
_DOUBTFUL = re.compile(r"^(?!Www\.)[A-Z][^/]*[a-z]$|\s|^(?:\w+://)?+[^/]*/?[,;|]")
_ERROR = re.compile(r"#(?:N/A|N/B|NV|[A-Z/0]+[!?]|#{3})")
_HOST = re.compile(r"(?:[\w+]+://)?([^/]*)")
_NO_UNSEEN = dict.fromkeys(map(ord, UNSEEN))


class UrlScorer(NamedTuple):
    """A scorer that tells URLs from the other cells of a table."""

    is_url: Callable[[str], bool]

    def weight(self, text: str) -> int:
        """2 for a URL, 1 for what may be one, and 0 for the rest."""
        if not _HOST_LIKE.search(text) or _EMAIL.fullmatch(text) or not self.is_url(text):
            return 0
        return 1 if _DOUBTFUL.search(text) else 2

    def written(self, line: Line, column: int) -> str:
        """A cell's text, or its link where only that is a URL."""
        text, link = bare(line.cell(column)), line.links.get(column, "")
        return link if link and not self.weight(text) and self.weight(link) else text

    def urls(self, text: str) -> list[str]:
        """The URLs in `text`, if it holds nothing else. A comma or the like in a path is part of that URL."""
        found = []
        for word in text.split():
            parts = [bare(part) for part in re.split("[,;|]", word) if part]
            has_path = any("/" in part.split("://")[-1] for part in parts[:-1])
            found += [bare(word.rstrip(",;"))] if has_path and not all("://" in part for part in parts) else parts
        return found if all(map(self.weight, found)) else []


class TableLayout(NamedTuple):
    """The position of a table's header and URL column. `rank` is the rank of that column's name."""

    header: Line | None
    column: int
    rank: int
    #: The column's sampled rows that have a URL, and the sum of their weights.
    found: list[Line]
    weight: int
    #: Other columns that are as likely.
    rivals: list[int]


def bare(text: str) -> str:
    """A URL without the quotes, brackets and invisible characters that were pasted with it."""
    text = text if text.isascii() and text.isprintable() else unicodedata.normalize("NFC", text.translate(_NO_UNSEEN))
    return tidy(text[1:-1]) if text[:1] + text[-1:] in ("<>", '""', "“”", "‘’", "''") else text


def is_comment(line: Line, column: int) -> bool:
    """Whether a row is a comment. A first cell such as "#12" or "#N/A" is data, if the row reaches the URL column."""
    first = line.cells[0].lstrip()
    return (
        first[:1] == "#" and (first[1:2] == " " or not column or len(line.cells) <= column) and not _ERROR.match(first)
    )


def rank_of(name: str) -> int:
    words = _words(name)
    if (whole := "".join(words)) in _WEBSWEEP:
        return _WEBSWEEP.index(whole)
    return USUAL if _USUAL.fullmatch(whole) else PARTLY if any(map(_USUAL.fullmatch, words)) else UNNAMED


def is_name(text: str) -> bool:
    """Whether `text` is a usual header for the URL column. "link.org" and "web.site" are not."""
    return "." not in text and rank_of(text) <= USUAL


def identifier_columns(header: Line) -> tuple[list[int], bool]:
    """The columns that may hold the identifiers, and whether their name is WebSweep's."""
    names = [_words(cell) for cell in header.cells]
    for name in _IDENTIFIERS:
        if exact := [column for column, words in enumerate(names) if "".join(words) == name]:
            return exact, True
    return [column for column, words in enumerate(names) if _IDENTIFIER_WORDS.intersection(words)], False


def _words(name: str) -> list[str]:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare(name[:100]))
    letters = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", letters)


def find_layout(lines: list[Line], scorer: UrlScorer) -> TableLayout | None:
    """Find the URL column by its header, or else as the one with the most hosts. None if no column holds a URL."""
    found: dict[int, list[Line]] = {}
    weights: dict[int, int] = {}
    hosts: dict[int, dict[str, int]] = {}
    for line in sample(lines):
        for column in range(len(line.cells)):
            text = scorer.written(line, column)
            text = (scorer.urls(text) or [text])[0] if " " in text or "\n" in text else text
            if (weight := scorer.weight(text)) and not is_comment(line, column):
                found.setdefault(column, []).append(line)
                weights[column] = weights.get(column, 0) + weight
                hosts.setdefault(column, {})[_HOST.findall(text)[0].lower()] = weight
    if not found:
        return None
    header, ranks = _header(lines[:_HEADER_WITHIN], found, scorer)
    rank = min(ranks.values())
    # Counting distinct hosts rules out a column of profiles on one platform, or of the list's source.
    scores = {column: sum(hosts[column].values()) + weights[column] / 4 for column in ranks if ranks[column] == rank}
    best, *others = sorted(scores, key=lambda column: -scores[column])
    rivals = [column for column in others if scores[column] > 0.8 * scores[best]]
    return TableLayout(header, best, rank, found[best], weights[best], rivals)


def _header(lines: list[Line], found: dict[int, list[Line]], scorer: UrlScorer) -> tuple[Line | None, dict[int, int]]:
    """The row that best names the columns, and the rank of the name of each column that has URLs below it."""
    best: tuple[Line | None, dict[int, int]] = None, dict.fromkeys(found, UNNAMED)
    best_key: tuple[int, ...] = ()
    # The line on which the URLs under the best header so far begin.
    begun = 0
    for line in lines:
        if 0 < begun < line.number:
            break
        below = {column: rows for column, rows in found.items() if rows[-1].number > line.number}
        if not below or any(scorer.weight(line.cell(column)) for column in found):
            continue
        # R's write.table gives the column of row names no header.
        last = next(iter(below.values()))[-1]
        is_short = len(last.cells) == len(line.cells) + 1 and last.cell(0).isdigit()
        for header in (line, Line(line.number, ["", *line.cells]))[: 1 + is_short]:
            ranks = {column: rank_of(header.cell(column)) for column in below}
            column = min(ranks, key=ranks.__getitem__)
            identifiers, is_exact = identifier_columns(header)
            is_note = is_comment(line, 0) and line.cell(0) != "#"
            # A partial name does not count in a comment, or among the data rows, where it may be "no website".
            may_be_loose = not is_note and below[column][0].number > line.number
            worst = PARTLY if may_be_loose else USUAL - is_note
            is_wide = len(line.filled) > 1
            is_header = ranks[column] <= worst or (is_wide and identifiers and (is_exact or may_be_loose))
            key = (is_wide, is_exact, -max(ranks[column], USUAL), bool(identifiers), len(line.filled))
            if is_header and key > best_key:
                best, best_key = (header, ranks), key
                begun = is_wide * next(row.number for row in below[column] if row.number > line.number)
    return best
