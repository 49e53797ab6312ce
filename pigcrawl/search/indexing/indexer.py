"""Updating the index with what the catalog has for a URL."""

import hashlib
import re
import sqlite3
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pigcrawl.extract import urls
from pigcrawl.extract.http import disposition
from pigcrawl.items import PAGE_BREAK, Context, PageRole, Sighting, Type
from pigcrawl.search.engine.interface import Writer
from pigcrawl.search.indexing import awaiting, roles
from pigcrawl.search.indexing.anchors import Anchors
from pigcrawl.search.indexing.writing import Passages
from pigcrawl.search.passages import Passage
from pigcrawl.search.query import languages
from pigcrawl.search.schema import REPLACED
from pigcrawl.store.catalog.indexing import UrlState

if TYPE_CHECKING:
    from pigcrawl.search.images.near_duplicates import DuplicateGroups

# An icon is at most this many pixels wide and high. A spacer or a rule is at most this thick.
_ICON, _SPACER = 64, 12
_ICON_MIMES = ("image/x-icon", "image/vnd.microsoft.icon")

_NAME_PARTS = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z]|\d)")
# A name in camel case. One with more than 61 characters is encoded data.
_JOINED_NAME = re.compile(
    r"(?<![^\W_])(?=[A-Za-z\d]{0,60}?(?:[a-z][A-Z\d]|[A-Z]{2}[a-z]))[A-Za-z][A-Za-z\d]{2,60}(?![^\W_])"
)
_UNSHOWN = """
    SELECT url FROM places WHERE id = ?1 AND instr(url, ?2) AND NOT EXISTS (SELECT 1 FROM links WHERE place = ?1)
"""


