"""Plain copies of a vault's packed files, for code that needs a path. They last until their process ends."""

import atexit
import os
import tempfile
import threading
from collections.abc import Container
from pathlib import Path

from pigcrawl.store.vault.download_cache import DownloadCache

_FOLDER = ".copies"
_caches: dict[Path, DownloadCache] = {}
_opening = threading.Lock()


def of(root: Path) -> DownloadCache:
    """This process's copies for the vault in `root`. They lie within it, where a purge finds them, if it may write."""
    with _opening:
        if root not in _caches or not _caches[root].exists:
            if os.access(root, os.W_OK):
                (parent := root / _FOLDER).mkdir(exist_ok=True)
            else:
                atexit.register((temporary := tempfile.TemporaryDirectory(prefix="pigcrawl-")).cleanup)
                parent = Path(temporary.name)
            _caches[root] = DownloadCache(parent)
        return _caches[root]


def delete(root: Path, digests: Container[str]) -> None:
    """Delete every process's copies of these files."""
    for path in (root / _FOLDER).glob("*/*"):
        if path.name.partition(".")[0] in digests:
            path.unlink(missing_ok=True)
