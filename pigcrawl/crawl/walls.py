"""Judging whether a response with the status 200 is the page, or a wall in its place.

Known signs can tell at once. So can evidence: a page that has nothing in common with its last copy or with its site,
and alike responses at unrelated URLs. That may show only later, and the earlier ones are then withdrawn.
"""

import asyncio
import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache

from pigcrawl.crawl.copies import Copy
from pigcrawl.crawl.probes import Answer, Probes, gist_of_text
from pigcrawl.crawl.reading import Reader
from pigcrawl.crawl.rules import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.templates import Template
from pigcrawl.crawl.transfer import Transfer
from pigcrawl.extract import account, formats, missing, urls, walls
from pigcrawl.extract.gists import SHORT, Gist, Turnover, known_wall
from pigcrawl.extract.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.items import SOFT_404, Outcome, Type, Wall
from pigcrawl.store.addresses import Address, Mark

_ASKED_AS_A_PAGE = Role.SEED | Role.LINK | Role.DOWNLOAD
# So many alike responses are suspicious. They are looked for among the last pages of each of the last titles.
_ALIKE, _PAGES, _TITLES = 3, 12, 100
# Characters of text, in a page that is refused for nothing but being unlike all else.
_TERSE = 600
_INDEX = re.compile(r"(?:/+(?:index|default)\.\w+|/+)$")


class _Seen(NamedTuple):
    address: Address
    gist: Gist
    #: It has taken the place of a copy that said something else.
    is_replacement: bool


@dataclass
class _Site:
    template: Template = field(default_factory=Template)
    #: By signature: the reason for which such a response fails, and the inquiries into alike responses.
    verdicts: LRUCache[int, str] = field(default_factory=lambda: LRUCache(1000))
    inquiries: LRUCache[int, asyncio.Task[bool]] = field(default_factory=lambda: LRUCache(1000))
    #: The last page, if it was foreign to the site and led nowhere.
    dead_end: _Seen | None = None


