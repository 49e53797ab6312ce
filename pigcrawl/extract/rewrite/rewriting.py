"""Rewrites a page to display offline with no scripts. Every URL in it points to a local copy, or is removed."""

import re
import secrets
from html import escape
from typing import Protocol

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract import css, formats, urls
from pigcrawl.extract.html import embeds, formulas, page, srcset
from pigcrawl.extract.html.context import enclosing_link
from pigcrawl.extract.html.visitor import anonymous_markup
from pigcrawl.extract.references import Role
from pigcrawl.extract.rewrite import sprites
from pigcrawl.extract.rewrite.targets import Targets
from pigcrawl.items import Type

#: The title of the link beside an image or a media file that has no copy.
ABSENT = "Not in this copy"

_NESTING = 3
_DOCTYPE = re.compile(r"""<!doctype\s+html\s+public[\w\s"'/:.+-]+>""", re.I | re.ASCII)
_UNWANTED = (
    "script, template:not([shadowrootmode]), base, meta[http-equiv], meta[charset], link:not([rel~=stylesheet i]),"
    "applet, bgsound"
)
_UNWANTED_ATTRIBUTE = re.compile(
    r"on[a-z]+|integrity|crossorigin|ping|(?:form)?action|autofocus|autoplay|lowsrc|attributionsrc|sandbox|allow|csp"
)
_WITH_A_SOURCE = {
    **dict.fromkeys(("img", "input"), Role.IMAGE),
    **dict.fromkeys(("iframe", "frame"), Role.FRAME),
    **dict.fromkeys(("video", "audio", "source"), Role.VIDEO),
    "track": Role.ASSET,
}
# Attributes that a lazy-loading script would move to `src`. Other `data-*` ones may hold a zoom or hover image.
_DEFERRED = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-lazy-load", "data-echo")
_DEFERRED_SETS = ("data-srcset", "data-lazy-srcset", "data-original-set")
_STAND_INS = {"amp-img": "img", "amp-anim": "img", "amp-video": "video", "amp-audio": "audio"}
_PLAYERS = {Type.IMAGE: "img", Type.VIDEO: "video", Type.AUDIO: "audio"}
_FILE_HEAD = (
    '<meta charset="utf-8"><meta http-equiv="Content-Security-Policy"'
    """ content="default-src 'self' file: data: 'unsafe-inline'; script-src 'none'; form-action 'none'">"""
)


class LocalUrls(Protocol):
    """The caller's mapping from a page's URLs to their local copies."""

    def locate(self, url: str, role: Role) -> str | None:
        """The location of the copy of a file that the page embeds; None if there is no copy."""

    def link(self, url: str, fragment: str) -> dict[str, str]:
        """The attributes of a link to `url`."""

    def stored(self, url: str) -> str | None:
        """The URL of the copy that `url` leads to, after any redirects; None if there is no copy."""

    def drawing(self, url: str) -> str | None:
        """The text of the SVG at `url`."""


def rewrite(
    body: bytes, url: str, content_type: str, copies: LocalUrls, *, is_rendered: bool = False, is_file: bool = False
) -> str:
    """The rewritten HTML. If the page `is_rendered`, its scripts have run, so its `<noscript>` content is removed.

    `is_file` means that it will be opened from disk: no server sends its encoding or its policy, and no frame wraps it.
    """
    encoding, html = anonymous_markup(body, url, content_type)
    return _Rewriter(url, encoding, copies, is_rendered, is_file).document(html, url, _NESTING)


def suits(role: Role, type: str | None, mime: str) -> bool:
    """Whether a copy's type suits this role. A site may send its front page in place of a missing image or style."""
    return role == Role.FRAME if type == Type.PAGE else role != Role.FRAME or mime.startswith(("image/", "text/"))


