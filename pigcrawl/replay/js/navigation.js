// Keeps links, forms and redirects within the copy, and tells the bar where the page is and what it lacks.

const tell = message => top !== self && top.postMessage(message, "*");

const windowFor = target => /^(_self)?$/i.test(target) ? self : target === "_parent" ? parent : null;
const hasFrame = (name, within = root) => {
    for (let number = 0; number < within.length; number++) {
        try {
            if (within[number].name === name || hasFrame(name, within[number])) return true;
        } catch {
            // The frame has no origin of ours.
        }
    }
    return false;
};
const go = (url, where) => where.location.assign(new URL(local(url), document.baseURI));
const targetOf = element => getAttribute.call(element, "target") ?? document.querySelector("base[target]")?.target ?? "";
const linkIn = event => event.composedPath().find(node => node.matches?.("a[href], area[href]"));

self.open = url => (url && go(url, root), null);
for (const name of ["pushState", "replaceState"]) wrap(History.prototype, name, at(2, url => url && local(url)));

// There is one window, so what would open another stays in it. The page's own handlers come first.
addEventListener("click", () => addEventListener("click", event => {
    const link = linkIn(event), href = link?.href;
    if (event.defaultPrevented || !/^https?:/.test(href)) return;
    const target = targetOf(link);
    if (!link.hasAttribute("download") && (windowFor(target) || hasFrame(target)) && local(href) === href) return;
    event.preventDefault();
    go(href, windowFor(target) ?? root);
}, {once: true}), true);
addEventListener("submit", ({target: form}) => {
    if (!windowFor(targetOf(form)) && !hasFrame(targetOf(form))) setAttribute.call(form, "target", "_self");
}, true);
// For "Open in new tab".
addEventListener("contextmenu", event => {
    const link = linkIn(event);
    if (typeof link?.href === "string") setAttribute.call(link, "href", local(link.href));
}, true);

self.navigation?.addEventListener("navigate", event => {
    const {url} = event.destination;
    if (local(url) === url || !event.cancelable) return;
    event.preventDefault();
    setTimeout(() => location[event.navigationType === "replace" ? "replace" : "assign"](local(url)));
});

if (isRoot) {
    let last;
    const report = isNew => {
        const url = originalOf(location.href);
        if (url !== last || isNew) tell({url: last = url, isNew, leaves: Boolean(facts.leaves)});
        tell({title: document.title});
    };
    report(true);
    self.navigation?.addEventListener("currententrychange", () => report(false));
    addEventListener("pageshow", event => report(event.persisted));
    for (const type of ["DOMContentLoaded", "hashchange", "popstate"]) addEventListener(type, () => report(false));
}
new PerformanceObserver(list => {
    for (const {name, responseStatus} of list.getEntries()) if (responseStatus === 404) tell({missing: originalOf(name)});
}).observe({type: "resource", buffered: true});
addEventListener("securitypolicyviolation", ({blockedURI}) => {
    if (/^(https?|wss?):/.test(blockedURI) && !mapped.has(blockedURI)) tell({missing: blockedURI});
});
