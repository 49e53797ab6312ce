"""Judging whether a response with the status 200 is the page, or a wall in its place.

Known signs can tell at once. So can evidence: a page that has nothing in common with its last copy or with its site,
and alike responses at unrelated URLs. That may show only later, and the earlier ones are then withdrawn.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.previous import PreviousCaptures
from pigcrawl.crawl.fetch.transfer import Transfer
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.walls import alike, files
from pigcrawl.crawl.walls.probes import ProbeResult, Probes
from pigcrawl.crawl.walls.replacements import Replacement
from pigcrawl.crawl.walls.site import SeenPage, SiteEvidence
from pigcrawl.extract import urls
from pigcrawl.extract.html import account
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.extract.walls import signs
from pigcrawl.extract.walls.gists import SHORT, Gist, TextChange, known_wall
from pigcrawl.items import SOFT_404, Outcome, Type, Wall
from pigcrawl.store.catalog.crawls.addresses import Address

# A page with fewer words than this may lose most of them in a small edit.
_FEW_WORDS = 5


class Walls:
    """The judge of each response. It calls `on_withdrawn` for a URL that was kept and turns out to be a wall."""

    def __init__(self, policy: Policy, parsers: Parsers, previous: PreviousCaptures, probes: Probes) -> None:
        self._policy, self._parsers, self.previous, self.probes = policy, parsers, previous, probes
        self.on_withdrawn: Callable[[Address, str], None] = lambda address, reason: None
        self._sites: dict[str, SiteEvidence] = defaultdict(SiteEvidence)

    async def check_page(self, transfer: Transfer, page: Page) -> bool:
        """Raise Refusal for a wall. Otherwise, return whether the page has replaced all the text of its last copy."""
        address, policy = transfer.address, self._policy
        if not address.roles & files.ASKED_AS_A_PAGE and not policy.scope.is_own_site(address.url):
            return False
        # A job of many sites takes too few pages from each to learn anything.
        site, gist = (
            self._sites[urls.site(address.url)] if policy.learns_sites else SiteEvidence(),
            Gist(page, address.url),
        )
        change = self._change(site, gist, transfer)
        seen = SeenPage(address, gist, bool(change and change.is_replaced))
        if not policy.arguments.keep_placeholders and not account.is_sign_in(address.url):
            reason = self._known(site, gist, transfer.body.read(), is_named=not (address.hops or seen.is_replacement))
            if not (reason or page.refresh) and change and transfer.previous and seen.is_replacement:
                replacement = Replacement(site, seen, transfer.previous, change)
                reason = await self._by_its_copy(replacement, needs_scripts=page.is_unfinished)
            if policy.learns_sites and not (reason or page.refresh or page.is_shell):
                reason = await alike.verdict(site, seen, self.probes)
            if reason:
                self._condemn(site, gist, reason)
                raise Refusal(Outcome.FAILED, reason)
        if policy.learns_sites:
            site.remember(seen)
            site.template.learn(gist)
            self.probes.opened(address, gist)
        return seen.is_replacement

    async def check_file(self, transfer: Transfer) -> None:
        """Raise Refusal for a wall in the place of a file."""
        address, previous, policy = transfer.address, transfer.previous, self._policy
        if policy.arguments.keep_placeholders:
            return
        if reason := self._error_message(transfer):
            raise Refusal(Outcome.FAILED, reason)
        if not policy.learns_sites:
            return
        if previous and previous.type == Type.IMAGE and previous.sha256 != transfer.body.sha256:
            self._check_image(address, previous.sha256, transfer.body.sha256)
        elif address.roles & Role.LINK and (gist := files.gist(transfer)):
            site, seen = self._sites[urls.site(address.url)], SeenPage(address, gist, False)
            if reason := site.verdict(gist) or await alike.verdict(site, seen, self.probes, is_page=False):
                self._condemn(site, gist, reason)
                raise Refusal(Outcome.FAILED, reason)
            site.remember(seen)

    def reconsider(self, transfer: Transfer, refusal: Refusal) -> Refusal:
        """A better reason for a response that was refused for its type. It may be an error message, or a soft 404."""
        if refusal.reason == "wrong_type" and files.has_gone(transfer):
            return Refusal(Outcome.FAILED, SOFT_404)
        was_a_page = transfer.previous.type == Type.PAGE if transfer.previous else transfer.address.roles & Role.LINK
        is_open = refusal.reason == "type_not_kept" and was_a_page and not self._policy.arguments.keep_placeholders
        return Refusal(Outcome.FAILED, reason) if is_open and (reason := self._error_message(transfer)) else refusal

    def in_probe(self, result: ProbeResult) -> str | None:
        """The wall that a probe has met, as far as that is known without another request."""
        if not (gist := result.gist):
            return None
        known = self._known(self._sites[urls.site(gist.url)], gist, result.body, is_named=False)
        return known or (Wall.PLACEHOLDER if signs.is_json_error(gist.text) else None)

    def is_still_there(self, page: Address, result: ProbeResult) -> bool:
        """Whether a probe shows much the page that the job has kept, so that reading it again would lose nothing."""
        if not (result.body and result.gist) or self.in_probe(result):
            return False
        copy = self.previous.of(page.url, (), signed_in=True)
        if not copy or hashlib.sha256(result.body).hexdigest() == copy.sha256:
            return True
        title, text = self.previous.words(copy)
        old, new = set(text.split()), set(result.gist.text.split())
        is_alike = len(old) < _FEW_WORDS or 2 * len(old & new) >= len(old)
        return title == result.gist.title if copy.is_rendered else is_alike

    def dead_ends(self) -> list[Address]:
        """When the spider is idle: the pages that may have ended a site's crawl by being its only wall."""
        return [seen.address for site in self._sites.values() if (seen := site.dead_end())]

    async def check_dead_end(self, address: Address) -> None:
        site = self._sites[urls.site(address.url)]
        seen, site.last = site.dead_end(), None
        if seen and await self.probes.is_everywhere(seen.gist):
            self._condemn(site, seen.gist, alike.kind(seen.gist, Wall.CHALLENGE))

    def _error_message(self, transfer: Transfer) -> str | None:
        reason = files.error_message(transfer)
        if reason and self._policy.learns_sites and (gist := files.gist(transfer)):
            self._condemn(self._sites[urls.site(gist.url)], gist, reason)
        return reason

    def _check_image(self, address: Address, old: str, new: str) -> None:
        """A notice against hotlinking comes for every image."""
        if wrong := self._sites[urls.site(address.url)].succeeded(address, old, new):
            for other in wrong[:-1]:
                self.on_withdrawn(other, Wall.PLACEHOLDER)
            raise Refusal(Outcome.FAILED, Wall.PLACEHOLDER)

    def _change(self, site: SiteEvidence, gist: Gist, transfer: Transfer) -> TextChange | None:
        previous = transfer.previous
        if not previous or (previous.sha256 == transfer.body.sha256 and not previous.is_rendered):
            return None
        title, text = (
            self.previous.words(previous) if previous.type == Type.PAGE else ("", f"The {previous.type} itself")
        )
        # An earlier release, or `keep_placeholders`, may have kept a wall.
        if len(text) <= SHORT and signs.named([title], text.splitlines()):
            return None
        return TextChange(gist, title, text, site.template.parts)

    def _known(self, site: SiteEvidence, gist: Gist, body: bytes, *, is_named: bool) -> str | None:
        """The wall, by an earlier verdict or a known sign. If `is_named`, the URL may say what the page is about."""
        if (verdict := site.verdict(gist)) and verdict != SOFT_404:
            return verdict
        is_open = gist.is_short and not site.template.fits(gist)
        return known_wall(gist, body, is_named=is_named) if is_open else None

    async def _by_its_copy(self, replacement: Replacement, *, needs_scripts: bool) -> str | None:
        if replacement.says_gone:
            return SOFT_404
        named = replacement.by_its_words()
        if not self._policy.learns_sites:
            return named
        found = await replacement.by_its_site(self.probes, self._parsers, needs_scripts=needs_scripts)
        if found == SOFT_404:
            # While the site was being asked, the same may have proved to be a wall.
            found = replacement.site.verdict(replacement.seen.gist) or found
        # A site's "not found" may well speak of an error.
        return found if found == SOFT_404 and named in (None, Wall.PLACEHOLDER) else named or found

    def _condemn(self, site: SiteEvidence, gist: Gist, reason: str) -> None:
        for address in site.condemn(gist, reason):
            self.on_withdrawn(address, reason)
