"""Making an export appear whole or not at all."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pigcrawl.errors import PigcrawlError, StorageError
from pigcrawl.store import locks
from pigcrawl.store.vault.vault import sync_disk

MANIFEST, ASSET_MANIFEST = "mirror-manifest.json", "asset-manifest.json"
# The files that mark a folder as an earlier export. No other folder is ever replaced.
_MARKS = (MANIFEST, ".pigcrawl-export")


def check(path: Path, *, is_folder: bool, force: bool) -> None:
    """Raise PigcrawlError unless an export may be written at `path`."""
    if not path.exists() or (is_folder and path.is_dir() and not any(path.iterdir())):
        return
    if path.is_dir() and not (is_folder and any((path / name).is_file() for name in _MARKS)):
        raise PigcrawlError(f"{path} is a folder that this export did not make: give another name")
    if (path / ".git").exists():
        raise PigcrawlError(f"{path} is a git repository, which replacing it would delete: give another name")
    if not (path.is_dir() or path.is_file()):
        raise PigcrawlError(f"{path} is a device or a pipe: give a file's name")
    if not force:
        raise PigcrawlError(f"{path} exists: give another name, or --force to replace it")


def mark(folder: Path) -> None:
    (folder / _MARKS[-1]).write_text("pigcrawl made this folder, and `export --force` may replace it.\n")


@contextmanager
def workshop(path: Path) -> Iterator[Path]:
    """Yield an empty scratch folder beside `path`, and delete it afterwards. Clears what a killed export left there."""
    folder = path.with_name(f".{path.name[:60]}.partial")
    is_in_a_new_folder = not folder.parent.exists()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with locks.locked(folder / "lock", wait=False) as is_ours:
        if not is_ours:
            raise PigcrawlError(f"another export is writing {path}")
        try:
            shutil.rmtree(folder / "work", ignore_errors=True)
            (folder / "work").mkdir()
            yield folder / "work"
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            if is_in_a_new_folder and not any(folder.parent.iterdir()):
                folder.parent.rmdir()


def publish(made: Path, path: Path, *, force: bool) -> None:
    """Sync `made`, which is in the scratch folder, to disk, and then move it to `path`."""
    sync_disk(made)
    check(path, is_folder=made.is_dir(), force=force)
    if made.is_dir() and path.is_dir() and not any(path.iterdir()):
        # The empty folder may be a mount point or a shell's current folder, so it is filled in place. The mark goes
        # last.
        for part in sorted(made.iterdir(), key=lambda part: part.name in _MARKS):
            shutil.move(part, path / part.name)
        return
    old = made.with_name(f"{made.name}.old")
    try:
        if made.is_dir() and path.exists():
            path.rename(old)
        made.replace(path)
    finally:
        if not os.path.lexists(path):
            with suppress(FileNotFoundError):
                old.rename(path)


def place(folder: Path, name: str) -> Path:
    """Create the folders for the file `name` in `folder`, and return its path."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def put(folder: Path, name: str, content: bytes | Path) -> None:
    if isinstance(content, bytes):
        place(folder, name).write_bytes(content)
    else:
        shutil.copyfile(content, place(folder, name))


@contextmanager
def errors(path: Path) -> Iterator[None]:
    """Turn a failure of the disk into a StorageError that names the export."""
    try:
        yield
    except OSError as error:
        is_gone = error.errno == errno.ENOENT and "vault" in Path(error.filename or "").parts
        cause = "a stored file was deleted meanwhile" if is_gone else error.strerror or error
        raise StorageError(f"cannot write {path}: {cause}") from error
    except sqlite3.Error as error:
        raise StorageError(f"cannot write {path}: {error}") from error
