"""SQL for the conditions on a result that are not about its words."""

import sqlite3
from collections.abc import Iterable

from pigcrawl.items import Type
from pigcrawl.search.engine.interface import Engine
from pigcrawl.search.query.options import Options

_IS_ON_SITE = "{1} IN (substr('.' || {0}.host, -length({1})), substr('.' || {0}.site, -length({1})))"


class Filters:
    """One search's filters, and the values that all its statements bind.

    The SQL calls a result's document `member`, and a place of that document `own`.
    """

    def __init__(self, index: sqlite3.Connection, engine: Engine, options: Options, sites: Iterable[str] = ()) -> None:
        """`sites` are further sites that every result must be on."""
        self.index, self.engine, self.options = index, engine, options
        self.values: dict[str, object] = {}
        #: The column of `documents` that names the result which a document belongs to.
        self.result = "id" if options.unfolded else "lead"
        self._of_place = [self._on_site(site) for site in (*sites, options.site) if site]
        if options.job:
            self._of_place.append(f"EXISTS (SELECT 1 FROM kept WHERE place = own.id AND job = {options.job})")
        since = options.since and f"own.stored >= {self.bind(options.since)}"
        until = options.until and f"substr(own.stored, 1, {len(options.until)}) <= {self.bind(options.until)}"
        if since or until:
            self._of_place.append(" AND ".join(filter(None, [since, until])))

        self._of_member = list(map(_any_place, self._of_place))
        if options.type:
            self._of_member.append(self._of_type(options.type))
        for column, least in (("width", options.min_width), ("height", options.min_height), ("size", options.min_size)):
            if least:
                self._of_member.append(f"member.{column} >= {least}")
        for name, score in (options.min_score or {}).items():
            scored = f"document = member.id AND analyser = {self.bind(name)} AND score >= {self.bind(score)}"
            self._of_member.append(f"EXISTS (SELECT 1 FROM analyses WHERE {scored})")
        self.are_any = bool(self._of_member)

    def bind(self, value: object) -> str:
        name = f"v{len(self.values)}"
        self.values[name] = value
        return f":{name}"

    def run(self, sql: str, **values: object) -> sqlite3.Cursor:
        return self.index.execute(sql, self.values | values)

    def passed(self) -> str:
        """SQL for whether the column `result` passes every filter."""
        return self._any_member(self.passed_by_member()) if self.are_any else "true"

    def passed_by_member(self) -> str:
        return f"({' AND '.join(self._of_member) or 'true'})"

    def passed_by_place(self) -> str:
        return f"({' AND '.join(self._of_place) or 'true'})"

    def passed_alone(self, name: str, value: str) -> str:
        """SQL for whether the column `result` passes one `type:` or `site:` of a query."""
        return self._any_member(self._of_type(value) if name == "type" else _any_place(self._on_site(value)))

    def _of_type(self, type: str) -> str:
        """SQL for the `type` filter. A product's page has the type `page`, so products have a table of their own."""
        return "member.id IN products" if type == Type.PRODUCT else f"member.type = {self.bind(type)}"

    def _any_member(self, condition: str) -> str:
        return f"EXISTS (SELECT 1 FROM documents AS member WHERE member.{self.result} = result AND {condition})"

    def _on_site(self, written: str) -> str:
        site = self.bind("." + site_name(written))
        showing = "SELECT 1 FROM links JOIN places AS page ON page.id = links.page WHERE links.place = own.id"
        return f"({_IS_ON_SITE.format('own', site)} OR EXISTS ({showing} AND {_IS_ON_SITE.format('page', site)}))"


def _any_place(condition: str) -> str:
    return f"EXISTS (SELECT 1 FROM places AS own WHERE own.document = member.id AND {condition})"


def site_name(value: str) -> str:
    """Normalise a site's name as the index stores it. It accepts a whole URL, because people paste those."""
    name = value.lower().rpartition("://")[2].partition("/")[0].removeprefix("www.")
    return ".".join(part if part.isascii() else f"xn--{part.encode('punycode').decode()}" for part in name.split("."))
