"""Removes what a reader of a page never sees as its text: scripts, controls, and labels for screen readers."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.boilerplate.hiding import Linked, mark_hidden
from pigcrawl.extract.boilerplate.signs import OPENED, WIDGET, is_hidden
from pigcrawl.extract.html import formulas, text
from pigcrawl.extract.html.context import label
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.rewrite.rewriting import ABSENT

#: The attribute that marks an image taken from a `noscript`.
FALLBACK = "data-fallback"

_TAGS = ("script", "template", "noembed", "datalist", "select", "rp")
_UNSEEN = (
    "body style:not(svg *), body title:not(svg *), input:not(li > [type=checkbox], li > p > [type=checkbox]),"
    f"a:is(.headerlink, .hash-link, .id_link, .anchorjs-link, .header-anchor, .skip-link, [title='{ABSENT}']),"
    "a:is(.footnote-backref, .reversefootnote, .footnote-back),"
    "pre span:is(.ln, .lnt, .line-number, [style*='user-select:none'], [style*='user-select: none']),"
    "form textarea, td.gutter, .linenos, .lineno, .mw-editsection, .mw-jump-link,"
    ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text"
)
_MAY_BE_HIDDEN = (
    ":is(span, a, i, b, font, small, label, em, strong):is([hidden], [aria-hidden], [style*=no], [style*=hid], .hidden)"
)
_FIELDS = "input:not([type=hidden], [type=submit], [type=checkbox], [type=image], [type=button]), select, textarea"
_OF_A_WIDGET = "input:is([type=search], [type=password], [type=email], [name*=mail i], [name=q], [name=s])"
_MOST_FIELDS = 3
_CELLS_WITH_ICONS = "td:has([aria-label], [aria-hidden], i[title], svg, .sr-only, .visually-hidden)"
_CONTROLS = ("aria-controls", "onclick", "data-target", "data-bs-target")
_LONGEST_BUTTON, _LONGEST_NOTICE = 30, 500


def remove_unseen(tree: LexborHTMLParser, linked: Linked) -> None:
    elements = Elements(tree)
    formulas.spell_out(elements)
    mark_hidden(tree, linked)
    _mark_widgets(elements.named("form"))
    mark_opened(tree)
    for node in elements.named("noscript"):
        # Most only ask for scripts. Some hold the only copy of an image, and an app's may hold the whole page.
        for image in (images := node.css("img")):
            image.attrs[FALLBACK] = ""
        node.unwrap() if images or len(text.words(node)) > _LONGEST_NOTICE else node.decompose(recursive=False)
    # A cell may have nothing but an icon, such as a tick.
    labels = [(cell, _label_within(cell)) for cell in elements.css(_CELLS_WITH_ICONS) if not cell.css_first("table")]
    for node in elements.named(*_TAGS) + elements.css(_UNSEEN):
        node.decompose(recursive=False)
    for node in elements.css(_MAY_BE_HIDDEN):
        if is_hidden(node, node.attributes) and not node.css_first("img, p"):
            node.decompose(recursive=False)
    for node in elements.css("button:not(:has(img), *:is(h1, h2, h3, h4, h5, h6, dt) *, [class*=accordion])"):
        if len(said := text.words(node)) < _LONGEST_BUTTON and not said.endswith("?"):
            node.decompose(recursive=False)
    for cell, said in labels:
        if said and not cell.css_first("img") and text.words(cell) in ("", *map(text.words, cell.css("svg")[:1])):
            cell.insert_child(said)


def _label_within(cell: LexborNode) -> str:
    named = cell.css_first("[aria-label], [title]")
    return (named and label(named, "aria-label", "title")) or text.words(cell)


def _mark_widgets(forms: list[LexborNode]) -> None:
    for form in forms:
        if form.css_first(_OF_A_WIDGET) and len(form.css(_FIELDS)) <= _MOST_FIELDS:
            form.attrs[WIDGET] = ""


def mark_opened(tree: LexborHTMLParser) -> None:
    """Mark the hidden elements that a click shows."""
    for node in tree.css("[aria-expanded] + [hidden], :has(> [aria-expanded]) + [hidden]"):
        node.attrs[OPENED] = ""
    controls = tree.css(
        ":is(a, button, div, h2, h3, h4, dt):is([aria-controls], [onclick], [data-target], [data-bs-target])"
    )
    if names := set(re.findall(r"[\w:-]+", " ".join(node.attrs.sget(name) for node in controls for name in _CONTROLS))):
        for node in tree.css("[id]:is([hidden], [style], [aria-hidden])"):
            if node.id in names:
                node.attrs[OPENED] = ""
