"""The schema.org things of a page, from JSON-LD and microdata, in one shape.

    {"@type": ["Product"], "@syntax": "json-ld", "name": ["Kettle"], "offers": [{"@type": ["Offer"], ...}]}

Names have no vocabulary prefix. A property is a list, never empty, of strings and things; a number is a string too.
A reference by `@id` is replaced by the thing that it names, so things may form a cycle: go through them with `walk`.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract import urls

Thing = dict[str, Any]

JSON_LD, MICRODATA = "json-ld", "microdata"
_DEEPEST = 40
_MOST_TEXTS = 200
_UNSEEN = ("script", "style")
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=lambda _: None)
_START = re.compile(r"\{|\[(?!CDATA)")
_NEXT = re.compile(r"[\s,;]*(?=[{\[])")
# A string ends at the first quote after which JSON could continue, so the stray quote in `24" screen` stays inside.
_TOKEN = re.compile(
    r"""
    "(?P<string>(?:\\.|[^"\\]|"(?!\s*+(?:[:}\]]|,\s*+(?:["{}\[\]\d/-]|true|false|null)|/[/*]|\Z)|[ \t\r]*+\n\s*+"))*+)"?
      (?P<no_comma>(?=\s*+"))?
    | //[^\n]* | /\*.*?(?:\*/|\Z) | ,(?=\s*+[,}\]])
    | (?P<no_value>:(?=\s*+[,}]))
    """,
    re.S | re.X,
)
_ESCAPE = re.compile(r'(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|(")|\\')
_SURROGATE = re.compile("[\ud800-\udfff]")
# Templates often escape what is escaped already.
_ENTITY = re.compile(r"&(?:amp;){0,3}(#?\w{1,32};)")
# Pages often leave out `itemscope` beside `itemtype`.
_SCOPES = ":is([itemscope], [itemtype])"
_URL_IN = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_VALUE_IN = {"data": "value", "meter": "value", "input": "value", "meta": "value", "time": "datetime"}
# On a link, these properties mean the link's text, although the standard says its URL.
_WORDS = frozenset({"name", "brand", "manufacturer", "sku", "price", "streetAddress", "addressLocality", "telephone"})


def things(tree: LexborHTMLParser, base: str) -> list[Thing]:
    """The outermost things of a page that still has its scripts. What cannot be read is left out.

    URLs in microdata's `href` and `src` are resolved against `base`; all others are as written.
    """
    return [*_json_ld(tree), *_microdata(tree, base)]


def walk(outermost: Iterable[Thing]) -> Iterator[Thing]:
    """Yield each thing at any depth once, before those that it holds."""
    seen: set[int] = set()
    waiting = list(outermost)[::-1]
    while waiting:
        if id(thing := waiting.pop()) not in seen:
            seen.add(id(thing))
            yield thing
            waiting += [inner for name in reversed(thing) if name[:1] != "@" for inner in parts(thing, name)[::-1]]


def is_a(thing: Thing, *types: str) -> bool:
    """Whether `thing` has one of `types`, in any case."""
    return any(own.lower() == wanted.lower() for own in thing["@type"] for wanted in types)


def parts(thing: Thing, *names: str) -> list[Thing]:
    """The things that are values of these properties."""
    return [value for name in names for value in thing.get(name, ()) if isinstance(value, dict)]


def text(thing: Thing, *names: str) -> str:
    """The first string among the values of these properties, where a thing stands for its name; or empty."""
    for name in names:
        for value in thing.get(name, ()):
            for each in value.get("name", ()) if isinstance(value, dict) else [value]:
                if isinstance(each, str):
                    return each
    return ""


def term(written: str) -> str:
    """`InStock` for `https://schema.org/InStock` and for `schema:InStock`."""
    return written.strip().rstrip("/").rpartition("/")[2].rpartition("#")[2].rpartition(":")[2]


def _json_ld(tree: LexborHTMLParser) -> list[Thing]:
    blocks = [block for script in tree.css('script[type*="ld+json" i]') for block in _decode(script.text())]
    outermost = [value for value in _values(blocks, _DEEPEST) if isinstance(value, dict)]
    every = list(walk(outermost))
    named = {thing["@id"]: thing for thing in reversed(every) if "@id" in thing and not _is_reference(thing)}
    for thing in every:
        for name, values in thing.items():
            if name[:1] != "@":
                values[:] = [named.get(each["@id"], each) if _is_reference(each) else each for each in values]
    return outermost


def _is_reference(value: Thing | str) -> bool:
    return isinstance(value, dict) and value.keys() == {"@type", "@syntax", "@id"}


def _decode(source: str) -> list[Any]:
    """The JSON values in a script, repaired if necessary."""
    if found := _leading_values(source):
        return found
    if "&quot;" in source and '"' not in source:
        source = html.unescape(source)
    return _leading_values(_TOKEN.sub(_repair, source))


def _leading_values(source: str) -> list[Any]:
    found = []
    start = _START.search(source)
    position = start.start() if start else 0
    while start:
        try:
            value, position = _DECODER.raw_decode(source, position)
        except (ValueError, RecursionError):
            break
        found.append(value)
        if start := _NEXT.match(source, position):
            position = start.end()
    return found


def _repair(token: re.Match[str]) -> str:
    if token["string"] is None:
        return ":null" if token["no_value"] else ""
    content = _ESCAPE.sub(lambda escape: escape[1] or ('\\"' if escape[2] else ""), token["string"])
    return f'"{content}"' if token["no_comma"] is None else f'"{content}",'


def _values(data: Any, depth: int) -> Iterator[Thing | str]:
    if not depth:
        return
    if isinstance(data, list):
        for each in data:
            yield from _values(each, depth - 1)
    elif isinstance(data, dict):
        wrappers = [key for key in ("@graph", "@value", "@list", "@set") if key in data]
        if not wrappers or ("@type" in data and "@value" not in data):
            yield _thing(data, depth)
        yield from _values([data[key] for key in wrappers], depth - 1)
    elif isinstance(data, bool):
        yield str(data).lower()
    elif isinstance(data, str):
        # Only entities that end in a semicolon: `&copy=1` is part of a URL.
        plain = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), _SURROGATE.sub("", data))
        if plain := " ".join(plain.split()):
            yield plain


def _thing(data: dict[str, Any], depth: int) -> Thing:
    types = _values(data.get("@type") or data.get("type"), 2)
    thing: Thing = {"@type": [term(each) for each in types if isinstance(each, str)], "@syntax": JSON_LD}
    if isinstance(data.get("@id"), str):
        thing["@id"] = data["@id"]
    for name, value in data.items():
        _add(thing, name, list(_values(value, depth - 1)))
    return thing


def _add(thing: Thing, name: str, values: list[Thing | str]) -> None:
    name = term(name)
    if values and name[:1].isalpha():
        thing.setdefault(name[0].lower() + name[1:], []).extend(values)


def _microdata(tree: LexborHTMLParser, base: str) -> list[Thing]:
    scopes = {node.mem_id: _scope(node) for node in tree.css(_SCOPES)}
    if not scopes:
        return []
    # Maps an element to the thing that owns the properties inside it.
    owners: dict[int, Thing | None] = dict(scopes)
    borrowers = {
        name: scopes[node.mem_id]
        for node in tree.css(f"[itemref]{_SCOPES}")
        for name in node.attrs.sget("itemref").split()
    }
    named = tree.css("[id]") if borrowers else []
    lent = {node.mem_id: borrowers[node.id] for node in named if node.id in borrowers}
    owners = lent | owners
    held = set()
    for node in tree.css("[itemprop]"):
        owner, own = lent.get(node.mem_id) or _owner(node.parent, owners), scopes.get(node.mem_id)
        if owner is None or owner is own:
            continue
        for name in node.attrs.sget("itemprop").split():
            if value := own or _value(node, name, base):
                _add(owner, name, [value])
                held.add(node.mem_id)
    for node in tree.css(f"[itemprop]{_SCOPES}"):
        # As in `<b itemprop=brand itemscope>Acme</b>`.
        if all(name[0] == "@" for name in scopes[node.mem_id]) and (words := _value(node, "name", base)):
            scopes[node.mem_id]["name"] = [words]
    return [thing for mem_id, thing in scopes.items() if mem_id not in held]


def _scope(node: LexborNode) -> Thing:
    thing: Thing = {"@type": list(map(term, node.attrs.sget("itemtype").split())), "@syntax": MICRODATA}
    if name := node.attrs.sget("itemid").strip():
        thing["@id"] = name
    return thing


def _owner(node: LexborNode | None, owners: dict[int, Thing | None]) -> Thing | None:
    passed = []
    while node and node.mem_id not in owners:
        passed.append(node.mem_id)
        node = node.parent
    owner = owners[node.mem_id] if node else None
    owners.update(dict.fromkeys(passed, owner))
    return owner


def _value(node: LexborNode, name: str, base: str) -> str:
    tag, attributes = node.tag or "", node.attrs
    if stated := attributes.sget("content").strip() or attributes.sget(_VALUE_IN.get(tag, "content")).strip():
        return " ".join(stated.split())
    if tag in _URL_IN and not (tag == "a" and name in _WORDS):
        written = (attributes.sget("data-src") or attributes.sget(_URL_IN[tag])).strip()
        return written and (urls.resolve(base, written) or written)
    texts = (each for each in node.traverse(include_text=True) if each.is_text_node)
    shown = (each.text() for each in islice(texts, _MOST_TEXTS) if each.parent and each.parent.tag not in _UNSEEN)
    return " ".join(" ".join(shown).split())
