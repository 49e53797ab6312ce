"""Finds what a shopper sees on a page: its heading, its buy buttons, and the tiles of other products."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.extract.html.page import base_url
from pigcrawl.extract.shop import money, phrases
from pigcrawl.extract.shop.layout import Box, Layout

_LONGEST_NAME = 300
_LONGEST_TILE = 700
_TILE_DEPTH = 9
_HEADINGS = {"h1": 1.0, "h2": 0.3, "h3": 0.1, "h4": 0.0}
_TITLE_NAMES = re.compile(r"title|name|heading")
_PRODUCT_TITLE = re.compile(r"\b(?:product|prod|item|goods) ?(?:title|name)")
_PRICE_NAMES = re.compile(r"price|\bprc\b|preis|prix|precio|prezzo|preco|prijs|\bpris\b|cena|fiyat|\bcost\b|\bmoney\b")
_BUY_NAMES = re.compile(r"\badd ?(?:to )?(?:cart|bag|basket)|addto(?:cart|bag|basket)|\bbuy (?:now|btn|button)|btn buy")
_WITH_CENTS = re.compile(r"[.,]\d\d\Z")
# A unit after a number shows that the number is not money.
_UNIT = re.compile(r"\S|[^\S\n][^\W\d]")
_BUTTON_NAMES = re.compile(r"btn|button")


def likeness(one: str, other: str) -> float:
    """From 0 to 1, how alike two names are. Pairs of letters serve for languages without spaces too."""
    first, second = _pairs(one), _pairs(other)
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0


def share(part: str, whole: str) -> float:
    """From 0 to 1, how much of `part` is in `whole`."""
    pairs = _pairs(part)
    return len(pairs & _pairs(whole)) / len(pairs) if pairs else 0


@lru_cache(64)
def _pairs(name: str) -> set[str]:
    letters = re.sub(r"\W+", "", name[:_LONGEST_NAME].lower())
    return {letters[at : at + 2] for at in range(max(len(letters) - 1, len(letters) > 0))}


def is_named_price(box: Box) -> bool:
    return bool(_PRICE_NAMES.search(box.names)) or "price" in box.node.attrs.sget("itemprop").lower()


def _are_a_pair(boxes: Collection[Box], illustrated: set[Box]) -> bool:
    """Whether two boxes are tiles. Two parts of a product page may each have a price and a link, but are less alike."""
    sizes = [box.end - box.start for box in boxes]
    return illustrated.issuperset(boxes) or max(sizes) < 2 * min(sizes)


class View:
    """A shop's page as a shopper sees it."""

    def __init__(self, html: str, url: str) -> None:
        self.tree = tree = LexborHTMLParser(html)
        self.url = url
        self.base = base_url(tree, url)
        self.layout = Layout(tree)
        #: The contents of the `meta` elements, by name in lower case.
        self.metas: dict[str, list[str]] = {}
        for node in tree.css("meta[content]"):
            name = node.attrs.sget("property") or node.attrs.sget("name")
            if content := text.squeeze(node.attrs.sget("content")):
                self.metas.setdefault(name.strip().lower(), []).append(content)
        canonical = tree.css_first("link[rel~=canonical i][href]")
        self.canonical = "".join(self.resolve_all([canonical.attrs.sget("href")] if canonical else []))
        title = tree.css_first("title:not(svg *)")
        self.titles = [each[:_LONGEST_NAME] for each in (self.meta("og:title"), title and text.words(title)) if each]
        self._headings = self._find_headings()
        self.heading = self.layout.words(self._headings[0]) if self._headings else ""
        #: The heading, and the next few lines that are not links, in lower case.
        self.top = self._top().lower()
        #: Each amount of money that the page shows, with its element.
        self.sums = [(each, box) for each in money.sums(self.layout.text) if (box := self._if_money(each))]
        self.tiles = self._find_tiles()
        self._in_tiles = set(self.tiles)
        for box in self.layout.boxes if self.tiles else ():
            if box.parent in self._in_tiles:
                self._in_tiles.add(box)

    def meta(self, *names: str) -> str:
        return next((self.metas[name][0] for name in names if name in self.metas), "")

    def is_own(self, box: Box) -> bool:
        """Whether the element may be about the page's own subject: it is in no menu, tile or block of other things."""
        return box not in self._in_tiles and not self.is_marginal(box)

    def is_marginal(self, box: Box) -> bool:
        return box.margin is not None and not self.holds_heading(box.margin)

    def is_hidden(self, box: Box) -> bool:
        # Some pages are hidden as a whole until their scripts have run.
        return box.hider is not None and not self.holds_heading(box.hider)

    def holds_heading(self, box: Box) -> bool:
        return any(map(box.holds, self._headings))

    def distance(self, offset: int) -> int | None:
        """The characters between the heading and this offset, counted threefold if the offset is before the heading."""
        gaps = (max(offset - each.end, 3 * (each.start - offset), 0) for each in self._headings)
        return min(gaps, default=None)

    def follows_heading(self, offset: int, characters: int) -> bool:
        return any(0 <= offset - each.end <= characters for each in self._headings)

    def is_near(self, box: Box, characters: int) -> bool:
        """Whether the element is the page's own, shown, and that close to the heading if there is one."""
        return self.is_own(box) and not self.is_hidden(box) and (self.distance(box.start) or 0) <= characters

    @cached_property
    def buttons(self) -> list[Box]:
        """The buttons that buy the page's own product."""
        return [box for box in self.layout.boxes if self._buys(box) and self.is_own(box)]

    def button_distance(self, offset: int) -> int | None:
        at = bisect_left(self.buttons, offset, key=lambda box: box.start)
        return min((abs(box.start - offset) for box in self.buttons[max(at - 1, 0) : at + 1]), default=None)

    def resolve_all(self, written: Iterable[str]) -> list[str]:
        """Resolve URLs against the page, dropping duplicates and invalid ones."""
        return list(dict.fromkeys(filter(None, (urls.resolve(self.base, each) for each in written if each.strip()))))

    def _buys(self, box: Box) -> bool:
        if box.end - box.start > 80 or not (box.tag in ("a", "button", "input") or _BUTTON_NAMES.search(box.names)):
            return False
        label = self.layout.words(box) or box.node.attrs.sget("value") or box.node.attrs.sget("alt")
        return bool(phrases.BUY.search(label[:80].lower()) or _BUY_NAMES.search(box.names))

    def _find_headings(self) -> list[Box]:
        """The element that names the page's subject, and its copies for other screens."""
        scored = []
        for box in self.layout.boxes:
            if 1 < box.end - box.start < _LONGEST_NAME and (score := self._as_heading(box)) > 0:
                scored.append((score, self.layout.words(box), box))
        best, name, first = max(scored, key=lambda each: each[0], default=(0, "", None))
        if not first or best < 0.7:
            return []
        copies = [box for score, words, box in scored if words == name and score > best - 0.2 and box is not first]
        return [first, *copies[:4]]

    def _as_heading(self, box: Box) -> float:
        is_titled = box.tag in _HEADINGS or bool(_TITLE_NAMES.search(box.names))
        if not is_titled and (box.link or box.target or box.margin or box.hider or box.end - box.start < 10):
            return 0
        words = self.layout.words(box)
        fits = ((share(words, title), likeness(words, title)) for title in self.titles)
        part, alike = max(fits, key=lambda fit: fit[0] * (1 + fit[1]), default=(0, 0))
        # Where class names say nothing, only a match with the title marks the heading.
        if not is_titled:
            return (
                part * (1 + alike) - 0.6 if part > 0.85 and alike > 0.45 and words != self.meta("og:site_name") else 0
            )
        is_named = bool(_PRODUCT_TITLE.search(box.names))
        is_link = box.link or (box.target and box.tag != "h1")
        is_logo = "logo" in box.names or "site" in box.names.split() or words == self.meta("og:site_name")
        # Many section headings repeat a word or two of the title.
        is_section = box.tag != "h1" and not is_named and (alike < 0.4 or part < 0.7)
        score = part * (1 + alike) + _HEADINGS.get(box.tag, 0) + 0.4 * is_named - 1.5 * is_logo - 0.9 * is_section
        return score - 0.8 * bool(is_link) - 0.3 * sum(map(bool, (box.target, box.margin, box.hider)))

    def _top(self) -> str:
        if not self._headings:
            return ""
        start, lines = self._headings[0].end, [self.heading]
        for line in self.layout.text[start : start + _LONGEST_NAME].split("\n")[:4]:
            if not self.layout.box_at(start).link:
                lines.append(text.squeeze(line))
            start += len(line) + 1
        return "\n".join(lines)

    def _if_money(self, found: money.Money) -> Box | None:
        """The element of a number, if a symbol, the element's name or a label says that it is money."""
        page = self.layout.text
        digit = next(at for at in range(found.start, found.end) if page[at].isdecimal())
        box = self.layout.box_at(digit)
        if found.symbol:
            return box
        has_cents = _WITH_CENTS.search(page, found.start, found.end)
        if page.startswith(("%", " %"), found.end) or (_UNIT.match(page, found.end) and not has_cents):
            return None
        label = page[max(found.start - 20, 0) : found.start].lower()
        if ":" in label[-3:] and phrases.PRICE_LABEL.search(label):
            return box
        is_alone = box.end - box.start <= found.end - found.start + (25 if has_cents else 3)
        return box if is_alone and any(map(is_named_price, box.lineage(2))) else None

    def _find_tiles(self) -> list[Box]:
        """The product tiles: small elements of the same structure, each with a price and a link to its own page."""
        alike: dict[tuple[object, ...], dict[Box, None]] = defaultdict(dict)
        for _, inner in self.sums:
            for box in inner.lineage(_TILE_DEPTH):
                if box.end - box.start > _LONGEST_TILE or self.holds_heading(box):
                    break
                if box.target:
                    # Tiles are siblings, or cousins where a grid has rows.
                    *_, grid = box.lineage(3)
                    alike[grid, box.tag, box.names.partition(" ")[0], box.has_image][box] = None
        images = (box for box in self.layout.boxes if box.tag == "img" and box.link)
        illustrated = {box for image in images for box in image.lineage(_TILE_DEPTH)}
        tiles = {
            box
            for (*_, has_image), boxes in alike.items()
            if len({box.target for box in boxes}) >= (2 if has_image and _are_a_pair(boxes, illustrated) else 3)
            for box in boxes
        }
        return [box for box in self.layout.boxes if box in tiles]
