"""A sentence embedding model."""

import hashlib
import math
import textwrap
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from pigcrawl.search.models import hub
from pigcrawl.search.models.runtime import Array, Session, unit
from pigcrawl.search.semantic import conventions
from pigcrawl.search.semantic.vectors import SEMANTIC

#: About this many tokens of a text are embedded. The rest of it is left to BM25.
TOKENS = 2048
#: Only this much of a text is read: a token has fewer than ten characters on average.
MOST_CHARACTERS = 10 * TOKENS

_WEIGHTS = ("onnx/model.onnx", "model.onnx", hub.SAFETENSORS)
# The tokens in a part of a text, unless the model was trained on fewer.
_PART = 256


class Encoder:
    """An embedding model, loaded from a folder. Raises PigcrawlError if it is not usable."""

    def __init__(self, folder: Path, weights: Path) -> None:
        with hub.model_errors(folder):
            #: `digest` identifies the model. Vectors of two models cannot be compared, even if they have one name.
            self._network, self.digest = _network(folder, weights)
            self._tokenizer = Tokenizer.from_file(str(folder / hub.TOKENIZER)).compile()
            self._takes_first = bool(hub.settings(folder / "1_Pooling/config.json").get("pooling_mode_cls_token"))
            self._part = min(_PART, hub.settings(folder / "sentence_bert_config.json").get("max_seq_length") or _PART)
            self.prefixes = conventions.prefixes(folder)
            self._floor = conventions.floor(self.query, self.passages)

    def passages(self, text: str) -> Array:
        """A row for each part of `text`. The parts are equally long, since a short last one would match at random."""
        text = " ".join(text[:MOST_CHARACTERS].split())
        count = max(1, math.ceil(len(self._tokenizer.encode(text, padding=None, truncation=None)) / self._part))
        parts = textwrap.wrap(text, len(text) // count + 40, break_on_hyphens=False)[: min(count, TOKENS // self._part)]
        return np.stack([self._vector(self.prefixes.passage + part) for part in parts or [""]])

    def query(self, text: str) -> Array:
        """The unit vector of a query."""
        return self._vector(self.prefixes.query + text)

    def similarity(self, cosines: Array) -> Array:
        """On one scale for all models: about 0 for texts with nothing in common, and 1 for the same text."""
        return (cosines - self._floor) / (1 - self._floor)

    def _vector(self, text: str) -> Array:
        # The tokenizer's own file may pad and cut at 128 tokens. Parts are cut by characters, so some are longer.
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(self._part * 3 // 2))
        known = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        states = np.atleast_2d(self._network(**{name: np.array([ids], np.int64) for name, ids in known.items()})[0])
        return unit(states[0] if self._takes_first else states.mean(axis=0))


def _network(folder: Path, path: Path) -> tuple[Callable[..., Array], str]:
    if path.name != hub.SAFETENSORS:
        with path.open("rb") as file:
            return Session(path), hashlib.file_digest(file, "sha256").hexdigest()
    # Imported late: a model that comes as ONNX needs neither of their libraries.
    from pigcrawl.search.models.bert import Bert
    from pigcrawl.search.models.weights import Weights

    weights = Weights(path)
    return Bert(weights, hub.settings(folder / "config.json")), weights.digest()


def find(model: str, *, may_download: bool) -> Encoder:
    """Load a model by its folder's absolute path or its name on Hugging Face."""
    return _load(*hub.find(model, _WEIGHTS, SEMANTIC.command, may_download=may_download))


_load = lru_cache(1)(Encoder)
