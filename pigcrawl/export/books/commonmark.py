"""A tidied `section` as Markdown that CommonMark readers take, with GitHub's tables. This runs in a worker process."""

import re
import textwrap
from pathlib import Path
from typing import Any

from lxml import etree
from markdownify import MarkdownConverter

from pigcrawl.export import names
from pigcrawl.export.books import book, drafting
from pigcrawl.export.plan import Planned, look_up
from pigcrawl.extract import urls
from pigcrawl.items import Type


def converted(xml: bytes) -> str:
    root = book.parse(xml)
    # Code is shown as it stands, so its anchors go before it.
    for anchor in root.xpath(".//*[self::pre or self::code]//span"):
        holder = anchor.xpath("ancestor::*[self::pre or self::code]")[0]
        holder.addprevious(etree.Element("span", id=anchor.get("id")))
        anchor.tag = "plain"
    etree.strip_tags(root, "plain")
    options: dict[str, Any] = {"heading_style": "ATX", "bullets": "-", "escape_misc": True, "table_infer_header": True}
    converter = _Converter(**options, sub_symbol="<sub>", sup_symbol="<sup>", autolinks=False)
    return f"{converter.convert(etree.tostring(root, encoding='unicode', method='html')).strip()}\n"


def of_archived_page(item: Planned, plan: Path) -> bytes:
    """With links to the archive's other Markdown, and to its media."""
    made, own = drafting.draft(item, plan), names.beside(item, "markdown", ".md")
    root = book.parse(made.xml)
    book.put_title(root, made.title or urls.file_name(item.url) or item.url)
    for link in root.iter("a"):
        if target := link.get("file") and look_up(plan, link.get("file")):
            is_page = target.type == Type.PAGE and not target.is_part
            name = names.beside(target, "markdown", ".md") if is_page else target.name
            fragment = book.address(f"#{link.get('fragment')}") if link.get("fragment") else ""
            link.set("href", fragment if fragment and name == own else names.reference(own, name) + fragment)
        else:
            link.set("href", book.address(link.get("href", "")))
    for picture in root.iter("img"):
        shown = picture.get("file") and look_up(plan, picture.get("file"))
        picture.set("src", names.reference(own, shown.name) if shown else book.address(picture.get("src")))
    return converted(etree.tostring(root)).encode()


def escaped(text: str) -> str:
    return str(_Converter(escape_misc=True).escape(text, set()))  # type: ignore[attr-defined]


class _Converter(MarkdownConverter):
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
        """CommonMark has no list of definitions."""
        return f" {text} " if "_inline" in parent_tags else f"\n\n- {text.strip()}\n\n"

    def convert_dd(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f" {text} " if "_inline" in parent_tags else f"\n\n{textwrap.indent(text.strip(), '  ')}\n\n"

    def convert_p(self, el: Any, text: str, parent_tags: set[str]) -> str:
        is_label = "label" in el.get("class", []) and not el.find("strong")
        return str(super().convert_p(el, f"**{text.strip()}**" if is_label else text, parent_tags))  # type: ignore[misc]

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        # A bar ends the cell even within code.
        return str(super().convert_td(el, re.sub(r"(?<!\\)\|", r"\\|", text), parent_tags))  # type: ignore[misc]

    convert_th = convert_td
