"""Building the Scrapy request for a URL, and reading where a response redirects to."""

from typing import Any, cast

from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure
from w3lib.http import basic_auth_header

from pigcrawl.extract import urls
from pigcrawl.extract.http.headers import REDIRECTS
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import routes
from pigcrawl.seeds.seeds import Seed, login_for
from pigcrawl.store.catalog.crawls.addresses import Address

#: Each of our keys in a request's `meta` starts with this.
OUR_KEYS = "pigcrawl_"
#: The position of the seed that led to the request. Every request that has passed our guards has it.
SEED = "pigcrawl_seed"
#: The `Accept` header to send, unless `DEFAULT_REQUEST_HEADERS` or the request has one.
ACCEPT = "pigcrawl_accept"
#: How many bytes to read of a body that is not streamed to a Transfer.
READ_AT_MOST = "pigcrawl_read_at_most"
#: Whether the user chose the URL: it is a seed, where a seed redirects, or a subclass's own request.
IS_CHOSEN = "pigcrawl_is_chosen"
#: The URL as the site wrote it, which is sent in place of the request's own. So a session id stays out of the log.
WRITTEN = "pigcrawl_written"
#: Set if the `Cookie` header is from our own jar.
FROM_THE_JAR = "pigcrawl_from_the_jar"
#: A Refusal for the download handler to raise, so that the request's errback gets it.
REFUSAL = "pigcrawl_refusal"
#: `post` or `get`, on a subclass's own request that may be a sign-in. Its cookies may then count as the user's.
MAY_SIGN_IN = "pigcrawl_may_sign_in"

_ACCEPT_PAGE = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


def build(
    url: str, address: Address, seed: Seed, meta: dict[str, Any], like: Request | None = None, **options: Any
) -> Request:
    """A request for `url` on behalf of `address`. It takes its method, body, headers and `meta` from `like`."""
    is_page = not address.roles or address.roles & (Role.SEED | Role.LINK | Role.FRAME)
    headers: dict[str, str | bytes] = {}
    if referer := _referer(address.referrer, url):
        headers["Referer"] = referer
    if login := login_for(url, seed):
        headers["Authorization"] = basic_auth_header(*login, encoding="utf-8")
    meta = {IS_CHOSEN: bool(address.roles & Role.SEED), **(like.meta if like else {}), **meta, SEED: address.seed}
    meta |= {
        ACCEPT: _ACCEPT_PAGE if is_page else "*/*",
        "depth": address.depth,
        "verbatim_url": True,
        "handle_httpstatus_all": True,
    }
    request = (like.replace if like else Request)(url=url, headers=headers, meta=meta, dont_filter=True, **options)
    if like:
        request.headers.update(like.headers)
    return request


def of_failure(failure: Failure) -> Request:
    return cast(Request, failure.request)  # type: ignore[attr-defined]


def _referer(page: str | None, url: str) -> str | None:
    """The `Referer` as browsers send it: another origin gets only the origin, and http gets nothing from https."""
    if page is None or (page.startswith("https:") and url.startswith("http:")):
        return None
    return page.partition("#")[0] if urls.origin(page) == urls.origin(url) else f"{urls.origin(page)}/"


def is_redirect(response: Response) -> bool:
    return response.status in REDIRECTS and b"Location" in response.headers


def location(response: Response) -> str | None:
    """Where a redirect leads; None if that is not an http or https URL."""
    written = response.headers.get(b"Location") or b""
    # Browsers pass bytes that are not ASCII on as they are.
    escaped = "".join(chr(byte) if byte < 0x80 else f"%{byte:02X}" for byte in written)
    # The route goes along unless the target has a fragment of its own.
    return routes.resolve(response.url, escaped if "#" in escaped else escaped + routes.route_of(response.url))
