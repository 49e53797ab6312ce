"""One site's copy as of one job, answering the requests to its origin."""

import re
import time
from collections.abc import Container
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from html import escape
from urllib.parse import parse_qs, quote, urljoin

from pigcrawl.extract import urls
from pigcrawl.replay import matching, messages, rewriting, scripts
from pigcrawl.replay.messages import Request, Response
from pigcrawl.replay.origins import PREFIX, Origin
from pigcrawl.replay.source import Source, Stored

#: A larger file is sent as it is.
MAX_REWRITTEN = 32 * 2**20
#: The header that marks a response as not stored. It has the URL.
MISSING = "Replay-Missing"

_MAX_HOPS = 20
# Seconds after which the source is asked again what the site uses, since a crawl may have added to it.
_FRESH = 30
_FRAMES, _WORKERS = ("iframe", "frame", "object", "embed"), ("worker", "sharedworker")
_SHOWN_IN_A_FRAME = re.compile(
    r"(?:image|video|audio)/|(?:text|application)/(?:html|plain|json|(?:xhtml\+)?xml)\s*(?:;|$)"
)
_HEADER = re.compile(r"(?:x-(?!frame|dns|accel|sendfile)|hx-)[\w-]+: [ -~]*|link: (?!.*(?:pre|dns))[ -~]*", re.I | re.A)
_NOTICE = (
    '<!doctype html><meta charset="utf-8"><title>{0}</title>'
    '<body style="margin: 2rem; font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere"><p>{0}<p>{1}'
)


