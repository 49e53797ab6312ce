"""Packing what an earlier release has stored plain, and giving free room back to the disk.

A packed file is durable, and has been read back, before its plain one goes. So a kill leaves at worst both.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Integer, bindparam, exists, func, literal_column, select, update

from pigcrawl.errors import NotFoundError
from pigcrawl.extract import packed
from pigcrawl.extract.formats import Format
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.models import HAS_A_FILE, captures, files, sightings, texts
from pigcrawl.store.vault.entries import VaultEntry
from pigcrawl.store.vault.vault import Vault, sha256_of

_FILES, _ROWS = 200, 500
_ROW = literal_column("rowid", Integer)
_HAS_BYTES = captures.c.sha256 == files.c.sha256
_IS_PACKABLE = (
    HAS_A_FILE
    & (files.c.size <= packed.LARGEST)
    & (exists().where(_HAS_BYTES) | exists().where(captures.c.rendered == files.c.sha256))
    & ~exists().where(_HAS_BYTES, captures.c.type.not_in(packed.TYPES) | captures.c.source.is_not(None))
)


class Compaction(NamedTuple):
    """What `compact` has done: how many files it has packed, and how many bytes that and the databases have freed."""

    files: int
    bytes: int


def pack_files(catalog: Catalog, vault: Vault, progress: Callable[[int, int], None]) -> Compaction:
    """A damaged file is left as it is, for `verify`."""
    done, last, count, freed = 0, "", 0, 0
    with catalog.reading() as connection:
        total = connection.execute(select(func.count()).select_from(files).where(_IS_PACKABLE)).scalar_one()
    while True:
        with storage_errors(catalog.home), catalog.database.deleting(vault.root):
            with catalog.reading() as connection:
                query = select(files.c.sha256).where(_IS_PACKABLE, files.c.sha256 > last)
                if not (digests := connection.scalars(query.order_by(files.c.sha256).limit(_FILES)).all()):
                    return Compaction(count, freed)
            gains = _pack(vault, digests)
        last, count, freed = digests[-1], count + len(gains), freed + sum(gains)
        progress(done := done + len(digests), max(done, total))


def pack_rows(catalog: Catalog) -> None:
    """Write each plain value of the packed columns again. PostgreSQL packs its own."""
    for column in (
        () if catalog.database.is_shared else (sightings.c.context, *texts.c["text", "main_text", "markdown"])
    ):
        table, last = column.table, 0
        plain = select(_ROW, column).where(func.typeof(column) == "text").order_by(_ROW).limit(_ROWS)
        saving = update(table).where(bindparam("row") == _ROW)
        while True:
            with catalog.writing() as connection:
                if not (rows := connection.execute(plain.where(last < _ROW)).all()):
                    break
                connection.execute(saving, [{"row": row, column.name: value} for row, value in rows])
            last = rows[-1][0]


def _pack(vault: Vault, digests: Sequence[str]) -> list[int]:
    """Returns how many bytes each file that was packed has lost."""
    written: dict[VaultEntry, int] = {}
    for entry in [entry for digest in digests for entry in vault.entries(vault.stem(digest))]:
        is_due = packed.extension_for(Format(Type.PAGE, "", entry.extension), entry.size) != entry.extension
        if is_due and (content := _intact(vault, entry.name, entry.digest)) is not None:
            vault.write_entry(str(vault.root / (entry.name + packed.SUFFIX)), small := packed.pack(content))
            written[entry] = entry.size - len(small)
    vault.sync([vault.root / (entry.name + packed.SUFFIX) for entry in written])
    gains = []
    for entry, gain in written.items():
        is_good = _intact(vault, entry.name + packed.SUFFIX, entry.digest) is not None
        vault.remove(entry.name if is_good else entry.name + packed.SUFFIX)
        gains += [gain] * is_good
    return gains


def _intact(vault: Vault, name: str, digest: str) -> bytes | None:
    """The original bytes of an entry; None unless they can be read and have this digest."""
    try:
        content = b"".join(vault.original(name))
    except (OSError, NotFoundError):
        return None
    return content if sha256_of([content]) == digest else None
