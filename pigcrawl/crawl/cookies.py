"""The user's cookies, and those that a site sets during a crawl. They live in memory only.

Scrapy's middleware downloads the Public Suffix List when it meets its first cookie, whatever `other_sites` says.
"""

from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import TYPE_CHECKING, Any, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from pigcrawl.crawl.cookiefile import CookieFile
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
    def __init__(self, file: CookieFile) -> None:
        self._jar, self._file = CookieJar(_BrowserPolicy()), file
        self._has_any = bool(file.cookies)
        for cookie in file.cookies:
            self._jar.set_cookie(cookie)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        file = cast("SiteWalker", crawler.spider).run.cookies
        if not file.cookies and not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(file)

    def process_request(self, request: Request) -> None:
        if self._has_any:
            self._jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            self._has_any = True
            self._jar.extract_cookies(response, request)
            for cookie in self._jar.make_cookies(response, request) if self._file.covers(request.url) else ():
                # A cookie that repeats the address remembers what was last viewed.
                if cookie.value and cookie.value not in request.url:
                    self._file.learn(cookie.value)
        return response
