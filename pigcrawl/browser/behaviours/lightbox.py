"""Pressing thumbnails, for the full-size pictures."""

from pigcrawl.browser.behaviours.base import Pressing
from pigcrawl.browser.behaviours.overlays import close_overlay
from pigcrawl.browser.tab import Tab

# The picture in the middle of the window, if it lies over the page, is the full size of the one that was pressed.
_MATCH = """pig => {
    const thumbnail = pig.lastPressed(), [x, y] = [innerWidth / 2, innerHeight / 2];
    const distance = image => {
        const box = image.getBoundingClientRect();
        return Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y);
    };
    const floats = image => pig.lineage(image).some(each => pig.isOverlay(each) && !each.contains(thumbnail));
    const shown = pig.all("img[src]").filter(image => image.width > 48 && image.checkVisibility() && floats(image));
    const [full] = shown.sort((one, other) => distance(one) - distance(other));
    if (full && thumbnail?.src && full.src !== thumbnail.src) pig.fullSize.set(thumbnail.src, full.src);
    if (full) pig.keepOnly("text");
}"""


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
        await tab.run(_MATCH)
        await close_overlay(tab)
