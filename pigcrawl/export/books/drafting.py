"""Converting one page to a chapter, and collecting its hints about the reading order. Runs in a worker process."""

import base64
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.export.books.listings import is_listing
from pigcrawl.export.offline import live_link
from pigcrawl.export.planning.plan import LOCAL, PlanRow, look_up
from pigcrawl.extract import urls
from pigcrawl.extract.boilerplate.hiding import Linked
from pigcrawl.extract.boilerplate.repetition import Repeated
from pigcrawl.extract.boilerplate.unseen import FALLBACK
from pigcrawl.extract.html import inline, page, pagers, text
from pigcrawl.extract.html.context import label
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.html.published import published
from pigcrawl.extract.html.roles.recognising import installations
from pigcrawl.extract.html.visitor import anonymous_markup
from pigcrawl.extract.readable import reading
from pigcrawl.extract.readable.tidying import Element, clean, words
from pigcrawl.extract.rewrite.targets import Target, Targets
from pigcrawl.items import PageRole, Type

_MENUS = "nav, [role=navigation], aside, .sidebar, #sidebar, #menu, .menu"
# An inline SVG that is narrower than this is an icon.
_DRAWING_PIXELS = 100


@dataclass
class Draft:
    """A page converted to a chapter, before the book is put in order. It names other pages by their URL in the plan."""

    #: A `section` from `Tidier`. In it, `file` is a URL in the plan, and `src` is an image's path or `data:` URL.
    xml: bytes = b"<section/>"
    title: str = ""
    language: str = ""
    is_right_to_left: bool = False
    role: str = PageRole.CONTENT
    #: Whether it only lists other pages of the book.
    is_listing: bool = False
    published: datetime | None = None
    next: str | None = None
    up: str | None = None
    #: The page that this one links to as the table of contents, and whether this one says that it is that table.
    contents: str | None = None
    is_contents: bool = False
    #: The pages that its content, or else its menu, links to. Each has the number of lists that its link is nested in.
    listed: dict[str, int] = field(default_factory=dict)


def draft(item: PlanRow, plan: Path, repeated: Repeated, linked: Linked) -> Draft:
    return _Drafter(item, plan).draft(repeated, linked)


