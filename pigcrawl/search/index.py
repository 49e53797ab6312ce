"""The search index, kept up to date from the catalog's log of changes."""

import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pigcrawl.errors import StorageError
from pigcrawl.search import browsing, schema, searching
from pigcrawl.search.engine import shards
from pigcrawl.search.engine.sharded import Sharded
from pigcrawl.search.indexing import following
from pigcrawl.search.indexing.indexer import Indexer, document_key
from pigcrawl.search.query.options import Options
from pigcrawl.search.results.rows import Results
from pigcrawl.search.semantic import vectors
from pigcrawl.store import cache, locks, sqlite_files
from pigcrawl.store.catalog import changes, indexing
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.databases.sqlite import BUSY_TIMEOUT
from pigcrawl.store.home import Home
from pigcrawl.store.vault.vault import Vault

T = TypeVar("T")

_TRIES = 50
# More changes than this are indexed in a worker process. That needs half the memory, and gives it all back.
_FAR_BEHIND = 10_000
_INDEXED = f"""
    SELECT places.url, coalesce(target.url, documents.key) AS answer FROM places
    LEFT JOIN places AS target ON target.id = places.redirect LEFT JOIN documents ON documents.id = places.document
    WHERE answer IS NOT NULL AND NOT instr(places.url, '{schema.REPLACED}')
"""