class Indexer:
    """A writer of the index. It works within the caller's transaction, which must end with `finish`.

    Updating a URL twice has the same effect as updating it once.
    """

    def __init__(self, connection: sqlite3.Connection, engine: Writer) -> None:
        self._connection, self._run = connection, connection.execute
        self._passages = Passages(connection, engine)
        self._anchors = Anchors(connection, self._passages)

    @cached_property
    def _duplicates(self) -> "DuplicateGroups":
        # Imported late, because searches import this module and must not pay for loading Pillow.
        from pigcrawl.search.images.near_duplicates import DuplicateGroups

        return DuplicateGroups(self._connection)

    def update(self, url: str, state: UrlState) -> None:
        capture, place = state.capture, self._place(url)
        old_document, old_passage = self._run("SELECT document, passage FROM places WHERE id = ?", (place,)).fetchone()
        document = redirect = passage = stored = None
        language, is_copy = languages.DEFAULT, bool(capture and not capture.location)
        prior = roles.prior_of(url, capture.type, capture.role) if is_copy and capture.text else 1
        if capture and capture.location:
            redirect = self._place(capture.location)
            document = self._value("SELECT document FROM places WHERE id = ?", redirect)
        elif capture:
            document, stored = self._document(capture, state.file), capture.first_seen.isoformat(timespec="seconds")
            language = self._own_text(document, capture, prior)
            if state.is_product:
                self._run("INSERT OR IGNORE INTO products VALUES (?)", (document,))
            if capture.type != Type.PAGE:
                self._analyses(document, state.analyses)
            # A replaced image's name now stands for its successor.
            is_named = capture.type not in (Type.PAGE, Type.ASSET) and REPLACED not in url
            keywords = sorted({keyword for each in state.jobs.values() for keyword in each})
            summary = _lines(_file_name(urls.file_name(url)) if is_named else "", *keywords)
            name = capture.source["path"] if capture.source else disposition.file_name(capture.type, capture.headers)
            title = _file_name(name)
            if summary or title:
                passage = self._describe(place, Passage(language, title, summary))
        row = redirect, passage, stored, place
        self._run("UPDATE places SET redirect = ?, passage = ?, stored = ? WHERE id = ?", row)
        self._run("DELETE FROM kept WHERE place = ?", (place,))
        self._connection.executemany("INSERT INTO kept VALUES (?, ?)", [(place, job) for job in state.jobs])
        if document != old_document:
            self._point(place, document)
            self._drop_if_unreached(old_document)
        original = self._place(capture.duplicate_of) if is_copy and capture.duplicate_of else None
        roles.update(self._connection, place, prior, original, {document, old_document})
        # A duplicate or an old revision would count its original's links again.
        lends = is_copy and capture.outline and capture.role in (None, PageRole.CONTENT, PageRole.INDEX)
        self._anchors.update(place, url, capture.outline["links"] if lends else [])
        if old_passage:
            self._drop_if_unused(place, old_passage)
        self._run("DELETE FROM gone WHERE place = ?", (place,))
        if state.gone and document:
            self._run("INSERT INTO gone VALUES (?, ?)", (place, state.gone))
        for name, image in state.former.items():
            self.update(name, image)
        self._link(place, state.sightings, language)
        awaiting.record(self._connection, place, state.awaited)

    def finish(self) -> None:
        self._anchors.finish()
        self._passages.finish()

    def drop_unused(self) -> None:
        self._run(
            "DELETE FROM places WHERE document IS NULL AND redirect IS NULL AND passage IS NULL AND id NOT IN ("
            " SELECT page FROM links UNION SELECT place FROM links UNION SELECT detail FROM links"
            " UNION SELECT redirect FROM places WHERE redirect IS NOT NULL UNION SELECT place FROM kept"
            " UNION SELECT original FROM roles WHERE original IS NOT NULL)"
        )

    def _value(self, sql: str, *values: object) -> int | None:
        row = self._run(sql, values).fetchone()
        return row[0] if row else None

    def _insert(self, sql: str, *values: object) -> int:
        return self._run(f"INSERT INTO {sql}", values).lastrowid or 0

    def _place(self, url: str) -> int:
        known = self._value("SELECT id FROM places WHERE url = ?", url)
        return known or self._insert("places (url, host, site) VALUES (?, ?, ?)", url, urls.host(url), urls.site(url))

    def _document(self, capture: Any, file: Any) -> int:
        key, is_image = document_key(capture), bool(file) and capture.type == Type.IMAGE
        is_icon = is_image and _is_icon(file)
        if not (document := self._value("SELECT id FROM documents WHERE key = ?", key)):
            facts = (file.size, file.width, file.height) if file else (None, None, None)
            document = 1 + (self._value("SELECT max(id) FROM documents") or 0)
            row = (document, capture.type, is_icon, *facts, key, capture.sha256)
            self._run("INSERT INTO documents VALUES (?1, ?1, ?2, ?3, NULL, ?4, ?5, ?6, ?7, ?8)", row)
        if is_image and file.fingerprint and not self._value("SELECT 1 FROM pictures WHERE id = ?", document):
            # The same bytes may have been stored before as an asset, and not as an image.
            self._run("UPDATE documents SET is_icon = ?, type = ? WHERE id = ?", (is_icon, capture.type, document))
            self._duplicates.add(document, file.fingerprint)
        return document

    def _own_text(self, document: int, capture: Any, prior: float) -> str:
        """Index the document's text, if it has any. Returns its language."""
        if capture.text is None and not (capture.title or capture.author):
            return languages.DEFAULT
        own = "SELECT language FROM passages WHERE id = (SELECT passage FROM documents WHERE id = ?)"
        if known := self._run(own, (document,)).fetchone():
            return str(known[0])
        text = _own_passage(capture)
        # The words in a drawing describe it, as those around it do.
        passage = self._passages.add(text, document=document, is_text=capture.type != Type.IMAGE, prior=prior)
        type = Type.FILE if capture.type == Type.ASSET else capture.type
        self._run("UPDATE documents SET passage = ?, type = ? WHERE id = ?", (passage, type, document))
        return text.language

    def _analyses(self, document: int, analyses: list[Any]) -> None:
        wanted = [(row.analyser, row.score, row.text) for row in analyses if row.text or row.score is not None]
        known = "SELECT analyser, score, text, passage FROM analyses WHERE document = ? ORDER BY analyser"
        old = self._run(known, (document,)).fetchall()
        if [row[:3] for row in old] == wanted:
            return
        self._run("DELETE FROM analyses WHERE document = ?", (document,))
        for passage in filter(None, (row[3] for row in old)):
            self._passages.drop(passage)
        for analyser, score, text in wanted:
            words = Passage(
                languages.detect(text, None),
                summary=PAGE_BREAK.join(" ".join(page.split()) for page in text.split(PAGE_BREAK)),
            )
            passage = self._passages.add(words, document=document) if text else None
            self._insert("analyses VALUES (?, ?, ?, ?, ?)", document, analyser, score, text, passage)

    def _point(self, place: int, document: int | None) -> None:
        """Point `place`, and every place that redirects to it, at `document`."""
        chain = "chain (id) AS (VALUES (?) UNION SELECT places.id FROM places JOIN chain ON redirect = chain.id)"
        for table, column in (("places", "id"), ("details", "detail")):
            statement = f"WITH RECURSIVE {chain} UPDATE {table} SET document = ? WHERE {column} IN chain"
            self._run(statement, (place, document))

    def _link(self, page: int, sightings: list[Sighting], language: str) -> None:
        old = self._run("SELECT place, passage, detail FROM links WHERE page = ?", (page,)).fetchall()
        if old:
            self._run("DELETE FROM links WHERE page = ?", (page,))
        for sighting in sightings:
            place, context = self._place(sighting["url"]), sighting["context"]
            passage = self._describe(place, _passage(context, language))
            detail = self._place(context["detail_url"]) if "detail_url" in context else 0
            self._run("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)", (page, passage, place, detail))
            if detail:
                statement = "INSERT OR IGNORE INTO details SELECT id, ?, document FROM places WHERE id = ?"
                self._run(statement, (place, detail))
        for place, passage in {(place, passage) for place, passage, _ in old}:
            self._drop_if_unused(place, passage)
            # A replaced image stays in the index only while some page that showed it is indexed.
            for (name,) in self._run(_UNSHOWN, (place, REPLACED)).fetchall():
                self.update(name, UrlState(None, [], {}, None, []))
        for pair in ((detail, place) for place, _, detail in old if detail):
            if not self._value("SELECT 1 FROM links WHERE detail = ? AND place = ?", *pair):
                self._run("DELETE FROM details WHERE detail = ? AND place = ?", pair)

    def _describe(self, place: int, text: Passage) -> int:
        """The passage with these words for `place`, added only if new: a logo has the same few words on every page."""
        digest = hashlib.blake2b("\0".join(text).encode(), digest_size=12).digest()
        known = self._value("SELECT id FROM passages WHERE place = ? AND digest = ?", place, digest)
        return known or self._passages.add(text, place=place, digest=digest)

    def _drop_if_unreached(self, document: int | None) -> None:
        if document and not self._value("SELECT 1 FROM places WHERE document = ?", document):
            if passage := self._value("SELECT passage FROM documents WHERE id = ?", document):
                self._passages.drop(passage)
            self._analyses(document, [])
            for table in ("products", "documents"):
                self._run(f"DELETE FROM {table} WHERE id = ?", (document,))
            self._duplicates.remove(document)

    def _drop_if_unused(self, place: int, passage: int) -> None:
        is_own = self._value("SELECT passage FROM places WHERE id = ?", place) == passage
        if not is_own and not self._value("SELECT 1 FROM links WHERE place = ? AND passage = ?", place, passage):
            self._passages.drop(passage)


