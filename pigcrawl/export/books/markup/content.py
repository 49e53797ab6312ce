"""Separating a page's content from its boilerplate, with the markup intact. Anything doubtful is kept.

An article extractor would work for prose, but it drops the tables, code and anchors that a manual consists of.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.html import text
from pigcrawl.extract.rewrite.rewriting import ABSENT

#: The attribute that marks an image taken from a `noscript`.
FALLBACK = "data-fallback"
MENUS = "nav, [role=navigation], aside, .sidebar, #sidebar, #menu, .menu"

_HIDDEN = (
    "script:not([type^='math/tex']), style:not(svg *), template, title:not(svg *), noembed, datalist, dialog, select,"
    "input:not(li > [type=checkbox], li > p > [type=checkbox]), rp,"
    "[hidden]:not([role=tabpanel], [hidden=until-found]),"
    "[aria-hidden=true]:not(img, [role=tabpanel]), .sr-only, .visually-hidden, .screen-reader-text, .skip-link,"
    ".mw-editsection, .mwe-math-mathml-a11y, .MathJax_Preview, .linenos, .lineno, td.gutter, .navheader, .navfooter,"
    f"a:is(.headerlink, .hash-link, .id_link, .anchorjs-link), a[title='{ABSENT}']"
)
_BOILERPLATE = (
    "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], [role=dialog],"
    ":is(aside, [role=complementary], header, footer):not(*:is(article, main, [role=main], blockquote) *),"
    "#footer, body > .footer, [id*=cookie i][id*=banner i], [class*=cookie-banner i], [class*=cookie-consent i]"
)
_NOTES = "[class*=footnote i], [class*=endnote i], [id*=footnote i], [role*=note]"
# Selectors for the element that holds all the content, each with the least share of the page's text that it must have.
_MAIN = {"main, [role=main]": 0.2, "#content, #main-content, #main, .main-content": 0.8, "article": 0.8}
# Words that mark a menu, as part of a class or as a whole class or id. The element must also be mostly links.
_WORDS = "nav(?:bar|igation)?|menu|sidebar|breadcrumbs?|share|sharing|social|pagination|pager|related|toolbar"
_IN_A_CLASS = re.compile(rf"(?<![a-z])(?:{_WORDS})(?![a-z])", re.I)
_WHOLE = re.compile(rf"(?<!\S)(?:site-|page-|main-?)?(?:{_WORDS}|header|footer)(?!\S)", re.I)
_LONGEST_BUTTON = 30


def content_of(tree: LexborHTMLParser) -> LexborNode | None:
    """The element that holds the content, with the boilerplate removed from it."""
    _drop_hidden(tree)
    if not (root := tree.body):
        return None
    whole = text.prose_length(root)
    for node in tree.css(_BOILERPLATE):
        # Some sites put all their content into a `header`, or never close their `nav`.
        if not _is_content(node) and (2 * text.prose_length(node) < whole or whole < 200):
            node.decompose(recursive=False)
    root = _main(root)
    for node in root.css(":is(div, ul, ol, p, table, td, section, aside, span):is([class], [id]):not(pre *)"):
        classes = node.attrs.sget("class")
        is_named = _IN_A_CLASS.search(classes) or _WHOLE.search(f"{classes} {node.attrs.sget('id')}")
        is_menu = is_named and 2 * text.prose_length(node) < len(text.words(node)) and not node.css_first("h1")
        if is_menu and node.mem_id != root.mem_id:
            node.decompose(recursive=False)
    return root


def _drop_hidden(tree: LexborHTMLParser) -> None:
    for node in tree.css("noscript"):
        # The text of a `noscript` is not content, but it may hold the only copy of an image.
        for image in (images := node.css("img")):
            image.attrs[FALLBACK] = ""
        node.unwrap() if images else node.decompose(recursive=False)
    for node in tree.css(_HIDDEN):
        node.decompose(recursive=False)
    for node in tree.css("button:not(:has(img), *:is(h1, h2, h3, h4, h5, h6, dt) *, [class*=accordion])"):
        if len(label := text.words(node)) < _LONGEST_BUTTON and not label.endswith("?"):
            node.decompose(recursive=False)


def _is_content(node: LexborNode) -> bool:
    """Whether an element that is marked up like boilerplate is content after all."""
    if node.css_first(f"main, [role=main], article, {_NOTES}"):
        return True
    if node.tag == "aside" and node.parent:
        is_among_paragraphs = any(other.tag == "p" for other in node.parent.iter())
        return is_among_paragraphs and 2 * text.prose_length(node) > len(text.words(node))
    # A heading that links to the front page is the site's name, and not the page's title.
    titles = node.css(":is(h1, h2, h3):not(nav *, :has(a[href='/'], [rel=home]), a[href='/'] *)")
    return node.tag in ("header", "footer") and bool(node.css_first("time") or (titles and node.tag == "header"))


def _main(body: LexborNode) -> LexborNode:
    whole = text.prose_length(body)
    for selector, share in _MAIN.items():
        # If there are several, such as the posts of a thread, all of them are content.
        found = [node for node in body.css(f":is({selector}):not(*:is({selector}) *)") if text.words(node)]
        if len(found) == 1 and text.prose_length(main := found[0]) >= share * whole:
            # The page's heading and its notes may be just outside.
            outside = f":not(*:is({selector}) *, :has({selector}))"
            if not main.css_first("h1") and main.child and (heads := body.css(f":is(header:has(h1), h1){outside}")):
                main.child.insert_before(heads[0])
            for notes in body.css(f":is({_NOTES}){outside}:not(*:is({_NOTES}) *)"):
                main.insert_child(notes)
            return main
    return body
