"""Highlighted code, and the changes between two texts. These functions run in a worker process."""

import difflib
import re
from typing import Literal

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_for_filename, get_lexer_for_mimetype
from pygments.util import ClassNotFound

#: A line of a diff: its stretches, each kept, deleted or inserted.
Line = list[tuple[Literal["same", "del", "ins"], str]]


def highlighted(code: str, name: str, mime: str) -> str:
    """Highlight code as HTML, with a `span` for each line. The file's name, or else its type, gives the language."""
    named = find_lexer_class_for_filename(name, code)
    try:
        lexer = named(stripnl=False) if named else get_lexer_for_mimetype(mime, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return highlight(code, lexer, HtmlFormatter(linespans="line", cssclass="code"))


def changes(old: str, new: str) -> list[list[Line]]:
    """Each group of changed lines, with a line before and after it. Empty if the texts are the same."""
    before, after = old.splitlines(), new.splitlines()
    groups = []
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(1):
        pairs = ((before[start:end], after[new_start:new_end]) for _, start, end, new_start, new_end in group)
        groups.append([_by_words("\n".join(taken), "\n".join(put)) for taken, put in pairs])
    return groups


def _by_words(old: str, new: str) -> Line:
    before, after = (re.findall(r"\w+|\W", text) for text in (old, new))
    matcher = difflib.SequenceMatcher(str.isspace, before, after)
    # Texts that share only a few words are easier to read whole.
    if matcher.ratio() < 0.6:
        whole: Line = [("del", old), ("same", "\n" * bool(old and new)), ("ins", new)]
        return [stretch for stretch in whole if stretch[1]]
    line: Line = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        line.append(("same" if kind == "equal" else "del", "".join(before[start:end])))
        line.append(("ins", "" if kind == "equal" else "".join(after[new_start:new_end])))
    return [stretch for stretch in line if stretch[1]]
