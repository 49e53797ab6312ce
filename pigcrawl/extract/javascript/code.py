"""Tells a script's code from its strings, comments and regular expressions, in one pass and without parsing it."""

import re
from typing import NamedTuple

#: A pattern for a string literal in `Code.text`. Its group is what `Code.string` takes.
STRING = r'"(\d+)"'

# Each token matches even if it has no end, so that no stretch of the source is read twice.
_TOKENS = r""""(?:[^"\\\n]++|\\\r?.)*+"?|'(?:[^'\\\n]++|\\\r?.)*+'?|//[^\n]*+|<!--[^\n]*+|/\*.*?(?:\*/|\Z)|/|`"""
_TOKEN, _TOKEN_OR_BRACE = re.compile(_TOKENS, re.S), re.compile(_TOKENS + r"|\{|\}", re.S)
_REGEX = re.compile(r"(?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\]?)*+/?")
_TEMPLATE = re.compile(r"((?:[^`\\$]++|\\.|\$(?!\{))*+)(`|\$\{)?", re.S)
_KEYWORD = re.compile(r"(?<![\w$.])(?:return|typeof|case|in|of|do|else|void|throw|yield|await|default|delete)$")
_CONDITION = re.compile(r"(?<![\w$.])(?:if|while|for)\s*$")
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|(.))", re.S)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}
# How many characters before a slash are looked at, to tell a division from a regular expression.
_BEFORE = 200


class Code(NamedTuple):
    """A script without comments and regular expressions, in which each string literal is only its number, in quotes."""

    text: str
    #: As written, without their quotes. A template with a substitution is not among them.
    literals: list[str]

    def string(self, number: str) -> str:
        return _ESCAPE.sub(_unescaped, self.literals[int(number)])

    def restored(self, part: str) -> str:
        """A part of `text` with the start of each string put back."""
        return re.sub(STRING, lambda found: f'"{self.literals[int(found[1])][:_BEFORE]}"', part)


def read(source: str) -> Code:
    """Any text gives a result, in time that is linear in its length."""
    parts, literals = list[str](), list[str]()
    # For each `${` that is open, how many braces are open within it.
    braces: list[int] = []
    position = 0
    while found := (_TOKEN_OR_BRACE if braces else _TOKEN).search(source, position):
        parts.append(source[position : found.start()])
        token, position, literal = found[0], found.end(), None
        if token[0] in "\"'":
            literal, token = token[1:-1] if token[1:].endswith(token[0]) else None, "``"
        elif token == "/":
            if _starts_regex(parts) and (regex := _REGEX.match(source, position)):
                position, token = regex.end(), "``"
        elif token == "`" or (token == "}" and not braces[-1]):
            template = _TEMPLATE.match(source, position)
            assert template
            position, goes_on = template.end(), template[2] == "${"
            if token == "}":
                braces.pop()
            elif template[2] == "`":
                literal = template[1]
            braces += [0] * goes_on
            token = "`+" if goes_on else "`"
        elif token in "{}":
            braces[-1] += 1 if token == "{" else -1
        else:
            # Comments in a row leave one space between them, so that the code before a slash is always near.
            token = " "
            while parts and not parts[-1].strip():
                parts.pop()
        if literal is not None:
            token = f'"{len(literals)}"'
            literals.append(literal)
        parts.append(token)
    return Code("".join(parts) + source[position:], literals)


def _starts_regex(parts: list[str]) -> bool:
    """Whether a slash after these parts of code is where a value is due."""
    before = parts[-1].rstrip()[-_BEFORE:]
    if not before or before[-1] == ")":
        before = "".join(part[-_BEFORE:] for part in parts[-20:]).rstrip()[-_BEFORE:]
    if before.endswith(")"):
        depth = 0
        for index in reversed(range(len(before))):
            depth += (before[index] == ")") - (before[index] == "(")
            if not depth:
                return bool(_CONDITION.search(before, max(0, index - 10), index))
        return False
    if before[-1:].isalnum():
        return bool(_KEYWORD.search(before, max(0, len(before) - 7)))
    return not before.endswith(("]", '"', "`", "_", "$", ".", "++", "--"))


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3]:
        return _CONTROLS.get(escape[3], escape[3])
    # No URL can have half of a surrogate pair.
    return chr(int(escape[1] or escape[2], 16)).encode(errors="replace").decode()
