"""Turning a carousel."""

from pigcrawl.browser.behaviours.base import Pressing
from pigcrawl.browser.behaviours.more import Next
from pigcrawl.browser.tab import Tab

_MOST_TURNS_BACK = 50


def _arrows(word: str, side: str) -> str:
    return (
        f":is(button, a, [role=button], div, span, li):is([class*={word} i], [id*={word} i], [aria-label*={word} i],"
        f"[data-slide={word}], [data-bs-slide={word}], [class*=arrow i][class*={side} i])"
        ":not([class*=nextra], [class*=preview], [id^=__next], :has(p, h1, h2, ul, img ~ *))"
    )


class Carousel(Pressing):
    """The behaviour that presses an arrow, known by its class or its label, until no new slide comes."""

    name = "carousel"
    selector = _arrows("next", "right")
    outside, cause = Next.outside, Next.cause
    repeats = True
    # The first slides that it turns to may have been in the page already.
    tries = 4

    async def finish(self, tab: Tab) -> None:
        """Turn back, so that the snapshot has the first slide."""
        for _ in range(_MOST_TURNS_BACK):
            if not await tab.call("turnBack", self.description() | {"selector": _arrows("prev", "left")}):
                break
            await tab.settle()
