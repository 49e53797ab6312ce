"""Reads a page's content as a tidied tree, whose links and images point to the live site."""

import re
import sys
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract import formats, urls
from pigcrawl.extract.boilerplate import shown
from pigcrawl.extract.boilerplate.finding import content_of
from pigcrawl.extract.boilerplate.hiding import Linked, linked_styles, mark_hidden, nothing_linked
from pigcrawl.extract.boilerplate.repetition import Repeated
from pigcrawl.extract.boilerplate.signs import is_article
from pigcrawl.extract.boilerplate.unseen import FALLBACK
from pigcrawl.extract.html import embeds, page, srcset, text
from pigcrawl.extract.html.context import label
from pigcrawl.extract.html.visitor import anonymous_markup
from pigcrawl.extract.readable import commonmark, plain, reflowing
from pigcrawl.extract.readable.tidying import Element, Target, Tidier, clean
from pigcrawl.extract.urls import identity, routes
from pigcrawl.items import Type

T = TypeVar("T")

_FORMULA = re.compile(r"math|latex|formula|equation|\btex\b", re.I)


class Readable(NamedTuple):
    """A page's content, as plain text and as Markdown."""

    main_text: str
    markdown: str


def read(
    body: bytes, url: str, content_type: str = "", repeated: Repeated = frozenset(), linked: Linked = nothing_linked
) -> Readable:
    root, title = _tree_and_title(body, url, content_type, repeated, linked)
    etree.strip_tags(root, "span")
    return Readable(plain.main_text(root, title), commonmark.written(root))


def find_hidden(body: bytes, url: str, content_type: str, linked: Linked) -> None:
    """Look up the same linked files as `read` does, without the rest of its work."""
    tree, live = parsed(body, url, content_type)
    mark_hidden(tree, live.look_up(linked))


def shown_parts(body: bytes, url: str, content_type: str, whole: str, linked: Linked) -> dict[str, str]:
    """`shown.shown_parts` for a page whose text is `whole`."""
    tree, live = parsed(body, url, content_type)
    return shown.shown_parts(tree, whole, live.look_up(linked))


def with_texts(step: Callable[..., T], texts: Mapping[str, str], *arguments: object) -> tuple[T, set[str]]:
    """Call `step` with the `texts` of linked files by URL. Also returns the URLs that it needed and did not have."""
    asked = set[str]()

    def linked(url: str) -> str:
        asked.add(url)
        return texts.get(url, "")

    return step(*arguments, linked), asked - texts.keys()


def tree_of(
    body: bytes, url: str, content_type: str = "", repeated: Repeated = frozenset(), linked: Linked = nothing_linked
) -> Element:
    """The content as `Tidier` gives it, with absolute URLs that have no session ids."""
    return _tree_and_title(body, url, content_type, repeated, linked)[0]


def _tree_and_title(
    body: bytes, url: str, content_type: str, repeated: Repeated, linked: Linked
) -> tuple[Element, str]:
    """The title is empty unless the page is an article."""
    tree, live = parsed(body, url, content_type)
    title = text.words(node) if is_article(tree) and (node := tree.css_first("title")) else ""
    return tidied(found(tree, repeated, live.look_up(linked)), live.link, live.image), title


def parsed(body: bytes, url: str, content_type: str) -> tuple[LexborHTMLParser, "LiveUrls"]:
    encoding, html = anonymous_markup(body, url, content_type)
    tree = LexborHTMLParser(html)
    return tree, LiveUrls(url, page.base_url(tree, url), encoding)


def found(tree: LexborHTMLParser, repeated: Repeated, linked: Linked) -> LexborNode | None:
    """The element with the page's content. `linked` takes URLs as the page writes them."""
    if reflowing.is_from_pdf(tree):
        return LexborHTMLParser(reflowing.reflowed(tree, linked_styles(tree, linked))).body
    return content_of(tree, repeated, linked)


