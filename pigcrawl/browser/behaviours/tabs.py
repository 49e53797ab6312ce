"""Opening each tab, and then the first again."""

from pigcrawl.browser.behaviours.base import Pressing
from pigcrawl.browser.tab import Tab

# Before a group's first press, note the tab that is open in it.
_NOTE = """(pig, which) => {
    pig.firstTabs ??= new Map();
    const isOpen = tab => tab.matches("[aria-selected=true], :is([class*=active i], [class*=selected i], .current):not([class*=inactive i]), .active > *");
    const groupOf = tab => tab.closest("[role=tablist], ul") ?? tab.parentElement;
    for (const [group, tabs] of Map.groupBy(pig.controls(which), groupOf)) {
        const place = pig.lineage(group).map(each => [...each.parentNode.children].indexOf(each)).join();
        if (!pig.firstTabs.has(place)) pig.firstTabs.set(place, pig.labelOf(tabs.find(isOpen) ?? tabs[0]));
    }
}"""
# Open the next of the noted tabs, the outermost last.
_RETURN = """(pig, which) => {
    const [place, label] = [...pig.firstTabs].pop() ?? [];
    pig.firstTabs.delete(place);
    const pathOf = tab => `,${pig.lineage(tab).map(each => [...each.parentNode.children].indexOf(each))}`;
    const named = pig.controls(which).filter(tab => pig.labelOf(tab) === label);
    const tab = named.find(each => pathOf(each).endsWith(`,${place}`)) ?? named[0];
    pig.begin();
    if (tab && tab.ariaSelected !== "true") pig.press(tab);
    return place !== undefined;
}"""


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
        await tab.run(_NOTE, self.description())
        return await super().step(tab)

    async def finish(self, tab: Tab) -> None:
        while await tab.run(_RETURN, self.description()):
            await tab.settle()
