"""Copying the files that a catalog names from one vault into another, and checking each on the way."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from pigcrawl.errors import NotFoundError
from pigcrawl.extract import packed
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.models import HAS_A_FILE, files
from pigcrawl.store.catalog.writing.writer import in_vault
from pigcrawl.store.vault.body import Body
from pigcrawl.store.vault.entries import VaultEntry
from pigcrawl.store.vault.vault import Vault

_AT_ONCE, _REQUESTS = 200, 16


class Copier:
    """A copier into the folder vault `target`. It counts the `files` and the `bytes` that it has copied."""

    def __init__(self, source: Vault, target: Vault) -> None:
        self._source, self._target = source, target
        self.files = self.bytes = 0

    def copy(self, wanted: Catalog, earlier: Catalog | None, progress: Callable[[int, int], None]) -> dict[str, str]:
        """Copy the files of `wanted` to the target. Returns the problem of each file that the source could not give.

        A file that the target's `earlier` catalog names, and that has the right size, is not read again.
        """
        problems: dict[str, str] = {}
        stored = select(*files.c["sha256", "size"]).where(HAS_A_FILE)
        with wanted.reading() as connection, ThreadPoolExecutor(_REQUESTS) as pool:
            done, total = 0, connection.execute(select(func.count()).select_from(files).where(HAS_A_FILE)).scalar_one()
            for some in connection.execute(stored.order_by(files.c.sha256)).partitions(_AT_ONCE):
                lacking = list(self._lacking({row.sha256: row.size for row in some}, earlier))
                results = (map if self._source.is_local else pool.map)(self._copy, lacking)
                for digest, result in zip(lacking, results, strict=True):
                    if isinstance(result, str):
                        problems[digest] = result
                    else:
                        self.files, self.bytes = self.files + 1, self.bytes + result
                progress(done := done + len(some), total)
        return problems

    def _lacking(self, sizes: dict[str, int], earlier: Catalog | None) -> Iterator[str]:
        trusted: set[str] = set()
        if earlier:
            with earlier.reading() as connection:
                trusted = in_vault(connection, list(sizes))
        for digest, size in sizes.items():
            is_there = any(self._is_whole(entry, size) for entry in self._target.entries(self._target.stem(digest)))
            # An untrusted file is from a backup that was cut off, perhaps before the file was durable.
            if not is_there or (digest not in trusted and self._target.problem(digest)):
                yield digest

    def _is_whole(self, entry: VaultEntry, size: int) -> bool:
        """The catalog has no packed size. So a packed file is read, unless it is as large as a local source's."""
        if not packed.is_packed(entry.name):
            return entry.size == size
        sizes = self._source.entries(self._source.stem(entry.digest)) if self._source.is_local else ()
        return any(each.size == entry.size for each in sizes) or not self._target.problem(entry.digest)

    def _copy(self, digest: str) -> int | str:
        """Returns the file's size, or else its problem."""
        body = Body(self._target.incoming)
        try:
            if not (entry := next(iter(list(self._source.entries(self._source.stem(digest)))), None)):
                return "missing"
            chunks = self._source.original(entry.name)
            # Only read errors are caught: a write error is the backup's problem, and not the file's.
            while isinstance(chunk := _next(chunks), bytes):
                body.write(chunk)
            if chunk or body.sha256 != digest:
                return chunk or "altered"
            self._target.discard(digest)
            self._target.admit(body, entry.extension)
            return body.size
        finally:
            body.discard()


def _next(chunks: Iterator[bytes]) -> bytes | str | None:
    """The next chunk, the file's problem if it cannot be read, or None at its end."""
    try:
        return next(chunks, None)
    except NotFoundError:
        return "missing"
    except packed.DamagedError:
        return "altered"
    except OSError:
        return "unreadable"
