"""The sites that one server replays, each on a host name of its own."""

import hmac
import re
import secrets
import threading
from typing import NamedTuple

from pigcrawl.errors import PigcrawlError
from pigcrawl.extract import urls
from pigcrawl.replay import bar, matching, messages, origins, policies
from pigcrawl.replay.messages import Request, Response
from pigcrawl.replay.origins import Origin
from pigcrawl.replay.site import Site
from pigcrawl.replay.source import Source, Stored

_MOST_SITES, _MAX_HOPS = 1000, 20
_LABEL = re.compile(rf"[a-z\d-]+-[\da-f]{{24}}|{policies.CHECK}|{policies.LISTED}|{policies.UNLISTED}")
_LAPSED = b"<!doctype html><p>This address has lapsed. Reload the page."


class Opened(NamedTuple):
    """A URL that is ready to be replayed."""

    site: Site
    #: Where any redirects have led, and what is stored there.
    url: str
    stored: Stored | None


class Replayer:
    """The replay origins of one server. Off loopback, they are under the domain `wildcard`, if there is one.

    A host name cannot be guessed, so it is all that a request needs. It lapses when the server ends.
    """

    def __init__(self, wildcard: str | None = None) -> None:
        self._wildcard, self._key, self._lock = wildcard, secrets.token_bytes(), threading.Lock()
        # By host: the site, and the host of the page that frames it.
        self._sites: dict[str, tuple[Site, str]] = {}

    def domain_for(self, parent: str) -> str | None:
        """The domain of the origins that a page on the host `parent` can frame."""
        if not re.fullmatch(r"(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?", parent, re.A | re.I):
            return None
        return "localhost" if origins.is_loopback(parent) else self._wildcard

    def open(self, source: Source, url: str, parent: str) -> Opened | None:
        """Give the URL's site an origin, for a page on the host `parent`. None if there is no name for that."""
        if not (domain := self.domain_for(parent := parent.lower())):
            return None
        url, hash_mark, fragment = url.partition("#")
        for _ in range(_MAX_HOPS):
            if not ((stored := matching.find_page(source, url)) and stored.location):
                break
            url = stored.location.partition("#")[0]
        original = urls.origin(stored.url if stored else url)
        words = "-".join(re.findall(r"[a-z\d]+", urls.site(url)))[:30]
        secret = hmac.digest(self._key, f"{source.job} {original} {parent}".encode(), "sha256")[:12].hex()
        host = f"{words or 'site'}-{secret}.{domain}{origins.split_port(parent)[1]}"
        with self._lock:
            site, _ = self._sites[host] = self._sites.pop(host, (Site(source, Origin(host, original)), parent))
            if len(self._sites) > _MOST_SITES:
                del self._sites[next(iter(self._sites))]
        return Opened(site, url + hash_mark + fragment, stored if stored and not stored.location else None)

    def claims(self, host: str) -> bool:
        """Whether a request to this Host is for `respond`, and for nothing else."""
        label, _, domain = origins.split_port(host.lower())[0].partition(".")
        return domain in ("localhost", self._wildcard) and bool(_LABEL.fullmatch(label))

    def knows(self, host: str) -> bool:
        return host.lower() in self._sites

    def respond(self, request: Request) -> Response:
        label, _, domain = (host := request.headers["host"].lower()).partition(".")
        if label == policies.CHECK:
            return policies.check_page(domain)
        if label in (policies.LISTED, policies.UNLISTED):
            return messages.whole(204, b"", **{"Cache-Control": "no-store"})
        site, parent = self._sites.get(host, (None, "*"))
        if not (site and request.target.startswith("/")):
            response = messages.whole(404, _LAPSED)
        elif request.headers.get("sec-fetch-dest") == "document":
            # The user has opened a link in a new tab, where nothing would frame it.
            address = bar.address(site.origin.url_of(request.target), site.source.job)
            response = messages.whole(303, Location=f"//{parent}{address}")
        else:
            try:
                response = site.respond(request)
            except PigcrawlError:
                response = messages.whole(503, b"This cannot be read.")
        return response._replace(headers=policies.headers(parent) | response.headers)
