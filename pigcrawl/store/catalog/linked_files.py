"""The stylesheets and scripts of stored pages, for the step that finds a page's content."""

from contextlib import closing, nullcontext, suppress
from functools import partial
from threading import Lock

from cachetools import TTLCache, cached

from pigcrawl.errors import NotFoundError
from pigcrawl.extract.boilerplate.hiding import Linked
from pigcrawl.extract.html import text
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import linked_texts
from pigcrawl.store.catalog.content.replay import ResourceFinder
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.home import Home
from pigcrawl.workers.inside import serving

_CACHED_CHARACTERS = 8 * 2**20


def linked_files(home: Home, made_by: int) -> Linked:
    """A look-up for the pages that the job `made_by` stored. It opens the collection itself, even in a worker."""
    return partial(_text, home, made_by)


# Opening a catalog takes far longer than a look-up. The cache expires, because `serve` may be given another collection.
_kept_open = cached(TTLCache(1, ttl=5))(lambda home: Catalog(home))


# The cache expires, because a running job may yet store a file that is missing.
@cached(TTLCache(_CACHED_CHARACTERS, ttl=60, getsizeof=lambda text: 1000 + len(text)), lock=Lock())
def _text(home: Home, made_by: int, url: str) -> str:
    opened = nullcontext(_kept_open(home)) if serving.is_set() else closing(Catalog(home))
    with opened as catalog, catalog.reading() as connection, suppress(NotFoundError):
        if own := linked_texts.find(connection, url, made_by):
            return own
        found = ResourceFinder(connection, made_by + 1).find(url)
        if found and found.type == Type.ASSET:
            return text.decode(pairing.vault_of(catalog).get(found.sha256))[1]
        # The job that first stored the page may have been purged.
        return linked_texts.find(connection, url, made_by, or_later=True)
    return ""
