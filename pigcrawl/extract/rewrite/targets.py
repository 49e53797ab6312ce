"""Where a stored page's links lead. A fragment may be a place within a page, or a route that is a page itself."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract import formats, urls
from pigcrawl.extract.urls import routes

_LIKE_A_ROUTE = "[id^='/'], [id^='!'], a[name^='/'], a[name^='!']"


class Target(NamedTuple):
    """The URL of a page or a file, with any route, and the anchor within it, without its `#`."""

    url: str
    anchor: str


class Targets:
    """A resolver of the links in `tree`, the page at `url`. `stored` maps a URL to that of its copy, if it has one."""

    def __init__(
        self, tree: LexborHTMLParser, url: str, base: str, encoding: str, stored: Callable[[str], str | None]
    ) -> None:
        self._url, self._base, self._encoding, self._stored = url, base, encoding, stored
        self._anchors = {node.attrs.get(name) for node in tree.css(_LIKE_A_ROUTE) for name in ("id", "name")}

    def of(self, written: str) -> Target | None:
        """None if the link is invalid, or not http or https."""
        href, mark, fragment = written.strip().partition("#")
        is_plain = not fragment.startswith(("/", "!"))
        if mark and not href and (is_plain or unquote(fragment) in self._anchors):
            return Target(self._url, fragment)
        if not (url := urls.resolve(self._base, written, self._encoding)):
            return None
        if is_plain or formats.type_by_name(url):
            return Target(url, fragment)
        route = Target(routes.resolve(self._base, written, self._encoding) or url, fragment.partition("#")[2])
        if stored := self._stored(route.url):
            return Target(stored, route.anchor or _anchor_for(route.url, stored))
        # Without a capture to say so, it need not be a route. Within one app, though, that would show the wrong page.
        is_elsewhere = url != routes.without_route(self._url)
        return Target(url, fragment) if is_elsewhere and self._stored(url) else route


def _anchor_for(url: str, page: str) -> str:
    """The likely anchor for a route that is only a place in `page`, such as `history` for `#/town?id=history`."""
    route, own = routes.route_of(url), routes.route_of(page)
    if route == own:
        return ""
    return route.rpartition("=")[2] if "=" in route else "" if own else route[1:]
