"""Converting one page to a chapter, and collecting its hints about the reading order. Runs in a worker process."""

import base64
import re
import sys
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.export.books import navigation
from pigcrawl.export.books.markup import reflowing
from pigcrawl.export.books.markup.content import FALLBACK, MENUS, content_of
from pigcrawl.export.books.markup.tidying import Element, Tidier, clean, words
from pigcrawl.export.offline import live_link
from pigcrawl.export.planning.plan import LOCAL, PlanRow, look_up
from pigcrawl.extract import urls
from pigcrawl.extract.html import embeds, inline, page, srcset, text
from pigcrawl.extract.html.context import label
from pigcrawl.extract.html.visitor import anonymous_markup
from pigcrawl.extract.rewrite.targets import Target, Targets
from pigcrawl.items import Type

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
    next: str | None = None
    up: str | None = None
    #: The page that this one links to as the table of contents, and whether this one says that it is that table.
    contents: str | None = None
    is_contents: bool = False
    #: The pages that its content, or else its menu, links to. Each has the number of lists that its link is nested in.
    listed: dict[str, int] = field(default_factory=dict)


def draft(item: PlanRow, plan: Path) -> Draft:
    # Old pages open a `font` in each paragraph and never close it, so their elements nest very deeply.
    sys.setrecursionlimit(20_000)
    return _Drafter(item, plan).draft()


class _Drafter:
    def __init__(self, item: PlanRow, plan: Path) -> None:
        self._item, self._plan = item, plan
        self._encoding, html = anonymous_markup(*item.shown())
        self._tree = LexborHTMLParser(html)
        self._base = page.base_url(self._tree, item.url)
        self._targets = Targets(self._tree, item.url, self._base, self._encoding, self._stored)
        self._last_image = ""

    def draft(self) -> Draft:
        tree, made = self._tree, Draft()
        made.title = clean(text.words(title)) if (title := tree.css_first("title:not(svg *)")) else ""
        made.language = _language(label(tree.root, "lang", "xml:lang") if tree.root else "")
        made.next = self._page(*navigation.next_links(tree))
        made.up = self._page(*tree.css("[rel~=up i], a[accesskey=u i]"))
        made.contents = self._page(*tree.css("[rel~=contents i], [rel~=toc i]"))
        labels = (made.title, *map(text.words, tree.css("h1")[:2]), urls.file_name(self._item.url).partition(".")[0])
        made.is_contents = any(map(navigation.says_contents, labels))
        menus = [self._listed(menu) for menu in tree.css(MENUS)] if made.is_contents or not self._item.depth else []
        if reflowing.is_from_pdf(tree):
            root = LexborHTMLParser(reflowing.reflowed(tree, self._styles())).body
        else:
            root = content_of(tree)
        made.listed = max([self._listed(root), *menus], key=len)
        if root:
            navigation.drop_pagers(section := Tidier(self._link, self._image).tidy(root))
            made.xml, made.is_right_to_left = etree.tostring(section, encoding="utf-8"), _is_right_to_left(section)
        return made

    def _stored(self, url: str) -> str | None:
        return found.url if (found := look_up(self._plan, url)) else None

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

    def _styles(self) -> str:
        linked = (self._find(link.attrs.sget("href")) for link in self._tree.css("link[rel~=stylesheet i]"))
        sheets = [text.decode(each.shown()[0])[1] for each in linked if each and each.path]
        return "\n".join([*sheets, *(node.text() for node in self._tree.css("style"))])

    def _link(self, node: LexborNode) -> dict[str, str] | None:
        """The attributes of a link. `href` is the URL to use if the target is not in the book."""
        source = node.css_first("[src]") if node.tag != "a" else None
        written = clean((source.attrs.sget("src") if source else node.attrs.sget("href")).strip())
        if written.lower().startswith("mailto:"):
            return {"href": f"mailto:{written[7:]}"} if "@" in written else None
        if not (written and (target := self._resolve(written))):
            return None
        url, fragment = target
        found = look_up(self._plan, url)
        live = (found and found.origin) or url
        attributes = {} if live.startswith(f"{LOCAL}/") else {"href": live_link(live, fragment)}
        attributes |= {"file": found.url, "fragment": fragment} if found else {}
        return attributes or None

    def _image(self, node: LexborNode) -> dict[str, str] | None:
        alt = clean(label(node, "alt", "aria-label", "title"))
        if node.tag == "svg":
            content = inline.svg_file(node) if _is_figure(node) else None
            data = content and base64.b64encode(content).decode()
            return {"src": f"data:image/svg+xml;base64,{data}", "alt": alt} if data else None
        own = node.attrs.sget("src").strip()
        width = re.fullmatch(r"[1-9][0-9]{0,3}", node.attrs.sget("width"))
        facts = {"alt": alt} | ({"width": width[0]} if width else {})
        sources = _sources(node)
        found = (self._find(each) for each in sources if each and not urls.is_data(each))
        if shown := next((each for each in found if each and each.type == Type.IMAGE), None):
            is_twin, self._last_image = FALLBACK in node.attrs and shown.url == self._last_image, shown.url
            return {} if is_twin else facts | {"src": shown.path or "", "file": shown.url}
        return facts | {"src": clean(own)} if urls.is_data(own) and sources == [own] else None


def _sources(image: LexborNode) -> list[str]:
    """An image's candidate URLs, largest first. `src` comes after the lazy-loading ones, as it may be a placeholder."""
    own = image.attrs.sget("src").strip()
    others = image.parent.css("source") if image.parent and image.parent.tag == "picture" else []
    sets = (value or "" for name, value in image.attributes.items() if name.endswith("srcset"))
    sizes = {url: float(size[0][:-1]) for each in sets for url, size in srcset.described(each) if size}
    named = [each for each, _ in embeds.written(image) if each.strip() != own]
    named.sort(key=lambda url: -sizes.get(url, 0))
    return [*named, own, *(each for source in others for each, _ in embeds.written(source))]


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
