"""The evidence of alike responses at unrelated URLs."""

import asyncio

from pigcrawl.crawl.probes import Probes
from pigcrawl.crawl.walls.site import Seen, Site
from pigcrawl.extract import urls, walls
from pigcrawl.extract.gists import Gist
from pigcrawl.items import Wall

#: So many are suspicious.
ALIKE = 3


async def verdict(site: Site, seen: Seen, probes: Probes) -> Wall | None:
    """Real pages can be alike too, so there has to be something else against them."""
    gist, template = seen.gist, site.template
    if not (gist.is_short and gist.text) or len(alike := [*site.alike(gist), seen]) < ALIKE:
        return None
    are_unrelated = len({urls.page_path(each.address.url) for each in alike}) >= ALIKE
    own_lines = [line for line in gist.prose if line not in template.parts]
    if are_unrelated and (wall := walls.named(gist.titles, own_lines)):
        # Until the template is known, a cookie banner is among a page's own lines.
        return None if wall == Wall.CONSENT and gist.leads and not template.parts else wall
    if gist.leads:
        return None
    if gist.signature not in site.inquiries:
        site.inquiries[gist.signature] = asyncio.create_task(_inquire(alike, are_unrelated, probes))
    if await asyncio.shield(site.inquiries[gist.signature]):
        return kind(gist, Wall.CHALLENGE)
    is_same = len({each.gist.wording for each in alike}) == 1
    is_odd = template.is_foreign(gist) or (walls.hinted(gist.titles, gist.text) and not template.fits(gist))
    return kind(gist, Wall.PLACEHOLDER) if are_unrelated and is_same and is_odd else None


def kind(gist: Gist, otherwise: Wall) -> Wall:
    """The name for what has proved to be a wall."""
    return walls.hinted(gist.titles, gist.text) or otherwise


async def _inquire(alike: list[Seen], are_unrelated: bool, probes: Probes) -> bool:
    """Whether they have an id that is new with each request, or also come for a page that has opened before."""
    address, gist, _ = alike[-1]
    if len({each.gist.wording for each in alike}) > 1:
        again = (await probes.ask(address)).gist
        if again and again.wording == gist.wording:
            # What tells them apart is their content.
            return False
        if again and again.signature == gist.signature and are_unrelated:
            return True
    return await probes.is_everywhere(gist)