def tidied(root: LexborNode | None, link: Target, image: Target) -> Element:
    # Old pages open a `font` in each paragraph and never close it, so their elements nest very deeply.
    sys.setrecursionlimit(max(20_000, sys.getrecursionlimit()))
    return Tidier(link, image).tidy(root) if root else etree.Element("section")


def written_link(node: LexborNode) -> str:
    """The URL of a link or a player, as it is written."""
    source = node.css_first("[src]") if node.tag != "a" else None
    return clean((source.attrs.sget("src") if source else node.attrs.sget("href")).strip())


def mail_link(written: str) -> dict[str, str] | None:
    return {"href": f"mailto:{written[7:]}"} if written.lower().startswith("mailto:") and "@" in written else None


def image_facts(node: LexborNode) -> dict[str, str]:
    """The attributes of an image, apart from its URL."""
    facts = {"alt": clean(label(node, "alt", "aria-label", "title"))}
    if width := re.fullmatch(r"[1-9][0-9]{0,3}", node.attrs.sget("width")):
        facts["width"] = width[0]
    return facts | {"class": "formula"} if _FORMULA.search(node.attrs.sget("class")) else facts


def image_sources(image: LexborNode) -> list[str]:
    """An image's candidate URLs, largest first. `src` comes after the lazy-loading ones, as it may be a placeholder."""
    own = image.attrs.sget("src").strip()
    others = image.parent.css("source") if image.parent and image.parent.tag == "picture" else []
    sets = (value or "" for name, value in image.attributes.items() if name.endswith("srcset"))
    sizes = {url: float(size[0][:-1]) for each in sets for url, size in srcset.described(each) if size}
    named = [each for each, _ in embeds.written(image) if each.strip() != own]
    named.sort(key=lambda url: -sizes.get(url, 0))
    return [*named, own, *(each for source in others for each, _ in embeds.written(source))]


@lru_cache(5000)
def strict_url(url: str) -> str:
    """Escape `url` so that strict e-book readers and Markdown accept it."""
    start, mark, fragment = re.sub("%(?![0-9a-fA-F]{2})", "%25", url).partition("#")
    # A second `#` is not valid, and an app would take its escape for a part of the route.
    fragment = routes.route_of(mark + fragment)[1:] or fragment
    origin = urls.origin(start) if start.startswith("http") else ""
    return origin + mark.join(quote(part, safe="%/:?@!$&'*+,;=") for part in (start.removeprefix(origin), fragment))


class LiveUrls:
    """The absolute URLs of one page's links, images and linked files."""

    def __init__(self, url: str, base: str, encoding: str) -> None:
        self.base, self.encoding = base, encoding
        self._url, self._last_image = url, ""

        @cache
        def resolve(written: str) -> str | None:
            target = urls.resolve(base, written, encoding)
            return target and identity.without_known_sessions(target, ())

        self.resolve = resolve

    def look_up(self, linked: Linked) -> Linked:
        """The same look-up, for URLs as the page writes them."""
        return lambda written: linked(url) if (url := self.resolve(written)) else ""

    def link(self, node: LexborNode) -> dict[str, str] | None:
        href, mark, fragment = (written := written_link(node)).partition("#")
        if mail := mail_link(written):
            return {"href": strict_url(mail["href"])}
        is_within = mark and not href and not fragment.startswith(("/", "!"))
        url = self._url if is_within else written and self.resolve(href)
        return {"href": strict_url(url + mark * bool(fragment) + fragment)} if url else None

    def image(self, node: LexborNode) -> dict[str, str] | None:
        if node.tag not in ("img", "amp-img", "object", "embed"):
            return None
        written = (each for each in image_sources(node) if each and not urls.is_data(each))
        url = next(filter(None, map(self.resolve, written)), None)
        if node.tag in ("object", "embed") and not (url and formats.type_by_name(url) == Type.IMAGE):
            return None
        is_twin, self._last_image = FALLBACK in node.attrs and url == self._last_image, url or ""
        is_spacer = node.attrs.get("width") in ("0", "1") and node.attrs.get("height") in ("0", "1")
        return image_facts(node) | {"src": strict_url(url)} if url and not (is_twin or is_spacer) else {}
