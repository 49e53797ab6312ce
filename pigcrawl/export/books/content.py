"""Telling a page's content from its furniture, with its markup intact.

An article extractor would do for running text, but it drops the tables, code and anchors that a manual consists of.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract import text
from pigcrawl.extract.rewriting import ABSENT

_UNSEEN = (
    "script, style, template, title, noembed, datalist, dialog, button:not(:is(h1, h2, h3, h4, h5, h6) *), select,"
    "input, rp, [hidden]:not([role=tabpanel], [hidden=until-found]), [aria-hidden=true]:not(img, [role=tabpanel]),"
    ".sr-only, .visually-hidden, .screen-reader-text, .skip-link, .mw-editsection, .mwe-math-mathml-a11y,"
    ".linenos, .lineno, .gutter, a:is(.headerlink, .hash-link, .id_link, .anchorjs-link), .navheader, .navfooter,"
    f"a[title='{ABSENT}']"
)
_FURNITURE = (
    "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], [role=dialog],"
    ":is(aside, [role=complementary], header, footer):not(:is(article, main, [role=main], blockquote) *, .footnote),"
    "#footer, body > .footer, [id*=cookie i][id*=banner i], [class*=cookie-banner i], [class*=cookie-consent i]"
)
# What may hold all the content, with the share of the page's text that it then has.
_MAIN = {"main, [role=main]": 0.2, "#content, #main-content, #main, .main-content": 0.8, "article": 0.8}
# These count only where they are mostly links.
_NAMED = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation)?|menu|sidebar|breadcrumbs?|footer|header|share|sharing|social|pagination|pager"
    r"|related|toolbar)(?![a-z])",
    re.I,
)
_STEP = re.compile(r"\W*(?:prev(?:ious)?|next|up|home|top|back(?: to top)?)(?: (?:page|chapter))?\W*", re.I)


def content_of(tree: LexborHTMLParser) -> LexborNode | None:
    """The element that holds the content. All else is taken out of it."""
    for node in tree.css("noscript"):
        # What it says to a browser without scripts is no content, but a picture may be there alone.
        node.unwrap() if node.css_first("img") else node.decompose(recursive=False)
    for node in tree.css(_UNSEEN):
        node.decompose(recursive=False)
    if not (root := tree.body):
        return None
    whole = _prose(root)
    for node in tree.css(_FURNITURE):
        # Some sites put all that they have into a `header`, or never close their `nav`.
        if not node.css_first("main, [role=main], article") and (2 * _prose(node) < whole or whole < 200):
            _remove(node)
    whole = _prose(root)
    for selector, share in _MAIN.items():
        # Where there are several, as with a thread's posts, each is content.
        found = [node for node in root.css(f":is({selector}):not(:is({selector}) *)") if text.words(node)]
        if len(found) == 1 and _prose(found[0]) >= share * whole:
            root = found[0]
            break
    for node in root.css(":is(div, ul, ol, p, table, td, section, aside, span):is([class], [id]):not(pre *)"):
        is_named = node.mem_id != root.mem_id and _NAMED.search(f"{node.attrs.sget('class')} {node.attrs.sget('id')}")
        if is_named and 2 * _prose(node) < len(text.words(node)) and not node.css_first("h1"):
            node.decompose(recursive=False)
    for node in root.css("a[href]"):
        if _STEP.fullmatch(text.words(node)) and node.parent and _prose(node.parent) < 12:
            node.decompose(recursive=False)
    return root


def _remove(node: LexborNode) -> None:
    """A page's own heading may be in its header."""
    heading = node.css_first("h1") if node.tag == "header" else None
    if heading and not heading.css_first("a[href]") and len(node.parser.css("h1")) == 1:
        node.insert_before(heading)
    node.decompose(recursive=False)


def _prose(node: LexborNode) -> int:
    """How much text it has, apart from links."""
    return len(text.words(node)) - sum(len(text.words(link)) for link in node.css("a[href]"))
