"""The evidence of alike responses at unrelated URLs."""

import asyncio

from pigcrawl.crawl.walls.probes import Probes
from pigcrawl.crawl.walls.site import SeenPage, SiteEvidence
from pigcrawl.extract import urls
from pigcrawl.extract.walls import signs
from pigcrawl.extract.walls.gists import Gist
from pigcrawl.items import Wall

#: So many alike responses are suspicious.
ALIKE = 3


async def verdict(site: SiteEvidence, seen: SeenPage, probes: Probes, *, is_page: bool = True) -> Wall | None:
    """The wall, if this response and others like it are one. Real pages can be alike too, so that alone is no proof."""
    gist, template = seen.gist, site.template
    if gist.is_long or len(alike := [*site.alike(gist), seen]) < ALIKE:
        return None
    are_unrelated = len({urls.page_path(each.address.url) for each in alike}) >= ALIKE
    is_notice = is_page and gist.is_short and bool(gist.text)
    own_lines = [line for line in gist.prose if line not in template.parts]
    wall = signs.named(gist.titles, own_lines) if is_notice and are_unrelated else None
    # Until the template is known, a cookie banner is among a page's own lines.
    if wall and not (wall == Wall.CONSENT and gist.leads and not template.parts):
        return wall
    is_bare = is_notice and not gist.leads
    # One page under many queries is common, and probing each would cost many requests.
    if not (is_bare or are_unrelated or signs.hinted(gist.titles, "")):
        return None
    if gist.signature not in site.inquiries:
        inquiry = _inquire(alike, are_unrelated, probes) if is_bare else probes.is_everywhere(gist)
        site.inquiries[gist.signature] = asyncio.create_task(inquiry)
    if await asyncio.shield(site.inquiries[gist.signature]):
        return kind(gist, Wall.CHALLENGE if is_bare else Wall.PLACEHOLDER)
    if not (is_bare and are_unrelated and all(each.gist.is_same(gist) for each in alike)):
        return None
    is_odd = template.is_foreign(gist) or (signs.hinted(gist.titles, gist.text) and not template.fits(gist))
    return kind(gist, Wall.PLACEHOLDER) if is_odd else None


def kind(gist: Gist, otherwise: Wall) -> Wall:
    """The name for what has proved to be a wall."""
    return signs.hinted(gist.titles, gist.text) or otherwise


async def _inquire(alike: list[SeenPage], are_unrelated: bool, probes: Probes) -> bool:
    """Whether the alike responses have an id that is new with each request, or also come for a witness."""
    address, gist, _ = alike[-1]
    if not all(each.gist.is_same(gist) for each in alike):
        again = (await probes.ask(address)).gist
        if again and again.is_same(gist):
            # What tells them apart is their content.
            return False
        if again and again.is_alike(gist) and are_unrelated:
            return True
    return await probes.is_everywhere(gist)
