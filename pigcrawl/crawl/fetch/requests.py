"""The Scrapy request for an address, and where an answer redirects to."""

from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response
from w3lib.http import basic_auth_header

from pigcrawl.extract import urls
from pigcrawl.extract.http.headers import REDIRECTS
from pigcrawl.extract.references import Role
from pigcrawl.seeds.seeds import Seed, login_for
from pigcrawl.store.catalog.crawls.addresses import Address

#: Keys of a request's `meta`: the position of the seed that led to it, and how much of the body to read.
SEED, READ_AT_MOST = "pigcrawl_seed", "pigcrawl_read_at_most"
#: Whether it is for a seed, or for where a seed redirects.
IS_SEED = "pigcrawl_is_seed"
#: The URL as the site wrote it, which is sent in place of the request's own. So a session id stays out of the log.
WRITTEN = "pigcrawl_written"

_ACCEPT_PAGE = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


def build(
    url: str,
    address: Address,
    seed: Seed,
    callback: Callable[..., Any] | None = None,
    errback: Callable[..., Any] | None = None,
    **meta: Any,
) -> Request:
    """A request for `url` on behalf of `address`."""
    headers: dict[str, str | bytes] = {
        "Accept": _ACCEPT_PAGE if address.roles & (Role.SEED | Role.LINK | Role.FRAME) else "*/*"
    }
    if referer := _referer(address.referrer, url):
        headers["Referer"] = referer
    if login := login_for(url, seed):
        headers["Authorization"] = basic_auth_header(*login, encoding="utf-8")
    meta |= {SEED: address.seed, "verbatim_url": True, "handle_httpstatus_all": True}
    meta[IS_SEED] = bool(address.roles & Role.SEED)
    return Request(url, callback, errback=errback, headers=headers, meta=meta, dont_filter=True)


def _referer(page: str | None, url: str) -> str | None:
    """As browsers send it: another origin learns only the page's origin, and http learns nothing from https."""
    if page is None or (page.startswith("https:") and url.startswith("http:")):
        return None
    return page if urls.origin(page) == urls.origin(url) else f"{urls.origin(page)}/"


def is_redirect(response: Response) -> bool:
    return response.status in REDIRECTS and b"Location" in response.headers


def location(response: Response) -> str | None:
    """Where a redirect leads; None if that is not a web address."""
    written = response.headers.get(b"Location") or b""
    # Browsers pass bytes that are not ASCII on as they are.
    escaped = "".join(chr(byte) if byte < 0x80 else f"%{byte:02X}" for byte in written)
    return urls.resolve(response.url, escaped)
