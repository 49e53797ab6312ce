"""Finds the URLs in CSS, and rewrites them to point to local copies."""

import hashlib
import re
import secrets
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, zip_longest
from operator import itemgetter
from threading import Lock
from typing import Any

import tinycss2
from cachetools import LRUCache, cached
from tinycss2.bytes import decode_stylesheet_bytes
from tinycss2.serializer import serialize_string_value, serialize_url
from w3lib.encoding import http_content_type_encoding

from pigcrawl.extract import urls
from pigcrawl.extract.references import Locate, Reference, Role

_MAY_REFER = re.compile(r"[(@](?i:(?<=url\()|(?<=image-set\()|(?<=@)import)")
# What may have a brace within it: a bare URL, a string, a comment or an escape.
_OPAQUE = (
    r"""(?i:url)\([^"'()]*+\)|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
    r"|/\*(?:[^*]++|\*(?!/))*+(?:\*/|\Z)|\\.|/"
)
_PLAIN = r"""[^{}"'\\/uU@%s]++|(?!(?i:url)\([^"'()]*+\))[uU]"""
# From left to right: a rule with no rule within it, or else as much as can be passed over without ending in a string.
_RULE_OR_OTHER = re.compile(
    rf"(?P<rule>(?<![^{{}};])(?:{_PLAIN % ';'}|{_OPAQUE})*+\{{(?:{_PLAIN % ''}|{_OPAQUE})*+\}})"
    rf"|(?:{_PLAIN % ';'}|{_OPAQUE})++|.",
    re.S,
)
# An escape may spell `url`.
_MAY_NEED_REWRITING = re.compile(rf"{_MAY_REFER.pattern}|\\")
_INLINE_DATA = re.compile(r"base64,[A-Za-z0-9+/=]{100,}")
_TAKES_STRINGS = frozenset({"url", "src", "image-set", "-webkit-image-set"})
_NOT_IMAGES = frozenset({"woff", "woff2", "ttf", "otf", "eot", "htc"})
# Replaces the URL of a file that has no copy. A browser then tries the next font or background, and requests nothing.
_NOTHING = "data:text/css,"


def read_stylesheet(body: bytes, url: str, content_type: str = "") -> list[Reference]:
    """The imports, images and fonts of the stylesheet at `url`."""
    rules, _ = tinycss2.parse_stylesheet_bytes(body, http_content_type_encoding(content_type))
    return list(dict.fromkeys(_resolved(_walk(rules, Role.IMAGE), url)))


def references(css: str, base: str) -> Iterator[Reference]:
    """Yield what a `<style>` element or a `style` attribute points to."""
    if _MAY_REFER.search(css):
        yield from _resolved(_written(css), base)


# Many sites write the same styles into every page, and reading those costs more than all the rest.
@cached(LRUCache(64), lock=Lock(), key=lambda css: hashlib.sha256(css.encode(errors="replace")).digest())
def _written(css: str) -> list[tuple[str, Role]]:
    css = only_rules_with(_MAY_REFER, _INLINE_DATA.sub(",", css))
    return [each for each in _walk(tinycss2.parse_blocks_contents(css), Role.IMAGE) if not urls.is_data(each[0])]


def imports(rules: Iterable[Any]) -> Iterator[tuple[str, str]]:
    """Yield the URL of each `@import` among parsed rules, as it is written, with the condition that follows it."""
    for rule in rules:
        if rule.type == "at-rule" and rule.lower_at_keyword == "import":
            tokens = [token for token in rule.prelude if token.type not in ("whitespace", "comment")]
            for written, _ in _walk(tokens[:1], Role.STYLE, take_strings=True):
                yield written, " ".join(token.serialize() for token in tokens[1:])


def only_rules_with(wanted: re.Pattern[str], css: str) -> str:
    """The CSS without the plain rules that lack the pattern. That is most of them, and tinycss2 is slow."""
    return "".join(piece for piece, is_kept in _pieces(wanted, css) if is_kept)


def _pieces(wanted: re.Pattern[str], css: str) -> Iterator[tuple[str, bool]]:
    """Cut the CSS into pieces. Each comes with False if it is a plain rule that lacks the pattern."""
    for found in _RULE_OR_OTHER.finditer(css):
        yield found[0], not found["rule"] or bool(wanted.search(found[0]))


def rewrite_stylesheet(body: bytes, url: str, content_type: str, locate: Locate) -> str:
    text, _ = decode_stylesheet_bytes(body, http_content_type_encoding(content_type))
    return rewrite(text, url, locate)


def rewrite(css: str, base: str, locate: Locate) -> str:
    """Rewrite CSS rules or declarations so that every URL points to its local copy."""
    if not _MAY_REFER.search(css):
        return css
    # The rules that need no change stand aside, each run of them behind a comment.
    mark, aside, parts = f"/*{secrets.token_hex(8)}*/", list[str](), []
    for is_kept, run in groupby(_pieces(_MAY_NEED_REWRITING, css), itemgetter(1)):
        text = "".join(piece for piece, _ in run)
        parts.append(text if is_kept else mark)
        aside += [text] * (not is_kept)
    tokens = tinycss2.parse_component_value_list("".join(parts))
    _rewrite_tokens(tokens, base, locate)
    return "".join(chain.from_iterable(zip_longest(tinycss2.serialize(tokens).split(mark), aside, fillvalue="")))


def _rewrite_tokens(tokens: list[Any], base: str, locate: Locate, take_strings: bool = False, rule: str = "") -> None:
    """Rewrite the URLs among `tokens` in place. `rule` is the at-rule whose prelude they are in."""
    for token in tokens:
        if token.type == "at-keyword":
            rule = token.lower_value
        elif token.type == "function":
            _rewrite_tokens(token.arguments, base, locate, token.lower_name in _TAKES_STRINGS, rule)
        elif token.type == "{} block" or token == ";":
            rule = ""
            _rewrite_tokens(getattr(token, "content", []), base, locate)
        elif rule != "namespace" and (
            token.type == "url" or (token.type == "string" and (take_strings or rule == "import"))
        ):
            target, mark, fragment = token.value.strip().partition("#")
            if target and not urls.is_data(target):
                url = urls.resolve(base, target)
                place = locate(url, Role.STYLE if rule == "import" else Role.ASSET) if url else None
                place = place + mark + fragment if place else _NOTHING
                is_bare = token.type == "url"
                token.representation = (
                    f"url({serialize_url(place)})" if is_bare else f'"{serialize_string_value(place)}"'
                )


def _resolved(found: Iterable[tuple[str, Role]], base: str) -> Iterator[Reference]:
    for written, role in found:
        # `url()` and `url(#id)` name no file.
        if written.partition("#")[0].strip() and (url := urls.resolve(base, written)):
            yield Reference(url, Role.ASSET if urls.extension(url) in _NOT_IMAGES else role)


def _walk(nodes: Iterable[Any] | None, role: Role, take_strings: bool = False) -> Iterator[tuple[str, Role]]:
    for node in nodes or ():
        match node.type:
            case "url":
                yield node.value, role
            case "string" if take_strings:
                yield node.value, role
            case "function":
                yield from _walk(node.arguments, role, node.lower_name in _TAKES_STRINGS)
            case "declaration":
                yield from _walk(node.value, role)
            case "at-rule" if node.lower_at_keyword == "import":
                yield from _walk(node.prelude, Role.STYLE, take_strings=True)
            case "at-rule" if node.content:
                inner = Role.ASSET if node.lower_at_keyword == "font-face" else role
                yield from _walk(tinycss2.parse_blocks_contents(node.content), inner)
            case "qualified-rule" | "{} block":
                found = list(_walk(node.content, role))
                has_inline = len(found) > 1 and any(urls.is_data(written) for written, _ in found)
                yield from _walk(_without_fallbacks(node.content), role) if has_inline else found


def _without_fallbacks(content: list[Any]) -> list[Any]:
    """A rule's declarations, less those that a later one replaces with an inline image. Only old browsers load them."""
    kept, replaced = [], set()
    for node in reversed(tinycss2.parse_blocks_contents(content)):
        if node.type != "declaration" or node.important or node.lower_name not in replaced:
            kept.append(node)
        if node.type == "declaration" and any(urls.is_data(url) for url, _ in _walk(node.value, Role.IMAGE)):
            replaced.add(node.lower_name)
    return kept[::-1]
