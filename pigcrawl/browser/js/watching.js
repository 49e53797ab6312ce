// Watches what the page's scripts do, so that a visit waits exactly as long as the page is at work.

// A page may replace these with polyfills of its own.
const {Map, Set, WeakMap, WeakSet, Promise, URL} = window;
const later = setTimeout.bind(window), get = fetch.bind(window), nextFrame = requestAnimationFrame.bind(window);
// Two requests that are made together may reach the crawl in either order, so each message waits for the one before.
let told = Promise.resolve();
const tell = words => told = told.then(() => get(MARKER + encodeURIComponent(words), {mode: "no-cors"})).catch(() => {});
// A timer that renews itself, such as a clock's, is awaited only this many times in a step.
const RENEWALS = 3;

/** Counts of the changes to the page's content, and of all changes, which may show or hide something. */
let contentChanges = 0, changes = 0;
/** Whether a script may react to scrolling. */
let minds = false;
/** How many requests and bodies are being read, and how often the page has not come to rest. */
let loading = 0, restless = 0;
const timers = new Map(), renewals = new Map(), polls = new Map();
const shadowRoots = [], listening = new WeakSet();
/** URLs that the page named in ways that never become a request, as pairs of a URL and a `Role`'s name. */
const named = [];

function wrap(owner, name, around) {
    const original = owner?.[name];
    if (original) owner[name] = new Proxy(original, {
        apply: (call, self, values) => around(values, self, () => call.apply(self, values)),
        construct: (kind, values, made) => around(values, null, () => Reflect.construct(kind, values, made)),
    });
}

function note(url, role) {
    if (url && URL.canParse(url, document.baseURI)) named.push([new URL(url, document.baseURI).href, role]);
}

const observer = new MutationObserver(records => {
    changes++;
    if (records.some(record => !record.attributeName || /^(src|srcset|href)$/.test(record.attributeName))) {
        contentChanges++;
    }
});
const observe = root => observer.observe(root, {subtree: true, childList: true, characterData: true, attributes: true});
observe(document);

wrap(Element.prototype, "attachShadow", (_, __, call) => {
    const root = call();
    shadowRoots.push(root);
    observe(root);
    return root;
});
wrap(EventTarget.prototype, "addEventListener", ([type], target, call) => {
    minds ||= type === "scroll" || type === "wheel";
    if (type === "click" && target instanceof Element) listening.add(target);
    return call();
});
wrap(IntersectionObserver.prototype, "observe", (_, __, call) => (minds = true, call()));
wrap(window, "open", ([url]) => (note(url, "LINK"), null));
let hasSocket = false;
wrap(window, "WebSocket", (_, __, call) => (hasSocket = true, call()));
wrap(window, "SharedWorker", ([url], _, call) => (note(url, "ASSET"), call()));
wrap(navigator.serviceWorker, "register", ([url], _, call) => (note(url, "ASSET"), call()));
wrap(XMLHttpRequest.prototype, "open", (_, request, call) => {
    // The request's own method would count as reading its response.
    const on = (type, listener) => EventTarget.prototype.addEventListener.call(request, type, listener, {once: true});
    on("loadstart", () => { loading++; on("loadend", () => loading--); });
    return call();
});
for (const [owner, name] of [[window, "fetch"], ...["json", "text", "blob"].map(name => [Response.prototype, name])]) {
    wrap(owner, name, (_, __, call) => {
        const promise = call();
        loading++;
        promise.then(() => loading--, () => loading--);
        return promise;
    });
}
for (const name of ["setTimeout", "setInterval"]) {
    wrap(window, name, (values, _, call) => {
        const [callback, delay] = [values[0], Number(values[1]) || 0], source = `${delay} ${callback}`.slice(0, 200);
        const run = typeof callback === "function" ? callback : () => (0, eval)(callback);
        values[0] = function () {
            timers.delete(id);
            return run.apply(this, arguments);
        };
        const id = call();
        renewals.set(source, (renewals.get(source) ?? 0) + 1);
        if (renewals.get(source) <= RENEWALS) timers.set(id, delay);
        // Some scripts look at where the page is scrolled to several times a second.
        if (name === "setInterval" && delay <= 300) polls.set(id, delay);
        return id;
    });
}
for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, ([id], _, call) => (timers.delete(id), polls.delete(id), call()));
}

