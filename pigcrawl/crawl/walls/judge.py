"""Judging whether a response with the status 200 is the page, or a wall in its place.

Known signs can tell at once. So can evidence: a page that has nothing in common with its last copy or with its site,
and alike responses at unrelated URLs. That may show only later, and the earlier ones are then withdrawn.
"""

from collections import defaultdict
from collections.abc import Callable

from pigcrawl.crawl.probes import Answer, Probes, gist_of_text
from pigcrawl.crawl.reading import Reader
from pigcrawl.crawl.rules import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.transfer import Transfer
from pigcrawl.crawl.walls import alike
from pigcrawl.crawl.walls.replacements import TERSE, Replacement
from pigcrawl.crawl.walls.site import Seen, Site
from pigcrawl.extract import account, formats, urls, walls
from pigcrawl.extract.gists import SHORT, Gist, Turnover, known_wall
from pigcrawl.extract.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.items import SOFT_404, Outcome, Type, Wall
from pigcrawl.store.addresses import Address

_ASKED_AS_A_PAGE = Role.SEED | Role.LINK | Role.DOWNLOAD


class Walls:
    """The judge of one run. `withdraw` fails an address that has already been kept."""

    def __init__(self, run: Run, reader: Reader, probes: Probes, withdraw: Callable[[Address, str], None]) -> None:
        self._run, self._reader, self._probes, self._withdraw = run, reader, probes, withdraw
        self._sites: dict[str, Site] = defaultdict(Site)

    async def check_page(self, transfer: Transfer, page: Page) -> bool:
        """Returns whether it has replaced all that its last copy said. Raises Refusal."""
        address, rules = transfer.address, self._run.rules
        if not address.roles & _ASKED_AS_A_PAGE and not rules.scope.is_own_site(address.url):
            return False
        # A job of many sites takes too few pages from each to learn anything.
        site, gist = Site() if rules.is_wide else self._sites[urls.site(address.url)], Gist(page, address.url)
        turnover = self._turnover(site, gist, transfer)
        seen = Seen(address, gist, bool(turnover and turnover.is_replaced))
        if not rules.arguments.keep_placeholders and not account.is_sign_in(address.url):
            reason = self._known(site, gist, transfer.body.read(), is_named=not (address.hops or seen.is_replacement))
            if not (reason or page.refresh) and turnover and transfer.copy and seen.is_replacement:
                replacement = Replacement(site, seen, transfer.copy, turnover)
                reason = await self._by_its_copy(replacement, is_shell=page.is_shell)
            if not (reason or page.refresh or page.is_shell or rules.is_wide):
                reason = await alike.verdict(site, seen, self._probes)
            if reason:
                self._condemn(site, gist, reason)
                raise Refusal(Outcome.FAILED, reason)
        if not rules.is_wide:
            site.remember(seen)
            self._probes.opened(address, gist)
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
            reason = walls.named([], gist.prose) if found.type == Type.FILE and len(gist.text) < TERSE else None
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
        if seen and await self._probes.is_everywhere(seen.gist):
            self._condemn(site, seen.gist, alike.kind(seen.gist, Wall.CHALLENGE))

    def _turnover(self, site: Site, gist: Gist, transfer: Transfer) -> Turnover | None:
        copy = transfer.copy
        if not copy or (copy.sha256 == transfer.body.sha256 and not copy.is_rendered):
            return None
        title, text = self._run.copies.words(copy) if copy.type == Type.PAGE else ("", f"The {copy.type} itself")
        # An earlier release, or `keep_placeholders`, may have kept a wall.
        if len(text) <= SHORT and walls.named([title], text.splitlines()):
            return None
        return Turnover(gist, title, text, site.template.parts)

    def _known(self, site: Site, gist: Gist, body: bytes, *, is_named: bool) -> str | None:
        """By an earlier verdict, or by known signs. If it `is_named`, its URL may say what it is about."""
        if site.verdicts and (verdict := site.verdicts.get(gist.signature)) and verdict != SOFT_404:
            return verdict
        return None if not gist.is_bare or site.template.fits(gist) else known_wall(gist, body, is_named=is_named)

    async def _by_its_copy(self, replacement: Replacement, *, is_shell: bool) -> str | None:
        named = replacement.by_its_words()
        if self._run.rules.is_wide:
            return named
        needs_scripts = is_shell or replacement.copy.is_rendered
        found = await replacement.by_its_site(self._probes, self._reader, needs_scripts=needs_scripts)
        # A site's "not found" may well speak of an error.
        return found if found == SOFT_404 and named in (None, Wall.PLACEHOLDER) else named or found

    def _condemn(self, site: Site, gist: Gist, reason: str) -> None:
        for address in site.condemn(gist, reason):
            self._withdraw(address, reason)
