"""The lexical rankers, as SQL over a row of `passages` and a term's `counts` in it.

All rankers have the same shape, so one explanation serves them all:

    frequency = the sum over fields of boost × count ÷ field_norm
    score = idf × gain(frequency) ÷ norm
"""

import math
import sqlite3
from dataclasses import dataclass, field

from pigcrawl.search.engine.interface import FIELDS, ONCE, PACKING

#: SQL for each field's count, given the column `counts`.
COUNTS = {name: f"(counts >> {first} & {most})" for name, (first, most) in PACKING.items()}
BOOSTS = dict(zip(FIELDS, (3, 2, 1, 0.1), strict=True))
_LENGTH = f"({' + '.join(f'{name}_length' for name in FIELDS)})"
K1 = 1.2
#: How far a field's length counts against it. A reference page with many headings is about each of them.
B = dict(zip(FIELDS, (0.75, 0, 0.65, 0.75), strict=True))


def damped(frequency: float) -> float:
    """A frequency below 1 is of boilerplate alone, and has a logarithm below zero."""
    return 1 + math.log(frequency) if frequency > 1 else frequency


@dataclass(frozen=True)
class Ranker:
    """One scoring formula, as SQL templates."""

    #: `{0}` is the frequency.
    gain: str
    #: `{0}` is the length of the field, or in `norm` of the passage, divided by the mean length. `{b}` is its `B`.
    field_norm: str = "1"
    norm: str = "1"
    boosts: dict[str, float] = field(default_factory=BOOSTS.copy)
    uses_idf: bool = True
    #: Whether a page's role and the links to it count.
    uses_the_site: bool = False
    #: Whether plain words that occur together as they were typed count once more, as a phrase.
    rewards_phrase: bool = False


RANKERS = {
    "bm25": Ranker(
        f"{K1 + 1} - {K1 * (K1 + 1)} / ({K1} + {{0}})",
        "1 - {b} + {b} * {0}",
        uses_the_site=True,
        rewards_phrase=True,
    ),
    "tfidf": Ranker("damped({0})", norm="root({0})"),
    "binary": Ranker("1.0", boosts=dict.fromkeys(FIELDS, 1), uses_idf=False),
    # SMART's lnc.ltc. With the IDF in the query's vector alone, a passage's length holds as the collection grows.
    "cosine": Ranker("damped({0})", norm="magnitude * :query_magnitude"),
}


class Formula:
    """A ranker combined with an index's mean lengths. Own texts and describing passages have separate means."""

    def __init__(self, index: sqlite3.Connection, ranker: Ranker) -> None:
        self.ranker = ranker
        # Not every SQLite has its own mathematical functions.
        index.create_function("damped", 1, damped, deterministic=True)
        index.create_function("root", 1, math.sqrt, deterministic=True)
        means = "SELECT is_text, field, 1.0 * sum(passages) / sum(words) FROM totals WHERE words GROUP BY 1, 2"
        self._per_word = {(is_text, name): share for is_text, name, share in index.execute(means)}

    def score(self) -> str:
        """SQL for a term's score in a passage, before it is multiplied by the IDF."""
        # Most matches are in the body alone, and need no more arithmetic.
        frequency = "({} + iif(counts & {}, {}, 0))".format(
            self.frequency("body"), ONCE - 1, " + ".join(self.frequency(name) for name in FIELDS if name != "body")
        )
        return f"({self.ranker.gain.format(frequency)}) / {self.norm()}"

    def frequency(self, name: str) -> str:
        return f"{float(self.ranker.boosts[name])} * {COUNTS[name]} / {self.field_norm(name)}"

    def field_norm(self, name: str) -> str:
        return f"({self.ranker.field_norm.format(self._relative(f'{name}_length', name), b=B[name])})"

    def norm(self) -> str:
        return f"({self.ranker.norm.format(self._relative(_LENGTH, 'all'))})"

    def _relative(self, length: str, name: str) -> str:
        return f"{length} * iif(id & 1, {self._per_word.get((1, name), 1)}, {self._per_word.get((0, name), 1)})"
