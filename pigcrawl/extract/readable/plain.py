"""Writes a tidied tree as plain text, with a line for each block and a tab between a row's cells.

Text that is struck out is left out, since nothing would show that it no longer holds.
"""

import re

from pigcrawl.extract.html.tables import grid
from pigcrawl.extract.readable.numbering import labels
from pigcrawl.extract.readable.tidying import HEADINGS, LINES, PLAYER, RUBY, Element, runs, words

# Raised text that is read as it is written: an ordinal's ending, a trade mark, a note in brackets.
_NOT_AN_EXPONENT = re.compile(r"st|nd|rd|th|[eè]re?s?|[eè]me|[eoa]|TM|SM|\W*|\[.*\]")
_PRICE = re.compile(r"[$£€] ?[\d,]+$")
_SOFT_HYPHEN = "\xad"


def main_text(root: Element, title: str = "") -> str:
    """The running text, without a headline that only repeats an article's `title`.

    Captions are left out with their pictures, unless they are much of what the page says.
    """
    headline = next(root.iter(*HEADINGS), None) if title and len(root) > 1 else None
    is_title = headline is not None and words(headline) in title
    blocks = [(lines(block), _is_caption(block)) for block in root if not (is_title and block is headline)]
    said, captions = (
        sum(len(line) for own, kind in blocks if kind == is_it for line in own) for is_it in (False, True)
    )
    return "\n".join(line for own, is_caption in blocks if not (is_caption and 2 * captions < said) for line in own)


def lines(block: Element) -> list[str]:
    """The text of each of the block's paragraphs, items and rows. A listing of code is one text."""
    if block.tag == "table":
        rows = ("\t".join("" if cell is None else _cell(cell) for cell in row).rstrip() for row in grid(block))
        return [*(line for each in block.iterchildren("caption") for line in lines(each)), *filter(None, rows)]
    if block.tag in LINES:
        said = _inline(block.text, block)
        return [said.strip("\n") if block.tag == "pre" else said.strip()] if said.strip() else []
    if numbers := labels(block):
        items = (lines(item) or [""] for item in block)
        return [
            line for label, (first, *rest) in zip(numbers, items, strict=True) for line in (f"{label}. {first}", *rest)
        ]
    parts = ([_inline(*part).strip()] if isinstance(part, tuple) else lines(part) for part in runs(block))
    return [line for part in parts for line in part if line]


def _cell(cell: Element) -> str:
    return " ".join(" ".join(lines(cell) or [image.get("alt", "") for image in cell.iter("img")]).split())


def _is_caption(block: Element) -> bool:
    if block.get("class") != "caption" or (before := block.getprevious()) is None:
        return False
    return before.find(".//img") is not None or before.get("class") == "caption"


def _inline(text: str | None, marks: Element) -> str:
    said = (text or "").replace(_SOFT_HYPHEN, "")
    for mark in marks:
        tag, tail = mark.tag, (mark.tail or "").replace(_SOFT_HYPHEN, "")
        own = _inline(mark.text, mark)
        if tag == "br":
            own = "\n"
        elif tag == "img":
            own = mark.get("alt") if mark.get("class") == "formula" else " " * (said[-1:] + tail[:1]).isalnum()
        elif tag == "del" or mark.get("class") in (PLAYER, RUBY):
            own, tail = "", tail.lstrip() if said.endswith(" ") else tail
        elif tag == "sup" and own.isdecimal() and tail.strip() in ("⁄", "/") and mark.getnext() is not None:
            own = " " * said[-1:].isdecimal() + own
        elif tag == "sup" and re.fullmatch(r"\d\d", own) and _PRICE.search(said[-20:]):
            own = f".{own}"
        elif tag == "sup" and not _NOT_AN_EXPONENT.fullmatch(own):
            is_note = next(mark.iterancestors("a"), None) is not None
            own = (f"[{own}]" if own.isalnum() else own) if is_note else _shifted("^", own)
        elif tag == "sub" and said[-1:].isdigit() and own[:1].isdigit():
            own = _shifted("_", own)
        said += own + tail
    return said


def _shifted(sign: str, said: str) -> str:
    return sign + (said if re.fullmatch(r"[-−+]?[\w.,]+|\(.*\)", said) else f"({said})")
