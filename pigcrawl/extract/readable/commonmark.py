"""Writes a tidied tree as CommonMark with GitHub's tables.

markdownify has the rules for most elements. They are applied to our own tree, since the BeautifulSoup tree that it
walks costs more than all the other steps together. Its tables lose spanning cells, so those and lists are ours.
"""

import re
import textwrap
from functools import cache
from typing import Any

from pigcrawl.extract.html.tables import grid
from pigcrawl.extract.readable.numbering import labels
from pigcrawl.extract.readable.tidying import HEADINGS, LINES, MARKS, Element, runs

# A text without any of these needs no escapes.
_SPECIAL = re.compile(r"[]\\&<`[>~=+|*_#]|!$|(?<!\S)-|[0-9][.)](?!\S)")
_ASTERISKS = {"strong": "**", "em": "*", "del": "~~"}
_NOWHERE: frozenset[str] = frozenset()


def written(root: Element) -> str:
    return "\n\n".join(_blocks(root))


def escaped(text: str) -> str:
    if not _SPECIAL.search(text):
        return text
    text = _rules().escape(text, _NOWHERE)
    # An exclamation mark before a link would turn the link into an image.
    return f"{text[:-1]}\\!" if text.endswith("!") else text


@cache
def _rules() -> Any:
    from markdownify import MarkdownConverter

    style: dict[str, Any] = {"sub_symbol": "<sub>", "sup_symbol": "<sup>"}
    return MarkdownConverter(heading_style="ATX", escape_misc=True, autolinks=False, **style)


def _blocks(holder: Element) -> list[str]:
    found = (_line(*part) if isinstance(part, tuple) else _block(part) for part in runs(holder))
    return list(filter(None, found))


def _block(block: Element) -> str:
    tag = block.tag
    if tag in HEADINGS:
        return str(_rules().convert_hN(int(tag[1]), block, _line(block.text, block, " "), _NOWHERE)).strip()
    if tag == "pre":
        code = "".join(block.itertext()).strip("\n")
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+|$", code)))
        language = block.get("class", "").removeprefix("language-")
        return f"{_anchors(block)}\n\n{fence}{language}\n{code}\n{fence}".lstrip() if code.strip() else ""
    if tag in LINES:
        said = _line(block.text, block)
        is_label = block.get("class") == "label" and not len(block) and said
        return f"**{said}**" if is_label else said
    if tag == "blockquote":
        return str(_rules().convert_blockquote(block, written(block), _NOWHERE)).strip()
    if tag == "table":
        return _table(block)
    return "---" if tag == "hr" else _list(block)


def _list(holder: Element) -> str:
    """CommonMark has no definition lists, so a term becomes an item, with its definitions within it."""
    items: list[list[str]] = []
    for item in holder:
        parts = [_line(item.text, item)] if item.tag == "dt" else _blocks(item)
        if item.tag == "dd":
            items[-1] += parts
        else:
            items.append(parts)
    is_loose, lines = any(map(_is_loose, items)), []
    for marker, label, parts in zip(*_markers(holder, len(items)), items, strict=True):
        text = label + ("\n\n" if is_loose else "\n").join(filter(None, parts))
        if text or holder.tag == "ol":
            lines.append(marker + textwrap.indent(text, " " * len(marker))[len(marker) :])
    return ("\n\n" if is_loose else "\n").join(lines)


def _markers(holder: Element, count: int) -> tuple[list[str], list[str]]:
    """Each item's marker, and the label that follows it. Markdown can only count upwards in digits."""
    own = labels(holder) or list(map(str, range(1, count + 1)))
    if holder.tag != "ol":
        return ["- "] * count, [""] * count
    if own[0].isdecimal() and own == list(map(str, range(int(own[0]), int(own[0]) + count))):
        return [f"{label}. " for label in own], [""] * count
    return ["- "] * count, [f"{label}\\. " for label in own]


