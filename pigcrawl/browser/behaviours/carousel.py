"""Turning a carousel."""

from pigcrawl.browser.behaviours.base import Pressing
from pigcrawl.browser.behaviours.more import Next


class Carousel(Pressing):
    """The behaviour that presses an arrow, known by its class or its label, until no new slide comes."""

    name = "carousel"
    selector = (
        ":is(button, a, [role=button], div, span, li):is([class*=next i], [id*=next i], [aria-label*=next i],"
        "[data-slide=next], [data-bs-slide=next], [class*=arrow i][class*=right i])"
        ":not([class*=nextra], [id^=__next], :has(p, h1, h2, ul, img ~ *))"
    )
    outside = Next.outside
    repeats = True
    # The first slides that it turns to may have been in the page already.
    tries = 4
