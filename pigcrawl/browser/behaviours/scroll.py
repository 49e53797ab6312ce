"""Scrolling the page and its panes."""

from pigcrawl.browser.behaviours.base import Behaviour, Stage
from pigcrawl.browser.tab import Tab


class Scroll(Behaviour):
    """The behaviour that scrolls through the page, and then through each pane within it."""

    name = "scroll"
    stage = Stage.LOOK
    prepares = True
    most_steps = 1000
    patience = 50

    async def step(self, tab: Tab) -> bool:
        return bool(await tab.call("scrollOn"))

    async def finish(self, tab: Tab) -> None:
        await tab.call("scrollBack")
        await tab.settle()
        await tab.call("unhide", ["faded"])
