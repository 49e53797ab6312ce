"""The evidence of a page's last copy, when all that it said has been replaced."""

from dataclasses import dataclass

from pigcrawl.crawl.fetch.previous import PreviousCapture
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.walls.alike import ALIKE, kind
from pigcrawl.crawl.walls.probes import Probes
from pigcrawl.crawl.walls.site import SeenPage, SiteEvidence
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.extract.walls import signs, soft_404
from pigcrawl.extract.walls.gists import SHORT, Gist, TextChange
from pigcrawl.items import SOFT_404, Type, Wall
from pigcrawl.store.catalog.crawls.addresses import Mark

#: The most text in a page that is refused only for being unlike everything else. With a hint, it may have twice that.
TERSE = 600


@dataclass
class Replacement:
    """A page, the copy whose text it would replace, and how the two differ."""

    site: SiteEvidence
    seen: SeenPage
    previous: PreviousCapture
    change: TextChange

    def by_its_words(self) -> Wall | None:
        """The wall that the new words alone show."""
        gist, change = self.seen.gist, self.change
        titles = gist.titles if change.has_new_title else ()
        if self._is_short and (change.has_shrunk or gist.is_bare) and (wall := signs.named(titles, change.added)):
            return wall
        is_notice = self._is_short and change.has_shrunk and signs.has_hints(" ".join([*titles, *change.added]))
        was_a_file = self.previous.type != Type.PAGE and gist.is_short
        if (is_notice or was_a_file) and (wall := signs.hinted(titles, "")):
            return wall
        if self._is_hollow:
            return Wall.PLACEHOLDER
        if not self._is_stranger or len(gist.text) > 2 * TERSE:
            return None
        # One word says little where a page as short stood before.
        is_enough = change.has_shrunk or signs.has_hints(f"{gist.title} {gist.text}")
        return signs.hinted(gist.titles, gist.text) if is_enough else None

    @property
    def says_gone(self) -> bool:
        """Whether a title or a heading that the last copy did not have says "not found"."""
        (title, heading), change = self.seen.gist.titles, self.change
        return soft_404.says_so([title] * change.has_new_title + [heading] * (heading in change.added))

    async def by_its_site(self, probes: Probes, parsers: Parsers, *, needs_scripts: bool) -> str | None:
        """The wall, by the site's other pages. A probe runs no scripts, so it cannot judge a page that needs them."""
        gist = self.seen.gist
        if not needs_scripts and await self._is_not_found(probes):
            is_front = any(other.address.roles & Role.SEED for other in self._others())
            # A site may give its front page for what it does not have. It then has other pages too.
            is_all = is_front and (gist.is_bare or not probes.witness(gist.url, unlike=gist))
            return kind(gist, Wall.PLACEHOLDER) if is_all or await probes.is_everywhere(gist) else SOFT_404
        is_suspect = self.change.is_total and gist.is_short and signs.has_hints(gist.text)
        if is_suspect and await self._is_foreign(parsers):
            return kind(gist, Wall.PLACEHOLDER)
        others = len(self._others())
        if not self._is_stranger:
            return Wall.PLACEHOLDER if self._is_short and self.change.has_shrunk and others + 1 >= ALIKE else None
        is_terse = len(gist.text) <= TERSE and (not gist.leads or self.site.template.is_foreign(gist))
        return Wall.PLACEHOLDER if others or (is_terse and await self._is_foreign(parsers)) else None

    @property
    def _is_short(self) -> bool:
        return sum(map(len, self.change.added)) <= SHORT

    @property
    def _is_hollow(self) -> bool:
        """Whether the page is blank, or has only the site's boilerplate."""
        gist, change = self.seen.gist, self.change
        says_nothing = change.has_new_title and change.has_lost_most and not (change.added or gist.titles[1])
        is_emptied = says_nothing or not (gist.text or gist.leads)
        return (is_emptied and not gist.has_media) or gist.parts <= self.site.template.parts

    @property
    def _is_stranger(self) -> bool:
        """Whether the page has nothing of its last copy, no menu, and not the site's template."""
        return self.change.is_total and self.seen.gist.is_bare and not self.site.template.fits(self.seen.gist)

    def _others(self) -> list[SeenPage]:
        """The other pages that have turned into the same response."""
        return [other for other in self.site.alike(self.seen.gist) if other.is_replacement]

    async def _is_not_found(self, probes: Probes) -> bool:
        (address, gist, _), change = self.seen, self.change
        if address.roles & Role.SEED or not (urls.page_path(address.url) or "?" in address.url):
            return False
        is_likely = self.site.alike(gist) or soft_404.may_be_missing(" ".join([gist.title, *change.added])[:SHORT])
        # A site may ignore a parameter, and would then give the probe this very page.
        if not is_likely and ("?" in address.url or not (change.has_new_title or address.marks & Mark.UNLINKED)):
            return False
        other = await probes.not_found(address)
        # Below its heading, such a page may suggest other pages at random.
        is_headed_so = other and other.titles == gist.titles and soft_404.may_be_missing(" ".join(gist.titles))
        return bool(other and (is_headed_so or gist.is_like(other, change.added)))

    async def _is_foreign(self, parsers: Parsers) -> bool:
        """Whether the page is unlike its site, or has lost the menu and the styles of its copy."""
        gist, previous = self.seen.gist, self.previous
        if self.site.template.is_foreign(gist):
            return True
        if previous.type != Type.PAGE:
            return True
        if self.site.template.is_plain or not (content := await previous.read()):
            return False
        page = await parsers.read_html(content, gist.url, dict(previous.headers).get("Content-Type", ""))
        old = Gist(page, gist.url)
        return (old.has_menu or old.has_style) and old.parts.isdisjoint(gist.parts)
