"""The table of images, video and audio, each with the words around it where it was first seen."""

from collections.abc import Iterator

from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.extract.http import disposition
from pigcrawl.items import MEDIA as TYPES
from pigcrawl.items import Context
from pigcrawl.store.catalog.exports import table_queries
from pigcrawl.store.chunking import chunks

_OF_THE_FILE = ("url", "type", *table_queries.FILE_FACTS, "path")
MEDIA = TableLayout(
    "media", (*_OF_THE_FILE, "domain", "date", "job", "page", "pages", *Context.__annotations__, "gone")
)


def rows(choice: TableScope) -> Iterator[Record]:
    source, connection = choice.source, choice.connection
    replaced = table_queries.replaced_media(connection)
    for copy in choice.copies(TYPES):
        row = choice.basics(copy) | table_queries.media_file(connection, copy.capture_id)._asdict()
        name, row["path"] = disposition.file_name(row["type"], row.pop("headers")), source.name_of(row["sha256"])
        sightings = table_queries.sightings_of(connection, copy.url, row["sha256"], is_replaced=copy.url in replaced)
        # A logo has a sighting on every page, so they are read a few at a time.
        first, pages = None, set[str]()
        for each in (each for some in chunks(sightings) for each in source.allowed(some)):
            if not first or (each.url == copy.referrer and each.url not in pages):
                first = each
            pages.add(each.url)
        if first:
            row |= {"page": first.url, "pages": len(pages), **first.context}
        elif copy.job and choice.may_name(copy.referrer):
            # No page shows this URL itself: the referrer shows a URL that redirects to it.
            row |= {"page": copy.referrer, "pages": 1, **table_queries.context_of(connection, copy.part, copy.number)}
        yield row | ({"file_name": name} if name else {})
