// Maps the absolute URLs that a script builds as it runs, as `origins.py` does. This part also runs in workers.

// A page may replace these with polyfills of its own.
const {URL, Set, Proxy, Reflect, Request} = self;
const original = new URL(facts.origin), siteOf = url => url.host.replace(/^www\./, "");
/** The URLs that have been mapped. If the browser has refused one meanwhile, it is not missing. */
const mapped = new Set();

function local(written) {
    const start = /^\s*(https?:)?\/\//i.exec(written);
    if (!start || !URL.canParse(written, original)) return written;
    const url = new URL(written, original);
    if (url.host === location.host && (!start[1] || url.protocol === location.protocol)) return written;
    const isOwn = url.host === location.host || siteOf(url) === siteOf(original);
    const prefix = isOwn ? "" : `${PREFIX}${url.protocol.slice(0, -1)}/${url.host}`;
    mapped.add(url.href);
    return location.origin + prefix + url.pathname + url.search + url.hash;
}

function originalOf(href) {
    const url = new URL(href, location.href), rest = url.href.slice(url.origin.length);
    if (url.host !== location.host) return url.href;
    return rest.startsWith(PREFIX) ? rest.slice(PREFIX.length).replace("/", "://") : original.origin + rest;
}

/** Have `change` alter the arguments of a function or a constructor. */
function wrap(owner, name, change) {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], {
        apply: (call, that, values) => Reflect.apply(call, that, change(values, that)),
        construct: (kind, values, made) => Reflect.construct(kind, change(values), made),
    });
}
const at = (position, change) => values => values.map((value, each) => each === position ? change(value) : value);

wrap(self.XMLHttpRequest?.prototype, "open", at(1, local));
wrap(self, "importScripts", values => values.map(local));
for (const name of ["fetch", "Request", "EventSource", "Worker", "SharedWorker"]) wrap(self, name, at(0, local));

// The clock starts at the time of the capture, so that a page asks for that day's data.
const RealDate = Date, shift = Number(facts.time) - Date.now(), realNow = Date.now, now = () => realNow() + shift;
self.Date = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (kind, values, made) => Reflect.construct(kind, values.length ? values : [now()], made),
});
Object.assign(RealDate, {now}).prototype.constructor = Date;

self.__replayTop = self;
