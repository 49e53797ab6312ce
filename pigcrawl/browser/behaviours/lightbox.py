"""Pressing thumbnails, for the full-size pictures."""

from pigcrawl.browser.behaviours.base import Pressing
from pigcrawl.browser.tab import Tab


class Lightbox(Pressing):
    """The behaviour that presses each picture that reacts to it. In the snapshot, that links to its full size."""

    name = "lightbox"
    selector = "img"
    outside = "nav, header, footer, form:not(:has(main, h1)), dialog, [role=dialog], [aria-expanded], [role=tab]"
    patience = 4

    def description(self) -> dict[str, object]:
        # A smaller picture is an icon on a button.
        return super().description() | {"leastSize": 40}

    async def stepped(self, tab: Tab, has_yielded: bool) -> None:
        await tab.call("noteFullSize")
        await super().stepped(tab, has_yielded)
