"""Parses a page once, for its text, its links and embeds, and the context of each file on it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import cast

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract import css, formats, urls, xml_stylesheets
from pigcrawl.extract.html import consent, embeds, from_xml, hosting, inline, scripted, scripting, shells, text
from pigcrawl.extract.html.account import SignInState, read_account
from pigcrawl.extract.html.blocks import Block, Blocks
from pigcrawl.extract.html.context import LABEL, Surroundings, enclosing_link, label
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.html.outline import Outliner
from pigcrawl.extract.html.roles import hints, page_role, recognising
from pigcrawl.extract.references import MEDIA_ROLES, Hint, Reference, Role
from pigcrawl.extract.urls import identity, routes
from pigcrawl.items import Context, Outline, PageRole, Sighting

_SIGHTED = frozenset({*MEDIA_ROLES.values(), Role.DOWNLOAD})
_NESTING = 3
_SHORT = 3000
# A reference whose target does not depend on the page's file name or query, unlike `?a`, `#a` and `http:`.
_FOLDER_RELATIVE = re.compile(r"(?:https?://|(?!https?:))[\w./][!-~]{0,300}", re.ASCII | re.I)
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|select|noscript|a)(\s[^<>]*)?/>")


@dataclass
class Page:
    """A parsed HTML page."""

    title: str = ""
    description: str = ""
    language: str = ""
    heading: str = ""
    text: str = ""
    #: The lines of the text that are not links.
    prose: list[str] = field(default_factory=list)
    outline: Outline | None = None
    #: The page shows nothing until its scripts have run.
    is_shell: bool = False
    #: It is a shell, or says that a part of it is still loading.
    is_unfinished: bool = False
    #: It is short, and has nothing but a dialog about cookies.
    is_consent_form: bool = False
    #: None if it has no script.
    scripts: scripting.Signature | None = None
    #: `look` and `sign_out_links` are read only if the request was signed in.
    sign_in_state: SignInState = SignInState.PLAIN
    sign_out_links: list[str] = field(default_factory=list)
    #: The URL that the page redirects to with a refresh.
    refresh: str | None = None
    #: The URL of the XSLT stylesheet that makes HTML of this XML page. It is the page's own if the page holds it.
    stylesheet: str | None = None
    references: list[Reference] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    #: The bytes of each inline image, by the made-up URL that its sightings use.
    inline: dict[str, bytes] = field(default_factory=dict)
    role: PageRole = PageRole.CONTENT
    is_noindex: bool = False
    #: The other URL that the page names as its canonical one.
    canonical: str | None = None
    #: The `Hint` bits of those references that have any.
    hints: dict[str, int] = field(default_factory=dict)
    #: URLs of its software that it need not link to, such as a list of all pages, with their `Hint` bits.
    unlinked: dict[str, int] = field(default_factory=dict)
    #: Filled in only by `read_blocks`.
    blocks: list[Block] = field(default_factory=list)


def read_page(body: bytes, url: str, content_type: str = "", signed_in: bool = False) -> Page:
    """Read the page at `url`. Any bytes give a page; a link that cannot be read is left out."""
    encoding, html = markup(body, url, content_type)
    page = _Reader(html, url, url, encoding).read(_NESTING, signed_in)
    _add_xml_stylesheets(page, body[: formats.HEAD], url, content_type)
    return page


def read_references(body: bytes, url: str, content_type: str) -> list[Reference]:
    """The `references` that `read_page` gives, and the page's inline images, in half the time."""
    encoding, html = markup(body, url, content_type)
    page = Page(references=_Reader(html, url, url, encoding).references(_NESTING))
    _add_xml_stylesheets(page, body[: formats.HEAD], url, content_type)
    return page.references


def read_blocks(body: bytes, url: str, content_type: str) -> Page:
    """`read_page` with the page's `blocks`, which take about as long again."""
    encoding, html = markup(body, url, content_type)
    return _Reader(html, url, url, encoding, has_blocks=True).read(_NESTING)


def markup(body: bytes, url: str, content_type: str) -> tuple[str, str]:
    """The page's encoding, and its text as HTML."""
    if xml_stylesheets.is_styled(body[: formats.HEAD], content_type):
        return "utf-8", from_xml.as_html(body)
    encoding, html = text.decode(body, content_type, url)
    if content_type.lower().startswith("application/xhtml"):
        # As HTML, `<script/>` would take the rest of the page for its content.
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    return encoding, html


