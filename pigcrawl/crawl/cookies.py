"""The user's cookies, and those that a site sets during a crawl. They live in memory only.

Scrapy's middleware downloads the Public Suffix List when it meets its first cookie, whatever `other_sites` says.
"""

from collections.abc import Iterable
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import TYPE_CHECKING, Any, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from pigcrawl.crawl.scope import is_public_suffix

if TYPE_CHECKING:
    from pigcrawl.crawl.walker import SiteWalker


class _BrowserPolicy(DefaultCookiePolicy):
    def __init__(self) -> None:
        # A cookie that names no domain goes to its own host, and not to subdomains.
        super().__init__(strict_ns_domain=self.DomainStrictNonDomain)

    def set_ok(self, cookie: Cookie, request: Any) -> bool:
        is_for_many_sites = cookie.domain_specified and is_public_suffix(cookie.domain.lstrip("."))
        return not is_for_many_sites and super().set_ok(cookie, request)


class CookiesMiddleware:
    def __init__(self, cookies: Iterable[Cookie]) -> None:
        self._jar = CookieJar(_BrowserPolicy())
        for cookie in cookies:
            self._jar.set_cookie(cookie)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        cookies = cast("SiteWalker", crawler.spider).run.cookies.cookies
        if not cookies and not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(cookies)

    def process_request(self, request: Request) -> None:
        self._jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            self._jar.extract_cookies(response, request)
        return response
