"""Which pages belong to a crawl."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, pairwise

from pigcrawl.extract import formats, urls
from pigcrawl.extract.urls.domains import domain

_PAGE_EXTENSION = re.compile(r"[psx]?html?|php\d?|aspx?|jsp|cgi|cfm|pl|do")
# The sites of a long list share this.
_WHOLE_SITE = frozenset("/")


class Scope:
    """The scope of a job: the union of its seeds' scopes. It only ever widens."""

    def __init__(self, kind: str, seeds: Iterable[str], learned: Iterable[str] = ()) -> None:
        self.kind = kind
        #: The folders that `widen` has added, as URLs.
        self.learned: list[str] = []
        self._folders: dict[str, set[str] | frozenset[str]] = {}
        self._domains: set[str] = set()
        for seed in seeds:
            self.add_seed(seed)
        for url in learned:
            self.widen(url)

    def add_seed(self, seed: str) -> None:
        # Until its page is read, `/docs` may be a folder or a page. Taking it for a folder requests nothing extra.
        self._add(urls.site(seed), _own_folder(seed) or _parent_folder(seed))
        if self.kind == "domain":
            self._domains.add(domain(urls.host(seed)))

    def is_own_site(self, url: str) -> bool:
        return urls.site(url) in self._folders or (self.kind == "domain" and domain(urls.host(url)) in self._domains)

    def covers(self, url: str) -> bool:
        if self.kind != "prefix":
            return self.kind == "any" or self.is_own_site(url)
        folders = self._folders.get(urls.site(url), set())
        return "/" in folders or not folders.isdisjoint(_lineage(urls.spelling_key(urls.path(url))))

    def widen(self, folder: str) -> bool:
        """Add a folder on a seed's site. Returns whether the scope has grown."""
        if self.kind != "prefix" or not self.is_own_site(folder) or self.covers(folder):
            return False
        self._add(urls.site(folder), urls.spelling_key(urls.path(folder)))
        self.learned.append(folder)
        return True

    def describe(self) -> str:
        if self.kind == "any":
            return "pages on any site"
        places = sorted(self._domains or self._folders)
        if self.kind == "prefix":
            places = [
                site + folder
                for site in places
                for folder in sorted(self._folders[site])
                if folder == "/" or self._folders[site].isdisjoint(_lineage(folder[:-1])[:-1])
            ]
        listed = ", ".join(places[:3]) + (f" and {len(places) - 3:,} more" if len(places) > 3 else "")
        return {"prefix": "pages under {}", "host": "pages on {}", "domain": "pages on {} and subdomains"}[
            self.kind
        ].format(listed)

    def _add(self, site: str, folder: str) -> None:
        if isinstance(known := self._folders.get(site, ()), set):
            known.add(folder)
        else:
            self._folders[site] = _WHOLE_SITE if folder == "/" and not known else {*known, folder}


class ByFolder:
    """A tree of URLs, which hands out those beneath a folder without looking at the others."""

    def __init__(self) -> None:
        # Both are keyed by site and folder.
        self._urls: dict[str, list[str]] = defaultdict(list)
        self._subfolders: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, url: str) -> None:
        # `/a` belongs to the folder `/a/`, and `/a/` itself gives that and `/a//`.
        folders = [urls.site(url) + folder for folder in _lineage(urls.spelling_key(urls.path(url)))]
        for parent, folder in pairwise(folders):
            self._subfolders[parent][folder] = None
        self._urls[folders[-1]].append(url)

    def take(self, folder: str) -> list[str]:
        found, folders = list[str](), [urls.site(folder) + urls.spelling_key(urls.path(folder))]
        for each in folders:
            found += self._urls.pop(each, ())
            folders += self._subfolders.pop(each, ())
        return found


def _lineage(path: str) -> list[str]:
    """The folders that cover a path, from the root down. The last is the path itself, taken for a folder."""
    return list(accumulate(f"{part}/" for part in path.split("/")))


def folder_of(seed: str, landing: str, links: Iterable[str]) -> str:
    """The folder that a seed stands for, as a URL. `landing` is where the seed led, and `links` are on that page."""
    site, own = urls.site(seed), _own_folder(seed)
    beneath = (urls.spelling_key(urls.path(link)) for link in links if urls.site(link) == site)
    is_folder = own and (
        urls.spelling_key(urls.path(landing)).startswith(own) or any(p.startswith(own) and p != own for p in beneath)
    )
    return urls.origin(seed) + (own if own and is_folder else _parent_folder(seed))


def _own_folder(url: str) -> str | None:
    """The last segment as a folder, unless it is named like a page or a file. `3.11` and `@ann.lee` are not."""
    path = urls.spelling_key(urls.path(url))
    is_file = _PAGE_EXTENSION.fullmatch(urls.extension(url)) or formats.type_by_hint(path)
    return None if path.endswith("/") or is_file else f"{path}/"


def _parent_folder(url: str) -> str:
    return urls.spelling_key(urls.path(url)).rpartition("/")[0] + "/"
