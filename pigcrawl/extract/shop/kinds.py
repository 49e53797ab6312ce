"""Classifies a page as a product, a category, an article or something else."""

import re
from collections import defaultdict
from typing import Literal

from pigcrawl.extract import urls
from pigcrawl.extract.html import structured
from pigcrawl.extract.html.structured import Thing
from pigcrawl.extract.shop import phrases, visible
from pigcrawl.extract.shop.claims import Claim
from pigcrawl.extract.shop.layout import Box
from pigcrawl.extract.shop.markup.schema import MarkedProduct
from pigcrawl.extract.shop.prices import LIKELY, SURE, Price
from pigcrawl.extract.shop.view import View, share

Kind = Literal["product", "category", "article", "other"]

# The classes that WooCommerce, Magento, Shopify themes, PrestaShop, OpenCart and Shopware give the body.
_PRODUCT_BODY = re.compile(
    r"single product|catalog product view|template product\b|\bpage product\b|^product product"
    r"|is ctl (?:detail|product)"
)
_CATEGORY_BODY = re.compile(
    r"post type archive product|tax product (?:cat|tag|brand)|catalog category view|template collection"
    r"|\bpage category\b|^product category|is ctl listing"
)
_HOME_BODY = re.compile(r"^home\b|template index|cms index index|\bpage index\b|^common home|is ctl index")
_SEARCH_BODY = re.compile(r"catalogsearch|\bsearch results\b|template search|\bpage search\b|^product search")
_POST_BODY = re.compile(r"\bsingle post\b|template article")
_PRODUCT_PART = re.compile(r"\bpdp\b|product (?:descr|detail|spec|summary|gallery|attributes|tabs)")
_PRODUCT_URL = re.compile(
    r"(?i)/(?:products?|produ[ck]?t[oe]?s?|produits?|prodott[oi]|items?|pd?|goods|deal)/[^/?]"
    r"|[?&](?:products?_?id|pid|sku|item_?id)=|[-/_]p-?\d{4,}"
)
_CATEGORY_URL = re.compile(r"(?i)/(?:[\w-]*[ck]ategor\w+|collections?|c)/(?!.*products?/)")
_ARTICLE_URL = re.compile(r"(?i)/(?:blogs?|news|articles?|magazine?|journal|stories|posts?|20\d\d/\d\d?)/[^/?]")
_SEARCH_URL = re.compile(r"(?i)search(?:/results?)?(?:/|\.\w+)?\?(?:.*&)?(?:q|s|query|search\w*|keywords?)=")
_ARTICLE_TYPE = re.compile(r"(?i)\w*Article|\w*Posting|Recipe|HowTo|Report")
_SORTING = 'select:is([name*=sort i], [name*=orderby i], [id*=sort i], [class*=sort i]), [class*="pagination" i]'
_DATE_OR_BYLINE = "time, [rel=author], .byline, .author"
_LEAST_POINTS = 3
# These four count characters of text.
_BUTTON_REACH = 4000
_OPENING = 400
_PARAGRAPH = 150
_LEAST_PROSE = 1200


def kind_of(
    view: View, things: list[Thing], marked: MarkedProduct, social: Claim, seen: Claim, shown: list[Price]
) -> Kind:
    """Classify the page. `social` is the claim from Open Graph, and `seen` the claim from the visible page."""
    page = _PageSigns(view, things, marked, shown)
    if page.is_home():
        return "category" if page.is_category() else "other"
    is_marked = page.is_marked_product()
    if is_marked and marked.fits and not marked.is_vague:
        return "product"
    if _CATEGORY_BODY.search(page.body) and not _PRODUCT_BODY.search(page.body):
        return "category"
    if page.is_search():
        return "category" if page.has_prices else "other"
    if phrases.CART.fullmatch(view.heading.lower()) and not page.can_buy:
        return "other"
    if is_marked or page.product_points(social, seen) >= _LEAST_POINTS:
        return "product"
    if page.is_posting and page.is_long:
        return "article"
    if page.is_category():
        return "category"
    return "article" if page.is_article() else "other"


