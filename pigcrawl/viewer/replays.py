"""An archive's pages with their scripts."""

from urllib.parse import quote

from pigcrawl.errors import NotFoundError
from pigcrawl.replay import bar, messages
from pigcrawl.replay.messages import Response
from pigcrawl.replay.replayer import Opened, Replayer
from pigcrawl.viewer import responses
from pigcrawl.viewer.packages import Package

#: Beneath this path, every file is served as it is. So a link from one copy without scripts leads to another.
PLAIN = "plain/"


class Replays:
    """The replays of one archive. The methods raise PigcrawlError, and take the `host` that the viewer was asked as."""

    def __init__(self, package: Package, domain: str | None) -> None:
        self.replayer, self._source = Replayer(domain), responses.ArchiveSource(package)
        self._package = package

    def of_url(self, url: str, host: str) -> Response:
        if not url.startswith(("http://", "https://")):
            url = f"https://{url}"
        url += "/" * ("/" not in url[8:])
        if self._package.size(responses.DATABASE) is None:
            raise NotFoundError("this archive has its pages only without their scripts: see the site map")
        opened = self.replayer.open(self._source, url, host)
        stored = opened.stored if opened else next(iter(self._source.get([url])), None)
        if opened and (not stored or stored.is_page):
            return self._framed(opened)
        if not (name := stored and self._source.name_of(stored.url)):
            raise NotFoundError("the archive has no such page")
        return messages.whole(303, Location=_path(name))

    def in_place_of(self, name: str, host: str) -> Response | None:
        """The replay to show for a file in `html/`, if that is a page with scripts."""
        if self._package.size(responses.DATABASE) is None or not (page := self._source.page_named(name)):
            return None
        opened = self.replayer.open(self._source, page.url, host)
        return self._framed(opened) if opened and opened.site.runs_by_default(page) else None

    def _framed(self, opened: Opened) -> Response:
        site, url, stored = opened
        # A route has a copy of its own.
        name = stored and (self._source.name_of(url) or self._source.name_of(stored.url))
        plain = _path(name) if name else ""
        return bar.page(site, url, stored, plain, {"Without scripts": plain} if plain else {})


def _path(name: str) -> str:
    return f"/{PLAIN}{quote(name, errors='replace')}"
