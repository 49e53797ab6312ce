"""The user's cookies, and those that a site sets during a crawl. They live in memory only.

Scrapy's middleware downloads the Public Suffix List when it meets its first cookie, whatever `other_sites` says. Its
jar changes the bytes that are not UTF-8.
"""

import re
import urllib.request
from collections import defaultdict
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from email.message import Message
from functools import lru_cache
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any, Self, cast

from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.python import to_unicode

from pigcrawl.components.lifecycle import run_of
from pigcrawl.crawl.auth import choices
from pigcrawl.crawl.auth.cookiefile import CONTROL
from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.fetch import headers, requests
from pigcrawl.crawl.recent import Recent
from pigcrawl.extract import urls
from pigcrawl.extract.http.headers import SUCCESS
from pigcrawl.extract.urls.domains import domain, has_public_suffix, is_public_suffix

# A value of so many characters may be a session's id.
_TOKEN = 16
_URLS_REMEMBERED, _MOST_SPARE = 1000, 10
# The key in a request's `meta` of the response that it got without the spare cookies.
_WITHOUT = "pigcrawl_without_cookies"
_CSRF = re.compile(r"[\w.-]*[cx]srf[\w.-]*=[!-~]+", re.I | re.ASCII)
# Browsers ignore a malformed Max-Age, but `http.cookiejar` would drop the whole cookie.
_BAD_AGE = re.compile(r";\s*max-age(?!\s*=\s*-?\d+\s*(?:;|$))[^;]*", re.I)


class _BrowserPolicy(DefaultCookiePolicy):
    def __init__(self) -> None:
        # A cookie that names no domain goes to its own host, and not to subdomains.
        super().__init__(strict_ns_domain=self.DomainStrictNonDomain)

    def set_ok(self, cookie: Cookie, request: Any) -> bool:
        is_for_many_sites = cookie.domain_specified and is_public_suffix(cookie.domain.lstrip("."))
        return not is_for_many_sites and super().set_ok(cookie, request)


class _Setting(Message):
    """A response's cookies, as `http.cookiejar` takes them. As in browsers, one with a control character is ignored."""

    def __init__(self, response: Response) -> None:
        lines = (line.decode(errors="surrogateescape") for line in response.headers.getlist("Set-Cookie"))
        self._lines = [_BAD_AGE.sub("", line) for line in lines if not CONTROL.search(line)]

    def info(self) -> Self:
        return self

    def get_all(self, name: str, failobj: Any = None) -> Any:
        return self._lines if name == "Set-Cookie" else []


@dataclass
class _Spare:
    """The first language cookies that were withheld from a site, in case it lets nobody in without a choice."""

    cookies: dict[str, Cookie] = field(default_factory=dict)
    #: The URLs that set such cookies and the pages that link to them, without a query. The site would send us there.
    gates: LRUCache[str, None] = field(default_factory=lambda: LRUCache(_URLS_REMEMBERED))


