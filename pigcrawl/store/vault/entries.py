"""A vault's files by their paths, and its marks: the dot files in which it keeps facts about itself."""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pigcrawl.errors import NotFoundError
from pigcrawl.extract import packed
from pigcrawl.store import disk, locks
from pigcrawl.store.vault.body import MEMORY


class VaultEntry(NamedTuple):
    """A file of any kind within a vault, by its path from the vault's top."""

    name: str
    size: int

    @property
    def digest(self) -> str:
        return self.name.rpartition("/")[2].partition(".")[0]

    @property
    def extension(self) -> str:
        """Such as `png` or `html.zst`."""
        return packed.plain_name(self.name).rpartition(".")[2] + packed.SUFFIX * packed.is_packed(self.name)


class VaultFolder:
    """The base class of `Vault`, which knows paths and no digests. `Bucket` overrides what touches the disk."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root)
        self.incoming = self.root / ".incoming"

    def entries(self, start: str) -> Iterator[VaultEntry]:
        """Yield the files of one folder whose paths begin with `start`, such as `.damaged/` or a `stem`."""
        folder, slash, first = start.rpartition("/")
        with suppress(FileNotFoundError), os.scandir(self.root / folder) as children:
            for found in children:
                with suppress(FileNotFoundError):
                    if found.name.startswith(first) and found.is_file():
                        yield VaultEntry(folder + slash + found.name, found.stat().st_size)

    def has_entry(self, name: str) -> bool:
        return os.path.lexists(self.root / name)

    def chunks(self, name: str) -> Iterator[bytes]:
        """Yield an entry's bytes. Raises NotFoundError."""
        try:
            with (self.root / name).open("rb") as file:
                while chunk := file.read(MEMORY):
                    yield chunk
        except FileNotFoundError:
            raise NotFoundError(f"the vault has no file {name}") from None

    def original(self, name: str) -> Iterator[bytes]:
        """`chunks`, unpacked if the entry is packed. Raises DamagedError too."""
        yield from [packed.unpack(b"".join(self.chunks(name)))] if packed.is_packed(name) else self.chunks(name)

    def rename(self, name: str, new_name: str) -> None:
        (self.root / new_name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).replace(self.root / new_name)

    def remove(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

    def mark(self, name: str) -> str | None:
        """Read a mark; None if the vault does not have it."""
        with suppress(NotFoundError):
            return b"".join(self.chunks(f".{name}")).decode(errors="replace")
        return None

    def set_mark(self, name: str, value: str) -> str:
        """Write a mark unless it exists already. Returns the value that it has afterwards."""
        self.incoming.mkdir(parents=True, exist_ok=True)
        with locks.deleting(self.root):
            if self.mark(name) is None:
                self.replace_mark(name, value)
        return self.mark(name) or value

    def replace_mark(self, name: str, value: str) -> None:
        """Write a mark atomically and durably."""
        self._write_mark(name, value, is_durable=True)

    def note_mark(self, name: str, value: str) -> None:
        """A cheap `replace_mark`, which may take effect late, and which a crash may lose or leave blank."""
        self._write_mark(name, value, is_durable=False)

    def _write_mark(self, name: str, value: str, *, is_durable: bool) -> None:
        self.incoming.mkdir(exist_ok=True)
        draft = self.incoming / secrets.token_hex(12)
        try:
            draft.write_text(value)
            if is_durable:
                disk.sync_each([draft], self.root)
            draft.replace(self.root / f".{name}")
        finally:
            draft.unlink(missing_ok=True)
        if is_durable:
            disk.sync_each([self.root], self.root)
