"""What the routes of one server share."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeVar, cast

from anyio import from_thread
from cachetools import LRUCache
from fastapi import Depends, Request

from pigcrawl.api import Collection
from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.items import Type
from pigcrawl.jobs.crawl_queue import CrawlQueue
from pigcrawl.replay.replayer import Replayer
from pigcrawl.search.browsing import IndexedSite
from pigcrawl.search.index import Index
from pigcrawl.search.query.options import Sample
from pigcrawl.store.catalog import changes
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content import captures, media
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.web.posting import Clicks
from pigcrawl.web.security.access import Access
from pigcrawl.web.security.signing import Signer
from pigcrawl.web.tasks.board import TaskBoard
from pigcrawl.workers.processes import USUAL_COUNT, Workers

T = TypeVar("T")

# Seconds of processor time for one call in a worker.
_SECONDS = 10
_THUMBNAIL_BYTES, _UPLOADS, _ANSWERS = 64 * 2**20, 200, 1000


class Overview(NamedTuple):
    """The collection's counts, sites and size, for the front page and the API."""

    counts: dict[str, int]
    sites: list[IndexedSite]
    totals: dict[str, int]


class AppState:
    """The state of one server. Until the first crawl there is no collection, and the server makes none."""

    def __init__(self, collection: Collection, access: Access, max_crawls: int, nodes: Sequence[str]) -> None:
        self.collection, self.access, self.max_crawls = collection, access, max_crawls
        #: The scrapyd servers that run its crawls, if any.
        self.nodes = nodes
        self.queue = CrawlQueue(collection.home, max_crawls, self.count_running)
        self.tasks, self.clicks = TaskBoard(collection.home), Clicks()
        #: Why a project that is due could not start, by its name.
        self.project_errors: dict[str, str] = {}
        # In memory, so that a purge has nothing more to delete.
        self.thumbnails: LRUCache[str, bytes] = LRUCache(_THUMBNAIL_BYTES, lambda content: len(content) + 200)
        self.uploads: LRUCache[str, Sample] = LRUCache(_UPLOADS)
        self._answers: LRUCache[tuple[object, ...], Any] = LRUCache(_ANSWERS)
        #: The lock for those caches.
        self.caching = threading.Lock()
        self._workers: dict[str, Workers] = {}
        self._start_over(None)
        self.notice_replacement()

    def _start_over(self, catalog_inode: int | None) -> None:
        self.collection.close()
        self._catalog_inode, self._last_public = catalog_inode, 0
        #: The signer for the owner (True), and the one for public visitors (False).
        self.signers = {True: Signer(), False: Signer()}
        self.replayers = {is_owner: Replayer(self.access.replay_domain) for is_owner in self.signers}

    def notice_replacement(self) -> None:
        """Reopen the collection if it has been deleted, or restored from a backup, while the server runs."""
        if (catalog_inode := self.collection.home.catalog_inode) != self._catalog_inode:
            self._start_over(catalog_inode)

    def jobs(self) -> list[Job]:
        return self.collection.jobs() if self.collection.exists else []

    def running(self) -> list[Job]:
        return [job for job in self.jobs() if job.status == "running"]

    def count_running(self) -> int:
        return sum(not job.is_queued for job in self.running())

    def overview(self) -> Overview:
        if not self.collection.exists:
            return Overview(dict.fromkeys(map(str, Type), 0), [], {"files": 0, "bytes": 0})
        index = Index(self.collection.catalog)
        return self._cached((Overview, index.head()), lambda: Overview(*index.overview(), self._ask(media.totals)))

    def remembered(self, query: Callable[..., T], *arguments: object) -> T:
        """The result of `query(connection, *arguments)`. It is run again only once the log of changes has grown."""
        key = (changes.head(self.collection.catalog), query, *arguments)
        return self._cached(key, lambda: self._ask(query, *arguments))

    def _ask(self, query: Callable[..., T], *arguments: object) -> T:
        with self.collection.catalog.reading() as connection:
            return query(connection, *arguments)

    def _cached(self, key: tuple[object, ...], find: Callable[[], T]) -> T:
        with self.caching:
            if key in self._answers:
                return cast(T, self._answers[key])
        found = find()
        with self.caching:
            self._answers[key] = found
        return found

    def site(self, name: str) -> IndexedSite:
        if found := next((each for each in self.overview().sites if each.name == name), None):
            return found
        raise NotFoundError(f"the collection has no page of {name}")

    def file(self, digest: str, field: str = "hash") -> CatalogRow:
        """The catalog's row for the file with this SHA-256 or MD5. Raises ArgumentError or NotFoundError."""
        if len(digest) not in (32, 64) or digest.strip("0123456789abcdefABCDEF"):
            raise ArgumentError(f"wrong {field} {digest!r:.70}: give a SHA-256 or an MD5, in hexadecimal")
        with self.collection.catalog.reading() as connection:
            if found := captures.find_file(connection, digest):
                return found
        raise NotFoundError(f"the collection has no file with the hash {digest}")

    def latest_capture(self, file: CatalogRow) -> CatalogRow | None:
        with self.collection.catalog.reading() as connection:
            return media.latest_capture(connection, file.sha256)

    def must_stay_private(self) -> bool:
        """Whether public reading would give away what was captured while signed in."""
        if self.access.with_signed_in or not self.collection.exists:
            return False
        with self.collection.catalog.reading() as connection:
            if media.has_signed_in(connection, self._last_public):
                return True
            # On PostgreSQL writers run side by side, so a capture with a lower id may still appear.
            if not self.collection.catalog.database.is_shared:
                self._last_public = media.last_capture_id(connection)
        return False

    def work(self, function: Callable[..., T], *arguments: object) -> T:
        """Call `function` in a worker, as crawled content may hang or crash it. For routes. Raises WorkerError."""
        return from_thread.run(partial(self._work, function, *arguments))

    async def _work(self, function: Callable[..., T], *arguments: object) -> T:
        # A pool for each module, so that a page does not wait behind a grid of thumbnails.
        if (module := function.__module__) not in self._workers:
            self._workers[module] = Workers(module, USUAL_COUNT, backlog=1)
        return await self._workers[module].call(function, *arguments, seconds=_SECONDS)

    def close(self) -> None:
        self.queue.close()
        for workers in self._workers.values():
            workers.close()


async def _of(request: Request) -> AppState:
    state: AppState = request.app.state.shared
    return state


State = Annotated[AppState, Depends(_of)]