class _Rewriter:
    def __init__(self, url: str, encoding: str, copies: LocalUrls, is_rendered: bool, is_file: bool) -> None:
        self._url, self._base, self._encoding = url, url, encoding
        self._copies, self._is_rendered, self._is_file = copies, is_rendered, is_file
        self._target = ""

    def document(self, html: str, base: str, nesting: int, *, is_fragment: bool = False) -> str:
        tree = LexborHTMLParser(f"<body>{html}" if is_fragment else html)
        self._base = base = page.base_url(tree, base)
        self._targets = Targets(tree, self._url, base, self._encoding, self._copies.stored)
        self._target = named.attrs.sget("target") if (named := tree.css_first("base[target]")) else ""
        if tree.body and (offer := self._link_to(embeds.page_refresh(tree))):
            tree.body.insert_child(LexborHTMLParser(offer).css("p")[0])
        formulas.show_undrawn(tree)
        sprites.inline(tree, base, self._copies.drawing)
        for node in tree.css(f"{_UNWANTED}, noscript" if self._is_rendered else _UNWANTED):
            node.decompose(recursive=False)
        for node in reversed(tree.css(", ".join([*_STAND_INS, "embed", "object"]))):
            self._replace(node)
        for node in tree.css("*"):
            self._element(node)
        for node in tree.css("noscript:has(img[src])"):
            _drop_if_repeated(node)
        if self._is_file:
            _make_standalone(tree)
        # The parser keeps these documents outside the tree.
        shadows: dict[str, str] = {}
        for node in tree.css("iframe[srcdoc], template[shadowrootmode]"):
            if node.tag == "iframe":
                node.attrs["srcdoc"] = self.document(node.attrs.sget("srcdoc"), base, nesting - 1) if nesting else ""
                continue
            start, _, content = (node.html or "").partition(">")
            content = content.removesuffix("</template>")
            content = self.document(content, base, nesting - 1, is_fragment=True) if nesting else ""
            shadows[mark := secrets.token_hex(16)] = f"{start}>{content}</template>"
            node.replace_with(mark)
        # An old doctype selects quirks mode, and the parser writes only the HTML5 one.
        doctype = found[0] if (found := _DOCTYPE.search(html, 0, 4096)) else "<!DOCTYPE html>"
        html = (tree.body.inner_html if is_fragment and tree.body else tree.html) or ""
        html = html.replace("<!DOCTYPE html>", doctype, 1) if html.startswith(("<!DOCTYPE html>", "<!--?xml")) else html
        return re.sub("[0-9a-f]{32}", lambda mark: shadows.get(mark[0], mark[0]), html) if shadows else html

    def _link_to(self, written: str) -> str:
        """HTML for a link that replaces a refresh or a frame; empty if there is no target, or it is the page itself."""
        url, anchor = self._targets.of(written) or (None, "")
        if not written.strip() or url in (None, self._url):
            return ""
        target = escape(f"{url}{f'#{anchor}' * bool(anchor)}")
        return (
            f'<p style="margin:1em;font:1rem sans-serif;overflow-wrap:anywhere">→ <a href="{target}">{target}</a></p>'
        )

    def _element(self, node: LexborNode) -> None:
        attributes = {name: value or "" for name, value in node.attributes.items()}
        for name in filter(_UNWANTED_ATTRIBUTE.fullmatch, attributes):
            del node.attrs[name]
        if "style" in attributes:
            node.attrs["style"] = css.rewrite(attributes["style"], self._base, self._copies.locate)
        for name in attributes.keys() & {"poster", "background"}:
            _set(node, name, self._place(attributes[name], Role.IMAGE))
        for name in attributes.keys() & {"href", "xlink:href"}:
            self._href(node, name, attributes[name].strip())
        if node.tag == "style":
            rules = css.rewrite(node.text(), self._base, self._copies.locate)
            # CSS escapes have been resolved, and one may have hidden an end tag.
            node.inner_html = rules.replace("</", "<\\/")
        elif node.tag in _WITH_A_SOURCE:
            self._source(node, attributes, _WITH_A_SOURCE[node.tag])
        elif place := self._first(embeds.lazy(node, attributes), Role.IMAGE):
            _add_style(node, f'background-image:url("{place}")')

    def _href(self, node: LexborNode, name: str, written: str) -> None:
        href, mark, _ = written.partition("#")
        if node.tag in ("a", "area") and not href.lower().startswith(("mailto:", "tel:")):
            url, fragment = self._targets.of(written) or (None, "")
            # In a frameset, `target` says which frame the link opens in.
            target = self._is_file and (node.attrs.sget("target") or self._target)
            for each in (name, "target", "download"):
                _set(node, each, None)
            if mark and url == self._url:
                node.attrs["href"] = mark + fragment
            elif url:
                _set(node, "target", target or None)
                for each, value in self._copies.link(url, fragment).items():
                    node.attrs[each] = value
        elif node.tag == "link":
            _set(node, name, self._place(written, Role.STYLE))
        elif node.tag in ("image", "feImage"):
            _set(node, name, self._place(written, Role.IMAGE))
        elif href and node.tag not in ("a", "area"):
            _set(node, name, None)

    def _source(self, node: LexborNode, attributes: dict[str, str], role: Role) -> None:
        lazy = embeds.lazy(node, attributes)
        deferred = [attributes[name] for name in _DEFERRED if name in attributes]
        own = attributes.get("src", "").strip()
        # Beside a real URL, a `data:` image is a placeholder.
        place = self._first([*deferred, *lazy, own] if urls.is_data(own) else [*deferred, own, *lazy], role)
        sets = (self._candidates(attributes.get(name, "")) for name in _DEFERRED_SETS)
        candidates = next(filter(None, sets), None)
        if not candidates and not (deferred and place and urls.is_data(attributes.get("srcset", ""))):
            candidates = self._candidates(attributes.get("srcset", ""))
        _set(node, "srcset", candidates)
        _set(node, "src", None if node.tag == "source" and candidates else place)
        if self._is_file and role != Role.FRAME and not (place or candidates):
            self._link_instead(node, next(filter(None, [*deferred, own]), ""))
        if node.tag == "source" and not (place or candidates):
            node.decompose(recursive=False)
        elif node.tag == "iframe" and not place and "srcdoc" not in attributes:
            _set(node, "srcdoc", self._link_to(deferred[0] if deferred else own))
        elif node.tag in ("video", "audio"):
            node.attrs["controls"] = ""
        elif lazy and node.tag == "img":
            # CSS hides a lazy image until a script says that it has loaded.
            _add_style(node, "opacity:1;visibility:visible;filter:none")
            _set(node, "class", re.sub(r"(?<!\S)lazyload(?!\S)", "lazyloaded", attributes.get("class", "")))

    def _link_instead(self, node: LexborNode, written: str) -> None:
        """Add a link beside an image, video or audio element that has no copy. It loads nothing until followed."""
        url = urls.resolve(self._base, written, self._encoding) if written else None
        player = node.parent if node.tag == "source" else node
        is_wanted = player and player.tag in ("img", "video", "audio") and player.attrs.get("width") not in ("0", "1")
        if url and player and is_wanted and not enclosing_link(player):
            link = node.parser.create_node("a")
            link.attrs["href"], link.attrs["title"] = self._copies.link(url, "")["href"], ABSENT
            link.insert_child("↗")
            player.insert_after(link)

    def _replace(self, node: LexborNode) -> None:
        """Put a plain element in place of one that needs a script or a plug-in. An object's fallback stays."""
        written = node.attrs.sget("src") or node.attrs.sget("data")
        url = urls.resolve(self._base, written, self._encoding) if written else None
        tag = _STAND_INS.get(node.tag or "") or (url and _PLAYERS.get(formats.type_by_name(url) or Type.PAGE))
        tag = tag or ("iframe" if url and not (node.text().strip() or node.css_first("img, iframe")) else None)
        if not tag:
            node.unwrap(delete_empty=True)
            return
        plain = node.parser.create_node(tag)
        for name, value in {**node.attributes, "src": written}.items():
            plain.attrs[name] = value or ""
        for source in node.css("source") if tag in ("video", "audio") else ():
            plain.insert_child(source)
        node.replace_with(plain)

    def _candidates(self, written: str) -> str:
        found = ((self._place(url, Role.IMAGE), descriptors) for url, descriptors in srcset.described(written))
        return ", ".join(" ".join([place, *descriptors]) for place, descriptors in found if place)

    def _first(self, written: list[str], role: Role) -> str | None:
        return next(filter(None, (self._place(each, role) for each in written)), None)

    def _place(self, written: str, role: Role) -> str | None:
        if urls.is_data(written):
            return None if role == Role.FRAME else written
        href, mark, fragment = written.strip().partition("#")
        url = urls.resolve(self._base, href, self._encoding) if href else None
        if role == Role.FRAME and url and (framed := self._targets.of(written)):
            url, fragment = framed
            mark = "#" * bool(fragment)
        place = self._copies.locate(url, role) if url else None
        return place and place + mark + re.sub(r'["\\\s]', "", fragment)


