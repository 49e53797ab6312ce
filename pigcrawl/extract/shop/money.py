"""Parses amounts of money, as shops write them in text and in markup."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from pigcrawl.extract.shop import currencies
from pigcrawl.extract.shop.layout import CENTS, SEAM

_NUMBER = re.compile(
    rf"""(?<![\d.,]\d)(?<!\d)(?<!\d[.,])
    (?P<whole>[1-9]\d{{0,2}}(?:,\d\d){{1,2}},\d{{3}}(?!\d)
      | [1-9]\d{{0,2}}(?:(?:{SEAM}?[.,'’]{SEAM}?|\ )\d{{3}}(?!\d)){{1,3}} | \d{{1,9}}(?!\d))
    (?: (?:{SEAM}?[.,][{SEAM}{CENTS}]?|\s[.,]\s?(?=\d\d))(?P<fraction>\d{{1,3}})(?!\d)
      | (?:\s?[.,])?{CENTS}(?P<cents>\d\d)(?!\s?[.,]\s?\d|\s?%)
      | {SEAM}?[.,]{SEAM}?[-–—]{{1,2}} )?""",
    re.X,
)
# As in the French "19€99".
_SYMBOL_AS_POINT = re.compile(
    rf"{SEAM}?(?: (?=.{CENTS}))?([€$£])(?:{CENTS}|(?<=€))(\d\d)(?![\d%]|[.,]\d|[^\S\n]?[€$£])"
)
# Chinese, Japanese and Korean put no space between a symbol and the words around it.
_LETTER = r"[^\W\d_\u2e80-\ud7ff]"
_BEFORE = re.compile(rf"(?:(?<!{_LETTER})|(?=\W))({currencies.SYMBOL})\.?(\s?)\Z")
_AFTER = re.compile(rf"(\s?)({currencies.SYMBOL})(?:(?!{_LETTER})|(?<=\W))")
_LONGEST_SYMBOL = 8
_ONLY_BEFORE = frozenset({"R", "S/", "Fr"})
_ONLY_AFTER = frozenset({"元", "円", "원", "р", "Р", "đ", ":-"})
_PLAIN = re.compile(r"\d{1,12}(?:\.\d{1,20})?")
_THREE_PLACES = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Money(NamedTuple):
    """A number in a page's text that may be an amount of money."""

    amount: Decimal
    #: Empty for a bare number.
    symbol: str
    #: The span in the text, including the symbol.
    start: int
    end: int


def sums(text: str) -> Iterator[Money]:
    """Yield each number in `text`, with the currency symbol that belongs to it."""
    taken = 0
    for number in _NUMBER.finditer(text):
        (start, end), symbol = number.span(), ""
        if start < taken:
            continue
        before = _BEFORE.search(text, max(start - _LONGEST_SYMBOL, taken), start)
        if before and before[1] not in _ONLY_AFTER and (before[2] != "\n" or text[before.start() - 1] == "\n"):
            symbol, start = before[1], before.start()
        fraction = number["fraction"] or number["cents"]
        if not symbol and not fraction and (rest := _SYMBOL_AS_POINT.match(text, end)):
            symbol, fraction, end = rest[1], rest[2], rest.end()
        elif (after := _AFTER.match(text, end)) and _closes(text, number, after, has_symbol=bool(symbol)):
            # In "$5 CAD", the longer symbol says more.
            symbol, end = max(symbol, after[2], key=len), after.end()
        taken = end
        yield Money(_amount(number["whole"], fraction, symbol), symbol, start, end)


def _closes(text: str, number: re.Match[str], after: re.Match[str], has_symbol: bool) -> bool:
    """Whether a symbol belongs to the number before it, and not to the next."""
    if after[2] in _ONLY_BEFORE or (after[1] == "\n" and text[after.end() : after.end() + 1] != "\n"):
        return False
    following = re.match(r"([^\S\n]?)\d[\d.,]*", text[after.end() : after.end() + 16])
    if not following:
        return True
    if has_symbol:
        return False
    if _AFTER.match(text, after.end() + following.end()) or after[2] in _ONLY_AFTER:
        return True
    return bool(following[1] and (number["fraction"] or number["cents"] or not after[1]))


def _amount(whole: str, fraction: str | None, symbol: str) -> Decimal:
    if not fraction and _THREE_PLACES.fullmatch(whole) and currencies.declared(symbol) in currencies.THREE_PLACES:
        return Decimal(whole.replace(",", "."))
    return Decimal(re.sub(r"\D", "", whole) + f".{fraction or 0}")


def possible_amounts(written: str, currency: str = "") -> list[Decimal]:
    """The amounts that a markup's price field may mean, the likeliest first. Empty for zero, which means no price.

    By the standard "1.299" is little more than one, but most shops that write it mean over a thousand.
    """
    written = written.strip()[:100]
    if _THREE_PLACES.fullmatch(written):
        both = [Decimal(re.sub("[.,]", "", written)), Decimal(written.replace(",", "."))]
        is_decimal = currency in currencies.THREE_PLACES or (currency in currencies.DECIMAL_POINT and "." in written)
        return both[::-1] if is_decimal else both
    if _PLAIN.fullmatch(written):
        amount: Decimal | None = round(Decimal(written), 4)
    else:
        # Microdata has a space where the page has a tag, as before raised cents.
        joined = re.sub(r"^(\D*\d[\d.,]*)(?<![.,]\d\d)(?<=\d) (?:[€$£] )?(\d\d)(?=\D*$)", rf"\1{CENTS}\2", written)
        found = list(sums(joined))
        priced = next((each for each in found if each.symbol), None)
        amount = priced.amount if priced else found[0].amount if found else None
    return [amount] if amount and not written.startswith("-") else []


def symbol_in(written: str) -> str:
    return next((each.symbol for each in sums(written[:100]) if each.symbol), "")


def plain(amount: Decimal) -> str:
    """Format an amount with two decimal places, or more if needed. Equal amounts give equal strings."""
    whole, _, fraction = f"{amount:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
