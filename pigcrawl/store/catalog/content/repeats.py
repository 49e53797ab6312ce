"""The lines that a site repeats on most of its pages, from the texts in the catalog."""

from functools import lru_cache

from sqlalchemy import Connection, func, select

from pigcrawl.extract import urls
from pigcrawl.extract.boilerplate.repetition import SAMPLE, Repeated, Sample
from pigcrawl.items import PageRole, Type
from pigcrawl.store.catalog.content.captures import beneath
from pigcrawl.store.catalog.models import captures, texts

# The sample is spread over at most so many of the site's URLs.
_CANDIDATES = 2000


class Repeats:
    """A look-up of repeated lines, which remembers the sites that it was last asked about."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._of_origin = lru_cache(64)(self._read)

    def around(self, url: str, made_by: int) -> Repeated:
        """What the site of `url` repeated when the job `made_by` stored it. So later jobs change no page's content."""
        return self._of_origin(urls.origin(url), made_by)

    def _read(self, origin: str, made_by: int) -> Repeated:
        is_own = captures.c.role.is_(None) | captures.c.role.in_([PageRole.CONTENT, PageRole.INDEX])
        latest = select(func.max(captures.c.id)).where(beneath(origin), captures.c.type == Type.PAGE, is_own)
        latest = latest.where(captures.c.made_by <= made_by).group_by(captures.c.url).order_by(captures.c.url)
        ids = self._connection.scalars(latest.limit(_CANDIDATES)).all()
        some = {ids[number * len(ids) // SAMPLE] for number in range(SAMPLE)} if ids else ()
        return Sample(
            filter(None, self._connection.scalars(select(texts.c.text).where(texts.c.capture_id.in_(some))))
        ).repeated
