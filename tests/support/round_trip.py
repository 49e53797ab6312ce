"""Renders a page's Markdown back to HTML, and compares it with the content of the page itself."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.boilerplate import repetition
from pigcrawl.extract.html import text
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.readable import reading

SITE = "http://manual.test/"


class Manual(NamedTuple):
    """One of Debian's manuals, with selectors for its content and for the boilerplate within that."""

    package: str
    folder: Path
    content: str
    boilerplate: str

    def pages(self):
        return sorted(self.folder.rglob("*.html"))


MANUALS = {
    "PostgreSQL": Manual(
        "postgresql-doc-15", Path("/usr/share/doc/postgresql-doc-15/html"), "body", ".navheader, .navfooter"
    ),
    "Python": Manual("python3.11-doc", Path("/usr/share/doc/python3.11/html"), "[role=main]", ".headerlink"),
    "SQLite": Manual(
        "sqlite3-doc",
        Path("/usr/share/doc/sqlite3"),
        "body",
        "body > .nosearch:has(.mainmenu), p:has(#mtimelink), button",
    ),
    "GIMP": Manual("gimp-help-en", Path("/usr/share/gimp/2.0/help/en"), "body", ".navheader, .navfooter"),
}
_BREAKS = ", ".join([*text.BLOCKS, "td", "th", "sup", "sub"])
_RENDERER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def compared(manual, step=1):
    """For words, cells, links and pictures: how many every `step`th page has, and a Counter of those that each lost."""
    pages = manual.pages()
    some = pages[:: max(1, len(pages) // repetition.SAMPLE)]
    repeated = repetition.Sample(read_page(path.read_bytes(), SITE).text for path in some).repeated
    totals, lost = Counter(), {}
    for path in pages[::step]:
        url, body = SITE + path.relative_to(manual.folder).as_posix(), path.read_bytes()
        source = LexborHTMLParser(text.decode(body, "text/html; charset=utf-8")[1])
        for node in source.css(f"script, style, svg, select, noscript, {manual.boilerplate}"):
            node.decompose(recursive=False)
        markdown = reading.read(body, url, "text/html; charset=utf-8", repeated).markdown
        wanted = _parts(source.css_first(manual.content) or source.body, url)
        found = _parts(LexborHTMLParser(_RENDERER.render(markdown)).body, url)
        for kind, counts in wanted.items():
            totals[kind] += counts.total()
            lost[kind, url] = counts - found[kind]
        lost["added words", url] = found["words"] - wanted["words"]
    return totals, lost


def share_kept(totals, lost, kind):
    return 1 - sum(each.total() for (own, _), each in lost.items() if own == kind) / max(1, totals[kind])


def _parts(root, url):
    def targets(selector, name):
        shown = (node for node in root.css(selector) if node.tag == "img" or node.text().strip() or node.css("img"))
        found = (unquote(urljoin(url, node.attrs[name].strip())).removesuffix("#") for node in shown)
        return Counter({each.rstrip("/").lower() for each in found if each.startswith(("http", "mailto"))})

    links, pictures = targets("a[href]", "href"), targets("img[src]", "src")
    for node in root.css(_BREAKS):
        node.insert_before(" ")
        node.insert_after(" ")
    cells = Counter(cell for table in root.css("table") for cell in _cells(table))
    return {"words": Counter(_words(root)), "cells": cells, "links": links, "pictures": pictures}


def _words(node):
    return re.findall(r"\w+", node.text())


def _cells(table):
    """Yield the column and the words of each cell, if the table has a header or several rows and columns."""
    rows = [row for group in table.iter() for row in group.iter() if row.tag == "tr"]
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]
    is_nested = any(each.tag == "table" for each in _ancestors(table))
    has_head = any(len(row) > 1 and all(cell.tag == "th" for cell in row) for row in rows)
    if is_nested or not (has_head or (len(rows) > 3 and max(map(len, rows)) > 1 and len(table.css("table")) == 1)):
        return
    taken = set()
    for y, row in enumerate(rows):
        x = 0
        for cell in row:
            while (x, y) in taken:
                x += 1
            down, across = (int(cell.attrs.get(name) or 1) for name in ("rowspan", "colspan"))
            taken |= {(x + i, y + j) for i in range(across) for j in range(down)}
            if words := _words(cell):
                yield x, " ".join(words)


def _ancestors(node):
    while node := node.parent:
        yield node