class Index:
    """A collection's search index. Any number of processes may search and feed it.

    If a read-only collection's index is out of date, a copy in the user's cache is used in its place.
    """

    def __init__(self, catalog: Catalog, *, has_workers: bool = True) -> None:
        self._catalog, self._has_workers = catalog, has_workers
        self._path = catalog.home.index

    def search(self, query: str, options: Options) -> Results:
        with self._searching(with_vectors=options.needs_embeddings) as (index, engine):
            return searching.search(index, engine, query, options)

    def matching_urls(self, query: str) -> set[str]:
        """The URLs of everything that matches `query` and has all of its plain words."""
        with self._searching() as (index, engine):
            return searching.matching_urls(index, engine, query)

    def overview(self) -> tuple[dict[str, int], list[browsing.IndexedSite]]:
        """The number of distinct documents of each type, and the sites."""
        with self._reading() as index:
            return browsing.counts(index), browsing.sites(index)

    def pages_of(self, site: str, offset: int, limit: int) -> list[browsing.Listed]:
        with self._reading() as index:
            return browsing.pages(index, site, offset, limit)

    def images_of(self, sites: Iterable[str], count: int) -> dict[str, list[str]]:
        """For each site, the digests of up to `count` of its images."""
        with self._reading() as index:
            return {site: browsing.images(index, site, count) for site in sites}

    @contextmanager
    def _reading(self, *, with_vectors: bool = False) -> Iterator[sqlite3.Connection]:
        with self._searching(with_vectors=with_vectors) as (index, _):
            yield index

    @contextmanager
    def _searching(self, *, with_vectors: bool = False) -> Iterator[tuple[sqlite3.Connection, Sharded]]:
        """Yield a snapshot of the index that has everything the catalog had when the call began."""
        home = self._catalog.home
        with self._errors(self._path), ExitStack() as opened:
            index = self._open_if_current(opened, with_vectors) if home.is_read_only else None
            if index and (engine := Sharded.open(index, home.shards)):
                yield index, engine
                return
        with self._connection() as index:
            if with_vectors:
                vectors.attach(index, home)
            for _ in range(_TRIES):
                token, goal = self._catch_up(index)
                with schema.transaction(index):
                    # Another process may have begun to rebuild the index meanwhile.
                    if (schema.position(index, token) or 0) >= goal and (engine := Sharded.open(index, self._shards)):
                        yield index, engine
                        return
                # This waits for a writer that is between its two commits, or mends what a dead one has left.
                with following.transaction(index, self._shards) as writer:
                    writer.remake(lambda shard: not shards.searcher(self._shards, shard))
            raise shards.EngineError(f"cannot open the search index {self._shards}")

    @property
    def _shards(self) -> Path:
        home = self._catalog.home
        return cache.folder(home) / home.shards.name if home.is_read_only else home.shards

    def embed(self, model: str | None, progress: Callable[[int, int], None] | None) -> int:
        """Embed the texts that have no embedding yet, and return their number."""
        with vectors.SEMANTIC.extra():
            from pigcrawl.search.semantic.embedder import embed

            with self._embedding(vectors.SEMANTIC) as index:
                return embed(index, model, progress)

    def embed_pictures(self, vault: Vault, model: str | None, progress: Callable[[int, int], None] | None) -> int:
        """Embed the pictures that have no embedding yet, and return their number."""
        with vectors.VISUAL.extra():
            from pigcrawl.search.semantic.picture_embedder import embed

        with self._embedding(vectors.VISUAL) as index:
            return embed(index, vault, model, progress)

    def not_embedded(self) -> dict[str, int]:
        """For each kind of embedding that the collection has, how many documents lack one."""
        return self._of_each_kind(vectors.count_missing)

    def models(self) -> dict[str, str]:
        """For each kind of embedding that the collection has, the name of its model."""
        return self._of_each_kind(lambda index, kind: known.name if (known := vectors.model(index, kind)) else "")

    def _of_each_kind(self, ask: Callable[[sqlite3.Connection, vectors.Kind], T]) -> dict[str, T]:
        if not self._catalog.home.vectors.exists():
            return {}
        with self._reading(with_vectors=True) as index:
            return {kind.name: ask(index, kind) for kind in vectors.kinds_in(index)}

    @contextmanager
    def _embedding(self, kind: vectors.Kind) -> Iterator[sqlite3.Connection]:
        (home := self._catalog.home).check_writable()
        with self._connection() as index, storage_errors(home), locks.locked(home.locks / "embedding"):
            _, goal = self._catch_up(index)
            self.drop_corrupt_embeddings()
            vectors.attach(index, home, create=kind)
            try:
                yield index
            finally:
                # Also after an interruption: a purge may have come while a document was being embedded.
                vectors.drop_unused(index, goal)

    def catch_up(self) -> None:
        with self._connection() as index:
            self._catch_up(index)

    def rebuild(self) -> int:
        """Rebuild the index from the catalog, and return the number of documents in it."""
        self._catalog.home.check_writable()
        if schema.is_corrupt(self._path, BUSY_TIMEOUT):
            sqlite_files.delete(self._path)
        with self._connection() as index:
            with following.transaction(index, self._shards):
                schema.reset(index, self.head()[0])
            self._catch_up(index)
            return int(index.execute("SELECT count(*) FROM documents").fetchone()[0])

    def forget_the_deleted(self) -> None:
        """Catch up, and drop the URLs, words and embeddings that nothing refers to any more."""
        with self._connection() as index:
            _, goal = self._catch_up(index)
            with following.transaction(index, self._shards) as writer:
                # tantivy keeps a dropped passage's words until it happens to merge that segment.
                writer.remake(lambda shard: shard.has_dropped)
                Indexer(index, writer).drop_unused()
            with self._searching() as (snapshot, engine):
                spelled = {word for (word,) in snapshot.execute("SELECT word FROM spellings")}
                unused = spelled.difference(engine.commonest(spelled))
            with schema.transaction(index, "IMMEDIATE"):
                index.executemany("DELETE FROM spellings WHERE word = ?", zip(unused))
            self.drop_corrupt_embeddings()
            vectors.attach(index, self._catalog.home)
            vectors.drop_unused(index, goal)

    def stale(self) -> list[str]:
        """The URLs about which the index and the catalog disagree, once it has caught up."""
        found: list[str] = []
        with self._reading() as index, self._catalog.reading() as connection:
            position = schema.position(index, changes.token(connection)) or 0
            [(unmatched,)] = index.execute(f"SELECT count(*) FROM ({_INDEXED})")
            for capture in indexing.current_captures(connection, following.AT_ONCE):
                indexed = index.execute(f"{_INDEXED} AND places.url = ?", (capture.url,)).fetchone()
                unmatched -= bool(indexed)
                if indexed != (capture.url, capture.location or document_key(capture)):
                    found.append(capture.url)
            if unmatched:
                found += indexing.without_capture(connection, (url for url, _ in index.execute(_INDEXED)))
            # A crawl may have written since the index caught up.
            changed = changes.since(self._catalog, connection, position)
        return [url for url in found if url not in changed]

    def corrupt_files(self) -> list[Path]:
        """A shard that is damaged counts as damage to the index's own file."""
        home = self._catalog.home
        found = [path for path in (self._path, home.vectors) if schema.is_corrupt(path, BUSY_TIMEOUT)]
        with suppress(sqlite3.Error), sqlite_files.reading(self._path, BUSY_TIMEOUT) as index:
            if self._path not in found and any(shards.is_corrupt(home.shards, each) for each in shards.listed(index)):
                found.append(self._path)
        return found

    def drop_corrupt_embeddings(self) -> None:
        if schema.is_corrupt(path := self._catalog.home.vectors, BUSY_TIMEOUT):
            sqlite_files.delete(path)

    def _open_if_current(self, opened: ExitStack, with_vectors: bool) -> sqlite3.Connection | None:
        """Begin a transaction on a read-only collection's own index. None if that index is not up to date."""
        token, goal = self.head()
        with suppress(sqlite3.Error):
            index = opened.enter_context(sqlite_files.reading(self._path))
            if with_vectors:
                vectors.attach(index, self._catalog.home)
            index.execute("BEGIN")
            if schema.position(index, token) == goal:
                return index
        return None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        home = self._catalog.home
        with storage_errors(home):
            folder = cache.folder(home) if home.is_read_only else None
        path = folder / self._path.name if folder else self._path
        with self._errors(path):
            with storage_errors(home), locks.locked((folder or home.locks) / "schema"):
                if folder:
                    self.start_copy(path)
                index = schema.connect(path, BUSY_TIMEOUT)
            with closing(index):
                yield index

    def start_copy(self, path: Path) -> None:
        """If there is no index at `path`, copy this one there: catching up is quicker than indexing everything."""
        if not path.exists() and self._path.exists() and not schema.is_corrupt(self._path, BUSY_TIMEOUT):
            with sqlite_files.errors(path):
                sqlite_files.copy(self._path, path)
            # A shard that a crawl changes meanwhile is made again.
            with suppress(OSError):
                root = self._catalog.home.shards
                shutil.copytree(root, path.with_name(root.name), copy_function=shutil.copyfile, dirs_exist_ok=True)

    def back_up(self, spare: "Index") -> None:
        """Copy the embeddings to the backup `spare`, and bring its index up to date with its own catalog."""
        ours, theirs = self._catalog.home.vectors, spare._catalog.home.vectors
        for path in spare.corrupt_files():
            sqlite_files.delete(path)
        if ours.exists() and not schema.is_corrupt(ours, BUSY_TIMEOUT):
            with sqlite_files.errors(theirs):
                sqlite_files.copy(ours, theirs)
        spare.forget_the_deleted()

    @contextmanager
    def _errors(self, path: Path) -> Iterator[None]:
        home = self._catalog.home
        try:
            yield
        except shards.EngineError as error:
            raise StorageError(f"{error}. If it is damaged, run `pigcrawl reindex`") from error
        except sqlite3.DatabaseError as error:
            if not sqlite_files.is_damage(error):
                raise StorageError(f"cannot use the search index {path}: {error}") from error
            if schema.is_corrupt(home.vectors, BUSY_TIMEOUT):
                advice = "run `pigcrawl reindex --semantic`, or `--visual`"
                raise StorageError(f"{home.vectors} is damaged: {advice}") from error
            advice = "run `pigcrawl reindex`" if path == self._path else "delete it"
            raise StorageError(f"the search index {path} is damaged: {advice}") from error

    def head(self) -> tuple[str, int]:
        """The catalog's identity and the id of its last change."""
        return changes.head(self._catalog)

    def _catch_up(self, index: sqlite3.Connection) -> tuple[str, int]:
        token, goal = self.head()
        if self._has_workers and goal - (schema.position(index, token) or 0) > _FAR_BEHIND:
            from pigcrawl.workers.pool import WorkerPool

            # If the worker fails, the same work below raises the cause.
            with WorkerPool(__name__, most=1) as pool:
                next(pool.each(catch_up, [self._catalog.home], seconds=0))
        following.catch_up(self._catalog, index, self._shards, token, goal)
        return token, goal


def catch_up(home: Home) -> None:
    """`Index.catch_up` for a worker process, which keeps the catalog open between calls."""
    _index(home).catch_up()


@lru_cache
def _index(home: Home) -> Index:
    return Index(Catalog(home), has_workers=False)
