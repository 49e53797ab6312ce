"""The options of an export, and its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pigcrawl.errors import ArgumentError
from pigcrawl.search.query.options import Options

#: Each kind, with the endings that its file may have. A kind with none makes a folder, and so may `markdown`.
ENDINGS = {
    "mirror": (),
    "warc": (".warc.gz", ".warc"),
    "wacz": (".wacz",),
    "archive": (".tar.gz", ".tgz", ".run"),
    "git": (),
    "epub": (".epub",),
    "pdf": (".pdf",),
    "markdown": (".md", ".markdown"),
}
BOOKS = ("epub", "pdf", "markdown")
_TABLE_ENDINGS = (
    ".ndjson",
    ".jsonl",
    ".json",
    ".csv",
    ".tsv",
    ".db",
    ".sqlite",
    ".sqlite3",
    ".duckdb",
    ".xlsx",
    ".parquet",
)
#: The kinds that are records about a crawl, as opposed to copies of a site.
TABLES = dict.fromkeys(
    ("pages", "documents", "passages", "media", "domains", "changes", "overview", "products"), _TABLE_ENDINGS
) | {"graph": (".gexf", *_TABLE_ENDINGS)}
KINDS = (*ENDINGS, *TABLES)
# The options that only some kinds take.
_KINDS_BY_OPTION = {
    "since": tuple(TABLES),
    "until": tuple(TABLES),
    "workers": tuple(TABLES),
    "separator": tuple(TABLES),
    "addon": ("pages", "domains", "changes"),
    "from_file": ("domains",),
    "columns": ("pages",),
    "size": ("passages",),
    "against": ("passages", "changes"),
    "count": ("domains",),
    "every_run": ("domains",),
    "variants": ("products",),
    "every_page": BOOKS,
}
#: The columns that a table of pages has on request.
READABLE = ("main_text", "markdown")
#: The most characters of a passage, unless it is given.
PASSAGE_SIZE = 2000
_LEAST_SIZE = 50

#: A progress callback. It gets the number done, the total if that is known, and a description.
Progress = Callable[[int, int | None, str], None]


@dataclass(frozen=True)
class ExportOptions:
    """The options of one export. Raises ArgumentError if they are wrong or do not fit together."""

    kind: str
    path: Path
    job: int | None = None
    site: str | None = None
    query: str | None = None
    from_mirror: Path | None = None
    force: bool = False
    #: Whether to include what was captured while signed in. A function is called with the number of such URLs.
    with_signed_in: bool | Callable[[int], bool] = False
    markdown: bool = True
    screenshots: bool = True
    title: str | None = None
    since: object = None
    until: object = None
    workers: int | None = None
    separator: str | None = None
    addon: Path | None = None
    #: A file of page records to consolidate, in place of the collection's pages.
    from_file: Path | None = None
    #: Some of READABLE, as a list or with commas.
    columns: Sequence[str] | str | None = None
    size: int | None = None
    against: int | None = None
    #: Whether a book also has the old revisions, the duplicates and the lists of pages.
    every_page: bool | None = None
    #: A query, or several. Each gets a column with the number of a domain's pages that match it.
    count: Sequence[str] | str | None = None
    #: Whether a domain has a row for each sweep, and a product for each variant.
    every_run: bool | None = None
    variants: bool | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ArgumentError(f"wrong kind {self.kind!r}: give one of {', '.join(KINDS)}")
        for name, kinds in _KINDS_BY_OPTION.items():
            if getattr(self, name) is not None and self.kind not in kinds:
                raise ArgumentError(f"--{name.removesuffix('_file').replace('_', '-')} is for {', '.join(kinds)}")
        if self.from_mirror and (self.kind not in BOOKS or self.is_narrowed):
            raise ArgumentError("--from-mirror makes a book of a whole folder, so it takes no job, site or query")
        if self.kind != "archive" and not (self.markdown and self.screenshots):
            raise ArgumentError("--no-markdown and --no-screenshots are for an archive")
        for name in ("site", "query", "title"):
            if (value := getattr(self, name)) is not None and not (value.strip() and value.strip().isprintable()):
                raise ArgumentError(f"wrong {name} {value!r}: give a line of text")
        if self.kind in TABLES:
            self._check_table()
            return
        named, endings = kind_of(self.path), ENDINGS[self.kind]
        if named not in (None, self.kind):
            wanted = f"one that ends in {' or '.join(endings)}" if endings else "a folder's"
            raise ArgumentError(f"wrong name {self.path.name} for {self.kind}: give {wanted}")

    def _check_table(self) -> None:
        if (ending := self.path.suffix.lower()) not in TABLES[self.kind]:
            raise ArgumentError(f"wrong name {self.path.name}: give one that ends in {', '.join(TABLES[self.kind])}")
        if self.separator is not None and (self.separator not in (",", ";") or ending != ".csv"):
            raise ArgumentError("--separator is a comma or a semicolon, for a .csv")
        if self.workers is not None and not (isinstance(self.workers, int) and 1 <= self.workers <= 256):
            raise ArgumentError(f"wrong workers {self.workers!r}: give a number from 1 to 256")
        if self.from_file and (self.is_narrowed or self.addon or any(self.period) or self.count or self.every_run):
            raise ArgumentError(
                "--from consolidates a whole file, so it takes no option that chooses or adds to its rows"
            )
        if wrong := set(self.wanted_columns) - set(READABLE):
            raise ArgumentError(f"wrong column {min(wrong)!r}: give {' or '.join(READABLE)}")
        if not all(query and query.isprintable() for query in self.queries):
            raise ArgumentError(f"wrong count {self.count!r}: give a query")
        if self.size is not None:
            checked_size(self.size)
        since, until = self.period
        if until and since[: len(until)] > until:
            raise ArgumentError(f"--since {since} is after --until {until}")

    @cached_property
    def period(self) -> tuple[str, str]:
        """`since` and `until` as prefixes of an ISO time in UTC, each empty if it was not given."""
        checked = Options.checked({"since": self.since, "until": self.until})
        return checked.since or "", checked.until or ""

    @property
    def wanted_columns(self) -> list[str]:
        given = self.columns.split(",") if isinstance(self.columns, str) else self.columns or ()
        return [name.strip() for name in given]

    @property
    def queries(self) -> list[str]:
        return list(dict.fromkeys(map(str.strip, [self.count] if isinstance(self.count, str) else self.count or ())))

    @property
    def is_narrowed(self) -> bool:
        return (self.job, self.site, self.query) != (None, None, None)

    @property
    def makes_folder(self) -> bool:
        return not ENDINGS[self.kind] or (self.kind == "markdown" and not kind_of(self.path))


@dataclass
class Exported:
    """The result of an export: where it is, what it holds and what was left out."""

    path: Path
    pages: int = 0
    #: Images, stylesheets and the like.
    files: int = 0
    #: The rows of a table. For a graph, `rows` counts the nodes and `links` the edges.
    rows: int = 0
    links: int = 0
    #: For each URL or field that could not be written, the reason.
    failed: dict[str, str] = field(default_factory=dict)
    #: How many URLs were left out because they were captured while signed in.
    withheld: int = 0
    #: For each role, how many pages of it a book leaves out.
    left_out: dict[str, int] = field(default_factory=dict)
    #: What the user should know about a table, a line each.
    notes: list[str] = field(default_factory=list)
    #: The jobs in a table that still have URLs to fetch.
    unfinished: list[int] = field(default_factory=list)


def takes(kind: str, option: str) -> bool:
    """Whether an export of this kind can have the option."""
    return kind == "archive" if option in ("markdown", "screenshots") else kind in _KINDS_BY_OPTION.get(option, [kind])


def checked_size(size: int) -> int:
    if not isinstance(size, int) or size < _LEAST_SIZE:
        raise ArgumentError(f"wrong size {size!r}: give a number of characters, {_LEAST_SIZE} or more")
    return size


def kind_of(path: Path) -> str | None:
    """The kind of export that a file name's ending stands for."""
    return next((kind for kind, endings in ENDINGS.items() if path.name.lower().endswith(endings)), None)
