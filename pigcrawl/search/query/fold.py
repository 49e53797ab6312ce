"""Folding text, so that case, accents and scripts without spaces make no difference to a search.

ASCII is left to `passages.py`, which lower-cases it and splits on its punctuation. That treats every other character
as a letter, so other non-letters are turned into spaces here.
"""

import re
import unicodedata
from collections.abc import Callable

#: A regular expression for one character of a token, in folded text that is also in lower case.
LETTER = r"[^\x00-/:-`{-\x7f]"

# With `+` in place of the repeated class, this pattern runs at a third of the speed.
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
# Scripts without spaces, or with attached particles. Each character is a token, and a word is a phrase of tokens.
_UNSPACED = (
    *("CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO"),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
)
# Letters that Unicode does not decompose, the Arabic stretching stroke, and the Turkish dotless i.
_RESPELLED = {"æ": "ae", "œ": "oe", "ð": "d", "þ": "th", "ı": "i", "ى": "ي", "ـ": ""}
# Names whose signs are all that tells them from another. The signs are indexed as a letter that is rare in text.
_SIGNED = re.compile(r"(?:\+\+(?<=[cCgGdD]\+\+)|#(?<=[cCfFjJ]#))(?![A-Za-z+#])")
_SIGNED_NAME = re.compile(r"(?<![\w+#/&])(?:(?:c|g|clang|notepad)\+\+|[cfj]#)\Z", re.I)
_AS_LETTERS, _AS_SIGNS = str.maketrans("+#", "ǂǁ"), str.maketrans({"ǂ": "++", "ǁ": "#"})
_DECORATED = re.compile(r"(.+ LETTER .+?) WITH .+")


class _Table(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        self[code] = self._convert(chr(code))
        return self[code]


def _set_apart(character: str) -> str:
    """Separate a symbol from its word. This runs before NFKC, which would attach ™ and ² as letters and digits."""
    category = unicodedata.category(character)
    if category == "Cf":
        return " " if character == "\u200b" else ""
    if category == "No":
        return f" {character} "
    return character if category[0] in "LMN" or _is_pictograph(character) else " "


def _divide(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if _is_pictograph(character) or unicodedata.name(character, "").startswith(_UNSPACED):
        return f" {character} "
    if category[0] not in "LMN" or character == "ʼ":
        return " "
    return character


def _fold_character(character: str) -> str:
    if (divided := _divide(character)) != character:
        return divided
    parts = unicodedata.normalize("NFD", character.casefold())
    return "".join(_undecorated(part) for part in parts if not _is_accent(part))


def _is_pictograph(character: str) -> bool:
    return character >= "\u2600" and unicodedata.category(character) == "So" and character != "\ufffd"


def _is_accent(mark: str) -> bool:
    """True for accents and the optional points of Hebrew and Arabic, but not for the vowel signs of Indic scripts."""
    kind = unicodedata.combining(mark)
    return kind in (1, 7) or 10 <= kind <= 36 or kind >= 200 or "VARIATION SELECTOR" in unicodedata.name(mark, "")


def _undecorated(letter: str) -> str:
    """The base letter, found by its Unicode name, which says for example that ø is an o "with stroke"."""
    if named := _DECORATED.fullmatch(unicodedata.name(letter, "")):
        try:
            return unicodedata.lookup(named[1]).casefold()
        except KeyError:
            return letter
    return _RESPELLED.get(letter, letter)


_SYMBOLS, _DIVISIONS, _LETTERS = _Table(_set_apart), _Table(_divide), _Table(_fold_character)


def _fold_run(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", run[0].translate(_SYMBOLS)).translate(_LETTERS)


def keep_signs(text: str) -> str:
    """Make `C++` and `C#` words of their own. The text keeps its length."""

    def kept(signs: re.Match[str]) -> str:
        is_name = _SIGNED_NAME.search(text, max(0, signs.end() - 9), signs.end())
        return signs[0].translate(_AS_LETTERS)[0].ljust(len(signs[0])) if is_name else signs[0]

    return _SIGNED.sub(kept, text) if "++" in text or "#" in text else text


def with_signs(token: str) -> str:
    return token.translate(_AS_SIGNS)


def without_signs(text: str) -> str:
    """Replace non-ASCII quotation marks, dashes and the like with spaces."""
    return text if text.isascii() else _NOT_ASCII.sub(_without_signs, text)


def _without_signs(run: re.Match[str]) -> str:
    return " " if len(found := run[0]) < 4 and found.translate(_SYMBOLS).isspace() else found


def fold(text: str) -> str:
    """`text` as it is indexed. Its line breaks stay."""
    text = keep_signs(text)
    return text if text.isascii() else _NOT_ASCII.sub(_fold_run, text)


def words(text: str) -> list[tuple[str, str]]:
    """Each token of `text` in lower case, as a pair: as it is written, which a stemmer needs, and folded."""
    written = unicodedata.normalize("NFKC", keep_signs(text).translate(_SYMBOLS)).translate(_DIVISIONS).lower().split()
    return [(word, folded) for word in written if (folded := fold(word).strip())]
