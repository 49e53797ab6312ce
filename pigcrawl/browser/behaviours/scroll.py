"""Scrolling the page and its panes."""

from pigcrawl.browser.behaviours.base import Behaviour, Stage
from pigcrawl.browser.tab import Tab

# Scroll until the page changes or an end is reached. A page whose scripts do not listen for that is left alone.
_SCROLL = """async pig => {
    if (!pig.mindsScrolling()) return false;
    const reached = pig.reached ??= new Map(), room = pane => pane.scrollHeight - pane.clientHeight;
    const isPane = each => each.clientHeight >= 100 && room(each) > 1 && /auto|scroll/.test(getComputedStyle(each).overflowY);
    const panes = [document.scrollingElement, ...pig.all("body, main, div, section, article, aside, nav, ul, ol, tbody").filter(isPane)];
    const pane = panes.find(each => each && room(each) > (reached.get(each) ?? 0) + 1);
    if (!pane) return false;
    pig.prepare({keep: "faded"});
    const before = pig.contentChanges(), screen = 0.9 * Math.min(pane.clientHeight, innerHeight), until = Date.now() + 2000;
    do {
        const top = Math.min(room(pane), (reached.get(pane) ?? 0) + screen);
        reached.set(pane, top);
        pane.scrollTo({top, behavior: "instant"});
        await pig.drawn();
        pig.glance();
    } while (pig.contentChanges() === before && reached.get(pane) < room(pane) && Date.now() < until);
    return true;
}"""
_TO_THE_TOP = (
    "pig => { pig.begin(); for (const pane of pig.reached.keys()) pane.scrollTo({top: 0, behavior: 'instant'}); }"
)


class Scroll(Behaviour):
    """The behaviour that scrolls through the page, and then through each pane within it."""

    name = "scroll"
    stage = Stage.LOOK
    prepares = True
    most_steps = 1000
    patience = 50

    async def step(self, tab: Tab) -> bool:
        return bool(await tab.run(_SCROLL))

    async def finish(self, tab: Tab) -> None:
        await tab.run(_TO_THE_TOP)
        await tab.settle()
        await tab.call("unhide", ["faded"])
