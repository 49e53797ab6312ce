"""The files that CSS points to."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import tinycss2
from w3lib.encoding import http_content_type_encoding

from pigcrawl.extract import urls
from pigcrawl.extract.references import Reference, Role

_MAY_REFER = re.compile(r"url\(|@import|image-set\(", re.I)
_TAKES_STRINGS = frozenset({"url", "src", "image-set", "-webkit-image-set"})
_NOT_PICTURES = frozenset({"woff", "woff2", "ttf", "otf", "eot", "htc"})


def read_stylesheet(body: bytes, url: str, content_type: str = "") -> list[Reference]:
    """The imports, pictures and fonts of the stylesheet at `url`."""
    rules, _ = tinycss2.parse_stylesheet_bytes(body, http_content_type_encoding(content_type))
    return list(dict.fromkeys(_resolved(_walk(rules, Role.IMAGE), url)))


def references(css: str, base: str) -> Iterator[Reference]:
    """Yield what a `<style>` element or a `style` attribute points to."""
    if _MAY_REFER.search(css):
        yield from _resolved(_walk(tinycss2.parse_blocks_contents(css), Role.IMAGE), base)


def _resolved(found: Iterable[tuple[str, Role]], base: str) -> Iterator[Reference]:
    for written, role in found:
        # `url()` and `url(#id)` name no file.
        if written.partition("#")[0].strip() and (url := urls.resolve(base, written)):
            yield Reference(url, Role.ASSET if urls.extension(url) in _NOT_PICTURES else role)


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
                yield from _walk(node.content, role)
