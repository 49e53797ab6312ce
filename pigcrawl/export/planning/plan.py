"""What one export holds, in a scratch database: memory stays flat, and worker processes can look things up."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import (
    URL,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    DateTime,
    Integer,
    MetaData,
    NullPool,
    Table,
    Text,
    bindparam,
    create_engine,
    func,
    insert,
    select,
    update,
)

from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.urls import identity
from pigcrawl.items import Type
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.models import chunks


class Planned(NamedTuple):
    """An address: a file, or a redirect to `location`."""

    url: str
    location: str | None = None
    type: str | None = None
    mime: str = ""
    content_type: str = ""
    #: Where its bytes are, and those of the page as a browser rendered it.
    path: str | None = None
    rendered_path: str | None = None
    sha256: str | None = None
    capture: int | None = None
    seen: datetime | None = None
    title: str = ""
    #: What its `Content-Disposition` calls it.
    file_name: str = ""
    depth: int = 0
    #: Grows in the order of discovery.
    position: int = 0
    #: A page that is only there because another frames it.
    is_part: bool = False
    is_style: bool = False
    signed_in: bool = False
    #: It shows something that was left out for having been captured while signed in.
    shows_withheld: bool = False
    #: Why it cannot be written.
    problem: str | None = None
    #: Its file's path within the export, with slashes.
    name: str = ""
    #: Where it is on the web, if `url` only stands for a file in a mirror.
    origin: str | None = None

    def shown(self) -> tuple[bytes, str, str]:
        """The body that a visitor saw, its address and its content type."""
        body = Path(self.rendered_path or self.path or "").read_bytes()
        return body, self.url, formats.RENDERED if self.rendered_path else self.content_type


_COLUMN_TYPES = {bool: Boolean, int: Integer, int | None: Integer, datetime | None: DateTime}
items = Table(
    "items",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("alias", Text, index=True),
    *(
        Column(name, _COLUMN_TYPES.get(kind, Text), index=name in ("url", "position"))
        for name, kind in Planned.__annotations__.items()
    ),
)
#: The URLs that the plan's files point to, as they spell them. Only a WACZ needs them.
_used = Table("used", items.metadata, Column("url", Text, primary_key=True), sqlite_with_rowid=False)
_ROWS = select(*items.c[Planned._fields])
_BY_ALIAS = _ROWS.where(items.c.alias == bindparam("alias")).order_by(items.c.location.is_not(None), items.c.url)

_NOTED_AT_ONCE = 20_000

IS_FILE = items.c.location.is_(None)
IS_WHOLE = IS_FILE & items.c.problem.is_(None)
IS_PAGE = items.c.type == Type.PAGE
#: The pages that the export is of.
IS_OWN_PAGE = IS_WHOLE & IS_PAGE & ~items.c.is_part


class Plan:
    """One process writes it. Others may read what that has written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._noted: set[str] = set()

    @cached_property
    def _connection(self) -> Connection:
        url = URL.create("sqlite", database=str(self.path))
        connection = create_engine(url, connect_args={"timeout": 60}, poolclass=NullPool).connect()
        for pragma in ("synchronous = OFF", "temp_store = FILE"):
            connection.exec_driver_sql(f"PRAGMA {pragma}")
        items.metadata.create_all(connection)
        connection.commit()
        return connection

    def close(self) -> None:
        """Until it is next used. An export may have a plan for each of thousands of sites."""
        if connection := self.__dict__.pop("_connection", None):
            connection.close()

    def add(self, planned: Iterable[Planned]) -> None:
        rows = ({**each._asdict(), "alias": _alias(each.url)} for each in planned)
        for some in chunks(rows):
            self._connection.execute(insert(items), some)
        self._connection.commit()

    def change(self, column: str, values: Iterable[tuple[str, Any]]) -> None:
        """Set `column` for each address."""
        changing = update(items).where(items.c.url == bindparam("address"))
        rows = ({"address": url, column: value} for url, value in values)
        for some in chunks(rows):
            self._connection.execute(changing, some)
        self._connection.commit()

    def remove(self, addresses: Iterable[str]) -> None:
        for some in chunks(addresses):
            self._connection.execute(items.delete().where(items.c.url.in_(some)))
        self._connection.commit()

    def note_used(self, addresses: Iterable[str]) -> None:
        # Most are on every page of a site, and a statement for each page or record would be slow.
        self._noted.update(addresses)
        if len(self._noted) > _NOTED_AT_ONCE:
            self._save_noted()

    def used(self) -> Iterator[str]:
        """Each URL that was noted, once."""
        self._save_noted()
        return iter(self._connection.scalars(select(_used)))

    def _save_noted(self) -> None:
        for some in chunks(self._noted):
            self._connection.execute(insert(_used).prefix_with("OR IGNORE"), [{"url": url} for url in some])
        self._connection.commit()
        self._noted.clear()

    def count(self, *conditions: ColumnElement[bool]) -> int:
        return self._connection.scalar(select(func.count()).select_from(items).where(*conditions)) or 0

    def range(self, column: Column[Any], condition: ColumnElement[bool]) -> tuple[Any, Any]:
        least, most = self._connection.execute(select(func.min(column), func.max(column)).where(condition)).one()
        return least, most

    def each(self, *conditions: ColumnElement[bool], by: str = "position") -> Iterator[Planned]:
        """In the order of discovery, or `by` another column. The plan may be changed meanwhile."""
        ids = self._connection.scalars(select(items.c.id).where(*conditions).order_by(items.c[by], items.c.id)).all()
        for chunk in chunks(ids):
            some = _ROWS.where(items.c.id.in_(chunk)).order_by(items.c[by], items.c.id)
            yield from map(Planned._make, self._connection.execute(some).all())

    def get(self, url: str) -> Planned | None:
        """The address itself, or else another spelling of it, with or without `www.` and by either scheme."""
        for form in dict.fromkeys([url, url if inline.is_inline(url) else identity.clean(url).url]):
            if rows := self._connection.execute(_BY_ALIAS, {"alias": _alias(form)}).all():
                return Planned._make(next((row for row in rows if row.url == form), rows[0]))
        return None

    def find(self, url: str) -> Planned | None:
        """The file for `url`, or for where it redirects, if that can be written."""
        for _ in range(MAX_HOPS + 1):
            if not (found := self.get(url)) or not found.location:
                return found if found and not found.problem else None
            url = found.location
        return None


@lru_cache(5000)
def look_up(plan: Path, url: str) -> Planned | None:
    """`Plan.find` for a worker process, once the plan is complete."""
    return _opened(plan).find(url)


@lru_cache(1)
def _opened(path: Path) -> Plan:
    return Plan(path)


def _alias(url: str) -> str:
    return urls.site(url) + identity.key(url).removeprefix(urls.origin(url))
