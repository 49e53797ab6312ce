"""Scores the amounts that a page shows, to find its product's price."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from pigcrawl.extract.shop import phrases
from pigcrawl.extract.shop.layout import Box
from pigcrawl.extract.shop.money import Money
from pigcrawl.extract.shop.view import View, is_named_price

#: The lowest scores at which an amount may be the price, and very likely is the price.
LIKELY, SURE = 2.5, 5.0
_CURRENT = re.compile(
    r"current|final|\bsale|\bsell|special|\bnow\b|(?:\b|price)new|\bour|actual|offer|\bmain|promo|reduced"
)
_FORMER = re.compile(
    r"(?:\b|price)old|\bwas\b|regular|original|\borigin\b|\blist ?price|compare|\brrp|msrp|\bmrp|\buvp|before|previous"
    r"|retail|market"
)
_NOT_A_PRICE = re.compile(
    r"ship|deliver|instal+ment|financ|monthly|cuota|parcel|\bsav(?:e|ings?)\b|coupon|voucher|\bpoints?\b|reward"
    r"|warranty|insurance|subtotal|\bfees?\b|\beco\b|per unit|filter|\bcount\b"
)
_SECONDARY = re.compile(r"\bunit price|price unit|total")
_NET = re.compile(r"\b(?:ex|excl|excluding|without|no) ?(?:tax|vat)|\bnet(?:to)?\b")
_DIGIT_OF_SUM = re.compile(r"\d(?![\d ]*%)")
_FONT_SIZE = re.compile(r"font(?:-size)?:[^;\d]{0,20}(\d\d)[.\d]*p[xt]")
_RANGE = ("-", "–", "—", "~", "to")
_CONTEXT = 40
_LABEL = 25
_SOON = 800


@dataclass(slots=True)
class Price:
    """An amount that the page shows, with a score for how likely it is the product's price."""

    amount: Decimal
    symbol: str
    #: The offset in the page's text.
    start: int
    score: float
    #: Struck out, or called the former price.
    is_former: bool
    #: Called the regular price, which it may be with or without a sale.
    is_regular: bool
    #: A saving, a fee, a unit price or the like.
    is_secondary: bool
    #: Said to be without tax.
    is_net: bool
    #: Not part of a sentence.
    is_apart: bool

    @property
    def is_plain(self) -> bool:
        return not (self.is_former or self.is_regular or self.is_secondary)


def shown_prices(view: View) -> list[Price]:
    """Each amount above zero that is not in a menu or another product's tile, the likeliest to be the price first."""
    own = [(found, box) for found, box in view.sums if found.amount and view.is_own(box)]
    shown = [_weigh(view, found, box) for found, box in own]
    for (first, one), (second, other) in pairwise(zip((found for found, _ in own), shown, strict=True)):
        lower, higher = sorted((one, other), key=lambda each: each.amount)
        gap = second.start - first.end
        if gap > 2 * _CONTEXT or lower.amount == higher.amount or lower.is_former or lower.is_secondary:
            continue
        # A "regular" price is the former one only if a lower price is beside it. Of two adjacent prices, the higher is
        # the former one whatever it is called, since a stylesheet may be all that strikes it out.
        if higher.is_regular or (gap < 2 and 5 * lower.amount > higher.amount and lower.score > higher.score - 1.5):
            higher.is_former = higher.is_former or higher.is_regular
            higher.score -= 2
        elif higher is other and view.layout.text[first.end : second.start].strip() in _RANGE:
            lower.symbol = lower.symbol or higher.symbol
            lower.score, higher.score = max(lower.score, higher.score), higher.score - 1
    following = (each for (found, _), each in zip(own, shown, strict=True) if view.follows_heading(found.start, _SOON))
    if first_after := next((each for each in following if each.score >= LIKELY and each.is_plain), None):
        first_after.score += 1
    return sorted(shown, key=lambda each: -each.score)


