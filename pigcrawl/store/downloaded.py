"""Copies of a bucket's files, for code that needs a path. They last no longer than their process."""

import shutil
import tempfile
import threading
import weakref
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pigcrawl.store import locks

# The longest unused goes when there are more bytes than this, and more files than any caller asks for ahead.
_BYTES, _FILES = 2**30, 500


class Downloaded:
    """Threads may share it."""

    def __init__(self, parent: Path) -> None:
        with locks.locked(parent / ".clearing"):
            _clear_the_abandoned(parent)
            self._folder = Path(tempfile.mkdtemp(prefix="copies-", dir=parent))
            (lock := locks.FileLock(self._folder / ".lock")).take()
        self.close = weakref.finalize(self, _remove, self._folder, lock)
        self._files: OrderedDict[str, tuple[Path, int]] = OrderedDict()
        self._size = self._keepers = 0
        self._turn = threading.RLock()

    def find(self, digest: str) -> Path | None:
        with self._turn:
            if digest not in self._files:
                return None
            self._files.move_to_end(digest)
            return self._files[digest][0]

    def add(self, name: str, chunks: Iterable[bytes]) -> Path:
        """`name` is the file's within the vault."""
        path = self._folder / name
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            with (draft := Path(scratch, "draft")).open("wb") as file:
                file.writelines(chunks)
            draft.chmod(0o400)
            with self._turn:
                if known := self.find(digest := path.name.partition(".")[0]):
                    return known
                path.parent.mkdir(parents=True, exist_ok=True)
                self._files[digest] = path, draft.replace(path).stat().st_size
                self._size += self._files[digest][1]
                while not self._keepers and self._size > _BYTES and len(self._files) > _FILES:
                    self.forget(next(iter(self._files)))
        return path

    def forget(self, digest: str) -> None:
        with self._turn:
            if digest in self._files:
                path, size = self._files.pop(digest)
                self._size -= size
                path.unlink(missing_ok=True)

    @contextmanager
    def keeping(self) -> Iterator[None]:
        with self._turn:
            self._keepers += 1
        try:
            yield
        finally:
            with self._turn:
                self._keepers -= 1


def _clear_the_abandoned(parent: Path) -> None:
    for folder in parent.glob("copies-*"):
        with suppress(FileNotFoundError), locks.locked(folder / ".lock", wait=False) as is_free:
            if is_free:
                shutil.rmtree(folder, ignore_errors=True)


def _remove(folder: Path, lock: locks.FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.close()