class Site:
    """The server of one `Origin`. It serves the site's own URLs, and those on other sites that its pages have used."""

    def __init__(self, source: Source, origin: Origin) -> None:
        self.source, self.origin = source, origin
        self._used: tuple[float, Container[str]] | None = None
        # When the page that was served last was captured.
        self._clock: datetime | None = None

    def respond(self, request: Request) -> Response:
        """Raises PigcrawlError."""
        if request.target == rewriting.PAGE_SCRIPT:
            return messages.whole(200, scripts.for_page(), "text/javascript", **{"Cache-Control": "max-age=86400"})
        destination = request.headers.get("sec-fetch-dest", "empty")
        url, is_frame = self.origin.url_of(request.target), destination in _FRAMES
        if "service-worker" in request.headers or request.method not in ("GET", "HEAD", "POST"):
            return self._missing(url, is_frame)
        posted = request.body if request.method == "POST" else None
        meant = self._on_referrers_host(request)
        if meant and self.find(meant, posted):
            return self._redirect(meant)
        for _ in range(_MAX_HOPS):
            if not (found := self.find(url, posted, is_frame=is_frame)):
                break
            if found.is_page and destination in ("script", "style"):
                # A site may answer any URL with a page.
                break
            if not found.location:
                return self._send(found, url, destination, request.headers.get("range", ""))
            if self.origin.local(found.location) != self.origin.local(url):
                return self._redirect(found.location)
            url = found.location
        return self._missing(meant or url, is_frame)

    def find(self, url: str, posted: bytes | None = None, *, is_frame: bool = False) -> Stored | None:
        if is_frame and posted is None:
            found = matching.find_page(self.source, url)
        else:
            found = matching.find(self.source, url, posted, self._clock)
        return found if found and (self.origin.is_own(found.url) or self._has_used(found.url)) else None

    def runs_by_default(self, page: Stored) -> bool:
        """Whether a page has scripts. If it needs some that were not kept, it is better without."""
        if not page.is_page or page.size > MAX_REWRITTEN or not (written := rewriting.scripts_of(self._body(page))):
            return False
        files = list(filter(None, written))
        # Another host's script is often only a tracker.
        is_needed = any(page.is_rendered or PREFIX not in self.origin.local(each) for each in files)
        return not is_needed or any(self._is_stored(page.url, each) for each in files)

    def _has_used(self, url: str) -> bool:
        if not self._used or (url not in self._used[1] and time.monotonic() > self._used[0] + _FRESH):
            used = self.source.used_by(urls.site(f"{self.origin.original}/"))
            self._used = time.monotonic(), used
        return url in self._used[1]

    def _is_stored(self, base: str, written: str) -> bool:
        with suppress(ValueError):
            return bool(self.find(urljoin(base, written).partition("#")[0]))
        return False

    def _on_referrers_host(self, request: Request) -> str | None:
        """What a path means if another host's style, module or frame has asked for it."""
        _, mark, rest = request.headers.get("referer", "").partition(f"//{self.origin.host}{PREFIX}")
        if not mark or request.target.startswith(PREFIX):
            return None
        return urls.origin(self.origin.url_of(PREFIX + rest)) + request.target

    def _redirect(self, url: str) -> Response:
        """This never leaves the origin: the browser would follow it wherever it led."""
        if not (local := self.origin.local(url)).startswith(f"//{self.origin.host}/"):
            return self._missing(url, is_frame=False)
        return messages.whole(307, Location=_ascii(local))

    def _missing(self, url: str, is_frame: bool) -> Response:
        words = "This page was not stored." if self.origin.is_own(url) else "This is on another site."
        return messages.whole(404, self._notice(words, url) if is_frame else b"", **{MISSING: _ascii(url)})

    def _notice(self, words: str, url: str, **facts: str) -> bytes:
        return rewriting.page(_NOTICE.format(words, escape(url)).encode(), self.origin, self._facts() | facts)

    def _facts(self) -> dict[str, str]:
        moment = self._clock.replace(tzinfo=UTC) if self._clock else datetime.now(UTC)
        return {"origin": self.origin.original, "time": str(int(1000 * moment.timestamp()))}

    def _body(self, stored: Stored) -> bytes:
        return b"".join(self.source.read(stored, 0, stored.size))

    def _send(self, stored: Stored, url: str, destination: str, wanted: str) -> Response:
        content_type = re.sub("[^ -~]", "", stored.content_type)
        is_frame = destination in _FRAMES
        if is_frame and stored.is_page and not re.match("[^;]*/(?:html|(?:xhtml.)?xml)", content_type, re.I):
            content_type = "application/xml" if "xml" in content_type else "text/html"
        if is_frame and not _SHOWN_IN_A_FRAME.match(content_type.lower()):
            # A sandbox neither shows a PDF nor downloads anything.
            return messages.whole(200, self._notice("This is a file.", url, leaves="yes"))
        body = self._rewritten(stored, url, destination, content_type.lower()) if stored.size <= MAX_REWRITTEN else None
        if body is None:
            response = messages.ranged(wanted, stored.size, content_type, partial(self.source.read, stored))
        else:
            response = messages.whole(
                200, body, rewriting.with_charset(content_type, body) if is_frame else content_type
            )
        response.headers.update(
            (name, value) for name, value in stored.headers if _HEADER.fullmatch(f"{name}: {value}")
        )
        if not (is_frame or destination == "empty"):
            response.headers["Cache-Control"] = "private, max-age=300"
        return response

    def _rewritten(self, stored: Stored, url: str, destination: str, content_type: str) -> bytes | None:
        if destination in _FRAMES and "html" in content_type:
            self._clock = stored.seen
            return rewriting.page(self._body(stored), self.origin, self._facts())
        if destination == "style" or content_type.startswith("text/css"):
            return rewriting.style(self._body(stored), self.origin)
        if destination in _WORKERS:
            return scripts.for_worker(self._facts()) + self._body(stored)
        if destination == "script" or "javascript" in content_type:
            return _with_callback(rewriting.script(self._body(stored)), stored.url, url)
        if "mpegurl" in content_type or urls.extension(stored.url) == "m3u8":
            return rewriting.playlist(self._body(stored), self.origin, partial(self._is_stored, stored.url))
        return None


def _with_callback(body: bytes, stored_url: str, url: str) -> bytes:
    """Make a JSONP response call the function that this request names."""
    old, new = (parse_qs(each.partition("?")[2]) for each in (stored_url, url))
    for name in filter(re.compile("callback|jsonp|^cb$", re.I).search, old.keys() & new.keys()):
        call = re.compile(rb"\b%s(?=\(| ===? ?['\"]function| ?&&)" % re.escape(old[name][0].encode()))
        body = call.sub(re.sub(r"[^\w.$]", "", new[name][0]).encode(), body, count=2)
    return body


def _ascii(url: str) -> str:
    return re.sub("[^!-~]", lambda other: quote(other[0], errors="replace"), url)
