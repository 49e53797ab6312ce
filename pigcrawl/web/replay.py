"""Stored pages, styles and playlists, with their URLs rewritten to stored copies. This runs in a worker process."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from pigcrawl.errors import NotFoundError
from pigcrawl.extract import css, formats, playlists
from pigcrawl.extract.html import text
from pigcrawl.extract.readable import reading
from pigcrawl.extract.references import Role
from pigcrawl.extract.rewrite import rewriting
from pigcrawl.extract.urls import routes
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import Catalog, CatalogRow, Connection
from pigcrawl.store.catalog.content import history
from pigcrawl.store.catalog.content.captures import shown_type
from pigcrawl.store.catalog.content.repeats import Repeats
from pigcrawl.store.catalog.content.replay import ResourceFinder
from pigcrawl.store.catalog.linked_files import linked_files
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.home import Home
from pigcrawl.store.vault.vault import Vault
from pigcrawl.web.links import link
from pigcrawl.web.security.signing import Form, Signer


class ReplayTask(NamedTuple):
    """What a worker process needs to rewrite one capture."""

    home: Home
    signer: Signer
    capture: int
    #: See `ResourceFinder`.
    before: int
    #: The view that the page's links lead to, if not the default one.
    view: str | None = None


class _Source:
    """A capture, and the copies that it is shown with."""

    def __init__(self, task: ReplayTask, connection: Connection, vault: Vault) -> None:
        self._task, self._vault, self._resources = task, vault, ResourceFinder(connection, task.before)
        if not (capture := history.by_id(connection, task.capture)):
            raise NotFoundError("the capture has been purged")
        self.url, self.is_rendered = capture.url, bool(capture.rendered)
        self.content_type = shown_type(capture)
        self.repeated = partial(Repeats(connection).around, capture.url, capture.made_by)
        self.linked = linked_files(task.home, capture.made_by)
        self.body = vault.get(capture.rendered or capture.sha256)

    def locate(self, url: str, role: Role) -> str | None:
        part = self._resources.find(url)
        form = part and _form(part, role)
        return self._task.signer.url(form, part.id, self._task.before) if part and form else None

    def link(self, url: str, fragment: str) -> dict[str, str]:
        """The attributes of a link, which leads out of the frame to our page about its target."""
        return {"href": self.page_about(url, at=fragment, view=self._task.view), "target": "_top"}

    def page_about(self, url: str, **more: str | None) -> str:
        """The URL of our page about `url`. From an old copy, it leads to the copy of that time."""
        return link("/page", url=url, job=self._task.before and self._task.before - 1, **more)

    def stored(self, url: str) -> str | None:
        return found.url if (found := self._resources.find(url)) else None

    def drawing(self, url: str) -> str | None:
        part = self._resources.find(url)
        if not (part and part.mime == formats.SVG.mime and self._vault.exists(part.sha256)):
            return None
        return text.decode(self._vault.get(part.sha256), "image/svg+xml; charset=utf-8")[1]

    def as_stored(self, written: str) -> str | None:
        """Resolve a URL of the page's content. That escapes brackets and bars, where the collection may not."""
        if not (url := routes.resolve(written, written)):
            return None
        plain = re.sub("%(?:28|29|5B|5D|7C)", lambda escape: unquote(escape[0]), url)
        return url if url == plain or self._resources.find(url) else plain


def page(task: ReplayTask) -> str:
    """Rewrite a stored page. If a browser rendered it, the rendered HTML is used."""
    with _source(task) as source:
        return rewriting.rewrite(source.body, source.url, source.content_type, source, is_rendered=source.is_rendered)


def plain_page(task: ReplayTask) -> str:
    return page(task._replace(view="page"))


def style(task: ReplayTask) -> str:
    with _source(task) as source:
        return css.rewrite_stylesheet(source.body, source.url, source.content_type, source.locate)


def playlist(task: ReplayTask) -> str:
    with _source(task) as source:
        return playlists.rewrite_playlist(source.body, source.url, source.locate)


def reader(task: ReplayTask) -> str:
    """The page's content as our own HTML. Only text is copied from the page."""
    with _source(task) as source:
        root = reading.tree_of(source.body, source.url, source.content_type, source.repeated(), source.linked)
        for each in root.iter("a"):
            url = source.as_stored(each.get("href"))
            each.attrib.clear()
            # The text has no anchors to jump to.
            each.attrib.update({"href": source.page_about(url, view="text")} if url and url != source.url else {})
        for image in root.iter("img"):
            if (url := source.as_stored(image.get("src"))) and (place := source.locate(url, Role.IMAGE)):
                image.attrib.update({"src": place, "loading": "lazy"})
            else:
                image.tag, image.text = "span", image.get("alt")
    etree.strip_tags(root, "span")
    return str(etree.tostring(root, encoding="unicode", method="html"))


@contextmanager
def _source(task: ReplayTask) -> Iterator[_Source]:
    catalog, vault = _open(task.home, task.home.catalog_inode)
    with catalog.reading() as connection:
        yield _Source(task, connection, vault)


def _form(part: CatalogRow, role: Role) -> Form | None:
    if not rewriting.suits(role, part.type, part.mime):
        return None
    if part.type == Type.PAGE or role == Role.STYLE:
        return "page" if part.type == Type.PAGE else "style"
    return "playlist" if part.mime == formats.PLAYLIST.mime else "file"


@lru_cache(1)
def _open(home: Home, catalog_inode: int | None) -> tuple[Catalog, Vault]:
    """Open the catalog and the vault. They stay open until the catalog's file is replaced."""
    return (catalog := Catalog(home)), pairing.vault_of(catalog)