class CookiesMiddleware:
    """A browser's cookie jar, except that only a seed can choose a language for the rest of its site.

    A site may keep that choice in the session. So a link to another language is followed as if by another visitor.
    """

    def __init__(self, credentials: Credentials) -> None:
        self._file, self._note_sign_in, policy = credentials.cookies, credentials.note_sign_in, _BrowserPolicy()
        # By registered domain, since a jar looks through all its cookies for each request.
        # The jars with the user's own cookies must never be forgotten.
        kind = defaultdict if self._file.cookies else Recent
        self._jars: MutableMapping[str, CookieJar] = kind(lambda: CookieJar(policy))
        #: The languages that seeds have asked for, by site.
        self._chosen: set[tuple[str, str | None]] = set()
        #: For a URL that has refused or redirected us: the cookies that are sent to that URL alone.
        self._own: LRUCache[str, dict[str, str]] = LRUCache(_URLS_REMEMBERED)
        self._spares: LRUCache[str, _Spare] = LRUCache(_URLS_REMEMBERED)
        credentials.csrf_cookies = self._csrf_cookies
        for cookie in self._file.cookies:
            self._jars[_owner(cookie.domain.lstrip("."))].set_cookie(cookie)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        credentials = run_of(crawler).credentials
        if not credentials.cookies.cookies and not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(credentials)

    def process_request(self, request: Request) -> None:
        if request.meta.get(requests.IS_CHOSEN) and (language := choices.language_of(request.url)):
            self._chosen.add((urls.site(request.url), language))
        if request.cookies:
            self._add_given(request)
        if not self._jars or b"Cookie" in request.headers or request.meta.get("dont_merge_cookies"):
            return
        pairs, own = self._pairs(request.url), self._own.get(request.url)
        if _WITHOUT in request.meta and (spare := self._spares.get(urls.site(request.url))):
            own = {name: cookie.value or "" for name, cookie in spare.cookies.items()}
        if own is not None:
            pairs = [pair for pair in pairs if pair.partition("=")[0] not in own] + list(map("=".join, own.items()))
        elif pairs and self._is_apart(request):
            pairs = [pair for pair in pairs if len(pair.partition("=")[2]) < _TOKEN]
        if pairs:
            request.meta[requests.FROM_THE_JAR] = True
            request.headers["Cookie"] = "; ".join(pairs).encode(errors="surrogateescape")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if request.meta.get("dont_merge_cookies"):
            return response
        result = self._handle(request, response)
        if kind := request.meta.get(requests.MAY_SIGN_IN):
            self._adopt_sign_in(request.url, only_if_secret=kind != "post")
        return result

    def _pairs(self, url: str) -> list[str]:
        self._jar(url).add_cookie_header(asking := urllib.request.Request(url))
        return [pair for pair in asking.get_header("Cookie", "").split("; ") if pair]

    def _csrf_cookies(self, url: str) -> list[str]:
        return list(filter(_CSRF.fullmatch, self._pairs(url))) if self._jars else []

    def _add_given(self, request: Request) -> None:
        """Put the `cookies` of a subclass's own request into the jar."""
        given = request.cookies
        cookies = (
            [{"name": name, "value": value} for name, value in given.items()] if isinstance(given, dict) else given
        )
        lines = [
            f"{to_unicode(each['name'])}={to_unicode(value) if isinstance(value := each['value'], bytes) else value}"
            f"; Path={to_unicode(each.get('path', '/'))}"
            + (f"; Domain={to_unicode(each['domain'])}" if "domain" in each else "")
            for each in cast(list[dict[str, Any]], cookies)
        ]
        setting = _Setting(Response(request.url, headers={"Set-Cookie": lines}))
        self._jar(request.url).extract_cookies(cast(Any, setting), urllib.request.Request(request.url))
        self._adopt_sign_in(request.url, only_if_secret=True)

    def _adopt_sign_in(self, url: str, *, only_if_secret: bool) -> None:
        """The pages that follow a sign-in are a member's, and exports must not take them for public."""
        if self._file.adopt(list(self._jar(url)), only_if_secret=only_if_secret):
            self._note_sign_in(url)

    def _handle(self, request: Request, response: Response) -> Request | Response:
        is_denied, is_redirect = response.status in (401, 403), requests.is_redirect(response)
        if _WITHOUT in request.meta:
            if response.status not in SUCCESS:
                return cast(Response, request.meta[_WITHOUT])
            self._adopt_spare(request.url)
        has_cookies = bool(response.headers.getlist("Set-Cookie"))
        if not (has_cookies or (self._jars and (is_denied or is_redirect))):
            return response
        url, is_apart, is_first = request.url, self._is_apart(request), request.url not in self._own
        own = self._take_cookies(request, response, is_apart)
        if (own or is_apart) and (is_denied or is_redirect):
            self._own[url] = self._own.get(url, {}) | own
        # It may be a page that needs the session. A switch would have had to set a cookie.
        is_turned_away = is_denied or (is_redirect and not has_cookies and not choices.says_language(url))
        if is_apart and is_first and is_turned_away and (is_denied or self._has_session(url)):
            return _again(request)
        if is_redirect and not (is_apart or own) and self._leads_to_a_gate(response):
            return _again(request, **{_WITHOUT: response})
        return response

    def _take_cookies(self, request: Request, response: Response, is_apart: bool) -> dict[str, str]:
        """Put a response's cookies into the jar. Returns those that the rest of the site must not get."""
        url, own = request.url, {}
        jar, asking = self._jar(url), urllib.request.Request(url)
        # Making a cookie that has expired deletes it from its jar.
        for cookie in (CookieJar() if is_apart else jar).make_cookies(cast(Any, _Setting(response)), asking):
            value = cookie.value or ""
            if is_apart or (not request.meta.get(requests.IS_CHOSEN) and choices.is_choice(cookie.name, value, url)):
                own[cookie.name] = value
                self._keep_spare(request, cookie)
            else:
                jar.set_cookie_if_ok(cookie, asking)
            # A cookie that repeats the URL remembers what was last viewed.
            if value and value not in url and self._file.covers(url):
                self._file.learn(value)
        return own

    def _keep_spare(self, request: Request, cookie: Cookie) -> None:
        spare = self._spares.setdefault(urls.site(request.url), _Spare())
        if len(spare.cookies) < _MOST_SPARE:
            spare.cookies.setdefault(cookie.name, cookie)
        for url in (request.url, headers.value(request.headers, "Referer")):
            spare.gates[url.partition("?")[0]] = None

    def _leads_to_a_gate(self, response: Response) -> bool:
        spare = self._spares.get(urls.site(response.url))
        is_temporary = response.status not in (301, 308)
        return bool(spare and is_temporary and (requests.location(response) or "").partition("?")[0] in spare.gates)

    def _adopt_spare(self, url: str) -> None:
        for cookie in self._spares.pop(urls.site(url), _Spare()).cookies.values():
            self._jar(url).set_cookie_if_ok(cookie, urllib.request.Request(url))

    def _has_session(self, url: str) -> bool:
        return any(len(cookie.value or "") >= _TOKEN for cookie in self._jar(url))

    def _is_apart(self, request: Request) -> bool:
        """Whether a request is a language link, which goes without the session. A member's session is always sent."""
        language = None if self._file.covers(request.url) else choices.language_of(request.url)
        return language is not None and (urls.site(request.url), language) not in self._chosen

    def _jar(self, url: str) -> CookieJar:
        return self._jars[_owner(urls.host(url))]


def _again(request: Request, **meta: Any) -> Request:
    again = request.replace(meta=request.meta | meta)
    again.headers.pop("Cookie", None)
    return again


@lru_cache(_URLS_REMEMBERED)
def _owner(host: str) -> str:
    """One name for all hosts that can share a cookie. `http.cookiejar` adds `.local` to a name without a dot."""
    if host.rpartition(".")[2].isdigit():
        return host
    return domain(host) if has_public_suffix(host) else host.removesuffix(".local").split(".")[-1]
