/** By a group's place in the page, the label of the tab that was open in it at first. */
const firstTabs = new Map();
const OPEN = "[aria-selected=true], :is([class*=active i], [class*=selected i], .current):not([class*=inactive i])";

pig.noteOpenTabs = which => {
    const groupOf = tab => tab.closest("[role=tablist], ul") ?? parentOf(tab);
    for (const [group, tabs] of groupBy(controls(which), groupOf)) {
        const open = tabs.find(tab => tab.matches(OPEN)) ?? tabs.find(tab => tab.matches(".active > *")) ?? tabs[0];
        const place = pathOf(group).join();
        if (!firstTabs.has(place)) firstTabs.set(place, labelOf(open));
    }
};

/** Open one more of the noted tabs again, the outermost last. Returns whether there was any. */
pig.reopenTab = async which => {
    const [place, label] = [...firstTabs].pop() ?? [];
    const named = controls(which).filter(tab => labelOf(tab) === label);
    const tab = named.find(each => `,${pathOf(each)}`.endsWith(`,${place}`)) ?? named[0];
    pig.begin();
    if (tab && tab.ariaSelected !== "true") await press(tab);
    return firstTabs.delete(place);
};
