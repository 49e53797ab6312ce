"""One offer out of all that a page's sources make."""

from dataclasses import replace
from decimal import Decimal

from pigcrawl.extract.shop.claims import Claim, Offer
from pigcrawl.extract.shop.prices import LIKELY, SURE, Shown

_GONE = ("OutOfStock", "SoldOut", "Discontinued")


def choose_offer(claims: list[Claim], shown: list[Shown], url: str) -> tuple[str, Offer] | None:
    """The source and the offer of the current price, with one amount. None if no source has a price.

    The first source with a price has it, unless the page shows that price only as a former one, or shows it with the
    decimal point elsewhere.
    """
    scores = {each.amount: each.score for each in reversed(shown) if not each.is_former}
    former = {each.amount for each in shown if each.is_former} - scores.keys()
    best = shown[0] if shown and shown[0].score >= SURE and not shown[0].is_former else None
    offers = [(claim.source, _likeliest(claim, scores, url)) for claim in claims if claim.has_price]
    if not offers:
        return None
    source, offer = offers[0]
    [amount] = offer.amounts
    if best and amount not in scores and _is_corrected_by(amount, best.amount, amount in former):
        source = next((other for other, each in offers if each.amounts == [best.amount]), "page")
        offer = replace(offer, amounts=[best.amount])
    return source, offer


def _is_corrected_by(amount: Decimal, shown: Decimal, is_former: bool) -> bool:
    return (is_former and shown < amount) or amount == 100 * shown or shown == 1000 * amount


def _likeliest(claim: Claim, scores: dict[Decimal, float], url: str) -> Offer:
    """The variant that the address asks for, else the one whose price is shown, else the first that is in stock."""

    def rank(candidate: tuple[Offer, Decimal]) -> tuple[bool, float, bool]:
        offer, amount = candidate
        return _is_asked_for(offer, url), max(scores.get(amount, 0), LIKELY - 1), offer.availability not in _GONE

    offer, amount = max(((offer, amount) for offer in claim.offers for amount in offer.amounts), key=rank)
    return replace(offer, amounts=[amount])


def _is_asked_for(offer: Offer, url: str) -> bool:
    return "?" in url and offer.url == url


def availability_of(claim: Claim, url: str) -> str:
    """That of the variant that the address asks for. Otherwise a product can be had if any of its variants can."""
    offers = [offer for offer in claim.offers if _is_asked_for(offer, url)] or claim.offers
    stated = [offer.availability for offer in offers if offer.availability]
    return min(stated, key=lambda word: (word != "InStock", word in _GONE), default="")
