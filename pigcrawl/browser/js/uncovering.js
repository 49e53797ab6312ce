// Finds out whether a page is hidden until its scripts run, by undoing what they did to its look.

/** By element, the values that attributes had before a script changed them; and what scripts removed, and where. */
const firstValues = new Map(), removed = [];
const MOST_NOTED = 2000;

const noting = new MutationObserver(records => {
    for (const {target, attributeName, oldValue, removedNodes} of records) {
        if (attributeName && firstValues.size < MOST_NOTED) {
            firstValues.set(target, {[attributeName]: oldValue, ...firstValues.get(target)});
        }
        // A preloader is near the top of the tree, and a style that hides the page is in its head.
        if (removedNodes.length && target.matches?.("html, head, body, body > *") && removed.length < MOST_NOTED) {
            removed.push(...[...removedNodes].filter(node => node.localName).map(node => [node, target]));
        }
    }
});
noting.observe(document, {subtree: true, childList: true, attributeOldValue: true});
const stopNoting = () => noting.disconnect();

/** How many characters a reader can see. A preloader that lies over the page leaves none. */
function readable() {
    const isCover = element => {
        const {width, height} = element.getBoundingClientRect(), style = getComputedStyle(element);
        const isLarge = width >= 0.9 * innerWidth && height >= 0.9 * innerHeight;
        return isLarge && /fixed|absolute/.test(style.position) && style.backgroundColor !== "rgba(0, 0, 0, 0)"
            && element.textContent.trim().length < 100 && isShown(element);
    };
    if (all("body > *, body > * > *").slice(0, 200).some(isCover) && lineage(inTheMiddle()).some(isCover)) return 0;
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    let count = 0;
    for (let node, seen = 0; seen < 3000 && (node = walker.nextNode());) {
        const {length} = node.data.trim();
        if (length && ++seen && isShown(node.parentElement)) count += length;
    }
    return count;
}

/** Whether the page shows much more than it would without its scripts. This spoils the page. */
pig.isUncovered = () => {
    // A custom element is often hidden until it is defined.
    if (shadowRoots.some(root => root.isConnected && root.querySelector("slot"))) return true;
    if (!document.body || !(firstValues.size || removed.length)) return false;
    const now = readable();
    for (const [element, values] of firstValues) {
        for (const [name, value] of Object.entries(values).filter(([name]) => !/^(src|href|on)/.test(name))) {
            value === null ? element.removeAttribute(name) : element.setAttribute(name, value);
        }
    }
    for (const [node, parent] of removed) {
        if (!node.isConnected && (node.matches("style") || node.textContent.trim().length < 100)) parent.append(node);
    }
    endTransitions();
    return now - readable() > Math.min(100, now / 2);
};