def base_url(tree: LexborHTMLParser | Elements, url: str) -> str:
    base = tree.css_first("base[href]")
    return (base and urls.resolve(url, base.attrs.sget("href"))) or url


def _add_xml_stylesheets(page: Page, head: bytes, url: str, content_type: str) -> None:
    for href, is_xslt in xml_stylesheets.named_in(head):
        target = urls.resolve(url, href)
        if is_xslt and xml_stylesheets.is_styled(head, content_type):
            page.stylesheet = page.stylesheet or target
        if target and target != url:
            page.references.append(Reference(target, Role.ASSET if is_xslt else Role.STYLE))


def _is_attachment(link: LexborNode, url: str) -> bool:
    """Whether a link that is not named like a file still shows signs of being a download."""
    if formats.type_by_hint(url):
        return not formats.is_wiki_page(url)
    return "download" in link.attrs or ("?" in url and formats.type_by_hint(link.text()) is not None)


def _reference(base: str, written: str, role: Role, encoding: str) -> Reference | None:
    url = urls.resolve(base, written, encoding)
    if url and role in (Role.LINK, Role.FRAME) and (named := formats.type_by_name(url)):
        role = Role.DOWNLOAD if role == Role.LINK else MEDIA_ROLES.get(named, Role.ASSET)
    return Reference(url, role) if url else None


_recent_reference = lru_cache(4096)(_reference)


