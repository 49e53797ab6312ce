"""The URLs that stored pages ask for, and that the collection has under another spelling.

A crawl fetches `/a?x=1&y=2` once, and takes `/a?y=2&x=1&utm_source=mail` for the same URL. ReplayWeb.page looks a URL
up exactly as the browser sends it, so each such spelling gets a redirect to the stored one.
"""

from collections.abc import Iterator

from pigcrawl.export.planning.plan import PlanRow
from pigcrawl.export.wacz.index import CdxjIndex
from pigcrawl.export.work import CollectionSnapshot, ExportRun
from pigcrawl.extract.html import inline
from pigcrawl.extract.urls import identity, routes
from pigcrawl.store.catalog.exports import site_queries


def missing(work: ExportRun, source: CollectionSnapshot, index: CdxjIndex) -> Iterator[tuple[str, PlanRow]]:
    """Yield each URL that the exported files refer to and that `index` lacks, with the file that it stands for."""
    for url in map(routes.without_route, work.plan.used()):
        if not index.has(url) and (file := _file(work, source, url)):
            yield url, file


def _file(work: ExportRun, source: CollectionSnapshot, url: str) -> PlanRow | None:
    """The file that `url` stands for. None if it has a session id or a secret, which no new record may repeat."""
    plain = identity.without_tracking(url)
    if inline.is_inline(url) or identity.without_secrets(url, source.secrets) != url:
        return None
    if identity.without_session(plain) != plain:
        return None
    if work.plan.get(url):
        return work.plan.find(url)
    # Try with or without the final slash. Few servers tell the two apart, and then each has a capture of its own.
    path, _, query = plain.partition("?")
    for other in (path, path.removesuffix("/") if path.count("/") > 3 and path.endswith("/") else f"{path}/"):
        if file := work.plan.find(f"{other}?{query}" if query else other):
            return None if site_queries.has_capture(source.connection, plain) else file
    return None