class Walls:
    """The judge of one run. `withdraw` fails an address that has already been kept."""

    def __init__(self, run: Run, reader: Reader, probes: Probes, withdraw: Callable[[Address, str], None]) -> None:
        self._run, self._reader, self._probes, self._withdraw = run, reader, probes, withdraw
        self._sites: dict[str, _Site] = defaultdict(_Site)
        self._recent: LRUCache[tuple[str, str], deque[_Seen]] = LRUCache(_TITLES)

    async def check_page(self, transfer: Transfer, page: Page) -> bool:
        """Returns whether it has replaced all that its last copy said. Raises Refusal."""
        address, rules = transfer.address, self._run.rules
        if not address.roles & _ASKED_AS_A_PAGE and not rules.scope.is_own_site(address.url):
            return False
        # A job of many sites takes too few pages from each to learn anything.
        site, gist = _Site() if rules.is_wide else self._sites[urls.site(address.url)], Gist(page, address.url)
        turnover = self._turnover(site, gist, transfer)
        seen = _Seen(address, gist, bool(turnover and turnover.is_replaced))
        if not rules.arguments.keep_placeholders and not account.is_sign_in(address.url):
            reason = self._known(site, gist, transfer.body.read(), is_named=not (address.hops or seen.is_replacement))
            if not (reason or page.refresh) and turnover and transfer.copy and seen.is_replacement:
                reason = await self._by_its_copy(site, seen, turnover, transfer.copy, is_shell=page.is_shell)
            if not (reason or page.refresh or page.is_shell or rules.is_wide):
                reason = await self._by_the_others(site, seen)
            if reason:
                self._condemn(site, gist, reason)
                raise Refusal(Outcome.FAILED, reason)
        if not rules.is_wide:
            self._remember(site, seen)
        return seen.is_replacement

    def check_file(self, transfer: Transfer) -> None:
        """For an error as JSON, XML or plain text. Raises Refusal."""
        address, copy, body = transfer.address, transfer.copy, transfer.body
        is_changed = copy and copy.sha256 != body.sha256
        is_linked = address.roles & _ASKED_AS_A_PAGE and not walls.is_sample(address.url)
        if body.size > SHORT or not (is_changed or is_linked) or self._run.rules.arguments.keep_placeholders:
            return
        found = formats.sniff(body.head, transfer.content_type)
        if not (gist := gist_of_text(body.head, found, address.url, transfer.content_type)):
            return
        is_other_kind = copy and copy.mime != found.mime and copy.type != Type.ASSET
        if walls.is_json_error(gist.text):
            reason: Wall | None = Wall.PLACEHOLDER
        elif copy and is_other_kind:
            has_shrunk = 4 * body.size < copy.size
            reason = (
                walls.named([], gist.prose) or walls.hinted([], gist.text) or (Wall.PLACEHOLDER if has_shrunk else None)
            )
        else:
            reason = walls.named([], gist.prose) if found.type == Type.FILE and len(gist.text) < _TERSE else None
        if reason and (is_linked or is_other_kind or (copy and 2 * body.size < copy.size)):
            self._sites[urls.site(address.url)].verdicts[gist.signature] = reason
            raise Refusal(Outcome.FAILED, reason)

    def in_answer(self, answer: Answer) -> str | None:
        """The wall that a probe has met, as far as that is known without asking more."""
        if not (gist := answer.gist):
            return None
        known = self._known(self._sites[urls.site(gist.url)], gist, answer.body, is_named=False)
        return known or (Wall.PLACEHOLDER if walls.is_json_error(gist.text) else None)

    def dead_ends(self) -> list[Address]:
        """With nothing else to do: the pages that may have ended a site's crawl by being its only wall."""
        return [site.dead_end.address for site in self._sites.values() if site.dead_end]

    async def check_dead_end(self, address: Address) -> None:
        site = self._sites[urls.site(address.url)]
        seen, site.dead_end = site.dead_end, None
        if seen and await self._is_everywhere(seen.gist):
            self._condemn(site, seen.gist, _kind(seen.gist, Wall.CHALLENGE))

    def _turnover(self, site: _Site, gist: Gist, transfer: Transfer) -> Turnover | None:
        copy = transfer.copy
        if not copy or (copy.sha256 == transfer.body.sha256 and not copy.is_rendered):
            return None
        title, text = self._run.copies.words(copy) if copy.type == Type.PAGE else ("", f"The {copy.type} itself")
        # An earlier release, or `keep_placeholders`, may have kept a wall.
        if len(text) <= SHORT and walls.named([title], text.splitlines()):
            return None
        return Turnover(gist, title, text, site.template.parts)

    def _known(self, site: _Site, gist: Gist, body: bytes, *, is_named: bool) -> str | None:
        """By an earlier verdict, or by known signs. If it `is_named`, its URL may say what it is about."""
        if site.verdicts and (verdict := site.verdicts.get(gist.signature)) and verdict != SOFT_404:
            return verdict
        return None if not gist.is_bare or site.template.fits(gist) else known_wall(gist, body, is_named=is_named)

    async def _by_its_copy(
        self, site: _Site, seen: _Seen, turnover: Turnover, copy: Copy, *, is_shell: bool
    ) -> str | None:
        gist, added = seen.gist, turnover.added
        is_short = sum(map(len, added)) <= SHORT
        titles = gist.titles if turnover.has_new_title else ()
        if is_short and (wall := walls.named(titles, added)) and (turnover.has_shrunk or gist.is_bare):
            return wall
        is_stranger = turnover.is_total and gist.is_bare and not site.template.fits(gist)
        hint = walls.hinted(gist.titles, gist.text) if is_stranger and len(gist.text) <= 2 * _TERSE else None
        if self._run.rules.is_wide:
            return hint
        alike = self._alike(gist)
        if not (is_shell or copy.is_rendered) and await self._is_not_found(seen, turnover, alike):
            is_front = any(other.is_replacement and other.address.roles & Role.SEED for other in alike)
            if not (gist.is_bare and (is_front or await self._is_everywhere(gist))):
                return SOFT_404
            return hint or Wall.PLACEHOLDER
        others = sum(other.is_replacement for other in self._alike(gist))
        if is_short and (others >= _ALIKE - 1 if not is_stranger else others) and (is_stranger or turnover.has_shrunk):
            return hint or Wall.PLACEHOLDER
        if hint or not is_stranger or len(gist.text) > _TERSE:
            return hint
        is_blank = not gist.text and not gist.leads and not gist.has_media
        is_foreign = is_blank or site.template.is_foreign(gist) or await self._has_lost_its_frame(gist, copy)
        return Wall.PLACEHOLDER if is_foreign else None

    async def _is_not_found(self, seen: _Seen, turnover: Turnover, alike: list[_Seen]) -> bool:
        address, gist = seen.address, seen.gist
        if address.roles & Role.SEED or _INDEX.sub("", urls.path(address.url)) + address.url.partition("?")[2] == "":
            return False
        is_likely = bool(alike) or missing.may_be_missing(" ".join([gist.title, *turnover.added])[:SHORT])
        # A site may ignore a parameter, and would then give the probe this very page.
        if not is_likely and ("?" in address.url or not (turnover.has_new_title or address.marks & Mark.UNLINKED)):
            return False
        other = await self._probes.not_found(address)
        return bool(other and gist.is_like(other, turnover.added))

    async def _has_lost_its_frame(self, gist: Gist, copy: Copy) -> bool:
        """Whether its last copy was a file, or had a menu or styles of which nothing is left."""
        if copy.type != Type.PAGE:
            return not gist.leads
        if gist.leads or not (path := await copy.path()):
            return False
        page = await self._reader.page(path.read_bytes(), gist.url, dict(copy.headers).get("Content-Type", ""))
        has_frame = (old := Gist(page, gist.url)).has_menu or any(role == Role.STYLE for _, role in page.references)
        return has_frame and old.parts.isdisjoint(gist.parts)

    async def _by_the_others(self, site: _Site, seen: _Seen) -> str | None:
        gist = seen.gist
        if not (gist.is_short and gist.text) or len(alike := [*self._alike(gist), seen]) < _ALIKE:
            return None
        are_unrelated = len({_INDEX.sub("", urls.path(each.address.url)) for each in alike}) >= _ALIKE
        if are_unrelated and (
            wall := walls.named(gist.titles, [line for line in gist.prose if line not in site.template.parts])
        ):
            return wall if wall != Wall.CONSENT or not gist.leads or site.template.parts else None
        if gist.leads:
            return None
        if gist.signature not in site.inquiries:
            site.inquiries[gist.signature] = asyncio.create_task(self._inquire(alike, are_unrelated))
        if await asyncio.shield(site.inquiries[gist.signature]):
            return _kind(gist, Wall.CHALLENGE)
        is_same = len({each.gist.wording for each in alike}) == 1
        is_odd = site.template.is_foreign(gist) or (
            walls.hinted(gist.titles, gist.text) and not site.template.fits(gist)
        )
        return _kind(gist, Wall.PLACEHOLDER) if are_unrelated and is_same and is_odd else None

    async def _inquire(self, alike: list[_Seen], are_unrelated: bool) -> bool:
        """Whether alike responses have an id that is new each time, or come for a page that has opened before."""
        address, gist, _ = alike[-1]
        if len({each.gist.wording for each in alike}) > 1:
            again = (await self._probes.ask(address)).gist
            if again and again.wording == gist.wording:
                # What tells them apart is their content.
                return False
            if again and again.signature == gist.signature and are_unrelated:
                return True
        return await self._is_everywhere(gist)

    async def _is_everywhere(self, gist: Gist) -> bool:
        """Whether a page that has opened as something else now gives the same."""
        witness = self._probes.witness(gist.url)
        if not witness or any(other.address is witness for other in self._alike(gist)):
            return False
        now = (await self._probes.ask(witness)).gist
        return bool(now and now.signature == gist.signature)

    def _alike(self, gist: Gist) -> list[_Seen]:
        recent = self._recent.get((urls.site(gist.url), gist.title), ())
        return [seen for seen in recent if seen.gist.url != gist.url and seen.gist.signature == gist.signature]

    def _remember(self, site: _Site, seen: _Seen) -> None:
        gist = seen.gist
        if gist.is_short or seen.address.roles & Role.SEED:
            self._recent.setdefault((urls.site(gist.url), gist.title), deque(maxlen=_PAGES)).append(seen)
        site.dead_end = seen if gist.is_short and not gist.leads and site.template.is_foreign(gist) else None
        site.template.learn(gist)
        self._probes.opened(seen.address, gist)

    def _condemn(self, site: _Site, gist: Gist, reason: str) -> None:
        site.verdicts[gist.signature] = reason
        recent = self._recent.get((urls.site(gist.url), gist.title), deque())
        for seen in [seen for seen in recent if seen.gist.signature == gist.signature]:
            # A site may give its front page for what it does not have.
            if reason != SOFT_404 or (seen.is_replacement and not seen.address.roles & Role.SEED):
                recent.remove(seen)
                self._withdraw(seen.address, reason)


def _kind(gist: Gist, otherwise: Wall) -> Wall:
    return walls.hinted(gist.titles, gist.text) or otherwise