// A navigation that has begun would stop the parser, even if it led nowhere. So the crawl is only told of it.
window.navigation?.addEventListener("navigate", event => {
    const {url, sameDocument} = event.destination, isReload = url.split("#")[0] === location.href.split("#")[0];
    if (sameDocument || !event.cancelable || (isReload && !event.formData)) return;
    event.preventDefault();
    if (!event.formData) tell(url);
});

// A tab is used for the next page unless this one has left something that is not quickly cleared.
const LEFT = "pigcrawl has left";
let hasDatabase = false;
wrap(IDBFactory.prototype, "open", (_, __, call) => (hasDatabase = true, call()));
wrap(window.CacheStorage?.prototype, "open", (_, __, call) => (hasDatabase = true, call()));
pig.leave = () => (window.name = LEFT, !hasDatabase);
if (window.name === LEFT && location.host) {
    window.name = "";
    localStorage.clear();
    sessionStorage.clear();
}

// Animations end at once. A script that waits for their end still gets its event.
const hurry = new CSSStyleSheet();
hurry.replaceSync(`*, ::before, ::after { scroll-behavior: auto !important; transition-delay: 0s !important;
    animation-delay: 0s !important; animation-duration: 1ms !important; animation-iteration-count: 1 !important }`);
document.adoptedStyleSheets = [hurry];

function endTransitions() {
    for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
}

/** Wait until the page has been drawn, and has been told what came into view. */
const drawn = () => new Promise(done => {
    nextFrame(() => later(done));
    // A page whose loading was cut off is never drawn.
    later(done, 500);
});

/** The matching elements, those in shadow trees included. */
function all(selector) {
    const roots = [document, ...shadowRoots.filter(root => root.isConnected)];
    return roots.flatMap(root => [...root.querySelectorAll(selector)]);
}

const inTheMiddle = () => document.elementFromPoint(innerWidth / 2, innerHeight / 2);
const parentOf = element => element.parentElement ?? element.getRootNode().host;

function groupBy(things, keyOf) {
    const groups = new Map();
    for (const thing of things) {
        const key = keyOf(thing);
        groups.has(key) ? groups.get(key).push(thing) : groups.set(key, [thing]);
    }
    return groups;
}

function lineage(element) {
    const found = [];
    for (let each = element; each; each = parentOf(each)) found.push(each);
    return found;
}

/** Wait at most `most` ms, until nothing has changed for `quiet` ms and no timer of up to `horizon` ms is left. */
pig.settle = async ({quiet, horizon, most}) => {
    const started = performance.now();
    const isWaiting = () => loading > 0 || [...timers.values()].some(delay => delay <= horizon);
    // A script's fade is awaited too, unless the page is being scrolled or has proved to be always on the move.
    const count = () => restless || step.keep === "faded" ? contentChanges : changes;
    for (let seen, calm = started, now = started; ; now = performance.now()) {
        if (seen !== count() || isWaiting()) [seen, calm] = [count(), now];
        else if (now - calm >= quiet) break;
        if (now - started > (restless > 2 ? most / 5 : most)) {
            restless++;
            break;
        }
        await drawn();
    }
    endTransitions();
    // Once this is answered, the crawl has heard every message, and has seen the requests from before the quiet time.
    await tell("");
};

/** Forget the timers that are left, which the next step has not caused. */
pig.begin = () => { timers.clear(); renewals.clear(); };

/** Whether the page says that it waits, and has asked for a WebSocket, which it does not get. */
pig.waitsForSocket = () => hasSocket && /^.{1,25}(…|\.\.\.)$/m.test(document.body?.innerText);

/** Whether the page shows nothing yet, or says that it is loading. */
pig.isEmpty = () => {
    const text = document.body?.innerText ?? "";
    const saysLoading = words => /^\W*loading\W*$/im.test(words);
    const isItsSubject = () => all("h1, h2, h3, h4, a, code, td").some(each => saysLoading(each.textContent));
    return (saysLoading(text) && !isItsSubject()) || (text.length < 300 && /^.{1,25}(…|\.\.\.)$/m.test(text))
        || !(text.trim() || all("a[href], img, canvas, video, audio, iframe, frame").length || shadowRoots.length);
};