class _Reader:
    def __init__(self, html: str, url: str, base: str, encoding: str, has_blocks: bool = False) -> None:
        self._tree = LexborHTMLParser(html)
        self._elements = Elements(self._tree)
        self._html, self._url, self._encoding = html, url, encoding
        self._base = base_url(self._elements, base)
        # Not a method: `Blocks` holds it, and a cycle would keep the tree in memory.
        self._resolve = partial(urls.resolve, self._base, encoding=encoding)
        self._folder = urls.resolve(self._base, ".") or self._base
        # The first `<meta>` of each name.
        self._metas = {
            node.attrs.sget(key).lower(): node
            for node in reversed(self._elements.named("meta"))
            for key in ("name", "property")
        }
        self._page, self._blocks = Page(), Blocks(url, self._resolve) if has_blocks else None
        self._references: dict[Reference, None] = {}
        # By each link's `href` without its anchor, or by a route's URL.
        self._linked: dict[str, Reference | None] = {}
        # Each file to describe, with its element and what the element itself says of it.
        self._sighted: list[tuple[str, LexborNode | None, Context]] = []

    def read(self, nesting: int, signed_in: bool = False) -> Page:
        page, tree, elements = self._page, self._tree, self._elements
        title = elements.css_first("title:not(svg *)")
        heading = elements.css_first("h1")
        page.heading = text.words(heading)[:LABEL] if heading else ""
        page.title = ((title and text.words(title)) or self._meta("og:title") or page.heading)[:LABEL]
        page.description = self._meta("description", "og:description", "twitter:description")
        page.language = label(tree.root, "lang", "xml:lang") if tree.root else ""
        if target := embeds.page_refresh(elements):
            page.refresh = self._resolve(target)
        page.scripts = scripting.signature(elements, self._html)
        clickable, software = self._find_references()
        self._read_hints(clickable, software)
        for url in hosting.on_file_hosts(self._references, self._url):
            page.hints[url] = page.hints.get(url, 0) | Hint.OWN
        parts = self._nested_documents() if nesting else []
        text.lay_out(elements)
        self._describe()
        if signed_in:
            page.sign_in_state, exits = read_account(tree, f"{page.title} {page.heading}")
            page.sign_out_links = list(filter(None, map(self._resolve, exits)))
        if self._blocks:
            links = ((self._resolve(node.attrs.sget("href")), node) for node in elements.css("a[href]"))
            shown = [*((url, node) for url, node, _ in self._sighted), *links]
            page.blocks = [self._blocks.of_url(url, node) for url, node in shown if url and node]
        outliner, lines = Outliner(elements, self._url, self._link_target), text.page_lines(tree)
        page.text = text.joined(lines)
        page.blocks += self._blocks.of_text(tree.body) if self._blocks and tree.body else []
        is_variant = page.is_noindex or bool(page.canonical)
        page.role = page_role.read_role(
            elements, self._url, page.heading or page.title, len(page.text), software, is_variant=is_variant
        )
        if page.scripts is not None:
            page.is_shell = not parts and shells.is_empty(tree, len(page.text))
            page.is_unfinished = page.is_shell or shells.is_waiting(elements, page.text)
        page.is_consent_form = len(page.text) <= _SHORT and not parts and consent.is_whole_page(elements)
        prose = text.prose(elements)
        page.prose, page.outline = list(filter(None, prose)), outliner.outline(lines, prose)
        for part in parts:
            inner = _Reader(part, self._url, self._base, self._encoding, bool(self._blocks)).read(nesting - 1)
            page.text = f"{page.text}\n{inner.text}".strip()
            page.prose += inner.prose
            page.blocks += inner.blocks
            page.hints = inner.hints | page.hints
            page.sightings += inner.sightings
            page.inline |= inner.inline
            self._references |= dict.fromkeys(inner.references)
        page.references = list(self._references)
        return page

    def references(self, nesting: int) -> list[Reference]:
        self._find_references()
        found = [*self._references, *(Reference(url, Role.IMAGE) for url in self._page.inline)]
        for part in self._nested_documents() if nesting else ():
            found += _Reader(part, self._url, self._base, self._encoding).references(nesting - 1)
        return found

    def _find_references(self) -> tuple[set[str], list[recognising.Installation]]:
        """Returns the URLs of the links, and the software that the page is of."""
        self._find_embeds()
        clickable = self._find_links()
        software = recognising.installations(self._elements, self._url, self._resolve)
        # Known software links to all its pages, and its forms lead only to other views of them.
        self._find_scripted(with_forms=not software)
        self._references |= dict.fromkeys(hosting.in_viewers(list(self._references)))
        return clickable, software

    def _read_hints(self, clickable: set[str], software: list[recognising.Installation]) -> None:
        """Read what the page says about itself and its links."""
        page, elements, url = self._page, self._elements, self._url
        page.hints = hints.read_hints(
            elements, self._html, url, list(self._references), clickable, self._resolve, software
        )
        page.unlinked = {target: hint for each in software for target, hint in each.unlinked().items()}
        page.is_noindex = page_role.is_noindex(elements)
        canonical = next((target for target, hint in page.hints.items() if hint & Hint.CANONICAL), url)
        page.canonical = canonical if identity.key(canonical) != identity.key(routes.without_route(url)) else None

    def _link_target(self, written: str) -> str | None:
        """The page that a link leads to, if it is one of the page's references."""
        route = routes.route_of(written) and routes.resolve(self._base, written, self._encoding)
        reference = self._linked.get(route or "") or self._linked.get(written.partition("#")[0])
        return reference.url if reference and reference.role == Role.LINK else None

    def _meta(self, *names: str) -> str:
        return next(
            (content for name in names if name in self._metas and (content := label(self._metas[name], "content"))), ""
        )

    def _nested_documents(self) -> list[str]:
        """Markup that a browser shows, but that the parser leaves outside the tree."""
        parts = []
        for node in self._elements.css("noframes, iframe[srcdoc], template[shadowrootmode]"):
            if node.tag == "template":
                parts.append((node.html or "").partition(">")[2])
            else:
                parts.append(node.attrs.sget("srcdoc") or node.text())
        return parts

    def _find_links(self) -> set[str]:
        """Returns their URLs."""
        resolved = self._linked
        for node in self._elements.css("a[href], area[href]"):
            href, _, fragment = (written := node.attrs.sget("href")).partition("#")
            if fragment[:1] in ("/", "!") and (route := self._route(written)):
                resolved[route.url] = route
                continue
            if href not in resolved:
                reference = resolved[href] = self._refer(href, Role.LINK)
                if reference and reference.role == Role.LINK and _is_attachment(node, reference.url):
                    resolved[href] = self._refer(href, Role.DOWNLOAD)
            if (reference := resolved[href]) and reference.role == Role.DOWNLOAD:
                # A full-size file inherits the words of the thumbnail that links to it.
                self._sight(reference.url, node.css_first("img") or node)
        return {reference.url for reference in resolved.values() if reference}

    def _find_scripted(self, *, with_forms: bool) -> None:
        for written, control in scripted.links(self._elements, self._html, self._encoding, with_forms):
            reference = self._route(written) or self._refer(written, Role.LINK)
            if control and reference and reference.role == Role.DOWNLOAD:
                self._sight(reference.url, control.css_first("img") or control)
        for url in scripted.files(self._elements, self._base):
            self._references[Reference(url, Role.ASSET)] = None

    def _route(self, written: str) -> Reference | None:
        """The link to a route of an app. What follows `#!` in the URL of a file is left to its viewer."""
        url = routes.resolve(self._base, written, self._encoding)
        if not url or not routes.route_of(url) or formats.type_by_name(url):
            return None
        self._references[reference := Reference(url, Role.LINK)] = None
        return reference

    def _find_embeds(self) -> None:
        for node in self._elements.css(embeds.selector(self._html)):
            self._embed(node)
        for node in self._elements.css('style, [style]:is([style*="url(" i], [style*="image-set(" i])'):
            # Old pages hide their styles from older browsers in a comment.
            rules = node.text().replace("<!--", " ", 1) if node.tag == "style" else node.attrs.sget("style")
            for reference in css.references(rules, self._base):
                self._references[reference] = None
                if reference.role == Role.IMAGE:
                    self._sight(reference.url, node)
        for node in self._elements.css("svg:not(svg *)"):
            if content := inline.svg_file(node):
                self._keep_inline(content, node)

    def _embed(self, node: LexborNode) -> None:
        data, has_file = None, False
        for written, role in embeds.written(node):
            if urls.is_data(written):
                data = written if role == Role.IMAGE else data
            elif written.partition("#")[0].strip() and (reference := self._refer(written, role)):
                has_file = True
                if reference.role in _SIGHTED:
                    self._sight(reference.url, node)
        # Beside a real URL, a `data:` image is a placeholder.
        if data and not has_file and (content := inline.data_image(data)):
            self._keep_inline(content, node)

    def _refer(self, written: str, role: Role) -> Reference | None:
        # Most links recur on many pages of a folder, so the result is cached by folder.
        if _FOLDER_RELATIVE.fullmatch(written):
            reference = _recent_reference(self._folder, written, role, self._encoding)
        else:
            reference = _reference(self._base, written, role, self._encoding)
        if reference:
            self._references[reference] = None
        return reference

    def _keep_inline(self, content: bytes, node: LexborNode) -> None:
        url = inline.url_for(self._url, content)
        self._page.inline[url] = content
        self._sight(url, node)

    def _sight(self, url: str, node: LexborNode) -> None:
        if node.tag in ("meta", "link", "style"):
            alt = self._meta("og:image:alt", "twitter:image:alt") if node.tag == "meta" else ""
            self._sighted.append((url, None, Context(alt=alt)))
            return
        if node.tag == "source" and (parent := node.parent):
            node = parent.css_first("img") or parent
        alt = label(node, "alt", "aria-label")
        if node.tag == "svg":
            alt = " ".join([alt, *map(text.words, node.css("title, desc, text"))]).strip()[:LABEL]
        self._sighted.append((url, node, Context(alt=alt, title=label(node, "title"))))

    def _describe(self) -> None:
        if not self._sighted:
            return
        surroundings = Surroundings(self._elements, [node for _, node, _ in self._sighted if node])
        around: dict[int, Context] = {}
        distinct: dict[tuple[object, ...], Sighting] = {}
        for url, node, labels in self._sighted:
            context = Context(**labels, file_name=urls.file_name(url))
            if node:
                if node.mem_id not in around:
                    around[node.mem_id] = self._around(node, surroundings)
                context.update(around[node.mem_id])
            if context.get("detail_url") == url:
                del context["detail_url"]
            said = {name: words for name, words in context.items() if words}
            distinct[url, *said.items()] = Sighting(url=url, context=cast(Context, said))
        self._page.sightings = list(distinct.values())

    def _around(self, node: LexborNode, surroundings: Surroundings) -> Context:
        context = surroundings.of(node)
        if link := enclosing_link(node):
            target = routes.resolve(self._base, link.attrs.sget("href"), self._encoding)
            if target and target != self._url:
                context["detail_url"] = target
        return context
