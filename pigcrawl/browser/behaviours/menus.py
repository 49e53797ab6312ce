"""Opening menus, for their links."""

from pigcrawl.browser.behaviours.accordions import MENUS
from pigcrawl.browser.behaviours.base import Pressing, Stage
from pigcrawl.browser.tab import Tab


class Menus(Pressing):
    """The behaviour that opens each of a site's menus once, on the first page that has it."""

    name = "menus"
    stage = Stage.LINKS
    selector = (
        f":is(:is({MENUS}) [aria-expanded=false], [aria-haspopup=true], [aria-haspopup=menu])"
        ":not(input, select, [role=combobox], [aria-expanded=true])"
    )
    keep = "nothing"

    async def step(self, tab: Tab) -> bool:
        label = await tab.call("pressNext", self.description() | {"known": list(tab.memory)})
        tab.memory.update([label] if label else [])
        return label is not None

    async def stepped(self, tab: Tab, has_yielded: bool) -> None:
        """The snapshot is taken, so a menu may stay open."""
