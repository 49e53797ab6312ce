"""A sentence embedding model on ONNX Runtime. Importing this module needs the extra `semantic`."""

import hashlib
import json
import math
import os
import textwrap
from functools import lru_cache
from pathlib import Path

from pigcrawl.errors import PigcrawlError, missing_extra

# Unless this is set before it loads, ONNX Runtime reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
try:
    import huggingface_hub
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer, Truncation
except ImportError:
    raise missing_extra("searching by meaning", "semantic") from None

#: A text is embedded in at most PARTS parts, of about TOKENS tokens each. The rest of it is left to BM25.
PARTS, TOKENS = 8, 256
#: Only this much of a text is read: a token has fewer than ten characters on average.
MOST_CHARACTERS = 10 * PARTS * TOKENS

_WEIGHTS, _TOKENIZER, _POOLING = ("onnx/model.onnx", "model.onnx"), "tokenizer.json", "1_Pooling/config.json"
# Parts are cut by characters, so some have more tokens than the mean.
_MOST_TOKENS = 384

Vectors = np.typing.NDArray[np.float32]


class Encoder:
    """An embedding model, loaded from a folder. Raises PigcrawlError if the folder has no usable model."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            advice = "name it with `pigcrawl reindex --semantic --model`"
            raise PigcrawlError(f"the model's folder {folder} is gone: {advice}")
        weights = next(filter(Path.is_file, (folder / name for name in _WEIGHTS)), None)
        if not weights or not (folder / _TOKENIZER).is_file():
            raise PigcrawlError(f"{folder} is no ONNX model: it needs {_TOKENIZER}, and {' or '.join(_WEIGHTS)}")
        with weights.open("rb") as file:
            #: Identifies the model. Vectors of two models cannot be compared, even if the models have the same name.
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER)).compile()
            self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
            pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).exists() else {}
            self._takes_first = bool(pooling.get("pooling_mode_cls_token"))
            self.vector("trial")
        except Exception as error:  # Neither library has a base class for its errors.
            raise PigcrawlError(f"cannot use the model in {folder}: {' '.join(str(error).split())}") from None

    def vectors(self, text: str) -> Vectors:
        """A row for each part of `text`. The parts are equally long, since a short last one would match at random."""
        text = " ".join(text[:MOST_CHARACTERS].split())
        count = math.ceil(len(self._tokenizer.encode(text, padding=None, truncation=None)) / TOKENS)
        parts = textwrap.wrap(text, len(text) // count + 40, break_on_hyphens=False)[: min(count, PARTS)]
        return np.stack([self.vector(part) for part in parts or [""]])

    def vector(self, text: str) -> Vectors:
        """The embedding of `text`, as a unit vector."""
        # The tokenizer's own file may pad and cut at 128 tokens.
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS))
        known = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {each.name: np.array([known[each.name]], np.int64) for each in self._session.get_inputs()}
        states = np.atleast_2d(self._session.run(None, inputs)[0][0])
        vector = states[0] if self._takes_first else states.mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), np.float32)


def pack(vectors: Vectors) -> bytes:
    return vectors.astype("<f2").tobytes()


def best_similarities(packed: list[bytes], wanted: Vectors) -> list[float]:
    """For each text, the cosine of its nearest part."""
    rows = np.frombuffer(b"".join(packed), "<f2").reshape(-1, len(wanted)).astype(np.float32)
    starts = np.cumsum([0, *map(len, packed[:-1])]) // (2 * len(wanted))
    return list(np.maximum.reduceat(rows @ wanted, starts).tolist())


def find(model: str, *, may_download: bool) -> Encoder:
    """Load a model by its folder's absolute path or its name on Hugging Face. It is downloaded only if not cached."""
    if Path(model).is_absolute():
        return _load(Path(model))
    wanted = [*_WEIGHTS, _TOKENIZER, _POOLING]
    try:
        return _load(Path(huggingface_hub.snapshot_download(model, allow_patterns=wanted, local_files_only=True)))
    except (OSError, ValueError, PigcrawlError):
        if not may_download:
            advice = "run `pigcrawl reindex --semantic`"
            raise PigcrawlError(f"the model {model} is not on this machine: {advice}") from None
    try:
        folder = huggingface_hub.snapshot_download(model, allow_patterns=wanted)
    except Exception as error:  # Its HTTP client's errors come through too.
        cause = str(error).strip().partition("\n")[0]
        raise PigcrawlError(f"{model} is no folder, and cannot be had from Hugging Face: {cause}") from None
    return _load(Path(folder))


@lru_cache(1)
def _load(folder: Path) -> Encoder:
    return Encoder(folder)
