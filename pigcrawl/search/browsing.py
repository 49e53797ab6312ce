"""Listing the index without a query: the count of each type, the sites, and a site's pages."""

import sqlite3
from dataclasses import dataclass

from pigcrawl.extract import urls
from pigcrawl.extract.urls import repositories
from pigcrawl.items import Type

_HELD = "places CROSS JOIN documents ON documents.id = places.document AND places.redirect IS NULL"
_IN_A_REPOSITORY = f"substr(url, 1, {len(repositories.SCHEME)}) = '{repositories.SCHEME}'"


@dataclass(frozen=True)
class IndexedSite:
    """A site or a repository in the index."""

    #: A host with any port and without `www.`, or a repository's `repo://host/owner/name`.
    name: str
    #: The number of the site's pages, or of the repository's files.
    count: int
    #: When its newest page or file was first stored, in UTC.
    stored: str

    @property
    def is_repository(self) -> bool:
        return self.name.startswith(repositories.SCHEME)


@dataclass(frozen=True)
class Listed:
    """One page of a site, or one file of a repository."""

    url: str
    type: str
    title: str | None
    sha256: str | None
    size: int | None
    gone: str | None


def counts(index: sqlite3.Connection) -> dict[str, int]:
    """The number of distinct documents of each type."""
    found = dict(index.execute("SELECT type, count(*) FROM documents GROUP BY type"))
    return {str(type): found.get(type, 0) for type in Type}


def sites(index: sqlite3.Connection) -> list[IndexedSite]:
    """The sites that have a page, and the repositories. The one with the newest content comes first."""
    index.create_function("repository", 1, repositories.root_of, deterministic=True)
    rows = index.execute(f"""
        SELECT iif({_IN_A_REPOSITORY}, repository(url), site) AS name, count(*), max(stored) AS newest
        FROM {_HELD} WHERE type = 'page' OR {_IN_A_REPOSITORY} GROUP BY name ORDER BY newest DESC, name""")
    return [IndexedSite(*row) for row in rows]


def pages(index: sqlite3.Connection, site: str, offset: int, limit: int) -> list[Listed]:
    """A site's pages or a repository's files, in the order of their URLs."""
    is_repository = site.startswith(repositories.SCHEME)
    found: list[Listed] = []
    # A range uses the index, and "0" comes right after "/".
    held = f"FROM {_HELD} WHERE url >= ?1 || '/' AND url < ?1 || '0' AND (type = 'page' OR ?2)"
    title = "(SELECT title FROM originals WHERE originals.id = documents.passage)"
    gone = "(SELECT since FROM gone WHERE gone.place = places.id)"
    for root in _roots(site):
        listing = f"SELECT url, type, {title}, sha256, size, {gone} {held} ORDER BY url LIMIT ?3 OFFSET ?4"
        rows = index.execute(listing, (root, is_repository, limit - len(found), offset)).fetchall()
        found += (Listed(*row) for row in rows)
        offset = 0 if found else offset - index.execute(f"SELECT count(*) {held}", (root, is_repository)).fetchone()[0]
    return found


def images(index: sqlite3.Connection, site: str, count: int) -> list[str]:
    """The digests of some images on the site's first pages. Most bytes per pixel come first, to favour photographs."""
    shown = """
        SELECT sha256 FROM (SELECT id FROM places WHERE url >= ?1 || '/' AND url < ?1 || '0' LIMIT 100) AS page
        CROSS JOIN links ON links.page = page.id CROSS JOIN places ON places.id = links.place
        CROSS JOIN documents ON documents.id = places.document WHERE type = 'image' AND min(width, height) >= 100
        GROUP BY lead ORDER BY 1.0 * size / width / height DESC LIMIT ?2"""
    return [digest for root in _roots(site) for (digest,) in index.execute(shown, (root, count))][:count]


def _roots(site: str) -> list[str]:
    return [site] if site.startswith(repositories.SCHEME) else urls.origins_of(site)
