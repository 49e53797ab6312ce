"""Copies of files that are packed or in a bucket, for code that needs a path. They end with their process."""

import shutil
import tempfile
import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from pigcrawl.store import locks

# Above this many bytes, the least recently used file goes. The newest few stay: they may not be open yet.
_BYTES, _FILES = 2**30, 8


class DownloadCache:
    """A bounded temporary folder of copies. Threads may share it."""

    def __init__(self, parent: Path) -> None:
        with locks.locked(parent / ".clearing"):
            _clear_the_abandoned(parent)
            self._folder = Path(tempfile.mkdtemp(prefix="copies-", dir=parent))
            (lock := locks.FileLock(self._folder / ".lock")).take()
        self.close = weakref.finalize(self, _remove, self._folder, lock)
        self._files: OrderedDict[str, tuple[Path, int]] = OrderedDict()
        self._size = self._keepers = 0
        self._ahead: deque[Collection[str]] = deque(maxlen=2)
        self._turn = threading.RLock()

    @property
    def exists(self) -> bool:
        return self._folder.exists()

    def find(self, digest: str) -> Path | None:
        with self._turn:
            if digest in self._files and not self._files[digest][0].exists():
                self.forget(digest)
            if digest not in self._files:
                return None
            self._files.move_to_end(digest)
            return self._files[digest][0]

    def add(self, name: str, chunks: Iterable[bytes]) -> Path:
        """Save a copy, and return its path. `name` is the file's path within the vault."""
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
                self._make_room()
        return path

    def expect(self, digests: Collection[str]) -> None:
        """Protect a batch that is fetched ahead of its use. It also stays while the next batch is used."""
        with self._turn:
            self._ahead.append(set(digests))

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

    def _make_room(self) -> None:
        while self._size > _BYTES and not self._keepers:
            older = islice(self._files, max(0, len(self._files) - _FILES))
            if not (unused := next((each for each in older if not any(each in some for some in self._ahead)), None)):
                return
            self.forget(unused)


def _clear_the_abandoned(parent: Path) -> None:
    for folder in parent.glob("copies-*"):
        with suppress(FileNotFoundError), locks.locked(folder / ".lock", wait=False) as is_free:
            if is_free:
                shutil.rmtree(folder, ignore_errors=True)


def _remove(folder: Path, lock: locks.FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.close()