def _set(node: LexborNode, name: str, value: str | None) -> None:
    if value:
        node.attrs[name] = value
    elif name in node.attrs:
        del node.attrs[name]


def _add_style(node: LexborNode, declarations: str) -> None:
    node.attrs["style"] = f"{node.attrs.sget('style')};{declarations}".lstrip(";")


def _drop_if_repeated(noscript: LexborNode) -> None:
    """Remove a `<noscript>` that only repeats the lazy image beside it."""
    beside = noscript.parent.css("img[src]:not(noscript *)") if noscript.parent else []
    if {each.attrs["src"] for each in noscript.css("img[src]")} <= {each.attrs["src"] for each in beside}:
        noscript.decompose(recursive=False)


def _make_standalone(tree: LexborHTMLParser) -> None:
    # The browser has scripts enabled, although the page has none, so it would hide `<noscript>`.
    for node in tree.css("noscript"):
        node.unwrap(delete_empty=True)
    # No form can be submitted, and these elements may hold a signed-in user's tokens.
    for node in tree.css("input[type=hidden i], meta[name*=csrf i]"):
        node.decompose(recursive=False)
    if head := tree.head:
        first = head.child
        for meta in LexborHTMLParser(_FILE_HEAD).css("meta"):
            first.insert_before(meta) if first else head.insert_child(meta)
