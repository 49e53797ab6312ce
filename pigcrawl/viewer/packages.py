"""Reading an archive's files, whether it is packed or unpacked. Nothing in it is ever run as code."""

import json
import tarfile
import tempfile
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.replay.messages import read_part
from pigcrawl.store import untrusted
from pigcrawl.viewer.tarballs import Tarball

#: An archive of a later format is refused.
FORMAT = 1
METADATA, INDEX = "metadata.json", "archive.db"

_LARGEST_READ = 16 * 2**20


def thumbnail_name(sha256: object) -> str:
    return f"thumbnails/{sha256}.webp"


class Package:
    """An open archive. Its methods raise PigcrawlError. The folder `scratch` must exist for as long as it is used."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self._scratch, self._saving = path, scratch, defaultdict[str, threading.Lock](threading.Lock)
        if not path.exists():
            raise NotFoundError(f"there is no archive {path}")
        with self._errors():
            self._tar = None if path.is_dir() else Tarball(path, scratch)
            self._top = (self._tar.shortest(METADATA) or "").removesuffix(METADATA) if self._tar else ""
            self.metadata: dict[str, Any] = json.loads(self.whole(METADATA))
            if int(self.metadata["format"]) > FORMAT:
                raise PigcrawlError(f"{path} is from a newer release: upgrade pigcrawl, or use the viewer in it")

    def size(self, name: str) -> int | None:
        """The size of a file in the archive, or None if there is no such file."""
        with self._errors():
            if self._tar:
                found = self._tar.find(self._top + name)
                return found[1] if found else None
            return file.stat().st_size if (file := self._file(name)) else None

    def read(self, name: str, start: int, size: int) -> Iterator[bytes]:
        with self._errors():
            if self._tar and (found := self._tar.find(self._top + name)):
                yield from self._tar.read(found[0] + start, max(0, min(size, found[1] - start)))
            elif not self._tar and (path := self._file(name)):
                yield from read_part(path, start, size)

    def whole(self, name: str) -> bytes:
        if (size := self.size(name)) is None or size > _LARGEST_READ:
            raise NotFoundError(f"{self.path} is not an archive that pigcrawl made: it lacks a proper {name}")
        return b"".join(self.read(name, 0, size))

    def index(self) -> Path:
        if self.size(INDEX) is None:
            raise NotFoundError("this archive has no search index")
        return self.database(INDEX)

    def database(self, name: str) -> Path:
        """The path of one of the archive's databases. For a packed archive, the first call copies it out."""
        if (copy := self._scratch / name).exists():
            return copy
        if (size := self.size(name)) is None:
            raise NotFoundError(f"this archive has no {name}")
        with self._saving[name], self._errors():
            if self._tar and not copy.exists():
                untrusted.save(part := copy.with_suffix(".part"), self.read(name, 0, size), size)
                part.rename(copy)
        return copy if self._tar else self.path / name

    def unpack(self, folder: Path) -> None:
        if not self._tar or folder.exists():
            raise PigcrawlError(f"{folder} exists: give another name" if self._tar else f"{self.path} is unpacked")
        with self._errors(), tempfile.TemporaryDirectory(prefix=".unpacking-", dir=folder.parent) as work:
            made = Path(work, "made").resolve()
            for name in (name.removeprefix(self._top) for name in self._tar.names()):
                if (path := (made / name).resolve()).is_relative_to(made):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        file.writelines(self.read(name, 0, self.size(name) or 0))
            made.rename(folder)

    def _file(self, name: str) -> Path | None:
        """A file's path in an unpacked archive. A symbolic link that leads out of the folder is not followed."""
        try:
            path = (self.path / name).resolve()
            return path if path.is_relative_to(self.path.resolve()) and path.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PigcrawlError(f"cannot use {error.filename or self.path}: {error.strerror}") from error
        except (*untrusted.DAMAGE, tarfile.TarError, zlib.error) as error:
            raise PigcrawlError(f"{self.path} is damaged, or is not an archive that pigcrawl made ({error})") from error
