"""Files named by the SHA-256 of their bytes."""

import asyncio
import hashlib
import io
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.extract import packed
from pigcrawl.extract.formats import sniff
from pigcrawl.store import disk, locks
from pigcrawl.store.vault import plain_copies
from pigcrawl.store.vault.body import MEMORY, Body, Draft, StoredBody
from pigcrawl.store.vault.entries import VaultFolder

T = TypeVar("T")

DIGEST = re.compile(r"[0-9a-f]{64}")
_DEPTHS, _RECENT = range(10), 1000

#: Where a vault has a file: a path, or an s3:// URL.
Place = Path | str
#: The mark that `receipts.py` keeps.
RECEIPT = "receipt"


class Vault(VaultFolder):
    """A folder of read-only files, `ab/cd/<digest>.<ext>`, safe to share between threads and processes.

    Pages and other texts are packed, as `<digest>.html.zst`. The digest is always that of the original bytes.

    `depth` is the number of folder levels, and matters only for a new vault. Without `create`, a new vault is not made
    until `make` is called.
    """

    #: Whether its files are on this machine. If not, each use is a request, and `path` is that of a copy.
    is_local = True
    #: Whether the upload backlog is so long that a crawl should fetch no more.
    is_behind = False

    def __init__(self, root: str | os.PathLike[str], depth: int | str | None = None, *, create: bool = True) -> None:
        super().__init__(root)
        # Each stage of a crawl asks for the same file, and listing its folder is slow.
        self._recent: dict[str, Path] = {}
        #: Gives the bytes of a tiny inline image, which has no file: see `catalog/content/small_files.py`.
        self.small_file: Callable[[str], bytes | None] = lambda digest: None
        stored = self.mark("depth")
        wanted = stored or str(os.environ.get("PIGCRAWL_VAULT_DEPTH", 2) if depth is None else depth)
        if not (stored or wanted in map(str, _DEPTHS)):
            raise ArgumentError(f"wrong PIGCRAWL_VAULT_DEPTH {wanted!r}: give a whole number from 0 to 9")
        self.depth, self._is_made = int(wanted), bool(stored)
        if create:
            self.make()

    def __str__(self) -> str:
        return str(self.root)

    def make(self) -> None:
        """Make the vault, unless it exists."""
        if not self._is_made:
            if not any(self):
                self.set_mark(RECEIPT, "")
            self.depth, self._is_made = int(self.set_mark("depth", str(self.depth))), True

    def close(self) -> None:
        """Do nothing: a folder vault keeps nothing open."""

    def put(self, content: bytes | BinaryIO) -> str:
        """Store bytes, or the rest of an open file, durably. Returns the digest."""
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        self.incoming.mkdir(exist_ok=True)
        body = Body(self.incoming)
        try:
            while chunk := source.read(MEMORY):
                body.write(chunk)
            with locks.relying(self.root):
                self.sync([self.admit(body, sniff(body.head).extension)], one_by_one=True)
        finally:
            body.discard()
        return body.sha256

    def get(self, digest: str) -> bytes:
        """The file's bytes; NotFoundError if there is none. For a large file, open its `path`."""
        return packed.read(self.stored(digest))

    def path(self, digest: str) -> Path:
        """A readable file with the original bytes. For a packed file it is a copy, which ends with this process."""
        if not packed.is_packed(path := self.stored(digest)):
            return path
        copies = plain_copies.of(self.root)
        return copies.find(digest.lower()) or copies.add(packed.plain_name(path.name), [packed.read(path)])

    def stored(self, digest: str) -> Path:
        """The file as it is stored, for `packed.read`. Raises NotFoundError."""
        if path := self._find(digest) or self._copy_of_small(digest):
            return path
        raise NotFoundError(f"the vault has no file {digest}")

    def exists(self, digest: str) -> bool:
        return self.place(digest) is not None or self.small_file(digest.lower()) is not None

    def place(self, digest: str) -> Place | None:
        return self._find(digest)

    def places(self, digests: Collection[str]) -> dict[str, Place]:
        """The place of each of these files that the vault has."""
        return self._for_each(self.place, digests)

    def paths(self, digests: Collection[str]) -> dict[str, Path]:
        """`stored`, for each of these files that the vault has. Give a few hundred at most."""
        return self._for_each(lambda digest: self._find(digest) or self._copy_of_small(digest), digests)

    def body(self, digest: str, md5: str, *, is_read: bool) -> StoredBody:
        """A stored large file, to use in place of a download. Unless it `is_read`, only its size and head are got."""
        return StoredBody(self.path(digest), digest, md5)

    def name(self, place: Place) -> str:
        """A file's path within the vault, such as `ab/cd/<digest>.png`."""
        return "/".join(str(place).split("/")[-1 - self.depth :])

    def keeping(self) -> AbstractContextManager[object]:
        """A context in which every result of `stored` stays valid, however many there are."""
        return nullcontext()

    def rehash(self, digest: str) -> str:
        """Read the file, and return the digest of the bytes that it has now."""
        return digest_of(self.stored(digest))

    def problem(self, digest: str) -> str | None:
        """`missing`, `altered` or `unreadable`; None if the file is as its name says."""
        try:
            return None if self.rehash(digest) == digest else "altered"
        except NotFoundError:
            return "missing"
        except packed.DamagedError:
            return "altered"
        except OSError:
            return "unreadable"

    def problems(self, digests: Collection[str]) -> dict[str, str]:
        """The `problem` of each of these files that has one."""
        return self._for_each(self.problem, digests)

    def delete(self, digest: str) -> bool:
        """Remove the file, and return whether it was there. The catalog is not told."""
        with locks.deleting(self.root):
            plain_copies.delete(self.root, [digest.lower()])
            return self.discard(digest)

    async def aput(self, content: bytes | BinaryIO) -> str:
        return await asyncio.to_thread(self.put, content)

    async def aget(self, digest: str) -> bytes:
        return await asyncio.to_thread(self.get, digest)

    async def apath(self, digest: str) -> Path:
        return self.path(digest) if self.is_local else await asyncio.to_thread(self.path, digest)

    async def aread(self, digest: str) -> bytes:
        """`aget`, with no thread for a local file. That is quicker for a page."""
        return self.get(digest) if self.is_local else await self.aget(digest)

    async def aexists(self, digest: str) -> bool:
        return await asyncio.to_thread(self.exists, digest)

    async def adelete(self, digest: str) -> bool:
        return await asyncio.to_thread(self.delete, digest)

    def __iter__(self) -> Iterator[str]:
        """Yield the digest of every file."""
        for path in self.root.glob("??/" * self.depth + "*.*"):
            if DIGEST.fullmatch(digest := path.name.partition(".")[0]):
                yield digest

    async def aadmit(self, body: Body, extension: str, *, is_new: bool = False) -> Place:
        """`admit`, for an event loop. With `is_new`, a bucket skips the costly check for an existing file."""
        return self.admit(body, extension)

    def admit(self, body: Body, extension: str) -> Place:
        """Move `body` into the vault, unless the same bytes are there. The file is durable only after `sync`.

        It is packed if the `extension` says so.
        """
        existing = self._find(body.sha256)
        if existing and _has_same_bytes(existing, body):
            return existing
        # Strings, because a Path for each step would cost more than the system's calls.
        path = str(existing or f"{self.root}/{self.stem(body.sha256)}.{extension}")
        if packed.is_packed(path):
            self.write_entry(path, packed.pack(body.read()))
        else:
            body.move_to(path)
        return Path(path)

    def write_entry(self, path: str, content: bytes) -> None:
        """Make a file atomically. It is durable only after `sync`."""
        draft = Draft(self.incoming, content)
        try:
            draft.move_to(path)
        finally:
            draft.discard()

    def unpack(self, digest: str) -> Path:
        """Store a file plain from now on, for a link to point to it. Returns its path."""
        if not packed.is_packed(path := self._find(digest) or self.stored(digest)):
            return path
        self.write_entry(plain := packed.plain_name(str(path)), packed.read(path))
        self.sync([plain], one_by_one=True)
        path.unlink(missing_ok=True)
        return Path(plain)

    def discard(self, digest: str) -> bool:
        """`delete`, for a caller that holds the lock for deleting."""
        # A `compact` that was cut off may have left it both plain and packed.
        entries = list(self.entries(self.stem(digest)))
        for entry in entries:
            self.remove(entry.name)
        return bool(entries)

    def sync(self, places: Collection[Place], *, one_by_one: bool = False) -> None:
        """Make these files durable. Linux does any number of them in one call."""
        if places and (one_by_one or not disk.sync_file_system(self.root)):
            parts = {part for path in map(Path, places) for part in (path, *path.parents[: self.depth + 1])}
            disk.sync_each(parts, self.root)

    def stem(self, digest: str) -> str:
        """A file's name within the vault, less its extension."""
        digest = digest.lower()
        if not DIGEST.fullmatch(digest):
            raise ArgumentError(f"{digest!r} is not a SHA-256 digest")
        return "/".join([*(digest[2 * level : 2 * level + 2] for level in range(self.depth)), digest])

    def _for_each(self, find: Callable[[str], T | None], digests: Collection[str]) -> dict[str, T]:
        """A bucket makes these requests side by side."""
        return {digest: found for digest in digests if (found := find(digest))}

    def _copy_of_small(self, digest: str) -> Path | None:
        if (content := self.small_file(digest := digest.lower())) is None:
            return None
        return plain_copies.of(self.root).add(f"{digest}.{sniff(content).extension}", [content])

    def _find(self, digest: str) -> Path | None:
        if (path := self._recent.get(digest)) and os.access(path, os.F_OK):
            return path
        levels, _, digest = self.stem(digest).rpartition("/")
        try:
            names = os.listdir(folder := f"{self.root}/{levels}")  # noqa: PTH208 (a Path is most of the cost)
        except FileNotFoundError:
            return None
        if path := next((Path(folder, name) for name in names if name.startswith(digest)), None):
            self._recent = self._recent if len(self._recent) < _RECENT else {}
            self._recent[digest] = path
        return path


def sync_disk(path: Path) -> None:
    """Make a file durable, or a folder with all that is in it."""
    if not path.is_dir():
        disk.sync_each([path], path.parent)
    elif not disk.sync_file_system(path):
        os.sync()
        disk.sync_each([], path)


def digest_of(path: Path) -> str:
    """The digest of the original bytes that a stored file has now."""
    if isinstance(content := packed.content(path), bytes):
        return sha256_of([content])
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256_of(chunks: Iterable[bytes]) -> str:
    hashed = hashlib.sha256()
    for chunk in chunks:
        hashed.update(chunk)
    return hashed.hexdigest()


def _has_same_bytes(path: Path, body: Body) -> bool:
    """A power cut before a sync can leave a file short, and a disk can rot. Large files are left to `verify`."""
    if packed.is_packed(path):
        with suppress(packed.DamagedError):
            return packed.read(path) == body.read()
        return False
    return path.stat().st_size == body.size and (not body.is_in_memory or path.read_bytes() == body.read())
