"""The URLs on a page that only a script would use, as far as they can be read without running it."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from pigcrawl.extract import acting
from pigcrawl.extract.html import menus, text
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.javascript import imports, navigation

_EVENTS = ("onclick", "ondblclick", "onmousedown", "onmouseup", "onchange", "onload")
_CONTROLS = ", ".join([*(f"[{name}]" for name in (*_EVENTS, "data-href", "data-url")), "[href^='javascript:' i]"])
# Looking for those in the HTML takes a fraction of the time that the selector does, and most pages have none.
_MAY_HAVE_CONTROLS = re.compile(
    r"=(?<!class=)(?:(?<=click=)|(?<=click =)|(?<=mousedown=)|(?<=mouseup=)|(?<=change=)|(?<=onload=)"
    r"|(?<=data-href=)|(?<=data-url=)|.?javascript:)",
    re.I,
)
_SCRIPT_TYPE = re.compile(r"|module|.*(?:java|ecma)script.*")
# Widgets and loaders keep their own URLs in `data-href` and `data-url`. Only what is made to be clicked leads there.
_CLICKABLE = re.compile(r"clickable|(?<![a-z])(?:row|card|tile|link)(?![a-z])|cursor:\s*pointer", re.I)
_WIDGET = re.compile(r"share|social|ajax|lazy|modal|popover|tooltip|copy|load", re.I)
_COMMAND_ATTRIBUTE = re.compile(r"confirm|(?:^|-)method$|^hx-(?:post|put|patch|delete)")
_LABEL = 80


def links(elements: Elements, html: str, encoding: str, with_forms: bool) -> Iterator[tuple[str, LexborNode | None]]:
    """Yield each page that a handler, a script or a menu leads to, as written, with the control that is clicked.

    Nothing is yielded that may act for the user.
    """
    return (each for each in _links(elements, html, encoding, with_forms) if not acting.is_command_url(each[0]))


def files(elements: Elements, base: str) -> Iterator[str]:
    """Yield the URLs of the modules and workers that the page's import maps and inline scripts name."""
    import_map: imports.ImportMap = {}
    for node in elements.named("script"):
        if _type(node) == "importmap":
            more, named = imports.read_import_map(node.text(), base)
            import_map = more | import_map
            yield from named
    for source in _inline_scripts(elements):
        yield from imports.loaded_by(source, base, base, import_map)


def _links(elements: Elements, html: str, encoding: str, with_forms: bool) -> Iterator[tuple[str, LexborNode | None]]:
    for node in elements.css(_CONTROLS) if _MAY_HAVE_CONTROLS.search(html) else ():
        if (found := list(_control_targets(node))) and not _acts(node):
            yield from ((written, node) for written in found)
    for source in _inline_scripts(elements):
        yield from ((written, None) for written in navigation.targets(source))
    for node in elements.named("select"):
        yield from ((written, None) for written in menus.targets(node, encoding, with_forms))


def _control_targets(node: LexborNode) -> Iterator[str]:
    attributes = {name: value for name, value in node.attributes.items() if value}
    handlers = [value for name, value in attributes.items() if name.startswith("on")]
    if (href := attributes.get("href", ""))[:11].lower() == "javascript:":
        handlers.append(unquote(href[11:]))
    # One handler may ask before another goes.
    yield from navigation.handler_targets("\n;".join(handlers), may_call=not _is_link(attributes))
    written = (attributes.get("data-href") or attributes.get("data-url", "")).strip()
    if written and not handlers and _is_row(node, attributes) and navigation.is_plainly_a_url(written):
        yield written


def _is_row(node: LexborNode, attributes: dict[str, str]) -> bool:
    looks = " ".join(attributes.get(name, "") for name in ("class", "role", "style"))
    if _WIDGET.search(" ".join([looks, *attributes])) or _is_link(attributes):
        return False
    if node.tag == "button":
        # Any further data is for a script that does more than go there.
        return sum(name.startswith("data-") for name in attributes) == 1
    is_item = "data-href" in attributes and node.tag in ("li", "article")
    return is_item or node.tag in ("tr", "td") or bool(_CLICKABLE.search(looks))


def _is_link(attributes: dict[str, str]) -> bool:
    """Whether an element says in its `href` where it leads, so that any other URL on it is for something else."""
    return not attributes.get("href", "#").lower().startswith(("#", "javascript:"))


def _acts(node: LexborNode) -> bool:
    attributes = node.attrs
    if "disabled" in attributes or any(map(_COMMAND_ATTRIBUTE.search, attributes.keys())):
        return True
    # A row's words are its content, and the buttons within it have handlers of their own.
    is_control = not node.css_first("td, p, h2, h3, h4") and len(words := text.words(node)) < _LABEL
    labels = [words if is_control else "", *map(attributes.sget, ("value", "title", "aria-label", "alt"))]
    labels += [image.attrs.sget("alt") for image in node.css("img")[:1] if is_control]
    names = " ".join(map(attributes.sget, ("id", "class", "name", "data-action")))
    return any(map(acting.is_command, labels)) or acting.names_action(names)


def _inline_scripts(elements: Elements) -> Iterator[str]:
    scripts = elements.named("script")
    return (node.text() for node in scripts if "src" not in node.attrs and _SCRIPT_TYPE.fullmatch(_type(node)))


def _type(script: LexborNode) -> str:
    return script.attrs.sget("type").strip().lower()
