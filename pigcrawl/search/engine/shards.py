"""A collection's tantivy indexes on disk. Each *shard* has the passages of one kind within one range of ids.

That bounds the time and the memory of a merge, and of making a shard again. The table `shards` names each one's folder
and its last commit. tantivy commits first and SQLite second, so a shard that a crash has left ahead of its row is
noticed, and is made again from the passages' texts.
"""

import json
import os
import secrets
import shutil
import sqlite3
import struct
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import tantivy

from pigcrawl.errors import StorageError
from pigcrawl.search.engine.interface import FIELDS, Kind, Tokens, kind_of

#: The field that has the stems of all fields, repeated by their boosts and with no positions. It finds candidates.
ANYWHERE = "anywhere"
REPEATS = dict(zip(FIELDS, (3, 2, 1, 1), strict=True))
#: A shard's range has 2 to the power of this many ids, of which a kind uses every other.
_RANGE_BITS = 18
_WRITER_BYTES = 24_000_000
_SEGMENT_FILES = frozenset({".idx", ".pos", ".term", ".fast", ".fieldnorm", ".store", ".del"})

#: Yields the passages from the first id to the last, each with its id, its tokens and its prior.
Source = Callable[[int, int], Iterable[tuple[int, Tokens, float]]]


class EngineError(StorageError):
    """An error for a shard that tantivy cannot read or write."""


class Shard(NamedTuple):
    """A row of the table `shards`."""

    kind: Kind
    range: int
    folder: str
    #: tantivy's number for its last commit.
    stamp: int
    #: Whether its files may still hold the words of a passage that was dropped.
    has_dropped: bool = False


def key_of(passage: int) -> tuple[Kind, int]:
    return kind_of(passage), passage >> _RANGE_BITS


def field_name(field: str, *, is_stemmed: bool) -> str:
    return field if is_stemmed else f"{field}_words"


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("id", indexed=True, fast=True)
    builder.add_float_field("weight", fast=True)
    builder.add_text_field(ANYWHERE, tokenizer_name="whitespace", index_option="freq")
    for name in (field_name(field, is_stemmed=is_stemmed) for is_stemmed in (True, False) for field in FIELDS):
        builder.add_text_field(name, tokenizer_name="whitespace")
    return builder.build()


def listed(index: sqlite3.Connection) -> list[Shard]:
    return [Shard(Kind(kind), *rest) for kind, *rest in index.execute("SELECT * FROM shards ORDER BY kind, range")]


@contextmanager
def errors(root: Path) -> Iterator[None]:
    """tantivy raises ValueError for any failure, and may panic at a damaged file."""
    try:
        yield
    except BaseException as error:
        if not (isinstance(error, ValueError | OSError) or type(error).__name__ == "PanicException"):
            raise
        raise EngineError(f"cannot use the search index {root}: {error}") from error


def searcher(root: Path, shard: Shard) -> tantivy.Searcher | None:
    """None unless the folder is in the state that the row names."""
    folder = root / shard.folder
    with suppress(EngineError), errors(root):
        if os.access(folder, os.W_OK):
            found = tantivy.Index.open(str(folder)).searcher()
        else:
            # Even a reader makes a lock file. Its files stay mapped once it is open.
            with tempfile.TemporaryDirectory() as links:
                for path in folder.glob("[!.]*"):
                    Path(links, path.name).symlink_to(path.absolute())
                found = tantivy.Index.open(links).searcher()
        # tantivy opens a segment that has lost its positions, and fails only at the first look-up.
        found.doc_freq("id", 0)
        return found if _is_current(root, shard) else None
    return None


def is_corrupt(root: Path, shard: Shard) -> bool:
    """Whether a file fails its checksum. One that a merge takes away meanwhile does not."""
    for path in (root / shard.folder).glob("*.*"):
        with suppress(FileNotFoundError):
            if path.suffix in _SEGMENT_FILES and path.stem[:32] in _segments(root, shard) and not _has_its_crc(path):
                return True
    return False


