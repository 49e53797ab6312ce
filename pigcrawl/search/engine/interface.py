"""What a search asks of an inverted index: candidates and statistics. It knows tokens, and no query language."""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

FIELDS = ("title", "summary", "body", "boilerplate")
#: A term's counts in a passage's fields are packed into one integer. For each field: its first bit, and its most.
PACKING = {"title": (0, 255), "summary": (8, 2047), "boilerplate": (19, 511), "body": (28, 2**30 - 1)}
#: The bits that are the title's and the summary's, and the value of one occurrence in the body.
HEADLINE, ONCE = 2**19 - 1, 2**28
#: A passage with this id or a higher one has the words of a page's URL and of the links to it. It only repeats other
#: texts, so it counts towards neither a word's rarity nor a mean length.
FIRST_LINK = 2**31

#: Tokens that follow each other. A final `*` makes a token a prefix, and a number stands for up to so many tokens.
Phrase = tuple[str | int, ...]
#: Packed counts, by passage.
Counts = dict[int, int]


class Kind(StrEnum):
    """What a passage is. Its id tells."""

    #: A document's own text has an odd id.
    TEXT = "text"
    DESCRIPTION = "description"
    LINK = "link"


class Tokens(NamedTuple):
    """A passage's fields twice, as tokens between spaces. With stems alone, `organiza*` would miss "organization"."""

    stems: Sequence[str]
    words: Sequence[str]


class Sought(NamedTuple):
    """The phrases that count as one term."""

    phrases: tuple[Phrase, ...]
    is_stemmed: bool = True
    in_title: bool = False


class Size(NamedTuple):
    """How many passages have a term, and how many of those are not of links."""

    matches: int
    texts: int


class Engine(Protocol):
    """A reader of one state of the index."""

    def size(self, sought: Sought) -> Size: ...

    def present(self, sought: Sought, most: int | None = None) -> Counts:
        """The passages that have the term, or about `most` of them. A count only says that a field has it."""

    def counts(self, sought: Sought, among: Collection[int] | None) -> Counts:
        """How often a stemmed term is in each field of these passages, or of all."""

    def best(self, needed: Sequence[Sought], optional: Sequence[Sought], kind: Kind, depth: int) -> list[int]:
        """The passages that the engine's own ranking puts first. If they are fewer than `depth`, there is no other."""

    def words(self, prefix: str) -> list[str]:
        """The words that begin so, the commonest first."""

    def commonest(self, words: Iterable[str]) -> list[str]:
        """Those of `words` that some passage has, the commonest first."""


class Writer(Protocol):
    """A writer of the index. What it writes counts once the caller's transaction has been committed."""

    def add(self, passage: int, tokens: Tokens, prior: float) -> None: ...

    def drop(self, passage: int, tokens: Tokens) -> None: ...


def kind_of(passage: int) -> Kind:
    return Kind.LINK if passage >= FIRST_LINK else Kind.TEXT if passage % 2 else Kind.DESCRIPTION


def packed(field: str, count: int) -> int:
    first, most = PACKING[field]
    return min(count, most) << first
