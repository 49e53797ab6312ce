"""Finding a model's files, in a folder or on Hugging Face."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub

from pigcrawl.errors import ArgumentError, PigcrawlError

TOKENIZER, SAFETENSORS = "tokenizer.json", "model.safetensors"

_SMALL_FILES = [TOKENIZER, "README.md", "*config*.json"]


def full_name(given: str) -> str:
    """The name to remember a model by: its folder's absolute path, or its name on Hugging Face."""
    if (folder := Path(given).expanduser()).is_dir():
        return str(folder.absolute())
    if given.startswith((".", "/", "~")):
        raise ArgumentError(f"there is no folder {given}: give the model's folder, or its name on Hugging Face")
    return given


def find(model: str, wanted: Sequence[str], command: str, *, may_download: bool) -> tuple[Path, Path]:
    """The folder of the model with this `full_name`, and the first of the `wanted` files of weights that it has.

    It is downloaded only if it is not cached. An error tells the user to run `command`.
    """
    if (folder := Path(model)).is_absolute():
        if not folder.is_dir():
            raise PigcrawlError(f"the model's folder {folder} is gone: name it with `{command} --model`")
        found = _weights_in(folder, wanted)
    elif not (found := _cached(model, wanted)):
        if not may_download:
            raise PigcrawlError(f"the model {model} is not on this machine: run `{command}`")
        found = _download(model, wanted)
    if not found:
        raise PigcrawlError(f"{model} is no model of this kind: it needs {TOKENIZER}, and {' or '.join(wanted)}")
    return found


def settings(path: Path) -> dict[str, Any]:
    """One of a model's JSON files. Empty if it has no such file."""
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


@contextmanager
def model_errors(folder: Path) -> Iterator[None]:
    """Turn whatever is wrong with a model's files into one line."""
    try:
        yield
    except ImportError:
        raise
    except Exception as error:  # None of the libraries has a base class for its errors.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise PigcrawlError(f"cannot use the model in {folder}: {cause}") from None


def _weights_in(folder: Path, wanted: Sequence[str]) -> tuple[Path, Path] | None:
    weights = next(filter(Path.is_file, (folder / name for name in wanted)), None)
    return (folder, weights) if weights and (folder / TOKENIZER).is_file() else None


def _cached(model: str, wanted: Sequence[str]) -> tuple[Path, Path] | None:
    with suppress(OSError, ValueError):
        if isinstance(tokenizer := huggingface_hub.try_to_load_from_cache(model, TOKENIZER), str):
            return _weights_in(Path(tokenizer).parent, wanted)
    return None


def _download(model: str, wanted: Sequence[str]) -> tuple[Path, Path] | None:
    """The weights come last, so a model that has them is whole. Many are published in several forms: one is enough."""
    try:
        for patterns in [_SMALL_FILES, *([name] for name in wanted)]:
            if found := _weights_in(Path(huggingface_hub.snapshot_download(model, allow_patterns=patterns)), wanted):
                return found
    except Exception as error:  # Its HTTP client's errors come through too.
        cause = str(error).strip().partition("\n")[0]
        raise PigcrawlError(f"{model} is no folder, and cannot be had from Hugging Face: {cause}") from None
    return None