def _weigh(view: View, found: Money, box: Box) -> Price:
    before, after, line = _context(view.layout.text, found)
    # The class names of a large element say nothing about this amount.
    close = [each for each in box.lineage(4) if each.end - each.start < 120 and not view.holds_heading(each)]
    names = " ".join(each.names for each in close)
    nearest = next((each.names for each in close if _FORMER.search(each.names) or _CURRENT.search(each.names)), "")
    is_former = box.is_struck or bool(phrases.FORMER.search(before))
    is_regular = bool(_FORMER.search(nearest) or phrases.REGULAR.search(before))
    # An amount in a sentence is seldom the price, but a price in its own element may have small print beside it.
    is_tag = any(is_named_price(each) and each.end - each.start < found.end - found.start + 8 for each in close)
    # So may a price that starts its line, whatever its element is called.
    is_apart = is_tag or line <= 40 or (view.layout.text[found.start - 1] == "\n" and box.end - found.end < 3)
    is_net = bool(_NET.search(names)) or _is_called_net(before, after)
    distance, to_button = view.distance(found.start), view.button_distance(found.start)
    evidence = (
        (2.0, any(map(is_named_price, close))),
        (1.0, phrases.PRICE_LABEL.search(before) and not is_former),
        (0.7, _CURRENT.search(nearest) and not is_regular),
        (1.0, any(map(_is_large, close[:2]))),
        (1.0, to_button is not None and to_button < 300),
        (-1.0, not found.symbol),
        (-1.5, not is_apart),
        (-2.0, line > 100 and not is_apart),
        (-3.0, is_former),
        (-5.0, box.is_struck),
    )
    against = (
        (-2.5, view.is_hidden(box)),
        (-3.0, box.link and not view.holds_heading(box.link)),
        (-3.0, _NOT_A_PRICE.search(names)),
        (-4.0, phrases.NOT_A_PRICE_BEFORE.search(before) or phrases.NOT_A_PRICE_AFTER.match(after)),
        (-1.5, phrases.PER_UNIT.match(after)),
        (-1.5, _SECONDARY.search(names) or is_net),
    )
    nearness = 2.0 if distance is None else 4.5 - 0.8 * math.log2(1 + distance / 100)
    # The box with the price and the first button may be a column of its own, far from the heading in the text.
    if view.buttons and abs(view.buttons[0].start - found.start) < 300:
        nearness = max(nearness, 2.0)
    score = nearness + sum(weight for weight, holds in (*evidence, *against) if holds)
    is_secondary = any(holds for _, holds in against)
    is_apart = is_apart and not (before and after.strip() == ".")
    return Price(found.amount, found.symbol, found.start, score, is_former, is_regular, is_secondary, is_net, is_apart)


def _is_called_net(before: str, after: str) -> bool:
    # A tax label between two amounts belongs to the second only if the first also has such a label before it.
    label = phrases.TAX.search(before)
    leads = label and not _DIGIT_OF_SUM.search(before, 0, label.start())
    return bool(phrases.WITHOUT_TAX.search(_DIGIT_OF_SUM.split(before)[-1][-_LABEL:] if leads else after[:14]))


def _context(text: str, found: Money) -> tuple[str, str, int]:
    """The words before and after an amount, in lower case, and how long the rest of its line is."""
    above, _, before = text[max(found.start - 3 * _CONTEXT, 0) : found.start].rpartition("\n")
    after = text[found.end : found.end + 3 * _CONTEXT].partition("\n")[0]
    line = len(before) + len(after)
    label = above.rpartition("\n")[2]
    # A label often has a cell or a block to itself.
    if not before and len(label) < _LABEL and (label.endswith((":", "：")) or phrases.FORMER.match(label.lower())):
        before = f"{label} "
    return re.sub(r"\s", " ", before[-_CONTEXT:]).lower(), re.sub(r"\s", " ", after[:_CONTEXT]).lower(), line


def _is_large(box: Box) -> bool:
    size = _FONT_SIZE.search(box.node.attrs.sget("style"))
    return box.tag in ("h2", "h3", "big", "ins") or bool(size and int(size[1]) >= 18)