def document_key(capture: Any) -> str:
    """A key that is equal for captures of one document. Rendered HTML decides: an app's pages may share one body."""
    return str(capture.rendered or capture.sha256 or capture.url)


def _own_passage(capture: Any) -> Passage:
    title, text = capture.title or "", capture.text or ""
    if capture.type == Type.CODE:
        return Passage(languages.DEFAULT, title, _identifier_parts(text), text)
    language, summary = languages.detect(text, capture.language), [capture.description, capture.author]
    if not capture.outline:
        return Passage(language, title, _lines(*summary), text)
    lines, aside = text.split("\n"), set(capture.outline["boilerplate"])
    summary += (lines[number] for number in capture.outline["headings"] if number < len(lines))
    parts = ("\n".join(line for n, line in enumerate(lines) if (n in aside) == is_aside) for is_aside in (False, True))
    return Passage(language, title, _lines(*summary), *parts)


def _is_icon(file: Any) -> bool:
    sides = (file.width, file.height) if file.width is not None else None
    return file.mime in _ICON_MIMES or bool(sides and (max(sides) <= _ICON or min(sides) <= _SPACER))


def _passage(context: Context, language: str) -> Passage:
    """The passage for a sighting. The text that labels an image is its title, and the text near it is its body."""
    return Passage(
        language,
        _lines(*(str(context.get(name, "")) for name in ("alt", "caption", "title", "link_text", "link_title"))),
        _lines(_file_name(context.get("file_name", "")), context.get("heading", "")),
        context.get("nearby", ""),
    )


def _file_name(name: str) -> str:
    """The name, and its parts if it is written like `GreyHeron02`."""
    return _lines(name, _NAME_PARTS.sub(" ", name))


def _identifier_parts(code: str) -> str:
    """A line for each identifier like `parseHTTPHeader`, split into words. Underscores already divide words."""
    return _lines(*(_NAME_PARTS.sub(" ", name) for name in dict.fromkeys(_JOINED_NAME.findall(code))))


def _lines(*parts: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, parts)))
