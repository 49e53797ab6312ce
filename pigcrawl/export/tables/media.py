"""The table of pictures, video and audio, each with the words around it where it was first seen."""

from collections.abc import Iterator

from sqlalchemy import bindparam, select

from pigcrawl.export.tables.choosing import Choice
from pigcrawl.export.tables.formats import Record, Table
from pigcrawl.extract.http import disposition
from pigcrawl.items import MEDIA as TYPES
from pigcrawl.items import Context
from pigcrawl.store.catalog.content import versions
from pigcrawl.store.catalog.models import addresses, captures, files, sightings

_FACTS = ("mime", "size", "width", "height", "sha256")
MEDIA = Table(
    "media",
    ("url", "type", *_FACTS, "path", "domain", "date", "job", "page", "pages", *Context.__annotations__, "gone"),
)

_FILE = (
    select(*captures.c["type", "headers"], *(files.c[name] for name in _FACTS))
    .outerjoin(files, files.c.sha256 == captures.c.sha256)
    .where(captures.c.id == bindparam("capture"))
)
_CONTEXT = select(addresses.c.context).filter_by(job_id=bindparam("job"), number=bindparam("number"))
_SHOWING = select(*captures.c["url", "signed_in"], sightings.c.context).join_from(sightings, captures)
_SHOWING = _SHOWING.order_by(*sightings.primary_key)
_AT_URL = _SHOWING.where(sightings.c.url == bindparam("url"))


def rows(choice: Choice) -> Iterator[Record]:
    run, source = choice.connection.execute, choice.source
    replaced = set(run(versions.replaced(select(captures.c.url).where(captures.c.type.in_(TYPES)))).scalars())
    for copy in choice.copies(TYPES):
        row: Record = {"url": copy.url, "domain": copy.domain, "date": copy.time[:10], "job": copy.job and copy.job.id}
        row |= run(_FILE, {"capture": copy.capture_id}).one()._asdict()
        name = disposition.file_name(row["type"], row.pop("headers"))
        row["path"], row["gone"] = source.name_of(row["sha256"]), choice.gone.get(copy.url)
        is_shown = versions.showing(choice.connection, row["sha256"], [copy.url]) if copy.url in replaced else None
        rows = run(_AT_URL, {"url": copy.url}) if is_shown is None else run(_SHOWING.where(is_shown))
        shown = [each for each in rows if source.with_signed_in or not each.signed_in]
        first = next((each for each in shown if each.url == copy.referrer), shown[0] if shown else None)
        if first:
            row |= {"page": first.url, "pages": len({each.url for each in shown}), **first.context}
        elif copy.job and choice.may_name(copy.referrer):
            # A page names the address that redirects here.
            context = run(_CONTEXT, {"job": copy.part, "number": copy.number}).scalar()
            row |= {"page": copy.referrer, "pages": 1, **(context or {})}
        yield row | ({"file_name": name} if name else {})
