"""Inlines SVG sprites: the files that `<use>` takes shapes from. A browser loads them only from the same origin."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract import urls

_NAMING = re.compile(r"""(\sid="|href="#|url\(["']?#)""")


def inline(tree: LexborHTMLParser, base: str, read: Callable[[str], str | None]) -> None:
    """Copy each sprite file into the page, once. `read` gives the text of the SVG at a URL, if there is a copy."""
    prefixes: dict[str, str] = {}
    for use in tree.css("use"):
        name = "href" if "href" in use.attributes else "xlink:href"
        href, _, shape = (use.attributes.get(name) or "").strip().partition("#")
        if not (href and shape and tree.body and (url := urls.resolve(base, href))):
            continue
        if url not in prefixes:
            # The sprite's ids must not clash with the page's, and its styles must not apply to the page.
            prefixes[url] = prefix = f"sprite{len(prefixes)}-"
            source = LexborHTMLParser(read(url) or "")
            source.strip_tags(["style"])
            if drawing := source.css_first("svg"):
                if "style" in drawing.attrs:
                    del drawing.attrs["style"]
                shapes = _NAMING.sub(rf"\1{prefix}", drawing.html or "")
                holder = LexborHTMLParser(
                    f'<svg width=0 height=0 style="position:absolute"><defs>{shapes}</defs></svg>'
                )
                tree.body.insert_child(holder.css("svg")[0])
        use.attrs[name] = f"#{prefixes[url]}{shape}"
