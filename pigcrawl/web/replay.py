"""Stored pages, styles and playlists, pointed into the collection. These functions run in a worker process."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Row

from pigcrawl.extract import css, formats, playlists, rewriting
from pigcrawl.extract.references import Locate, Role
from pigcrawl.items import Type
from pigcrawl.store import history
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.home import Home
from pigcrawl.store.replay import Parts
from pigcrawl.store.vault import Vault
from pigcrawl.web.addresses import link
from pigcrawl.web.signing import Form, Signer


class Order(NamedTuple):
    home: Home
    signer: Signer
    capture: int
    #: As for `Parts`.
    before: int


class _Source(NamedTuple):
    body: bytes
    url: str
    content_type: str
    locate: Locate
    is_rendered: bool


def page(order: Order) -> str:
    """As a browser rendered it, if one did. Its links lead out of the frame, to our page about their target."""

    def leave(url: str, fragment: str) -> dict[str, str]:
        return {"href": link("/page", url=url, at=fragment), "target": "_top"}

    with _source(order) as (body, url, content_type, locate, is_rendered):
        return rewriting.rewrite(body, url, content_type, locate, leave, is_rendered=is_rendered)


def style(order: Order) -> str:
    with _source(order) as source:
        return css.rewrite_stylesheet(source.body, source.url, source.content_type, source.locate)


def playlist(order: Order) -> str:
    with _source(order) as source:
        return playlists.rewrite_playlist(source.body, source.url, source.locate)


def reader(order: Order) -> str:
    """The page's content alone, as markup of ours. It is made from Markdown, in which HTML is only text."""
    from markdown_it import MarkdownIt

    from pigcrawl.extract import readable

    markdown = MarkdownIt("js-default")
    with _source(order) as source:
        blocks = markdown.parse(readable.markdown(source.body, source.url, source.content_type))
        for token in (token for block in blocks for token in block.children or ()):
            url = str(token.attrs.get("href") or token.attrs.get("src") or "").partition("#")[0]
            # The Markdown has parentheses escaped, and the collection may not.
            plain = url.replace("%28", "(").replace("%29", ")")
            if token.type == "link_open":
                is_web = url.startswith(("http://", "https://"))
                token.attrs = {"href": link("/page", url=plain, view="text")} if is_web else {}
            elif token.type == "image" and url.startswith("http") and (place := source.locate(plain, Role.IMAGE)):
                token.attrs = {"src": place, "loading": "lazy"}
            elif token.type == "image":
                token.type, token.children = "text", None
    return str(markdown.renderer.render(blocks, markdown.options, {}))


@contextmanager
def _source(order: Order) -> Iterator[_Source]:
    catalog, vault = _open(order.home)
    with catalog.reading() as connection:
        capture, parts = history.by_id(connection, order.capture), Parts(connection, order.before)
        assert capture, "the capture was purged"

        def locate(url: str, role: Role) -> str | None:
            part = parts.find(url)
            form = part and _form(part, role)
            return order.signer.address(form, part.id, order.before) if part and form else None

        content_type = formats.RENDERED if capture.rendered else dict(capture.headers).get("Content-Type", "")
        body = vault.get(capture.rendered or capture.sha256)
        yield _Source(body, capture.url, content_type, locate, bool(capture.rendered))


def _form(part: Row[Any], role: Role) -> Form | None:
    """A site may answer with its front page for a missing picture or style."""
    if part.type == Type.PAGE:
        return "page" if role == Role.FRAME else None
    if role == Role.STYLE:
        return "style"
    if role == Role.FRAME and not part.mime.startswith(("image/", "text/")):
        return None
    return "playlist" if part.mime == formats.PLAYLIST.mime else "file"


@cache
def _open(home: Home) -> tuple[Catalog, Vault]:
    return Catalog(home), Vault(home.vault)
