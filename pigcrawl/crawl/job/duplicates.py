"""Finding, at the end of a job, the pages that are another page at a second URL."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from cachetools import LRUCache

from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.extract import urls
from pigcrawl.extract.urls.patterns import parameters
from pigcrawl.items import PageRole
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import job_pages, previous

# A line is boilerplate if so many pages with different titles have it, among so many pages of the site.
_REPEATED, _SAMPLE = 3, 200
# The share of a page's own text that the original must have: if the page names it as canonical, and if not.
_CLAIMED, _NEARLY_EQUAL = 0.8, 0.9
# A page with less text of its own than this may be there for its images, whatever its canonical URL.
_SHORT = 200
_MOST_COMPARED = 10


async def mark_duplicates(catalog: Catalog, job_id: int, recorder: Recorder) -> None:
    """Give each duplicate among the job's committed pages its role, and the URL of its original."""

    def find() -> dict[int, str]:
        with catalog.reading() as connection:
            return _Finder(connection, job_id).originals()

    for id, original in (await asyncio.to_thread(find)).items():
        recorder.amend(id, role=PageRole.DUPLICATE, duplicate_of=original)


@dataclass
class _Page:
    id: int
    url: str
    text: str
    #: Its lines that are not boilerplate.
    lines: set[str]


class _Finder:
    def __init__(self, connection: Any, job_id: int) -> None:
        self._connection, self._job_id = connection, job_id
        self._boilerplate: LRUCache[str, set[str]] = LRUCache(16)
        #: By its URL, each duplicate's capture id and its original's URL.
        self._found: dict[str, tuple[int, str]] = {}

    def originals(self) -> dict[int, str]:
        """The URL of each duplicate's original, by capture id. It does not depend on the order of the crawl."""
        rows = job_pages.with_facts(self._connection, self._job_id)
        for url, id, canonical in sorted(
            (row.url, row.id, row.facts["canonical"]) for row in rows if "canonical" in row.facts
        ):
            target = job_pages.at(self._connection, self._job_id, self._last(canonical))
            if (
                target
                and target.url != url
                and self._is_within(self._page(id, url), self._page(target.id, target.url), _CLAIMED)
            ):
                self._found[url] = id, target.url
        named = {original for _, original in self._found.values()}
        for _, group in groupby(job_pages.with_shared_titles(self._connection, self._job_id), lambda row: row.title):
            pages = [(row.id, row.url) for row in group if row.url not in self._found]
            pages.sort(key=lambda page: (page[1] not in named, parameters(page[1]), len(page[1]), page[1]))
            self._compare(pages if pages[1:] else ())
        return {id: self._last(original) for id, original in self._found.values()}

    def _compare(self, pages: Iterable[tuple[int, str]]) -> None:
        """Find the duplicates among pages with one title, which come with the likeliest original first."""
        by_longest_line: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for id, url in pages:
            page = self._page(id, url)
            longest = max(page.lines, key=lambda line: (len(line), line), default=page.text)
            alike = by_longest_line[hash((urls.site(url), longest))]
            for other in (self._page(*each) for each in alike):
                if self._is_within(page, other, _NEARLY_EQUAL) and self._is_within(other, page, _NEARLY_EQUAL):
                    self._found[url] = id, other.url
                    break
            else:
                alike += [(id, url)] * (len(alike) < _MOST_COMPARED)

    def _is_within(self, page: _Page, other: _Page, share: float) -> bool:
        size = sum(map(len, page.lines))
        if sum(map(len, page.lines & other.lines)) < share * size:
            return False
        # Lines that many pages have can still say something, as the numbers of a lottery's draws do.
        if size < _SHORT and not (page.text == other.text or (share == _CLAIMED and size)):
            return False
        own, theirs = (job_pages.files_on(self._connection, each.id) for each in (page, other))
        return own <= theirs or (share == _CLAIMED and size >= _SHORT)

    def _page(self, id: int, url: str) -> _Page:
        whole = previous.title_and_text(self._connection, id)[1]
        if (origin := urls.origin(url)) not in self._boilerplate:
            by_title = _by_title(job_pages.some_of(self._connection, self._job_id, origin, _SAMPLE))
            counts = Counter(line for text in by_title.values() for line in set((text or "").splitlines()))
            self._boilerplate[origin] = {line for line, count in counts.items() if count >= _REPEATED}
        return _Page(id, url, whole, set(whole.splitlines()) - self._boilerplate[origin])

    def _last(self, url: str) -> str:
        while url in self._found:
            url = self._found[url][1]
        return url


def _by_title(rows: Iterable[Any]) -> dict[str, str]:
    """One text for each title. Where a site gives all its pages a few titles, each different text counts."""
    pairs = [(row.title, row.text) for row in rows]
    by_title = dict(pairs)
    return by_title if _MOST_COMPARED * len(by_title) >= len(pairs) else {text: text for _, text in pairs}
