"""A model's weights, in a safetensors file. Unlike a pickle, such a file cannot run code."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from pigcrawl.search.models.runtime import Array


class Weights:
    """The tensors of one file, by name. Each is read when it is asked for, as 32-bit floats."""

    def __init__(self, path: Path) -> None:
        self._file = safe_open(path, "numpy")
        self._names = set(self._file.keys())

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(name), np.float32)

    def shape(self, name: str) -> list[int]:
        return list(self._file.get_slice(name).get_shape())

    def rows(self, name: str, numbers: Iterable[int]) -> Array:
        """Some rows of a table, without reading the rest: a vocabulary can be most of a model."""
        table = self._file.get_slice(name)
        return np.concatenate([table[number : number + 1] for number in numbers], dtype=np.float32)

    def digest(self) -> str:
        """Identifies the weights, by the first row of each tensor. To hash them all would slow every search."""
        digest = hashlib.sha256()
        for name in sorted(self._names):
            digest.update(name.encode() + (self.rows(name, [0]) if self.shape(name) else self[name]).tobytes())
        return digest.hexdigest()
