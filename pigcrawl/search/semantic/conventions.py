"""What a text model expects before its texts, and what its similarities mean."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pigcrawl.search.models import hub
from pigcrawl.search.models.runtime import Array

# No query here has anything to do with any passage.
_QUERIES = ("cheap flights", "how to prune roses", "tax return deadline", "guitar chords")
_PASSAGES = (
    "The compiler reports an error if a variable is used before it is declared.",
    "Whales feed on krill in the cold waters of the Southern Ocean.",
    "The home team scored twice in the second half and won the cup.",
    "Simmer the lentils with an onion for twenty minutes.",
)
# So few texts cannot tell a floor below this from 0.
_LEAST_FLOOR = 0.1


class Prefixes(NamedTuple):
    """The words that a model was trained to see before a query, and before a passage."""

    query: str
    passage: str


def prefixes(folder: Path) -> Prefixes:
    """The `prompts` that the model declares. The e5 models declare none: their name or their card tells."""
    if prompts := hub.settings(folder / "config_sentence_transformers.json").get("prompts"):
        found = Prefixes(prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or "")
        if any(found):
            return found
    # In the cache, a model's files are in models--OWNER--NAME/snapshots/COMMIT.
    name = folder.parent.parent.name if folder.parent.name == "snapshots" else folder.name
    card = (folder / "README.md").read_bytes() if (folder / "README.md").is_file() else b""
    is_e5 = re.search(r"(?i)(?:^|[-_])e5(?:$|[-_])", name) or (b'"query: ' in card and b'"passage: ' in card)
    return Prefixes("query: ", "passage: ") if is_e5 else Prefixes("", "")


def floor(query: Callable[[str], Array], passages: Callable[[str], Array]) -> float:
    """The cosine that a model gives to texts with nothing in common: 0 for most, and about 0.7 for e5."""
    mean = float(np.mean(np.concatenate([*map(passages, _PASSAGES)]) @ np.stack([*map(query, _QUERIES)]).T))
    return mean if mean >= _LEAST_FLOOR else 0
