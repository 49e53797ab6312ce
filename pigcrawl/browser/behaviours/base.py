"""The interface of a behaviour, and the base of those that press controls."""

from enum import IntEnum
from typing import Any, ClassVar, Literal

from pigcrawl.browser.behaviours.overlays import close_overlay
from pigcrawl.browser.intents import Cause
from pigcrawl.browser.tab import Tab


class Stage(IntEnum):
    """The part of a visit in which a behaviour begins to get turns."""

    #: Before the screenshot.
    LOOK = 1
    #: Before the snapshot, which has all the text that was revealed.
    REVEAL = 2
    #: After the snapshot, so that only links and files are kept.
    LINKS = 3


class Behaviour:
    """One way to make a page show more. A visit makes an instance, and calls `step` for as long as that yields."""

    #: Its name in the report, where it has met a limit.
    name: ClassVar[str]
    stage: ClassVar[Stage] = Stage.REVEAL
    #: Its limits on one page: steps, and seconds apart from the waits for the crawl.
    most_steps: ClassVar[int] = 500
    most_seconds: ClassVar[float] = 120
    #: It ends after so many steps in a row that showed nothing new.
    patience: ClassVar[int] = 20
    #: What the snapshot gets back of what its steps showed: what the page has `dropped`; only the `text` of that;
    #: also what it has `hidden` again, or only `faded` out; or `nothing`.
    keep: ClassVar[Literal["dropped", "text", "hidden", "faded", "nothing"]] = "dropped"
    #: Whether it calls `pig.prepare` itself, once it has found something to do. That spares most pages the work.
    prepares: ClassVar[bool] = False

    async def step(self, tab: Tab) -> bool:
        """Do one thing on the page. Returns False if there is nothing to do now."""
        raise NotImplementedError

    async def stepped(self, tab: Tab, has_yielded: bool) -> None:
        """Called when the page has settled after a step, and what it shows has been gathered."""

    async def finish(self, tab: Tab) -> None:
        """Called before the screenshot and before the snapshot, if it has made a step since."""


class Pressing(Behaviour):
    """A behaviour that presses one control in each step. Links, forms and controls that act are never pressed."""

    #: CSS selectors: for the controls, and for the places where they are left alone.
    selector: ClassVar[str]
    outside: ClassVar[str] = ""
    #: A JavaScript regular expression for a control's whole label, in any case. Empty for any label.
    labels: ClassVar[str] = ""
    #: Whether a control is pressed again while that yields, and how many presses in a row may then yield nothing.
    repeats: ClassVar[bool] = False
    tries: ClassVar[int] = 1
    #: Whether a control's label becomes the heading of what it showed.
    is_titled: ClassVar[bool] = False
    #: What kind of press it is, which decides the POSTs that may follow.
    cause: ClassVar[Cause] = Cause.REVEALING
    prepares = True

    async def step(self, tab: Tab) -> bool:
        return await tab.call("pressNext", self.description()) is not None

    async def stepped(self, tab: Tab, has_yielded: bool) -> None:
        if has_yielded and self.repeats:
            await tab.call("renew")
        await close_overlay(tab)

    def description(self) -> dict[str, Any]:
        """The argument of `pressNext` and `controls` in `js/pressing.js`."""
        names = ("name", "selector", "outside", "labels", "tries", "keep", "cause")
        return {name: getattr(self, name) for name in names} | {"isTitled": self.is_titled}
