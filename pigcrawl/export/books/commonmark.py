"""Converting a tidied `section` to CommonMark with GitHub's tables. Runs in a worker process."""

import re
import textwrap
from pathlib import Path
from typing import Any

from lxml import etree
from markdownify import MarkdownConverter

from pigcrawl.export.books import book, drafting
from pigcrawl.export.books.markup.headings import put_title
from pigcrawl.export.books.markup.tidying import Element
from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import PlanRow, look_up
from pigcrawl.extract import urls
from pigcrawl.extract.content.readable import MARKDOWN_STYLE
from pigcrawl.items import Type


def converted(xml: bytes) -> str:
    root = book.parse(xml)
    # Markdown shows code literally, so anchors inside code are moved in front of it.
    for anchor in root.xpath(".//*[self::pre or self::code]//span"):
        holder = anchor.xpath("ancestor::*[self::pre or self::code]")[0]
        holder.addprevious(etree.Element("span", id=anchor.get("id")))
        anchor.tag = "plain"
    etree.strip_tags(root, "plain")
    for table in root.iter("table"):
        _square(table)
    converter = _Converter(**MARKDOWN_STYLE, sub_symbol="<sub>", sup_symbol="<sup>", autolinks=False)
    return f"{converter.convert(etree.tostring(root, encoding='unicode', method='html')).strip()}\n"


def of_archived_page(item: PlanRow, plan: Path) -> bytes:
    """A page of an archive as Markdown, with links to the archive's other Markdown files and to its media."""
    made, own = drafting.draft(item, plan), names.beside(item, "markdown", ".md")
    root = book.parse(made.xml)
    put_title(root, made.title, urls.file_name(item.url) or item.url)
    for link in root.iter("a"):
        if target := link.get("file") and look_up(plan, link.get("file")):
            is_page = target.type == Type.PAGE and not target.is_part
            name = names.beside(target, "markdown", ".md") if is_page else target.name
            fragment = book.strict_url(f"#{link.get('fragment')}") if link.get("fragment") else ""
            link.set("href", fragment if fragment and name == own else names.reference(own, name) + fragment)
        else:
            link.set("href", book.strict_url(link.get("href", "")))
    for image in root.iter("img"):
        shown = image.get("file") and look_up(plan, image.get("file"))
        image.set("src", names.reference(own, shown.name) if shown else book.strict_url(image.get("src")))
    return converted(etree.tostring(root)).encode()


def escaped(text: str) -> str:
    return _Converter(escape_misc=True).escape(text, set())


def _square(table: Element) -> None:
    """Pad the table with empty cells. Markdown has no spanning cells, and drops cells beyond the header's width."""
    rows, covered = list(table.iter("tr")), set[tuple[int, int]]()
    for number, row in enumerate(rows):
        cells, row[:] = list(row), []
        for cell in cells:
            while (number, len(row)) in covered:
                etree.SubElement(row, cell.tag)
            down, across = (int(cell.attrib.pop(span, 1)) for span in ("rowspan", "colspan"))
            covered.update((number + y, len(row) + x) for y in range(down) for x in range(across))
            row.append(cell)
    width = max(map(len, rows), default=0)
    for row in rows:
        row.extend([etree.Element(row[0].tag) for _ in range(width - len(row))])


def _marked(el: Any, text: str, parent_tags: set[str], mark: str) -> str:
    """Put `mark` around the text. Between a letter and punctuation asterisks have no effect, so HTML is used there."""
    inner = text.strip()
    if not inner or "_noformat" in parent_tags:
        return text
    before, after = (each.get_text() if each else " " for each in (el.previous_sibling, el.next_sibling))
    edges = ((inner[0], before[-1:] or " "), (inner[-1], after[:1] or " "))
    is_stuck = any(not own.isalnum() and beside.isalnum() for own, beside in edges)
    return text.replace(inner, f"<{el.name}>{inner}</{el.name}>" if is_stuck else f"{mark}{inner}{mark}", 1)


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        # An exclamation mark before a link would turn the link into an image.
        return re.sub("!$", r"\\!", super().escape(text, parent_tags))  # type: ignore[misc]

    def convert_strong(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return _marked(el, text, parent_tags, "**")

    def convert_em(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return _marked(el, text, parent_tags, "*")

    def convert_span(self, el: Any, text: str, parent_tags: set[str]) -> str:
        name = re.sub(r"[^\w.:-]", lambda each: f"&#{ord(each[0])};", el["id"])
        return f'<a id="{name}"></a>'

    def convert_img(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return "" if "_noformat" in parent_tags else f"![{escaped(el['alt'])}]({el['src']})"

    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
        if "_inline" in parent_tags:
            return f" {fence} {' '.join(text.split())} {fence} "
        language = "".join(el.get("class", [])).removeprefix("language-")
        return f"\n\n{fence}{language}\n{text.strip(chr(10))}\n{fence}\n\n"

    def convert_dt(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """CommonMark has no definition lists, so a term becomes a list item."""
        return f" {text} " if "_inline" in parent_tags else f"\n\n- {text.strip()}\n\n" * bool(text.strip())

    def convert_dd(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f" {text} " if "_inline" in parent_tags else f"\n\n{textwrap.indent(text.strip(), '  ')}\n\n"

    def convert_p(self, el: Any, text: str, parent_tags: set[str]) -> str:
        is_label = "label" in el.get("class", []) and not el.find("strong")
        return str(super().convert_p(el, f"**{text.strip()}**" if is_label else text, parent_tags))  # type: ignore[misc]

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        # A `|` ends the cell, even within code.
        return str(super().convert_td(el, re.sub(r"(?<!\\)\|", r"\\|", text), parent_tags))  # type: ignore[misc]

    convert_th = convert_td