class ShardWriter:
    """The `Writer` for one transaction. Only one may exist at a time, until it has been closed."""

    def __init__(self, index: sqlite3.Connection, root: Path, source: Source) -> None:
        self._index, self._root, self._source = index, root, source
        self._writers: dict[tuple[Kind, int], tantivy.IndexWriter] = {}
        self._shards: dict[tuple[Kind, int], Shard] = {}

    def add(self, passage: int, tokens: Tokens, prior: float) -> None:
        document = tantivy.Document()
        document.add_unsigned("id", passage)
        # tantivy multiplies a score by log2(2 + weight), which is then proportional to the prior.
        document.add_float("weight", max(0, 2 ** (4 * prior) - 2))
        document.add_text(
            ANYWHERE, "".join(f"{each} " * n for each, n in zip(tokens.stems, REPEATS.values(), strict=True))
        )
        for field, stems, words in zip(FIELDS, *tokens, strict=True):
            if stems:
                document.add_text(field, stems)
                document.add_text(field_name(field, is_stemmed=False), words)
        with errors(self._root):
            self._writer(key_of(passage)).add_document(document)

    def drop(self, passage: int, tokens: Tokens) -> None:
        with errors(self._root):
            self._writer(key := key_of(passage)).delete_documents_by_query(id_query(passage))
        self._shards[key] = self._shards[key]._replace(has_dropped=True)

    def remake(self, is_due: Callable[[Shard], bool] = lambda shard: False) -> None:
        """Make each shard again that `is_due`, or that is not as its row says. Call it before any other change."""
        for shard in listed(self._index):
            if not _is_current(self._root, shard) or is_due(shard):
                self._index.execute("DELETE FROM shards WHERE folder = ?", (shard.folder,))
                for passage, *rest in self._source(shard.range << _RANGE_BITS, (shard.range + 1 << _RANGE_BITS) - 1):
                    if kind_of(passage) == shard.kind:
                        self.add(passage, *rest)  # type: ignore[arg-type]
                self.commit()
                self._end_merges()

    def commit(self) -> None:
        for key, writer in self._writers.items():
            with errors(self._root):
                shard = self._shards[key]._replace(stamp=writer.commit())
            self._index.execute("INSERT OR REPLACE INTO shards VALUES (?, ?, ?, ?, ?)", shard)

    def close(self) -> None:
        """Call it after the transaction, so that no merge holds that open. Deletes the folders that no row names."""
        self._end_merges()
        with suppress(sqlite3.OperationalError):
            for name in set(os.listdir(self._root)) - {shard.folder for shard in listed(self._index)}:  # noqa: PTH208
                shutil.rmtree(self._root / name, ignore_errors=True)

    def _end_merges(self) -> None:
        while self._writers:
            with errors(self._root):
                self._writers.popitem()[1].wait_merging_threads()

    def _writer(self, key: tuple[Kind, int]) -> tantivy.IndexWriter:
        if key not in self._writers:
            known = (shard for shard in listed(self._index) if shard[:2] == key)
            shard = self._shards[key] = next(known, Shard(*key, f"{key[0]}-{key[1]}-{secrets.token_hex(4)}", 0))
            (folder := self._root / shard.folder).mkdir(exist_ok=True)
            self._writers[key] = tantivy.Index(schema(), str(folder)).writer(_WRITER_BYTES, 1)
        return self._writers[key]


def id_query(passage: int) -> tantivy.Query:
    return tantivy.Query.term_query(schema(), "id", passage)


def _is_current(root: Path, shard: Shard) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return bool(json.loads((root / shard.folder / "meta.json").read_bytes())["opstamp"] == shard.stamp)
    return False


def _segments(root: Path, shard: Shard) -> str:
    """A text that has the name of each segment in use."""
    return (root / shard.folder / "meta.json").read_text(errors="replace").replace("-", "")


def _has_its_crc(path: Path) -> bool:
    """A file ends with a footer in JSON, the footer's length, and four more bytes."""
    content = memoryview(path.read_bytes())
    with suppress(struct.error, ValueError, LookupError, TypeError):
        end = len(content) - 8 - struct.unpack("<I", content[-8:-4])[0]
        return bool(json.loads(bytes(content[end:-8]))["crc"] == zlib.crc32(content[:end]))
    return False
