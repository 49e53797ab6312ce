"""The user's cache folder, where a read-only collection gets a migrated catalog and an up-to-date index.

Everything in it can be made again.
"""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from pigcrawl.errors import StorageError
from pigcrawl.store.home import Home


def folder(home: Home) -> Path:
    """Return the collection's cache folder, made if need be. Only this user can read it."""
    for parent in _parents():
        with suppress(OSError):
            parent.mkdir(0o700, parents=True, exist_ok=True)
            if _is_own(parent) and os.access(parent, os.W_OK):
                (own := parent / _name(home)).mkdir(0o700, exist_ok=True)
                return own
    raise StorageError(f"the collection in {home.root} is read-only: set XDG_CACHE_HOME to a folder for its copies")


def delete(home: Home) -> None:
    for parent in _parents():
        with suppress(OSError):
            if _is_own(parent):
                shutil.rmtree(parent / _name(home))


def _parents() -> list[Path]:
    """The places to try, best first. A service account often has no home folder."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "pigcrawl")  # noqa: PTH111
    found = [usual] if usual.is_absolute() else []
    with suppress(FileNotFoundError):
        found.append(Path(tempfile.gettempdir(), f"pigcrawl-{os.geteuid()}"))
    return found


def _is_own(parent: Path) -> bool:
    """Whether this user owns the folder. Anyone can take a name in the temporary folder."""
    return parent.lstat().st_uid == os.geteuid()


def _name(home: Home) -> str:
    return hashlib.sha256(os.fsencode(home.root.resolve())).hexdigest()[:16]
