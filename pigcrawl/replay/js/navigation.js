// Keeps links, forms and redirects within the copy, and tells the bar where the page is and what it lacks.

const tell = message => top !== self && top.postMessage(message, "*");

function frameNamed(name, within = root) {
    for (let number = 0; number < within.length; number++) {
        try {
            const found = within[number].name === name ? within[number] : frameNamed(name, within[number]);
            if (found) return found;
        } catch {
            // The frame has no origin of ours.
        }
    }
}
/** There is one window, so what would open another stays in it. */
const windowFor = target => /^(_self)?$/i.test(target) ? self : target === "_parent" ? parent : frameNamed(target) ?? root;
// A sandboxed frame may steer only itself and the frames within it, so the outermost does it for all.
self.__replayGo = (where, url) => { where.location.href = url; };
const go = (url, where) => (root.__replayGo ?? __replayGo)(where, new URL(local(url), document.baseURI).href);
const targetOf = element => getAttribute.call(element, "target") ?? document.querySelector("base[target]")?.target ?? "";
const linkIn = event => event.composedPath().find(node => node.matches?.("a[href], area[href]"));

self.open = (url, target = "_blank") => (url && go(url, windowFor(target)), null);
for (const name of ["pushState", "replaceState"]) wrap(History.prototype, name, at(2, url => url && local(url)));

/** Have `act` take the place of an event's default action, once the page's own handlers have had their turn. */
function instead(type, isWanted, act) {
    addEventListener(type, event => {
        if (!isWanted(event)) return;
        const ended = new AbortController(), path = event.composedPath();
        setTimeout(() => ended.abort());
        for (const node of path) node.addEventListener(type, () => {
            if (event.defaultPrevented || !(event.cancelBubble || node === self)) return;
            event.preventDefault();
            act(event);
        }, {signal: ended.signal});
    }, true);
}
instead("click", event => {
    const link = linkIn(event);
    return /^https?:/.test(link?.href)
        && (link.hasAttribute("download") || !/^(_self)?$/i.test(targetOf(link)) || local(link.href) !== link.href);
}, event => go(linkIn(event).href, windowFor(targetOf(linkIn(event)))));
instead("submit", ({target: form}) => {
    if (/^post$/i.test(getAttribute.call(form, "method"))) setAttribute.call(form, "target", "_self");
    return !/^(_self)?$/i.test(targetOf(form));
}, ({target: form, submitter}) => {
    const url = new URL(getAttribute.call(form, "action") ?? "", document.baseURI);
    url.search = new URLSearchParams(new FormData(form, submitter));
    go(url.href, windowFor(targetOf(form)));
});
// For "Open in new tab".
addEventListener("contextmenu", event => {
    const link = linkIn(event);
    if (typeof link?.href === "string") setAttribute.call(link, "href", local(link.href));
}, true);

self.navigation?.addEventListener("navigate", event => {
    const {url} = event.destination;
    // An image or a text file has no script of ours to say that it has arrived.
    if (isRoot && !event.destination.sameDocument) tell({next: originalOf(url)});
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