def _is_loose(parts: list[str]) -> bool:
    """Whether an item's parts need empty lines between them. A line and its inner list do not."""
    return len(parts) > 2 or (len(parts) == 2 and ("\n" in parts[0] or not parts[1].startswith(("- ", "1. "))))


def _table(table: Element) -> str:
    """Markdown has no spanning cells, so the places that one covers are empty. The first row is the header."""
    head, *body = [["" if cell is None else _cell(cell) for cell in row] for row in grid(table)]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
    return "\n\n".join(filter(None, [*map(_block, table.iterchildren("caption")), lines]))


def _cell(holder: Element) -> str:
    """A cell is one line, so its blocks are parted by line breaks."""
    lines = []
    for part in [(holder.text, holder)] if holder.tag in LINES else runs(holder):
        if isinstance(part, tuple):
            lines.append(_line(part[0], part[1], "<br>", in_cell=True))
        elif part.tag == "pre":
            lines += [_anchors(part), *(_code(line, in_cell=True) for line in "".join(part.itertext()).splitlines())]
        elif part.tag == "tr":
            lines.append(" ".join(map(_cell, part)))
        else:
            lines.append(_cell(part))
    return "<br>".join(filter(str.strip, lines))


def _line(text: str | None, marks: Element, line_break: str = "\\\n", *, in_cell: bool = False) -> str:
    return _inline(text, marks, line_break, in_cell).strip()


def _inline(text: str | None, marks: Element, line_break: str, in_cell: bool) -> str:
    said = escaped(text) if text else ""
    for mark in marks:
        tag, tail = mark.tag, escaped(mark.tail) if mark.tail else ""
        if tag == "code":
            own = _code_with_its_marks(mark, line_break, in_cell)
            # Two code spans would run into one.
            own = f"<!---->{own}" if said.endswith("`") else own
        elif tag == "span":
            own = _anchor(mark)
        elif tag == "br":
            own = line_break
        elif tag == "img":
            own = _image(mark)
        else:
            own = _inline(mark.text, mark, line_break, in_cell)
            if tag in _ASTERISKS:
                after = tail or ("*" if mark.getnext() is not None and mark.getnext().tag in MARKS else "")
                own = _emphasised(tag, own, said[-1:], after[:1])
            else:
                own = _rules().get_conv_fn_cached(tag)(mark, own, _NOWHERE)
        said += own + tail
    return said


def _emphasised(tag: str, text: str, before: str, after: str) -> str:
    """Asterisks have no effect between a letter and punctuation, or beside other asterisks, so HTML is used there."""
    if not (inner := text.strip()):
        return text
    edges = ((inner[0], before), (inner[-1], after))
    is_stuck = any((not own.isalnum() and beside.isalnum()) or beside in ("*", "~") for own, beside in edges)
    return text.replace(
        inner, f"<{tag}>{inner}</{tag}>" if is_stuck else f"{_ASTERISKS[tag]}{inner}{_ASTERISKS[tag]}", 1
    )


def _code_with_its_marks(code: Element, line_break: str, in_cell: bool) -> str:
    """Markdown shows code literally, so its anchors go before it, and a line break or an image ends it."""
    if not len(code):
        return _code(code.text or "", in_cell)
    said, text = _anchors(code), code.text or ""
    for mark in code:
        if mark.tag != "span":
            said, text = said + _code(text, in_cell) + (line_break if mark.tag == "br" else _image(mark)), ""
        text += mark.tail or ""
    return said + _code(text, in_cell)


def _code(text: str, in_cell: bool) -> str:
    # A bar ends a cell, even within code.
    return str(_rules().convert_code(None, text.replace("|", "\\|") if in_cell else text, _NOWHERE))


def _image(image: Element) -> str:
    return f"![{escaped(image.get('alt', ''))}]({image.get('src')})"


def _anchors(holder: Element) -> str:
    return "".join(map(_anchor, holder.iter("span")))


def _anchor(span: Element) -> str:
    name = re.sub(r"[^\w.:-]", lambda each: f"&#{ord(each[0])};", span.get("id"))
    return f'<a id="{name}"></a>'
