"""Seeds, as people type them or save them in a list."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from ada_url import URL

from pigcrawl.errors import ArgumentError
from pigcrawl.extract import identity, text, urls
from pigcrawl.extract.repositories import Repository
from pigcrawl.params import Arguments

MAX_LIST_BYTES = 100 * 2**20
WEB_FORM = "an http or https address"

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_BARE = re.compile(
    r"(?:localhost|[\d.]{7,15}|\[[\da-f:.]+\]|(?:[\w-]+\.)+[^\W\d_][\w-]+\.?)(?::\d+)?(?:[/?#].*)?", re.I
)
_HEADERS = ("url", "urls", "website", "domain", "link", "site")
_DELIMITERS = "\t;,|"
_COMPLAINTS = 10


@dataclass(frozen=True)
class Seed:
    url: str
    #: It came without a scheme, so http is tried if https does not answer.
    is_bare: bool = field(default=False, compare=False)
    #: It came from a file, which someone else may have written.
    is_listed: bool = field(default=False, compare=False)
    #: A user name and password from the address. They are sent to its origin, and kept nowhere.
    login: tuple[str, str] | None = field(default=None, compare=False, repr=False)
    #: The address with its session id, likewise.
    written: str | None = field(default=None, compare=False, repr=False)
    repository: Repository | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        """As its job lists it."""
        return self.repository.seed if self.repository else self.url


def read_seeds(
    arguments: Arguments, read: Callable[[str], Seed | None] | None = None, form: str = WEB_FORM
) -> tuple[list[Seed], list[str]]:
    """The distinct seeds, and a complaint about each unusable line of `urls_file`. `form` names what `read` takes."""
    read = read or web_seed
    seeds, complaints = [], []
    for written in arguments.url:
        if not (seed := read(written)):
            raise ArgumentError(f"wrong url {_shown(written)}: give {form}")
        seeds.append(seed)
    if path := arguments.urls_file:
        typed = len(seeds)
        for line, written in _entries(path):
            if seed := read(written):
                seeds.append(replace(seed, is_listed=True))
            else:
                complaints.append(f"Left out line {line} of {path.name}: {_shown(written)} is not a web address.")
        if len(seeds) == typed:
            raise ArgumentError(f"wrong urls_file {str(path)!r}: it holds no web address")
    if len(complaints) > _COMPLAINTS:
        complaints[_COMPLAINTS:] = [f"Left out {len(complaints) - _COMPLAINTS} more such lines."]
    return list(dict.fromkeys(seeds)), complaints


def _shown(written: str) -> str:
    return repr(re.sub(r"(?<=//).*@|^[^/]*:[^/]*@", "", written)[:100])


def web_seed(written: str) -> Seed | None:
    is_bare = not _SCHEME.match(written)
    if is_bare and not _BARE.fullmatch(written):
        return None
    whole = f"https://{written}" if is_bare else written
    if not (url := urls.resolve(whole, whole)):
        return None
    parts = URL(whole)
    login = (unquote(parts.username), unquote(parts.password)) if parts.username else None
    url, with_session = identity.clean(url)
    return Seed(url, is_bare, login=login, written=with_session)


def _entries(path: Path) -> Iterator[tuple[int, str]]:
    """Yield what should be an address, with its line number."""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"wrong urls_file {str(path)!r}: {error.strerror}") from None
    if len(content) > MAX_LIST_BYTES:
        raise ArgumentError(f"wrong urls_file {str(path)!r}: it is over {MAX_LIST_BYTES // 2**20} MiB")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ArgumentError(f"wrong urls_file {str(path)!r}: it is a workbook; save it as CSV")
    lines = io.StringIO(text.decode(content)[1], newline=None).readlines()
    try:
        yield from _column(lines, is_table=path.suffix.lower() in (".csv", ".tsv")) or _words(lines)
    except csv.Error as error:
        raise ArgumentError(f"wrong urls_file {str(path)!r}: {error}") from None


def _words(lines: list[str]) -> Iterator[tuple[int, str]]:
    """A plain list: each line has addresses, and perhaps a remark after them."""
    for number, line in enumerate(lines, 1):
        words = re.sub(r"(?:^|\s)#.*", "", line).split()
        found = [word for position, word in enumerate(words) if "://" in word or (position == 0 and web_seed(word))]
        if all(map(web_seed, words)):
            found = words
        yield from ((number, word) for word in found or ([" ".join(words)] if words else []))


def _column(lines: list[str], *, is_table: bool) -> list[tuple[int, str]]:
    """A table's column of addresses: the one with a known header, or else the one with the most addresses."""
    best: tuple[tuple[bool, int, int], list[tuple[int, str]]] = ((False, 0, 0), [])
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        rows = [(line, row) for line, row in rows if any(row) and not re.match(r"#(?!$)", row[0])]
        for column in range(max((len(row) for _, row in rows[:50]), default=0)):
            cells = [(line, row[column] if column < len(row) else "") for line, row in rows]
            first = next((position for position, (_, cell) in enumerate(cells[:50]) if web_seed(cell)), None)
            header = next((p for p, (_, cell) in enumerate(cells[:first][:50]) if cell.lower() in _HEADERS), None)
            if first is None or (header is None and not is_table):
                continue
            sample = [row for _, row in rows[first : first + 200]]
            found = sum(column < len(row) and bool(web_seed(row[column])) for row in sample)
            # A separator that cuts only some rows in two is part of an address.
            widths = {len(row) for row in sample}
            rank = (header is not None, found, widths.pop() if len(widths) == 1 else 0)
            if rank > best[0]:
                best = (rank, cells[first if header is None else header + 1 :])
    return best[1]


def login_for(url: str, seed: Seed) -> tuple[str, str] | None:
    """A seed's password goes to its own origin, or to that origin's https."""
    if not seed.login:
        return None
    own = urls.origin(seed.url)
    return seed.login if urls.origin(url) in (own, own.replace("http:", "https:")) else None