class _PageSigns:
    def __init__(self, view: View, things: list[Thing], marked: MarkedProduct, shown: list[Price]) -> None:
        self._view, self._marked, self._shown = view, marked, shown
        self._price_score = price_score = shown[0].score if shown else 0
        self.has_prices = any(found.amount and not view.is_marginal(box) for found, box in view.sums)
        boxes = view.layout.boxes
        self.body = boxes[0].names if boxes else ""
        self._social_type = view.meta("og:type").lower().removeprefix("og:")
        self._prose = sum(len(line) for line in view.layout.text.split("\n") if len(line) > _PARAGRAPH)
        self.is_long = self._prose > _LEAST_PROSE
        #: schema.org markup calls the page an article. Open Graph is weaker: some plugins say that of every page.
        self.is_posting = any(_ARTICLE_TYPE.fullmatch(name) for thing in _subjects(things) for name in thing["@type"])
        self._says_article = self.is_posting or self._social_type == "article" or bool(_POST_BODY.search(self.body))
        self._is_dated = bool(view.meta("article:published_time") or view.tree.css_first(_DATE_OR_BYLINE))
        self._is_collection = any(structured.is_a(thing, "CollectionPage", "OfferCatalog") for thing in things)
        self._has_category_url = bool(_CATEGORY_URL.search(view.url))
        self._can_sort = view.tree.css_first(_SORTING) is not None
        self.can_buy = any(view.is_near(box, _BUTTON_REACH) for box in view.buttons) or (
            price_score >= LIKELY and any(abs(box.start - shown[0].start) < _OPENING for box in view.buttons[:1])
        )
        tiles = [tile for tile in view.tiles if not view.is_marginal(tile)]
        self._listed = max(len({tile.target for tile in tiles}), marked.others)
        self._opens_with_tiles = any(view.follows_heading(tile.start, _OPENING) for tile in tiles)
        self._has_one_price = not self._opens_with_tiles and _stands_out(
            view, shown, SURE if self._can_sort else LIKELY + 1
        )
        self._is_grid = self._listed >= 3 and price_score < SURE and not self.can_buy and not self._has_one_price
        # A category with a single product has no row of tiles, but the product's name is still a link.
        titles = (box for box in boxes if box.tag in ("h2", "h3", "h4") and (box.link or box.target))
        self._lists_one = (
            self._has_category_url
            and self.has_prices
            and any(view.is_own(box) and view.follows_heading(box.start, _OPENING) for box in titles)
        )

    def is_home(self) -> bool:
        """Whether this is the home page. The path `/` is no proof: a one-product shop or a saved copy may be there."""
        view = self._view
        if not view.url or urls.path(view.url) != "/" or "?" in view.url or _PRODUCT_BODY.search(self.body):
            return False
        tops = [box for box in view.layout.boxes if box.tag == "h1"]
        names = [*view.titles, *map(view.layout.words, tops)]
        if any(share(claim.name, name) > 0.8 for claim in self._marked.claims for name in names):
            return False
        if view.canonical:
            return view.canonical == view.url
        logos = (box for box in tops if view.resolve_all([(box.link or box).target]) == [view.url])
        return bool(_HOME_BODY.search(self.body)) or any(view.layout.words(box) in view.titles for box in logos)

    def is_search(self) -> bool:
        view = self._view
        says_so = _SEARCH_BODY.search(self.body) or _SEARCH_URL.search(view.url)
        return bool(says_so or phrases.SEARCH.match(view.heading.lower())) and not _PRODUCT_BODY.search(self.body)

    def is_marked_product(self) -> bool:
        marked = self._marked
        amounts = {amount for claim in marked.claims for offer in claim.offers for amount in offer.amounts}
        is_shown = any(each.amount in amounts for each in self._shown[:1])
        is_disguised_grid = self._is_grid and (marked.is_vague or not (marked.fits or is_shown))
        # A review marks up what it reviews, and a post what it advertises.
        is_on_sale = marked.fits and (self.can_buy or self._price_score >= SURE)
        is_mention = self.is_posting and self.is_long and not is_on_sale
        return bool(amounts) and not is_disguised_grid and not is_mention

    def product_points(self, social: Claim, seen: Claim) -> int:
        view, marked = self._view, self._marked
        signs = (
            (3, _PRODUCT_BODY.search(self.body) or view.tree.css_first("div.type-product .product_title")),
            (2, self._social_type in ("product", "product.item")),
            (2, social.has_price),
            (2, marked.fits and not marked.is_vague),
            (2, self.can_buy or (self._has_one_price and not self._says_article)),
            (1, self._price_score >= LIKELY),
            (1, self._price_score >= SURE),
            (1, self._price_score >= SURE + 1 and not self._listed),
            (1, any(_PRODUCT_PART.search(box.names) and view.is_own(box) for box in view.layout.boxes)),
            (1, seen.sku),
            (1, seen.brand),
            (1, visible.stated_stock(view)),
            (1, _PRODUCT_URL.search(view.url)),
            (-1, self._has_category_url),
            (-3, self._lists_one and not seen.sku),
            (-1, self._is_grid and not seen.sku),
            (-1, self._is_grid and self._can_sort),
            (-2, self._opens_with_tiles and not self.can_buy and not seen.sku),
            (-1, marked.others >= 3 and not marked.fits),
            (-2, self.is_posting),
            (-3, self._is_post() and not seen.sku),
            (-1, self._says_article and self.is_long),
        )
        return sum(points for points, holds in signs if holds)

    def _is_post(self) -> bool:
        """Whether the page is a blog post, in which a price comes only after some prose."""
        view = self._view
        is_entry = _POST_BODY.search(self.body) or (
            self._is_dated and (self.is_posting or _ARTICLE_URL.search(view.url))
        )
        return bool(is_entry) and not any(
            view.follows_heading(each.start, _PARAGRAPH) for each in self._shown if each.is_apart
        )

    def is_category(self) -> bool:
        if self._social_type == "product.group" or self._lists_one:
            return True
        says_so = self._is_collection or self._has_category_url or self._can_sort
        if self._listed < (1 if says_so else 2):
            return False
        # A post may have tiles too, but they come after its prose.
        return says_so or self._opens_with_tiles or not (self._says_article and self.is_long)

    def is_article(self) -> bool:
        view = self._view
        # Plugins give a static page, such as the terms, the `og:type` of a post but no publication date.
        is_standing = view.meta("article:modified_time") and not view.meta("article:published_time")
        says_so = self._says_article and not (is_standing and not self.is_posting and not _POST_BODY.search(self.body))
        hints = (self.is_posting, says_so, self._is_dated, _ARTICLE_URL.search(view.url), self.is_long)
        return sum(map(bool, hints)) >= 2 and not self._is_collection and not self._is_index()

    def _is_index(self) -> bool:
        """Whether most of its own text is in teasers: elements side by side, each with a title that is a link."""
        view = self._view
        titles = (box for box in view.layout.boxes if box.tag in ("h1", "h2", "h3") and (box.link or box.target))
        teasers: dict[Box | None, dict[Box, None]] = defaultdict(dict)
        for title in filter(view.is_own, titles):
            for box in title.lineage(4):
                if box.end - box.start < _LEAST_PROSE:
                    teasers[box.parent][box] = None
        listed = max((sum(box.end - box.start for box in row) for row in teasers.values() if len(row) >= 3), default=0)
        rest = sum(box.end - box.start for box in view.layout.boxes if box.tag == "p" and view.is_own(box))
        return listed > max(rest, self._prose) * 0.8 and not self.is_posting and not _POST_BODY.search(self.body)


def _stands_out(view: View, shown: list[Price], least: float) -> bool:
    """Whether one price stands alone near the heading, and no other scores nearly as well."""
    if not shown or not view.heading or (view.distance(shown[0].start) or 0) > 1.5 * _OPENING:
        return False
    best = shown[0]
    rivals = (each for each in shown if each.amount != best.amount and each.score > best.score - 1.5)
    return best.is_apart and best.is_plain and best.score >= least and not any(each.is_plain for each in rivals)


def _subjects(things: list[Thing]) -> list[Thing]:
    """The top-level things and their `mainEntity`, without the teasers on a page that lists many articles."""
    subjects = [each for thing in things for each in (thing, *structured.parts(thing, "mainEntity"))]
    headlines = {structured.text(thing, "headline") for thing in subjects}
    return subjects if len(headlines) < 5 else [thing for thing in subjects if thing["@syntax"] == structured.JSON_LD]
