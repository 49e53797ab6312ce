"""Seeds, as people type them or save them in a list."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ada_url import URL

from pigcrawl.errors import ArgumentError
from pigcrawl.extract import urls
from pigcrawl.extract.urls import identity, repositories, routes
from pigcrawl.extract.urls.repositories import Repository
from pigcrawl.params import Arguments
from pigcrawl.seeds.lists.list_file import Row, read_list
from pigcrawl.store.catalog.crawls.lists import ListRow
from pigcrawl.store.chunking import chunks
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError

WEB_FORM, REPOSITORY_FORM = "an http or https address", "a repository's address"

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_BARE = re.compile(
    r"(?:localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:.]+\]|(?:[\w-]+\.)+[^\W\d_][\w-]+\.?)(?::\d+)?(?:[/?#].*)?", re.I
)
_RUN_TOGETHER = re.compile(r"^\w+://https?:?//|\s(?:www\.|\w+://)", re.I)
_COMPLAINTS, _LINES_NAMED = 10, 50
_LONG_LIST_BYTES = 500_000


@dataclass(frozen=True, slots=True)
class Seed:
    """A URL that a crawl starts from."""

    url: str
    #: The URL was given without a scheme, so http is tried if https fails.
    is_bare: bool = field(default=False, compare=False)
    #: The seed came from a file, which someone else may have written.
    is_listed: bool = field(default=False, compare=False)
    #: The user name and password from the URL. They are sent to its origin, and never stored.
    login: tuple[str, str] | None = field(default=None, compare=False, repr=False)
    #: The URL with its session id. It is requested, and never stored.
    written: str | None = field(default=None, compare=False, repr=False)
    repository: Repository | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        """The seed as its job lists it."""
        return self.repository.seed if self.repository else self.url

    @property
    def has_password(self) -> bool:
        return bool(self.login or (self.repository and self.repository.login))

    @property
    def as_written(self) -> str:
        """The text that gives the same seed again, without any password or session id."""
        return self.url.removeprefix("https://") if self.is_bare else self.name


class GivenSeeds(NamedTuple):
    """The seeds of a job, from its `url` and `urls_file` arguments."""

    #: The seeds, without duplicates.
    seeds: list[Seed]
    #: What the user should know, such as each unusable line of `urls_file`.
    notes: list[str]
    #: A row for each time that a seed was given, and for each unusable line.
    rows: Iterable[ListRow]


class _PackedRows:
    """Rows that take little memory until they are read."""

    def __init__(self, rows: Iterable[ListRow]) -> None:
        self._chunks = list(map(pickle.dumps, chunks(rows)))

    def __iter__(self) -> Iterator[ListRow]:
        return chain.from_iterable(map(pickle.loads, self._chunks))


def read_seeds(
    arguments: Arguments, read: Callable[[str], Seed | None] | None = None, form: str = WEB_FORM
) -> GivenSeeds:
    """Parse each seed with `read`. `form` describes a valid one, for error messages. Raises ArgumentError."""
    sources = arguments.url, arguments.urls_file, read or web_seed, form
    if not _is_long(arguments.urls_file):
        return _given(sources)
    # Reading a list takes several times the memory of its seeds, and only a process that ends gives all that back.
    with WorkerPool(__name__, most=1) as pool:
        [(_, given)] = pool.each(_given, [sources], seconds=0)
    if isinstance(given, WorkerError):
        raise ArgumentError(str(given))
    return given


def _is_long(path: Path | None) -> bool:
    with suppress(OSError):
        return bool(path and path.expanduser().stat().st_size > _LONG_LIST_BYTES)
    return False


def _given(sources: tuple[list[str], Path | None, Callable[[str], Seed | None], str]) -> GivenSeeds:
    typed, path, read, form = sources
    seeds: dict[Seed, Seed] = {}
    rows = []
    for written in typed:
        if not (seed := read(written)):
            raise ArgumentError(f"wrong url {without_login(written)[:100]!r}: give {form}")
        rows.append(ListRow(None, seed.as_written, None, seeds.setdefault(seed, seed).url))
    notes: list[str] = []
    if path:
        listed, notes = read_file(path, read)
        for row, seed in listed:
            # If any row gives the URL without a scheme, it may be tried on http.
            if seed and (seed not in seeds or (seed.is_bare and not seeds[seed].is_bare)):
                seeds[seed] = replace(seeds.get(seed) or replace(seed, is_listed=True), is_bare=seed.is_bare)
            written = seed.as_written if seed else without_login(row.written)
            rows.append(ListRow(row.line, written, row.identifier, seed.url if seed else None, storable_cells(row)))
    return GivenSeeds(list(seeds.values()), notes, _PackedRows(rows))


def read_file(path: Path, read: Callable[[str], Seed | None]) -> tuple[list[tuple[Row, Seed | None]], list[str]]:
    """Each row of a list with its seed, and notes on the file. Raises ArgumentError if it has no seed."""
    seed_list = read_list(path, lambda written: bool(read(written)))
    listed = [(row, read(row.written)) for row in seed_list.rows]
    complaints = [
        f"Left out line {row.line} of {row.file or path.name}: "
        + (f"{without_login(row.written)[:100]!r} is not a web address." if row.written else "it has no address.")
        for row, seed in listed
        if not seed
    ]
    if len(complaints) == len(listed):
        raise ArgumentError(f"wrong urls_file {str(path)!r}: it holds no web address")
    if len(complaints) > _COMPLAINTS:
        lines = [str(row.line) for row, seed in listed if not seed][_COMPLAINTS:]
        more = ", ".join(lines[:_LINES_NAMED]) + ", …" * (len(lines) > _LINES_NAMED)
        complaints[_COMPLAINTS:] = [f"Left out {len(lines):,} more such lines: {more}"]
    return listed, [*seed_list.notes, *complaints]


def storable_cells(row: Row) -> dict[str, str] | None:
    """The row's cells, without the password or the session id of any URL."""

    def plain(cell: str) -> str:
        seed = web_seed(cell) if "@" in cell or "=" in cell else None
        is_secret = seed and (seed.written or (seed.login and (":" in cell.partition("@")[0] or cell == row.written)))
        return (
            seed.as_written
            if seed and is_secret
            else without_login(cell)
            if row.written and row.written in cell
            else cell
        )

    cells = row.cells and {name: plain(cell) for name, cell in row.cells.items()}
    return row.cells if cells == row.cells else cells


def is_bare(written: str) -> bool:
    return not _SCHEME.match(written)


def without_login(written: str) -> str:
    return re.sub(r"(?<=//).*@|^[^/]*:[^/]*@", "", written)


def web_seed(written: str) -> Seed | None:
    bare = is_bare(written)
    if bare and not _BARE.fullmatch(written):
        return None
    whole = f"https://{written}" if bare else written
    if _RUN_TOGETHER.search(whole) or not (url := routes.resolve("about:blank", whole)):
        return None
    parts = URL(whole)
    login = (unquote(parts.username), unquote(parts.password)) if parts.username else None
    url, with_session = identity.clean(url)
    return Seed(url, bare, login=login, written=with_session)


def repository_seed(written: str) -> Seed | None:
    repository = repositories.parse(written)
    return Seed(repository.url, repository=repository) if repository else None


def login_for(url: str, seed: Seed) -> tuple[str, str] | None:
    """The seed's login, if `url` is on the seed's origin or on the https version of that origin."""
    if not seed.login:
        return None
    own = urls.origin(seed.url)
    return seed.login if urls.origin(url) in (own, own.replace("http:", "https:")) else None
