"""What a job has learnt about each URL pattern. It is saved with each batch."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from pigcrawl.extract.content.decoration import Rule
from pigcrawl.extract.urls.patterns import patterns

#: How many pages must have led to new URLs before a pattern is large: an exact one, a section and a site.
LARGE = (50, 100, 100)
#: The most rules, counters or generated places that a record has.
MOST_FINDINGS = 200

# Most patterns have one page or two, and say nothing that is worth a row.
_LEAST_SAVED = 2
_MOST_UNSAVED = 40_000


@dataclass(slots=True)
class Record:
    """The counts and the findings for one pattern."""

    name: str
    #: Pages in a row that were barren, that were word for word what another page was, and that said `noindex`.
    barren: int = 0
    copies: int = 0
    noindex: int = 0
    yields: int = 0
    #: What `barren` was when a page's news last proved to be steady.
    confirmed_at: int = 0
    #: For how many more barren pages its chain is followed, since one was a new combination of known lines.
    credit: int = 0
    #: Pages that led to new URLs: in all, and when some were last asked for twice.
    leads: int = 0
    asked_at: int = 0
    #: Where its pages have their decoration.
    rules: list[Rule] = field(default_factory=list)
    #: The `Line.form` of each line whose numbers are made up for any URL.
    counters: list[int] = field(default_factory=list)
    #: The places whose words are made up for any URL.
    generated: list[str] = field(default_factory=list)
    #: Since it was cut: whether some of its URLs have been tried, and whether it has yielded.
    is_sampled: bool = False
    is_revived: bool = False

    @property
    def is_made_up(self) -> bool:
        return bool(self.counters or self.generated)

    @property
    def is_due(self) -> bool:
        """Whether it has doubled since some of its pages were last asked for twice."""
        return self.leads >= 2 * self.asked_at


class Records:
    """The records of a job's patterns, by name."""

    def __init__(self, saved: Iterable[tuple[int, dict[str, Any]]] = ()) -> None:
        self._records: dict[str, Record] = {}
        self._numbers: dict[str, int] = {}
        self._changed: set[str] = set()
        for number, values in saved:
            record = Record(**values)
            record.rules = [Rule(*rule) for rule in record.rules]
            self._records[record.name], self._numbers[record.name] = record, number

    def __contains__(self, name: str) -> bool:
        return name in self._records

    def get(self, name: str) -> Record:
        """A pattern's record, for reading."""
        return self._records.get(name) or Record(name)

    def change(self, name: str) -> Record:
        """A pattern's record, which is saved with the next batch."""
        self._changed.add(name)
        return self._records.get(name) or self._records.setdefault(name, Record(name))

    def large_one(self, url: str) -> Record | None:
        """The record of the narrowest pattern of the URL that is large, or that makes things up."""
        found = zip(map(self._records.get, patterns(url)), LARGE, strict=True)
        return next((each for each, least in found if each and (each.leads >= least or each.is_made_up)), None)

    def unsaved(self) -> dict[int, dict[str, Any]]:
        """The records that have changed since the last call, by number."""
        changed, self._changed = [self._records[name] for name in self._changed], set()
        rows = {
            self._numbers.setdefault(record.name, len(self._numbers)): asdict(record)
            for record in changed
            if record.name in self._numbers
            or record.is_sampled
            or record.is_made_up
            or max(record.barren, record.yields, record.leads) >= _LEAST_SAVED
        }
        self._forget_the_oldest()
        return rows

    def _forget_the_oldest(self) -> None:
        """A job of many sites has a few small records for each. One that is not saved is lost at a stop, too."""
        if len(self._records) - len(self._numbers) > _MOST_UNSAVED:
            for name in [name for name in self._records if name not in self._numbers][: _MOST_UNSAVED // 2]:
                del self._records[name]
