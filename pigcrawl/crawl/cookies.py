"""The cookies that a site sets during a crawl. They live in memory only.

Scrapy's middleware downloads the Public Suffix List when it meets its first cookie, whatever `other_sites` says.
"""

from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from pigcrawl.crawl.scope import is_public_suffix


class _BrowserPolicy(DefaultCookiePolicy):
    def __init__(self) -> None:
        # A cookie that names no domain goes to its own host, and not to subdomains.
        super().__init__(strict_ns_domain=self.DomainStrictNonDomain)

    def set_ok(self, cookie: Cookie, request: Any) -> bool:
        is_for_many_sites = cookie.domain_specified and is_public_suffix(cookie.domain.lstrip("."))
        return not is_for_many_sites and super().set_ok(cookie, request)


class CookiesMiddleware:
    def __init__(self) -> None:
        self._jar = CookieJar(_BrowserPolicy())

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        self._jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            self._jar.extract_cookies(response, request)
        return response
