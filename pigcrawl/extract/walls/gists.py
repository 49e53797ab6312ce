"""Compares a page with its last copy, and with other pages of its site, to detect walls."""

import re
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from pigcrawl.extract import urls
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import MEDIA_ROLES, Role
from pigcrawl.extract.walls import signs
from pigcrawl.items import Wall

#: The most characters outside links that a wall may have.
SHORT = 3000
#: The same limit, for a wall that is recognised because several URLs return it.
LONG = 12_000
_MOST_LEADS = 2
_ONWARD = Role.LINK | Role.FRAME | Role.DOWNLOAD
# Links that a wall may have, and that do not count as a menu.
_SMALL_PRINT = re.compile(r"cookie|privacy|terms|legal|imprint|impressum|datenschutz|/cdn-cgi/|captcha", re.I)
# Request ids, IP addresses, times and waits.
_TOKEN = re.compile(r"(?<![\w.:-])(?:(?=[\w.:-]{0,40}?\d)[\w.:-]{8,}|\d{1,3} (?:second|minute)s?)")
# If this follows the page's own URL in a text, the match is only the start of a longer URL.
_GOES_ON = re.compile(r"[\w/-]|\.\w")
_WORD = re.compile(r"\w{4,}")


class Gist:
    """A page's words and references, prepared for comparison. The slow parts are computed on first use."""

    def __init__(self, page: Page, url: str) -> None:
        self.url, self.title, self.titles, self.text = url, page.title, (page.title, page.heading), page.text
        self.prose, self._references, self._inline = page.prose, page.references, list(page.inline)
        self.is_consent_form = page.is_consent_form
        size = sum(map(len, page.prose))
        self.is_short, self.is_long = size <= SHORT, size > LONG

    @cached_property
    def leads(self) -> int:
        """The number of links to the site's other pages, up to 3. A wall links at most to itself or the home page."""
        site, own = urls.site(self.url), self._local
        onward = (
            url
            for url, role in self._references
            if role & _ONWARD and urls.site(url) == site and (local := url.removeprefix(urls.origin(url))) != "/"
            if local != own and not _SMALL_PRINT.search(local) and not (own[1:] and f"={own}" in unquote(local))
        )
        return len(list(islice(onward, _MOST_LEADS + 1)))

    @property
    def has_menu(self) -> bool:
        return self.leads > _MOST_LEADS

    @property
    def has_media(self) -> bool:
        return bool(self._inline) or any(role in MEDIA_ROLES.values() for _, role in self._references)

    @property
    def has_style(self) -> bool:
        return any(role == Role.STYLE for _, role in self._references)

    @property
    def is_bare(self) -> bool:
        return self.is_short and not self.has_menu

    @cached_property
    def parts(self) -> set[str]:
        """The page's lines of text and the URLs of its references."""
        return {*self.text.splitlines(), *(url for url, _ in self._references)}

    @cached_property
    def signature(self) -> int:
        """A hash that is equal for pages that are alike, and for few others."""
        return hash(self._plain(self._wording))

    def is_alike(self, other: "Gist") -> bool:
        """Whether the two pages differ at most in their own URL and in what looks like an id."""
        if self.title != other.title and self._plain(self.title) != other._plain(other.title):
            return False
        return self.signature == other.signature and (
            set(map(self._plain, self._links_not_in(other))) == set(map(other._plain, other._links_not_in(self)))
        )

    def is_same(self, other: "Gist") -> bool:
        """Whether the two pages differ at most in their own URL."""
        own, theirs = (
            (one._without_own_url(one._wording), set(map(one._without_own_url, one._links_not_in(two))))
            for one, two in ((self, other), (other, self))
        )
        return own == theirs

    def is_like(self, other: "Gist", lines: list[str]) -> bool:
        """Whether the other page has the same title, and nearly all of these `lines` of this page."""
        own, theirs = (
            set(gist._plain("\n".join(some)).splitlines()) for gist, some in ((self, lines), (other, [other.text]))
        )
        is_most = sum(map(len, own & theirs)) >= 0.8 * sum(map(len, own))
        return is_most and self._plain(self.title) == other._plain(other.title)

    @cached_property
    def _wording(self) -> str:
        """The page's title, its text and the URLs that it embeds."""
        shown = sorted({unquote(url) for url, role in self._references if role != Role.LINK})
        return "\n".join([self.title, self.text, *self._inline, *shown])

    def _links_not_in(self, other: "Gist") -> set[str]:
        """The links that only this page has. A menu links to both pages, so their URLs cannot be dropped beforehand."""
        own, theirs = ({url for url, role in gist._references if role == Role.LINK} for gist in (self, other))
        return set(map(unquote, own - theirs - {self.url}))

    def _plain(self, text: str) -> str:
        return _TOKEN.sub("#", self._without_own_url(text))

    def _without_own_url(self, text: str) -> str:
        for echo in dict.fromkeys(map(unquote, [self.url, self._local, urls.path(self.url)])):
            if len(echo) > 1 and echo in text:
                first, *rest = text.split(echo)
                text = first + "".join(echo * bool(_GOES_ON.match(part)) + part for part in rest)
        return text

    @cached_property
    def _local(self) -> str:
        return self.url.removeprefix(urls.origin(self.url))


def known_wall(gist: Gist, body: bytes, *, is_named: bool) -> Wall | None:
    """The wall that a page shows known signs of. With `is_named`, a page whose URL is about that wall is not one."""
    if not gist.is_bare:
        # A parked domain has a menu of advertisements.
        return Wall.PARKED if gist.is_short and signs.is_for_sale(gist.titles, gist.prose) else None
    if wall := signs.in_markup(body, gist.text):
        return wall
    wall = signs.named(gist.titles, gist.prose)
    # A real page may have few words beside its cookie banner's, or none.
    if wall == Wall.CONSENT and signs.hinted(gist.titles, "") != wall:
        has_more = gist.leads or gist.has_media or gist.titles[1] or not signs.named(gist.titles, gist.prose, 0)
        wall = None if has_more else wall
    wall = wall or (Wall.CONSENT if gist.is_consent_form else None)
    return None if wall and is_named and signs.is_about(wall, gist.url, gist.title) else wall


class TextChange:
    """The difference between a page's text and its last copy's. `boilerplate` has the lines that the site repeats."""

    def __init__(self, gist: Gist, old_title: str, old_text: str, boilerplate: set[str]) -> None:
        old, new = set(old_text.splitlines()), gist.text.splitlines()
        dropped = "\n".join(old.difference(new))
        #: The lines that are new.
        self.added = [line for line in new if line not in old]
        self.has_new_title = gist.title != old_title
        self.has_shrunk = 2 * sum(map(len, self.added)) < len(dropped)
        lost = set(_WORD.findall(dropped.lower()))
        is_reworded = len(lost.intersection(_WORD.findall(" ".join(self.added).lower()))) >= 0.3 * len(lost)
        self.has_lost_most = 2 * len(dropped) >= sum(map(len, old - boilerplate))
        signs = [self.has_lost_most, self.has_new_title and self.has_shrunk]
        #: The page's content is gone, though its menus may remain.
        self.is_replaced = (self.has_lost_most and self.has_new_title) or (any(signs) and not is_reworded)
        #: Almost none of the old text remains.
        self.is_total = not is_reworded and len(dropped) >= 0.95 * sum(map(len, old))
