"""Recognises a page that is only a request for consent, by its structure, in any language.

Developers name their elements in English whatever the page's language, and few languages have a word of their own for
a cookie.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from selectolax.lexbor import LexborNode

from pigcrawl.extract.html.elements import Elements

#: A pattern for the word "cookie", or for "consent" where it means little else.
ABOUT = (
    r"cookie|consent|einwilligung|ciastecz|eväste|kakor|informasjonskapsl|vafrakök|süti|çerez|küpsis|slapuk|sīkdat"
    r"|piškot|kolačić|galetes|бисквитк|куки|кукі|колачић|クッキー|쿠키|คุกกี้|कुकी|کوکی|עוגיות|ملفات تعريف الارتباط"
)

_ABOUT = re.compile(ABOUT, re.I)
_DIALOG = re.compile(r"consent|cookie|gdpr|privacy", re.I)
_CHOICE = re.compile(rf"{_DIALOG.pattern}|accept|agree", re.I)
_BUTTONS = "button, input[type=submit i], input[type=button i], [role=button]"
_FIELDS = "textarea, input:not([type=hidden i], [type=checkbox i], [type=radio i], [type=submit i], [type=button i])"
_MEDIA = frozenset({"img", "video", "audio", "iframe", "embed", "object", "canvas"})
_HEADINGS = frozenset({"h1", "h2", "h3"})


def is_whole_page(elements: Elements) -> bool:
    """Whether the page has a dialog about cookies with a button to answer it, and nothing of its own."""
    buttons = [node for node in elements.css(_BUTTONS) if any(map(_is_choice, _upwards(node)))]
    if not (buttons and (body := elements.tree.body)) or elements.css_first(_FIELDS):
        return False
    shown = [node for node in body.traverse(include_text=True) if _is_shown(node)]
    first = next((node for node in shown if _is_about_cookies(node)), None)
    around = {node.mem_id for node in _upwards(first)}
    common = [node for node in _upwards(buttons[-1]) if not first or node.mem_id in around]
    named = next((node for node in reversed(common) if node.tag != "body" and _DIALOG.search(_names(node))), None)
    if not first:
        return bool(named and named.tag != "form" and all(_is_within(node, named) for node in shown))
    if not all(_is_within(node, named or common[0]) for node in shown):
        return False
    # With no element that is named as a dialog, the dialog is what lies between the first mention and the last button.
    before = takewhile(lambda node: node.mem_id != first.mem_id, shown)
    after = takewhile(lambda node: node.mem_id != buttons[-1].mem_id, reversed([*body.traverse(include_text=True)]))
    return bool(named) or (
        all(_has_tag(node, _HEADINGS) for node in before)
        and all(_has_tag(node, frozenset({"a", "button"})) for node in after if _is_shown(node))
    )


def _upwards(node: LexborNode | None) -> Iterator[LexborNode]:
    """The node and its ancestors, up to the body."""
    while node and node.tag != "html":
        yield node
        node = node.parent


def _names(node: LexborNode) -> str:
    return " ".join(node.attrs.sget(name) for name in ("id", "class", "name", "value", "action", "onclick", "src"))


def _is_choice(node: LexborNode) -> bool:
    return bool(_CHOICE.search(_names(node))) or (node.tag == "form" and node.attrs.sget("method").lower() == "post")


def _is_shown(node: LexborNode) -> bool:
    """Whether the node is text or media, and is not the logo or the footer that a wall may have too."""
    if node.is_text_node:
        return any(map(str.isalnum, node.text_content or "")) and not _has_tag(node, frozenset({"footer"}))
    return node.tag in _MEDIA and "logo" not in _names(node).lower()


def _is_about_cookies(node: LexborNode) -> bool:
    paragraph = next((each for each in _upwards(node) if each.tag == "p"), node)
    return node.is_text_node and bool(_ABOUT.search(paragraph.text() or ""))


def _is_within(node: LexborNode, other: LexborNode) -> bool:
    return any(each.mem_id == other.mem_id for each in _upwards(node))


def _has_tag(node: LexborNode, tags: frozenset[str]) -> bool:
    return any(each.tag in tags for each in _upwards(node))
