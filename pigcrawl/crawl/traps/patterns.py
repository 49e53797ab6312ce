"""The patterns that a URL belongs to, and the links that are traps by their URL alone."""

import re
from functools import lru_cache
from typing import NamedTuple

from pigcrawl.extract import urls

_NUMBER = re.compile(r"(?<![\w%])(?=[a-f]*\d)[\da-f]{8,}(?:-[\da-f]{4,}){0,4}(?!\w)|(?<![%\d])(?<!%[\da-f])\d+", re.I)
# As phpBB, vBulletin, SMF, MyBB, Invision, XenForo, Discourse, MediaWiki, DokuWiki, WordPress, Drupal and Apache's
# directory pages write them. A bare `/print/7` or `?quote=7` may well be what a site is about.
_ACTION = re.compile(
    r"[?&;](?:(?:action|act|do|mode|op)=(?:(?:new|post)?reply|(?:multi)?quote|print(?:page|thread)?|newthread"
    r"|(?:ve)?edit|delete|reporttm|post[&;](?:quote|topic|msg|board)=[^&;]*)"
    r"|view=print|printable=yes|print=(?:1|true|yes)|replytocom=\d+"
    r"|veaction=edit\w*|(?-i:C=[NMSD][;&]O=[AD]))(?:$|[&;])"
    r"|/(?:newreply|newthread|printthread|posting|sendthread|editpost)\.php"
    r"|/(?:t|topics?|threads?|posts?|node|comments?)/(?:[^/?]+/)?[^/?]*\d[^/?]*/(?:reply|quote|print|edit)/?(?:$|\?)"
    r"|/comment/reply/"
    # As WooCommerce, Shopify, Magento, PrestaShop and osCommerce write them.
    r"|[?&](?:add[-_]to[-_](?:cart|wishlist)|remove_item|add_to_compare)=|[?&]action=(?:buy_now|add_product|yith-woo)"
    r"|/(?:cart|checkout/cart|wishlist/index|product_compare)/add(?:$|[/?])|[?&]add=1&id_product=",
    re.I,
)


class Patterns(NamedTuple):
    """A URL's patterns, from narrow to wide, by the names that the summary shows."""

    #: The site, the path with its numbers masked, and the query's names: `example.org/cal/#?day&view`.
    exact: str
    #: For filters that combine, in the query or the path: `example.org/shop*`.
    section: str
    site: str


@lru_cache(4096)
def patterns(url: str) -> Patterns:
    site, path = urls.site(url), masked(urls.path(url))
    names = {masked(part.partition("=")[0]) for part in re.split("[&;]", url.partition("?")[2]) if part}
    query = f"?{'&'.join(sorted(names))}" if names else ""
    return Patterns(site + path + query, f"{site}/{path.split('/')[1] or '?'}*", f"{site}/*")


@lru_cache(1024)
def masked(text: str) -> str:
    return _NUMBER.sub("#", text)


def is_action(url: str) -> bool:
    """Whether it is a link to reply to, quote, print, edit or sort what another page already shows, or to buy it."""
    return bool(_ACTION.search(url))


def is_deeper(url: str, than: str) -> bool:
    return urls.path(url).count("/") > urls.path(than).count("/")


def repeats(url: str, page: str) -> bool:
    """Whether a link leads deeper into a folder that its page is already in, as from `/shop/` to `/shop/shop/`."""
    if not is_deeper(url, page) or urls.origin(url) != urls.origin(page):
        return False
    before, after = (urls.path(each).split("/")[1:-1] for each in (page, url))
    return any(after.count(folder) > before.count(folder) for folder in before if not folder.isdigit())
