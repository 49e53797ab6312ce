"""What a page is compared by, with its last copy and with its site's other pages."""

import re
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from pigcrawl.extract import urls, walls
from pigcrawl.extract.page import Page
from pigcrawl.extract.references import MEDIA_ROLES, Role
from pigcrawl.items import Wall

#: Characters of text outside links, in a page that may be a wall.
SHORT = 3000
_MOST_LEADS = 2
_ONWARD = Role.LINK | Role.FRAME | Role.DOWNLOAD
# A wall may link to these.
_SMALL_PRINT = re.compile(r"cookie|privacy|terms|legal|imprint|impressum|datenschutz|/cdn-cgi/|captcha", re.I)
# Request ids, IP addresses and times.
_TOKEN = re.compile(r"(?<![\w.:-])(?=[\w.:-]{0,40}?\d)[\w.:-]{8,}")
_WORD = re.compile(r"\w{4,}")


class Gist:
    """The words and references of one page. What takes time is worked out when it is first needed."""

    def __init__(self, page: Page, url: str) -> None:
        self.url, self.title, self.titles, self.text = url, page.title, (page.title, page.heading), page.text
        self.prose, self._references, self._inline = page.prose, page.references, list(page.inline)
        self.is_short = sum(map(len, page.prose)) <= SHORT

    @cached_property
    def leads(self) -> int:
        """Its links onward within the site, counted as far as it matters. A wall links at most to itself or home."""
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
    def is_bare(self) -> bool:
        return self.is_short and not self.has_menu

    @cached_property
    def parts(self) -> set[str]:
        """Its lines and its references."""
        return {*self.text.splitlines(), *(url for url, _ in self._references)}

    @cached_property
    def wording(self) -> str:
        """All that it says and points to, less its own URL."""
        pointed = sorted({unquote(url) for url, _ in self._references} - {unquote(self.url)})
        return self._without_echo("\n".join([self.title, self.text, *self._inline, *pointed]))

    @cached_property
    def signature(self) -> int:
        """Equal for pages that are alike: they differ at most in their own URL and in what looks like an id."""
        return hash(_TOKEN.sub("#", self.wording))

    def is_like(self, other: "Gist", lines: list[str]) -> bool:
        """Whether the other page has its title, and nearly all of these of its lines."""
        own, theirs = (
            set(gist._plain("\n".join(some)).splitlines()) for gist, some in ((self, lines), (other, [other.text]))
        )
        is_most = sum(map(len, own & theirs)) >= 0.8 * sum(map(len, own))
        return is_most and self._plain(self.title) == other._plain(other.title)

    def _plain(self, text: str) -> str:
        return _TOKEN.sub("#", self._without_echo(text))

    def _without_echo(self, text: str) -> str:
        for echo in dict.fromkeys([self.url, self._local, urls.path(self.url)]):
            text = text.replace(unquote(echo), "") if len(echo) > 1 else text
        return text

    @cached_property
    def _local(self) -> str:
        return self.url.removeprefix(urls.origin(self.url))


def known_wall(gist: Gist, body: bytes, *, is_named: bool) -> Wall | None:
    """The wall that a page is by its known signs. If it `is_named`, its URL may say what it is about."""
    if not gist.is_bare:
        return None
    if wall := walls.in_markup(body, gist.text):
        return wall
    wall = walls.named(gist.titles, gist.prose)
    # A real page may have few words beside its cookie banner's, or none.
    if wall == Wall.CONSENT and walls.hinted(gist.titles, "") != wall:
        has_more = gist.leads or gist.has_media or gist.titles[1] or not walls.named(gist.titles, gist.prose, 0)
        wall = None if has_more else wall
    return None if wall and is_named and walls.is_about(wall, gist.url, gist.title) else wall


class Turnover:
    """How a page's text differs from its last copy's. The `boilerplate` is what the site's pages have in common."""

    def __init__(self, gist: Gist, old_title: str, old_text: str, boilerplate: set[str]) -> None:
        old, new = set(old_text.splitlines()), gist.text.splitlines()
        dropped = "\n".join(old.difference(new))
        #: The lines that are new.
        self.added = [line for line in new if line not in old]
        self.has_new_title = gist.title != old_title
        self.has_shrunk = 2 * sum(map(len, self.added)) < len(dropped)
        lost = set(_WORD.findall(dropped.lower()))
        is_reworded = len(lost.intersection(_WORD.findall(" ".join(self.added).lower()))) >= 0.3 * len(lost)
        is_most = 2 * len(dropped) >= sum(map(len, old - boilerplate))
        #: What the page said is gone, though its menus may remain.
        self.is_replaced = not is_reworded and (is_most or (self.has_new_title and self.has_shrunk))
        #: Nothing remains.
        self.is_total = self.is_replaced and len(dropped) >= 0.95 * sum(map(len, old))
