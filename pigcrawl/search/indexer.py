"""Making the index say what the catalog says about an address."""

import hashlib
import re
import sqlite3
from typing import Any, NamedTuple

from pigcrawl.extract import urls
from pigcrawl.items import Context, Sighting, Type
from pigcrawl.search.fold import fold
from pigcrawl.search.schema import TOKENIZERS

_NAME_PARTS = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z]|\d)")
# A longer one is encoded data.
_JOINED_NAME = re.compile(
    r"(?<![^\W_])(?=[A-Za-z\d]{0,60}?(?:[a-z][A-Z\d]|[A-Z]{2}[a-z]))[A-Za-z][A-Za-z\d]{2,60}(?![^\W_])"
)


class Passage(NamedTuple):
    title: str = ""
    summary: str = ""
    body: str = ""


class Indexer:
    """Changes the index within the caller's transaction. Doing an address twice is the same as once."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def update(self, url: str, capture: Any, sightings: list[Sighting], keywords: set[str]) -> None:
        """`capture` is the address's current one, with its text; None if the catalog no longer has any."""
        place = self._place(url)
        old_document, old_passage = self._run("SELECT document, passage FROM places WHERE id = ?", (place,)).fetchone()
        document = redirect = passage = None
        if capture and capture.location:
            redirect = self._place(capture.location)
            document = self._value("SELECT document FROM places WHERE id = ?", redirect)
        elif capture:
            document = self._document(capture)
            is_named = capture.type not in (Type.PAGE, Type.ASSET)
            lines = [_file_name(urls.file_name(url)) if is_named else "", *sorted(keywords)]
            title = _file_name(capture.source["path"]) if capture.source else ""
            if (summary := _lines(*lines)) or title:
                passage = self._describe(place, Passage(title, summary))
        self._run("UPDATE places SET redirect = ?, passage = ? WHERE id = ?", (redirect, passage, place))
        if document != old_document:
            self._point(place, document)
            self._drop_if_unreached(old_document)
        if old_passage:
            self._drop_if_unused(place, old_passage)
        self._link(place, sightings)

    def drop_unused_places(self) -> None:
        self._run(
            "DELETE FROM places WHERE document IS NULL AND redirect IS NULL AND passage IS NULL AND id NOT IN ("
            " SELECT page FROM links UNION SELECT place FROM links UNION SELECT detail FROM links"
            " UNION SELECT redirect FROM places WHERE redirect IS NOT NULL)"
        )

    def _value(self, sql: str, *values: object) -> int | None:
        row = self._run(sql, values).fetchone()
        return row[0] if row else None

    def _insert(self, sql: str, *values: object) -> int:
        return self._run(f"INSERT INTO {sql}", values).lastrowid or 0

    def _place(self, url: str) -> int:
        known = self._value("SELECT id FROM places WHERE url = ?", url)
        return known or self._insert("places (url, host, site) VALUES (?, ?, ?)", url, urls.host(url), urls.site(url))

    def _document(self, capture: Any) -> int:
        key = document_key(capture)
        document = self._value("SELECT id FROM documents WHERE key = ?", key) or self._insert(
            "documents (key, sha256, type) VALUES (?, ?, ?)", key, capture.sha256, capture.type
        )
        if capture.text is not None and not self._value("SELECT passage FROM documents WHERE id = ?", document):
            summary = _identifier_parts(capture.text) if capture.type == Type.CODE else capture.description or ""
            passage = self._add(Passage(capture.title or "", summary, capture.text), document=document)
            self._run("UPDATE documents SET passage = ?, type = ? WHERE id = ?", (passage, capture.type, document))
        return document

    def _point(self, place: int, document: int | None) -> None:
        """Lead `place`, and all that redirects to it, to `document`."""
        self._run(
            "WITH RECURSIVE chain (id) AS"
            " (VALUES (?) UNION SELECT places.id FROM places JOIN chain ON redirect = chain.id)"
            " UPDATE places SET document = ? WHERE id IN chain",
            (place, document),
        )

    def _link(self, page: int, sightings: list[Sighting]) -> None:
        old = set(self._run("SELECT place, passage FROM links WHERE page = ?", (page,)))
        if old:
            self._run("DELETE FROM links WHERE page = ?", (page,))
        for sighting in sightings:
            place, context = self._place(sighting["url"]), sighting["context"]
            passage = self._describe(place, _passage(context))
            detail = self._place(context["detail_url"]) if "detail_url" in context else 0
            self._run("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)", (page, passage, place, detail))
        for place, passage in old:
            self._drop_if_unused(place, passage)

    def _describe(self, place: int, text: Passage) -> int:
        """The passage with these words for `place`. A logo has the same few on every page."""
        digest = hashlib.blake2b("\0".join(text).encode(), digest_size=12).digest()
        known = self._value("SELECT id FROM passages WHERE place = ? AND digest = ?", place, digest)
        return known or self._add(text, place=place, digest=digest)

    def _add(
        self, text: Passage, *, document: int | None = None, place: int | None = None, digest: bytes | None = None
    ) -> int:
        passage = self._insert("passages VALUES (NULL, ?, ?, ?)", document, place, digest)
        self._run("INSERT INTO originals VALUES (?, ?, ?, ?)", (passage, *text))
        folded = (passage, *map(fold, text))
        for table in TOKENIZERS:
            self._run(f"INSERT INTO {table} (rowid, title, summary, body) VALUES (?, ?, ?, ?)", folded)
        return passage

    def _drop_if_unreached(self, document: int | None) -> None:
        if document and not self._value("SELECT 1 FROM places WHERE document = ?", document):
            if passage := self._value("SELECT passage FROM documents WHERE id = ?", document):
                self._drop(passage)
            self._run("DELETE FROM documents WHERE id = ?", (document,))

    def _drop_if_unused(self, place: int, passage: int) -> None:
        is_own = self._value("SELECT passage FROM places WHERE id = ?", place) == passage
        if not is_own and not self._value("SELECT 1 FROM links WHERE place = ? AND passage = ?", place, passage):
            self._drop(passage)

    def _drop(self, passage: int) -> None:
        # A contentless table forgets a row only when given its words again.
        text = self._run("SELECT title, summary, body FROM originals WHERE id = ?", (passage,)).fetchone()
        folded = (passage, *map(fold, text))
        for table in TOKENIZERS:
            self._run(
                f"INSERT INTO {table} ({table}, rowid, title, summary, body) VALUES ('delete', ?, ?, ?, ?)", folded
            )
        self._run("DELETE FROM originals WHERE id = ?", (passage,))
        self._run("DELETE FROM passages WHERE id = ?", (passage,))


def document_key(capture: Any) -> str:
    """Equal for captures that are one result. Every page of a JavaScript site may arrive as the same shell."""
    return str(capture.rendered or capture.sha256 or capture.url)


def _passage(context: Context) -> Passage:
    """What names a picture counts as its title, and what is merely near it as its body."""
    return Passage(
        _lines(*(str(context.get(name, "")) for name in ("alt", "caption", "title", "link_text", "link_title"))),
        _lines(_file_name(context.get("file_name", "")), context.get("heading", "")),
        context.get("nearby", ""),
    )


def _file_name(name: str) -> str:
    """The name, and its parts if it is written like `GreyHeron02`."""
    return _lines(name, _NAME_PARTS.sub(" ", name))


def _identifier_parts(code: str) -> str:
    """A line for each name like `parseHTTPHeader`, in parts. Underscores divide words anyway."""
    return _lines(*(_NAME_PARTS.sub(" ", name) for name in dict.fromkeys(_JOINED_NAME.findall(code))))


def _lines(*parts: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, parts)))