class _Drafter:
    def __init__(self, item: PlanRow, plan: Path) -> None:
        self._item, self._plan = item, plan
        self._encoding, html = anonymous_markup(*item.shown())
        self._tree = LexborHTMLParser(html)
        self._base = page.base_url(self._tree, item.url)
        self._targets = Targets(self._tree, item.url, self._base, self._encoding, partial(_stored, plan))
        self._last_image = ""

    def draft(self, repeated: Repeated, linked: Linked) -> Draft:
        tree, item, made = self._tree, self._item, Draft()
        made.title = clean(text.words(title)) if (title := tree.css_first("title:not(svg *)")) else ""
        made.language = _language(label(tree.root, "lang", "xml:lang") if tree.root else "")
        made.next = self._page(*pagers.next_links(tree))
        made.up = self._page(*tree.css("[rel~=up i], a[accesskey=u i]"))
        made.contents = self._page(*tree.css("[rel~=contents i], [rel~=toc i]"))
        labels = (made.title, *map(text.words, tree.css("h1")[:2]), urls.file_name(self._item.url).partition(".")[0])
        made.is_contents = any(map(pagers.says_contents, labels))
        menus = [self._listed(menu) for menu in tree.css(_MENUS)] if made.is_contents or not item.depth else []
        made.published = published(tree, item.origin or item.url)
        # A mirror, an import or an early release has given the page no role.
        made.role = item.role or page.read_page(*item.shown()).role
        software = installations(Elements(tree), item.url, partial(urls.resolve, self._base))
        made.role = PageRole.MACHINERY if any(each.is_side_page() for each in software) else made.role
        root = reading.found(tree, repeated, partial(self._linked, linked))
        made.listed = max([self._listed(root), *menus], key=len)
        section = reading.tidied(root, self._link, self._image)
        made.xml, made.is_right_to_left = etree.tostring(section, encoding="utf-8"), _is_right_to_left(section)
        made.is_listing = is_listing(section, item, made.role, lambda url: look_up(self._plan, url) if url else None)
        return made

    def _resolve(self, written: str) -> Target | None:
        """Resolve a link. In a mirror, a host may be a folder, and a query may or may not be part of a file's name."""
        target = self._targets.of(written)
        if not target or not self._item.url.startswith(LOCAL):
            return target
        url = target.url
        own_folder = "/".join(self._item.url.split("/")[:4]) * written.startswith("/")
        forms = [url, url.replace(LOCAL, own_folder or LOCAL, 1), f"{LOCAL}/{url.partition('://')[2]}"]
        forms += [form.partition("?")[0] for form in forms[:2] if form.startswith(LOCAL)]
        return target._replace(url=next((form for form in forms if look_up(self._plan, form)), url))

    def _find(self, written: str) -> PlanRow | None:
        return look_up(self._plan, target.url) if (target := self._resolve(written)) else None

    def _page(self, *links: LexborNode) -> str | None:
        """The URL of the first other page that any of `links` leads to."""
        found = filter(None, (self._find(link.attrs.sget("href")) for link in links))
        return next((each.url for each in found if each.type == Type.PAGE and each.url != self._item.url), None)

    def _listed(self, root: LexborNode | None) -> dict[str, int]:
        found: dict[str, int] = {}
        for link in root.css("a[href]") if root else ():
            if (url := self._page(link)) and url not in found:
                found[url], node = 0, link.parent
                while node:
                    found[url], node = found[url] + (node.tag in ("ul", "ol", "dl")), node.parent
        return found

    def _linked(self, elsewhere: Linked, written: str) -> str:
        if found := self._find(written):
            return _text_of(self._plan, found.url)
        return elsewhere(target.url) if (target := self._resolve(written)) else ""

    def _link(self, node: LexborNode) -> dict[str, str] | None:
        """The attributes of a link. `href` is the URL to use if the target is not in the book."""
        if mail := reading.mail_link(written := reading.written_link(node)):
            return mail
        if not (written and (target := self._resolve(written))):
            return None
        url, fragment = target
        found = look_up(self._plan, url)
        live = (found and found.origin) or url
        attributes = {} if live.startswith(f"{LOCAL}/") else {"href": live_link(live, fragment)}
        attributes |= {"file": found.url, "fragment": fragment} if found else {}
        return attributes or None

    def _image(self, node: LexborNode) -> dict[str, str] | None:
        facts = reading.image_facts(node)
        if node.tag == "svg":
            content = inline.svg_file(node) if _is_figure(node) else None
            data = content and base64.b64encode(content).decode()
            return {"src": f"data:image/svg+xml;base64,{data}", "alt": facts["alt"]} if data else None
        own, sources = node.attrs.sget("src").strip(), reading.image_sources(node)
        found = (self._find(each) for each in sources if each and not urls.is_data(each))
        if shown := next((each for each in found if each and each.type == Type.IMAGE), None):
            is_twin, self._last_image = FALLBACK in node.attrs and shown.url == self._last_image, shown.url
            return {} if is_twin else facts | {"src": shown.path or "", "file": shown.url}
        return facts | {"src": clean(own)} if urls.is_data(own) and sources == [own] else None


def _stored(plan: Path, url: str) -> str | None:
    """As a method, this would make a cycle that keeps the page's tree in memory."""
    return found.url if (found := look_up(plan, url)) else None


@lru_cache(64)
def _text_of(plan: Path, url: str) -> str:
    """The text of a stylesheet or a script. A damaged one is reported by its own row."""
    with suppress(OSError, ValueError):
        if (found := look_up(plan, url)) and found.path and found.type in (Type.ASSET, Type.FILE):
            return text.decode(found.shown()[0])[1]
    return ""


def _is_figure(svg: LexborNode) -> bool:
    """Whether an SVG is a figure and not an icon. If no width says so, labels do: icons have none."""
    if width := re.fullmatch(r"(\d{1,6})(?:\.\d*)?(?:p[xt])?", svg.attrs.sget("width")):
        return int(width[1]) >= _DRAWING_PIXELS
    return bool(svg.css_first("text, foreignObject") or (svg.parent and svg.parent.tag == "figure"))


def _language(declared: str) -> str:
    """Normalise a language tag for use in a book. Returns "" if it is not valid."""
    found = re.match(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}))?(?![a-z])", declared.lower())
    return "-".join(filter(None, [found[1], (found[2] or "").title(), (found[3] or "").upper()])) if found else ""


def _is_right_to_left(section: Element) -> bool:
    """Whether most letters are right-to-left. The `dir` attribute will not do: a site may set it in its CSS alone."""
    kinds = Counter(map(unicodedata.bidirectional, words(section)[:2000]))
    return kinds["R"] + kinds["AL"] > kinds["L"]
