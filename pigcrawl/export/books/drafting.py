"""One page as a chapter, with what it says about the order of reading. This runs in a worker process."""

import base64
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.export.books import reflowing
from pigcrawl.export.books.content import content_of
from pigcrawl.export.books.tidying import Tidier, clean
from pigcrawl.export.offline import live_link
from pigcrawl.export.plan import Planned, look_up
from pigcrawl.extract import embeds, inline, page, text, urls
from pigcrawl.extract.context import label
from pigcrawl.items import Type

#: The origin of the addresses that stand for a mirror's files.
LOCAL = "http://mirror.invalid"

_NEXT = re.compile(
    r"\W*(?:next|weiter|nächste[sr]?|suivante?|siguiente|próxim[oa]|successiv[oa]|volgende|далее|次へ|下一[页章頁])"
    r"(?: (?:page|chapter|section|part|topic|lesson|post|seite|kapitel))?"
    r"(?:\W*|\s*[:(›»→].*)|(?:page|chapitre) suivante?\W*",
    re.I,
)
_CONTENTS = re.compile(
    r"(?:^|table of |documentation |\W )(?:contents|toc|inhalt(?:sverzeichnis)?|sommaire|table des matières|índice"
    r"|indice|inhoud(?:sopgave)?|содержание|оглавление|目次|目录)(?:$| \W)",
    re.I,
)
# Smaller drawings that are written into a page are icons.
_DRAWING_PIXELS = 100


@dataclass
class Draft:
    """Other pages are given by their address in the plan."""

    #: A `section`, as `Tidier` makes it. `file` is a target in the plan, and `src` is a picture's path or its data.
    xml: bytes = b""
    title: str = ""
    language: str = ""
    next: str | None = None
    up: str | None = None
    #: The page that it names as the table of contents, and whether it calls itself that.
    contents: str | None = None
    is_contents: bool = False
    #: The pages that its content links to, or else all of it, each with how many lists the link is in.
    listed: dict[str, int] = field(default_factory=dict)


def draft(item: Planned, plan: Path) -> Draft:
    # Old pages open a `font` in each paragraph, and close none.
    sys.setrecursionlimit(20_000)
    return _Drafter(item, plan).draft()


class _Drafter:
    def __init__(self, item: Planned, plan: Path) -> None:
        self._item, self._plan = item, plan
        self._encoding, html = page.markup(*item.shown())
        self._tree = LexborHTMLParser(html)
        self._base = page.base_url(self._tree, item.url)

    def draft(self) -> Draft:
        tree, made = self._tree, Draft()
        made.title = clean(text.words(title)) if (title := tree.css_first("title:not(svg *)")) else ""
        made.language = label(tree.root, "lang", "xml:lang") if tree.root else ""
        said = (each for each in reversed(tree.css("a[href]")) if _NEXT.fullmatch(_words(each)))
        made.next = self._page(*tree.css("[rel~=next i], a[accesskey=n i]")) or self._page(*said)
        made.up = self._page(*tree.css("[rel~=up i], a[accesskey=u i]"))
        made.contents = self._page(*tree.css("[rel~=contents i], [rel~=toc i]"))
        labels = (made.title, *map(text.words, tree.css("h1")[:2]), urls.file_name(self._item.url).partition(".")[0])
        made.is_contents = any(map(_CONTENTS.search, labels))
        anywhere = self._listed(tree.root) if made.is_contents or not self._item.depth else {}
        if reflowing.is_from_pdf(tree):
            root = LexborHTMLParser(reflowing.reflowed(tree, self._styles())).body
        else:
            root = content_of(tree)
        made.listed = self._listed(root)
        made.listed = made.listed if len(made.listed) > 1 else anywhere or made.listed
        made.xml = (
            etree.tostring(Tidier(self._link, self._picture).tidy(root), encoding="utf-8") if root else b"<section/>"
        )
        return made

    def _resolve(self, written: str) -> str | None:
        url = urls.resolve(self._base, written, self._encoding)
        return url.partition("?")[0] if url and url.startswith(f"{LOCAL}/") else url

    def _find(self, written: str) -> Planned | None:
        return look_up(self._plan, url) if (url := self._resolve(written)) else None

    def _page(self, *links: LexborNode) -> str | None:
        """The first other page that any of them leads to."""
        found = (self._find(link.attrs.sget("href")) for link in links)
        return next(
            (each.url for each in found if each and each.type == Type.PAGE and each.url != self._item.url), None
        )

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
        """`href` is where it leads if its target is not in the book."""
        source = node.css_first("[src]") if node.tag != "a" else None
        written = clean((source.attrs.sget("src") if source else node.attrs.sget("href")).strip())
        if written.lower().startswith("mailto:"):
            return {"href": f"mailto:{written[7:]}"} if "@" in written else None
        address, _, fragment = written.partition("#")
        url = self._item.url if fragment and not address else self._resolve(written)
        if not (written and url):
            return None
        found = look_up(self._plan, url)
        live = (found and found.origin) or url
        attributes = {} if live.startswith(f"{LOCAL}/") else {"href": live_link(live, fragment)}
        attributes |= {"file": found.url, "fragment": fragment} if found else {}
        return attributes or None

    def _picture(self, node: LexborNode) -> dict[str, str] | None:
        alt = clean(label(node, "alt", "aria-label", "title"))
        if node.tag == "svg":
            width = re.match(r"\d{1,6}(?=\.|px|$)", node.attrs.sget("width"))
            is_figure = int(width[0]) >= _DRAWING_PIXELS if width else node.parent and node.parent.tag == "figure"
            content = inline.svg_file(node) if is_figure else None
            return (
                {"src": f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}", "alt": alt}
                if content
                else None
            )
        own = node.attrs.sget("src").strip()
        sources = node.parent.css("source") if node.parent and node.parent.tag == "picture" else []
        # The last address is the lazy or the largest one. `src` may be a placeholder.
        named = [each for each, _ in embeds.written(node) if each.strip() != own][::-1]
        named += [own, *(each for source in sources for each, _ in embeds.written(source))]
        found = (self._find(each) for each in named if each and not urls.is_data(each))
        width = re.fullmatch(r"[1-9][0-9]{0,3}", node.attrs.sget("width"))
        facts = {"alt": alt} | ({"width": width[0]} if width else {})
        if shown := next((each for each in found if each and each.type == Type.IMAGE), None):
            return facts | {"src": shown.path or "", "file": shown.url}
        return facts | {"src": clean(own)} if urls.is_data(own) and len(named) == 1 else None


def _words(link: LexborNode) -> str:
    picture = link.css_first("img")
    return (text.words(link) or label(picture or link, "alt", "aria-label", "title"))[:200]
