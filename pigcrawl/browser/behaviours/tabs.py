"""Opening each tab, and then the first again."""

from pigcrawl.browser.behaviours.base import Pressing
from pigcrawl.browser.tab import Tab


class Tabs(Pressing):
    """The behaviour that opens every tab. The snapshot has each one's text under its own label."""

    name = "tabs"
    selector = (
        "[role=tab], [data-toggle=tab], [data-toggle=pill], [data-bs-toggle=tab], [data-bs-toggle=pill],"
        ":is(button, a, li)[data-tab], :is(button, a, li).tab, .tablinks, .tab-link, .tab-button, .tab-btn,"
        ":is(.tabs, .tab, .tab-list, .nav-tabs, .tab-nav) > button, :is(.tabs, .tab-list, .nav-tabs, .tab-nav) > li > a"
    )
    keep = "hidden"
    is_titled = True

    async def step(self, tab: Tab) -> bool:
        await tab.call("noteOpenTabs", self.description())
        return await super().step(tab)

    async def finish(self, tab: Tab) -> None:
        while await tab.call("reopenTab", self.description()):
            await tab.settle()
