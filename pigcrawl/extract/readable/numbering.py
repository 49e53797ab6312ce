"""The labels of a tidied list's items."""

from string import ascii_lowercase

from pigcrawl.extract.readable.tidying import Element

_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix"}
_ROMAN |= {5: "v", 4: "iv", 1: "i"}
_LARGEST_ROMAN = 3999


def labels(holder: Element) -> list[str] | None:
    """What a browser writes before each item of an `ol`. None for any other list, and for one that counts 1, 2, 3."""
    if holder.tag != "ol":
        return None
    step, kind, found = -1 if holder.get("reversed") else 1, holder.get("type", "1"), []
    number = int(holder.get("start", len(holder) if step < 0 else 1))
    for item in holder:
        number = int(item.get("value", number))
        label = _letters(number) if kind in "aA" else _roman(number) if kind in "iI" else ""
        found.append((label.upper() if kind.isupper() else label) or str(number))
        number += step
    return None if all(label == str(number) for number, label in enumerate(found, 1)) else found


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + ascii_lowercase[(number - 1) % 26] if number > 0 else ""


def _roman(number: int) -> str:
    if not 0 < number <= _LARGEST_ROMAN:
        return ""
    value = next(value for value in _ROMAN if value <= number)
    return _ROMAN[value] + _roman(number - value)
