"""What an export is asked for, and what it says when it is done."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pigcrawl.errors import ArgumentError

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

#: Is told how many are done, of how many if that is known, and words for it.
Progress = Callable[[int, int | None, str], None]


@dataclass(frozen=True)
class Order:
    kind: str
    path: Path
    job: int | None = None
    site: str | None = None
    query: str | None = None
    from_mirror: Path | None = None
    force: bool = False
    #: Whether to include what was captured while signed in. A function is asked, with how many addresses that is.
    with_signed_in: bool | Callable[[int], bool] = False
    markdown: bool = True
    screenshots: bool = True
    title: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in ENDINGS:
            raise ArgumentError(f"wrong kind {self.kind!r}: give one of {', '.join(ENDINGS)}")
        if self.from_mirror and (self.kind not in BOOKS or self.is_narrowed):
            raise ArgumentError("--from-mirror makes a book of a whole folder, so it takes no job, site or query")
        if self.kind != "archive" and not (self.markdown and self.screenshots):
            raise ArgumentError("--no-markdown and --no-screenshots are for an archive")
        for name in ("site", "query", "title"):
            if (value := getattr(self, name)) is not None and not (value.strip() and value.strip().isprintable()):
                raise ArgumentError(f"wrong {name} {value!r}: give a line of text")
        named, endings = kind_of(self.path), ENDINGS[self.kind]
        if named not in (None, self.kind):
            wanted = f"one that ends in {' or '.join(endings)}" if endings else "a folder's"
            raise ArgumentError(f"wrong name {self.path.name} for {self.kind}: give {wanted}")

    @property
    def is_narrowed(self) -> bool:
        return (self.job, self.site, self.query) != (None, None, None)

    @property
    def makes_folder(self) -> bool:
        return not ENDINGS[self.kind] or (self.kind == "markdown" and not kind_of(self.path))


@dataclass
class Exported:
    path: Path
    pages: int = 0
    #: Pictures, styles and the like.
    files: int = 0
    #: Why each of these addresses could not be written.
    failed: dict[str, str] = field(default_factory=dict)
    #: How many addresses were left out for having been captured while signed in.
    withheld: int = 0


def kind_of(path: Path) -> str | None:
    """The kind that a file's name asks for."""
    return next((kind for kind, endings in ENDINGS.items() if path.name.lower().endswith(endings)), None)
