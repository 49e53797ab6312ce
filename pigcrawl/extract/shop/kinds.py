"""Whether a page is a product, a category, an article or something else."""

import re
from typing import Literal

from pigcrawl.extract import structured
from pigcrawl.extract.shop import phrases, visible
from pigcrawl.extract.shop.claims import Claim
from pigcrawl.extract.shop.prices import LIKELY, SURE, Shown
from pigcrawl.extract.shop.schema import Marked
from pigcrawl.extract.shop.view import View
from pigcrawl.extract.structured import Thing

Kind = Literal["product", "category", "article", "other"]

# The classes that WooCommerce, Magento, Shopify themes, PrestaShop, OpenCart and Shopware give the body.
_PRODUCT_BODY = re.compile(
    r"single product|catalog product view|template product\b|\bpage product\b|product product \d*|is ctl (?:detail|product)"
)
_CATEGORY_BODY = re.compile(
    r"post type archive product|tax product (?:cat|tag|brand)|catalog category view|template collection"
    r"|\bpage category\b|^product category|is ctl listing"
)
_PRODUCT_ADDRESS = re.compile(
    r"(?i)/(?:products?|produ[ck]?t[oe]?s?|produits?|prodott[oi]|items?|itm|dp|pd?|goods|deal)/[^/?]"
    r"|[?&](?:products?_?id|pid|sku|item_?id)=|[-/_]p-?\d{4,}"
)
_CATEGORY_ADDRESS = re.compile(r"(?i)/(?:[\w-]*[ck]ategor\w+|collections?|c)/(?!.*products?/)")
_ARTICLE_ADDRESS = re.compile(r"(?i)/(?:blogs?|news|articles?|magazine?|journal|stories|posts?|20\d\d/\d\d?)/[^/?]")
_ARTICLE_TYPE = re.compile(r"(?i)\w*Article|\w*Posting|Recipe|HowTo|Report")
_SORTING = 'select:is([name*=sort i], [name*=orderby i], [id*=sort i], [class*=sort i]), [class*="pagination" i]'
_PARAGRAPH = 150
_LEAST_PROSE = 1200


def kind_of(view: View, things: list[Thing], marked: Marked, social: Claim, seen: Claim, shown: list[Shown]) -> Kind:
    """`social` is what Open Graph says, and `seen` what the page shows."""
    body = view.layout.boxes[0].names if view.layout.boxes else ""
    social_type = view.meta("og:type").lower().removeprefix("og:")
    score = shown[0].score if shown else 0
    tiles = len({tile.target for tile in view.tiles if not view.is_marginal(tile)})
    can_buy = any(view.is_near(box, 4000) for box in view.buttons)
    is_written = any(_ARTICLE_TYPE.fullmatch(name) for thing in _subjects(things) for name in thing["@type"])
    prose = sum(len(line) for line in view.layout.text.split("\n") if len(line) > _PARAGRAPH)
    says_article = is_written or social_type == "article" or "single post" in body
    is_listing = max(tiles, marked.others) >= 3 and score < SURE and not can_buy

    if _CATEGORY_BODY.search(body) and not _PRODUCT_BODY.search(body):
        return "category"
    if phrases.CART.fullmatch(view.heading.lower()):
        return "other"
    if any(claim.has_price for claim in marked.claims):
        is_pose = is_listing and (marked.is_vague or not marked.fits)
        # A review marks up what it reviews, and a post what it advertises.
        is_mention = is_written and prose > _LEAST_PROSE and not (marked.fits and (can_buy or score >= SURE))
        if not is_pose and not is_mention:
            return "product"
    signs = (
        (3, _PRODUCT_BODY.search(body) or view.tree.css_first("div.type-product .product_title")),
        (2, social_type in ("product", "product.item")),
        (2, social.has_price),
        (2, marked.fits and not marked.is_vague),
        (1, score >= LIKELY),
        (1, score >= SURE),
        (1, score >= SURE + 1 and not tiles),
        (2, can_buy),
        (1, seen.sku),
        (1, seen.brand),
        (1, visible.stated_stock(view)),
        (1, _PRODUCT_ADDRESS.search(view.url)),
        (-1, _CATEGORY_ADDRESS.search(view.url)),
        (-1, is_listing and not seen.sku),
        (-1, marked.others >= 3 and not marked.fits),
        (-2, is_written),
        (-1, says_article and prose > _LEAST_PROSE),
    )
    if sum(weight for weight, holds in signs if holds) >= 3:
        return "product"
    if is_written and prose > _LEAST_PROSE:
        return "article"
    is_collection = any(structured.is_a(thing, "CollectionPage", "OfferCatalog") for thing in things)
    says_category = is_collection or _CATEGORY_ADDRESS.search(view.url) or view.tree.css_first(_SORTING)
    # Even a post's margin may have tiles, but a category has little prose for each.
    listed = max(tiles, marked.others)
    if social_type == "product.group" or (listed >= (1 if says_category else 2) and prose < _LEAST_PROSE * listed):
        return "article" if says_article and prose > _LEAST_PROSE and not says_category else "category"
    is_dated = view.meta("article:published_time") or view.tree.css_first("time, [rel=author], .byline, .author")
    hints = (is_written, says_article, is_dated, _ARTICLE_ADDRESS.search(view.url), prose > _LEAST_PROSE)
    return "article" if sum(map(bool, hints)) >= 2 and not is_collection else "other"


def _subjects(things: list[Thing]) -> list[Thing]:
    """The outermost things and what they say the page is about; none of a kind that a page of teasers has many of."""
    subjects = [each for thing in things for each in (thing, *structured.parts(thing, "mainEntity"))]
    headlines = {structured.text(thing, "headline") for thing in subjects}
    return subjects if len(headlines) < 5 else [thing for thing in subjects if thing["@syntax"] == structured.JSON_LD]
