"""Judging whether a response with the status 200 is the page, or a wall in its place.

Known signs can tell at once. So can evidence: a page that has nothing in common with its last copy or with its site,
and alike responses at unrelated URLs. That may show only later, and the earlier ones are then withdrawn.
"""

from collections import defaultdict
from collections.abc import Callable

from pigcrawl.crawl.fetch.transfer import Transfer
from pigcrawl.crawl.policy import Refusal
from pigcrawl.crawl.responses.reader import Reader
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.walls import alike, files
from pigcrawl.crawl.walls.probes import Answer, Probes
from pigcrawl.crawl.walls.replacements import Replacement
from pigcrawl.crawl.walls.site import Seen, Site
from pigcrawl.extract import urls
from pigcrawl.extract.html import account
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.extract.walls import signs
from pigcrawl.extract.walls.gists import SHORT, Gist, Turnover, known_wall
from pigcrawl.items import SOFT_404, Outcome, Type, Wall
from pigcrawl.store.catalog.crawls.addresses import Address


class Walls:
    """The judge of one run. `withdraw` fails an address that has already been kept."""

    def __init__(self, run: Run, reader: Reader, probes: Probes, withdraw: Callable[[Address, str], None]) -> None:
        self._run, self._reader, self._probes, self._withdraw = run, reader, probes, withdraw
        self._sites: dict[str, Site] = defaultdict(Site)

    async def check_page(self, transfer: Transfer, page: Page) -> bool:
        """Returns whether it has replaced all that its last copy said. Raises Refusal."""
        address, rules = transfer.address, self._run.rules
        if not address.roles & files.ASKED_AS_A_PAGE and not rules.scope.is_own_site(address.url):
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
            site.template.learn(gist)
            self._probes.opened(address, gist)
        return seen.is_replacement

    async def check_file(self, transfer: Transfer) -> None:
        """Raises Refusal."""
        address, copy, rules = transfer.address, transfer.copy, self._run.rules
        if rules.arguments.keep_placeholders:
            return
        if reason := self._error_message(transfer):
            raise Refusal(Outcome.FAILED, reason)
        if rules.is_wide:
            return
        if copy and copy.type == Type.IMAGE and copy.sha256 != transfer.body.sha256:
            self._check_picture(address, copy.sha256, transfer.body.sha256)
        elif address.roles & Role.LINK and (gist := files.gist(transfer)):
            site, seen = self._sites[urls.site(address.url)], Seen(address, gist, False)
            if reason := site.verdict(gist) or await alike.verdict(site, seen, self._probes, is_page=False):
                self._condemn(site, gist, reason)
                raise Refusal(Outcome.FAILED, reason)
            site.remember(seen)

    def reconsider(self, transfer: Transfer, refusal: Refusal) -> Refusal:
        """What was refused for its type may be an error message, or a soft 404."""
        if refusal.reason == "wrong_type" and files.has_gone(transfer):
            return Refusal(Outcome.FAILED, SOFT_404)
        was_a_page = transfer.copy.type == Type.PAGE if transfer.copy else transfer.address.roles & Role.LINK
        is_open = refusal.reason == "type_not_kept" and was_a_page and not self._run.rules.arguments.keep_placeholders
        return Refusal(Outcome.FAILED, reason) if is_open and (reason := self._error_message(transfer)) else refusal

    def in_answer(self, answer: Answer) -> str | None:
        """The wall that a probe has met, as far as that is known without asking more."""
        if not (gist := answer.gist):
            return None
        known = self._known(self._sites[urls.site(gist.url)], gist, answer.body, is_named=False)
        return known or (Wall.PLACEHOLDER if signs.is_json_error(gist.text) else None)

    def dead_ends(self) -> list[Address]:
        """With nothing else to do: the pages that may have ended a site's crawl by being its only wall."""
        return [seen.address for site in self._sites.values() if (seen := site.dead_end())]

    async def check_dead_end(self, address: Address) -> None:
        site = self._sites[urls.site(address.url)]
        seen, site.last = site.dead_end(), None
        if seen and await self._probes.is_everywhere(seen.gist):
            self._condemn(site, seen.gist, alike.kind(seen.gist, Wall.CHALLENGE))

    def _error_message(self, transfer: Transfer) -> str | None:
        reason = files.error_message(transfer)
        if reason and not self._run.rules.is_wide and (gist := files.gist(transfer)):
            self._condemn(self._sites[urls.site(gist.url)], gist, reason)
        return reason

    def _check_picture(self, address: Address, old: str, new: str) -> None:
        """A notice against hotlinking comes for every picture."""
        if wrong := self._sites[urls.site(address.url)].succeeded(address, old, new):
            for other in wrong[:-1]:
                self._withdraw(other, Wall.PLACEHOLDER)
            raise Refusal(Outcome.FAILED, Wall.PLACEHOLDER)

    def _turnover(self, site: Site, gist: Gist, transfer: Transfer) -> Turnover | None:
        copy = transfer.copy
        if not copy or (copy.sha256 == transfer.body.sha256 and not copy.is_rendered):
            return None
        title, text = self._run.copies.words(copy) if copy.type == Type.PAGE else ("", f"The {copy.type} itself")
        # An earlier release, or `keep_placeholders`, may have kept a wall.
        if len(text) <= SHORT and signs.named([title], text.splitlines()):
            return None
        return Turnover(gist, title, text, site.template.parts)

    def _known(self, site: Site, gist: Gist, body: bytes, *, is_named: bool) -> str | None:
        """By an earlier verdict, or by known signs. If it `is_named`, its URL may say what it is about."""
        if (verdict := site.verdict(gist)) and verdict != SOFT_404:
            return verdict
        is_open = gist.is_short and not site.template.fits(gist)
        return known_wall(gist, body, is_named=is_named) if is_open else None

    async def _by_its_copy(self, replacement: Replacement, *, is_shell: bool) -> str | None:
        if replacement.says_gone:
            return SOFT_404
        named = replacement.by_its_words()
        if self._run.rules.is_wide:
            return named
        needs_scripts = is_shell or replacement.copy.is_rendered
        found = await replacement.by_its_site(self._probes, self._reader, needs_scripts=needs_scripts)
        if found == SOFT_404:
            # While the site was being asked, the same may have proved to be a wall.
            found = replacement.site.verdict(replacement.seen.gist) or found
        # A site's "not found" may well speak of an error.
        return found if found == SOFT_404 and named in (None, Wall.PLACEHOLDER) else named or found

    def _condemn(self, site: Site, gist: Gist, reason: str) -> None:
        for address in site.condemn(gist, reason):
            self._withdraw(address, reason)
