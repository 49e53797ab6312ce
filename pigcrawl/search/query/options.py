"""The options of a search. The command line's options are made from these, so every value may be a string."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from pigcrawl.errors import ArgumentError
from pigcrawl.items import Type
from pigcrawl.search.query import paging
from pigcrawl.search.ranking.rankers import RANKERS

HYBRID, VISUAL = "hybrid", "visual"
#: The default for the least similarity at which words match a text's meaning, or what a picture shows.
THRESHOLD = 0.25
#: The default for the least cosine of two similar pictures.
SIMILAR_THRESHOLD = 0.6

#: The `count_up_to` of the command and the web interface. Counting takes as long as the matches are many.
COUNTED_FOR_PEOPLE = 5000

# A cap on numbers. It exceeds any collection's size, and the sum of a few still fits an SQLite integer.
_LARGEST = 2**60


def _option(convert: Callable[[Any], Any], metavar: str, wanted: str, help: str, default: Any = None) -> Any:
    return field(default=default, metadata={"convert": convert, "metavar": metavar, "wanted": wanted, "help": help})


def _one_of(*choices: str) -> tuple[Callable[[Any], str], str, str]:
    return lambda value: choices[choices.index(value)], "|".join(choices), f"one of {', '.join(choices)}"


def _integer(least: int) -> tuple[Callable[[Any], int], str, str]:
    def convert(value: Any) -> int:
        if int(value) < least:
            raise ValueError
        return min(int(value), _LARGEST)

    return convert, "N", f"{least} or more"


def _fraction(value: Any) -> float:
    if not 0 <= float(value) <= 1:
        raise ValueError
    return float(value)


def _time_prefix(value: Any) -> str:
    """Convert a date or time to a prefix of an ISO time in UTC, as precise as it was given."""
    text = str(value).strip()
    if re.fullmatch(r"[0-9]{4}(-(0[1-9]|1[0-2]))?", text):
        return text
    moment = datetime.fromisoformat(text)
    if len(text) <= len("2000-01-01"):
        return moment.date().isoformat()
    moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return moment.isoformat(timespec="seconds" if re.search(r":\d\d:\d", text) else "minutes")


def _bytes(value: Any) -> int:
    from pydantic import ByteSize, TypeAdapter

    return min(int(TypeAdapter(ByteSize).validate_python(value)), _LARGEST)


def _text(value: Any) -> str:
    if not (text := str(value).strip()) or not text.isprintable():
        raise ValueError
    return text


def _sha256(value: Any) -> str:
    if not re.fullmatch("[0-9a-f]{64}", digest := value.strip().lower()):
        raise ValueError
    return str(digest)


def _scores(value: Any) -> dict[str, float]:
    pairs = value.items() if isinstance(value, Mapping) else (part.split("=") for part in value.split(","))
    scores = {_text(name): float(least) for name, least in pairs}
    if not all(map(math.isfinite, scores.values())):
        raise ValueError
    return scores


class Sample(NamedTuple):
    """A file to search by, already read."""

    sha256: str
    #: Empty if the file is not an image that can be fingerprinted.
    fingerprint: bytes


def _image(value: Any) -> bytes | Path | Sample:
    return value if isinstance(value, bytes | Sample) else Path(value).expanduser()


_SWITCH = (lambda value: {"true": True, "false": False}[str(value).lower()], "", "true or false")
_DATE = (_time_prefix, "DATE", "a date such as 2025, 2025-03 or 2025-03-31, or a time such as 2025-03-31T18:00")


@dataclass(frozen=True)
class Options:
    """The options of one search. Use `checked` to build them from user input."""

    #: With one of these options, an empty query lists everything that passes the filter.
    FILTERS: ClassVar = ("type", "site", "job", "since", "until", "min_width", "min_height", "min_size", "min_score")

    ranker: str = _option(*_one_of(*RANKERS, HYBRID, VISUAL), "How to score; bm25 unless given.", "bm25")
    threshold: float | None = _option(
        _fraction,
        "X",
        "a number from 0 to 1",
        f"The least similarity, for cosine (0), hybrid and visual ({THRESHOLD}), and similar ({SIMILAR_THRESHOLD}).",
    )
    explain: bool = _option(*_SWITCH, "Say what each word adds to the score.", False)
    highlight: bool = _option(*_SWITCH, "With JSON, say where the words stand in each title and snippet.", False)
    total: bool = _option(*_SWITCH, "Count all results, even if that takes a further query.", False)
    count_up_to: int | None = _option(*_integer(1), "With total: count no further than about so many matches.")
    like: bytes | Path | Sample | None = _option(
        _image, "FILE", "a file", "In place of words: find where a picture appears."
    )
    similar: str | None = _option(
        _sha256, "SHA256", "a stored picture's SHA-256", "In place of words: find pictures that show the same things."
    )
    unfolded: bool = _option(*_SWITCH, "Give each resized or recompressed copy a result of its own.", False)
    type: str | None = _option(*_one_of(*map(str, Type)), "Only results of this type.")
    site: str | None = _option(_text, "HOST", "a host", "Only on this host or beneath it, or shown by a page there.")
    job: int | None = _option(*_integer(1), "Only at an address that this job kept.")
    since: str | None = _option(*_DATE, "Only what was first stored then or later, in UTC.")
    until: str | None = _option(*_DATE, "Only what was first stored then or earlier.")
    min_width: int | None = _option(*_integer(0), "Only pictures at least so many pixels wide.")
    min_height: int | None = _option(*_integer(0), "Only pictures at least so many pixels high.")
    min_size: int | None = _option(
        _bytes, "BYTES", "a size such as 200kB", "Only files at least so large, as in 200kB."
    )
    min_score: dict[str, float] | None = _option(
        _scores, "NAME=X", "an analyser's name and a number, as in ocr=0.8", "Only what an analyser scored so highly."
    )
    limit: int = _option(*_integer(1), "How many results; 20 unless given.", 20)
    offset: int = _option(*_integer(0), "How many results to skip.", 0)
    after: frozenset[bytes] = _option(
        paging.unpack,
        "TOKEN",
        "the `next` of the page before",
        "Go on after the page that gave this token.",
        frozenset(),
    )

    @property
    def needs_embeddings(self) -> bool:
        return self.ranker in (HYBRID, VISUAL) or self.similar is not None

    def least(self, default: float) -> float:
        """The `threshold`, or the `default` if none was given."""
        return default if self.threshold is None else self.threshold

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """Convert and validate the `given` values. None means the default. Raises ArgumentError."""
        known = {each.name: each.metadata for each in fields(cls)}
        values: dict[str, Any] = {}
        for name, value in given.items():
            if name not in known:
                raise ArgumentError(f"unknown search option {name!r}: give one of {', '.join(known)}")
            try:
                values |= {} if value is None else {name: known[name]["convert"](value)}
            except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
                raise ArgumentError(f"wrong {name} {value!r:.60}: give {known[name]['wanted']}") from None
        options = cls(**values)
        if options.like is not None and options.similar:
            raise ArgumentError("give either like or similar, and not both")
        if (options.like is not None or options.similar) and (options.explain or options.ranker != cls.ranker):
            by = "similar" if options.similar else "like"
            raise ArgumentError(f"a ranker and explain are for words, and do not go with {by}")
        if options.threshold is not None and options.ranker != "cosine" and not options.needs_embeddings:
            takers = "the rankers cosine and hybrid, for visual and for similar"
            raise ArgumentError(f"a threshold is for {takers}, and not for {options.ranker}")
        return options
