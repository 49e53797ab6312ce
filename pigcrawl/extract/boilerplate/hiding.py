"""Marks the elements that a page's stylesheets hide. In doubt, an element counts as shown."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import urljoin

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract import css
from pigcrawl.extract.html import text

#: Gives the text of a stylesheet or a script by its URL. That is empty if the file is not stored.
Linked = Callable[[str], str]

_SHEETS = "style:not(noscript *, svg *), link[rel~=stylesheet i]:not([rel~=alternate i], [disabled], noscript *)"
_NAME = re.compile(r"[.#]([A-Za-z_][\w-]*)", re.A)
# Tags, classes and ids, one within another. A pseudo-class or an attribute would name a state.
_PLAIN = re.compile(r"(?:[a-z][a-z0-9]*+|[.#][A-Za-z_][\w-]*+|[ >]++)*+", re.A)
_HIDING = {"display": "none", "visibility": "hidden"}
_SETS_SHOWING = re.compile(r"(?:display|visibility)\s*:", re.I)
_EVERY_SCREEN = re.compile(r"\s*(?:(?:only )?screen|all)?\s*", re.I)
# What comes before a class or an id in a script.
_BEFORE_NAME = """["'`.# ]"""
_NAMED = re.compile(rf"{_BEFORE_NAME}([A-Za-z_][\w-]*)")
_LONGEST_SHEET, _MOST_IMPORTS = 1_000_000, 30


class _Rules(NamedTuple):
    """The selectors that hide an element on every screen, and the classes and ids that some rule shows."""

    hiding: tuple[str, ...]
    shown: frozenset[str]
    #: The stylesheets that it imports for every screen, as they are written.
    imports: tuple[str, ...]


def nothing_linked(url: str) -> str:
    return ""


def mark_hidden(tree: LexborHTMLParser, linked: Linked) -> None:
    """Set `hidden`, unless another rule may show the element, or a script names it and so may show it."""
    sheets = [(rules, node.attrs.sget("media")) for node in tree.css(_SHEETS) for rules in _with_imports(node, linked)]
    selectors = {each for rules, media in sheets if _EVERY_SCREEN.fullmatch(media) for each in rules.hiding}
    if not selectors:
        return
    present = {name for node in tree.css(", ".join(selectors)) for name in _names(node)}
    scripts = cache(lambda: [_text(node, "src", linked) for node in tree.css("script:not([type*=json])")])

    def may_be_shown(names: Iterable[str]) -> bool:
        return any(name in rules.shown for name in names for rules, media in sheets if media != "print")

    for selector in selectors:
        names = _NAME.findall(selector)
        if names[-1] in present and not any(_is_named(name, script) for name in names for script in scripts()):
            for node in tree.css(selector):
                if not (may_be_shown(_names(node)) or _SETS_SHOWING.search(node.attrs.sget("style"))):
                    node.attrs["hidden"] = ""


def essence(body: bytes, content_type: str) -> str:
    """As much of a stylesheet or a script as `mark_hidden` needs: the rules that hide or show, or else the names."""
    whole = text.storable(text.decode(body, content_type)[1])
    if "css" in content_type.lower():
        return css.only_rules_with(_SETS_SHOWING, whole) if len(whole) <= _LONGEST_SHEET else ""
    return "".join(f" {name}" for name in sorted(set(_NAMED.findall(whole))))


def linked_styles(tree: LexborHTMLParser, linked: Linked) -> str:
    return "\n".join(_text(node, "href", linked) for node in tree.css(_SHEETS))


def _with_imports(node: LexborNode, linked: Linked) -> Iterable[_Rules]:
    """The rules of a stylesheet, and of those that it imports, directly or not."""
    found = {node.attrs.sget("href").strip(): _rules(_text(node, "href", linked))}
    for url in (waiting := list(found)):
        for written in found[url].imports:
            with suppress(ValueError):
                if (target := urljoin(url, written)) not in found and len(found) < _MOST_IMPORTS:
                    found[target] = _rules(linked(target))
                    waiting.append(target)
    return found.values()


def _text(node: LexborNode, attribute: str, linked: Linked) -> str:
    return linked(url) if (url := node.attrs.sget(attribute).strip()) else node.text()


def _names(node: LexborNode) -> list[str]:
    return [*node.attrs.sget("class").split(), *filter(None, [node.id])]


def _is_named(name: str, script: str) -> bool:
    return name in script and bool(re.search(rf"{_BEFORE_NAME}{name}(?![\w-])", script))


@lru_cache(32)
def _rules(sheet: str) -> _Rules:
    if len(sheet) > _LONGEST_SHEET or not (_SETS_SHOWING.search(sheet) or "@import" in sheet.lower()):
        return _Rules((), frozenset(), ())
    hiding, shown = list[str](), set[str]()
    rules = tinycss2.parse_stylesheet(css.only_rules_with(_SETS_SHOWING, sheet), skip_comments=True)
    for selector, hides, is_always in _settings(rules):
        own = _NAME.findall(re.split("[ >+~]", selector)[-1])
        if not hides:
            shown.update(own)
        # A browser runs scripts, and the first of them takes the class `no-js` away.
        elif is_always and own and _PLAIN.fullmatch(selector) and not re.search("no-?js|^>|> ?>", selector):
            hiding.append(selector)
    imports = (url for url, condition in css.imports(rules) if _EVERY_SCREEN.fullmatch(condition))
    return _Rules(tuple(hiding), frozenset(shown), tuple(imports))


def _settings(rules: Iterable[Any], *, is_always: bool = True) -> Iterator[tuple[str, bool, bool]]:
    """Yield each selector that hides or shows, with whether it hides, and whether it does so on every screen."""
    for rule in rules:
        if rule.type == "at-rule" and rule.content:
            condition = tinycss2.serialize(rule.prelude).strip().lower()
            holds = rule.lower_at_keyword == "layer" or bool(_EVERY_SCREEN.fullmatch(condition))
            if condition != "print":
                yield from _settings(tinycss2.parse_rule_list(rule.content), is_always=is_always and holds)
        elif rule.type == "qualified-rule":
            declared = (each for each in tinycss2.parse_blocks_contents(rule.content) if each.type == "declaration")
            values = {each.lower_name: tinycss2.serialize(each.value).strip().lower() for each in declared}
            if found := [values[name] == hidden for name, hidden in _HIDING.items() if name in values]:
                for selector in tinycss2.serialize(rule.prelude).split(","):
                    yield " ".join(selector.split()), any(found), is_always
