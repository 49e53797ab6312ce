"""What to tell a user about the things that are not embedded yet."""

from collections.abc import Mapping

from pigcrawl.search.query.options import HYBRID
from pigcrawl.search.semantic.vectors import KINDS, VISUAL
from pigcrawl.store.wording import counted


def waiting(counts: Mapping[str, int], ranker: str | None = HYBRID) -> list[tuple[str, str]]:
    """From `Index.not_embedded`: for each kind that `ranker` uses, what is missing and the command that adds it."""
    return [
        (
            f"{counted(count, 'picture')} cannot be found by what {'it shows' if count == 1 else 'they show'}"
            if kind == VISUAL
            else f"{count:,} {'is ranked by its' if count == 1 else 'are ranked by their'} words alone",
            kind.command,
        )
        for kind in (KINDS if ranker == HYBRID else [VISUAL])
        if (count := counts.get(kind.name))
    ]
