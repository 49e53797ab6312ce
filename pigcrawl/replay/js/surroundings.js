// Stands in for what a page expects, and does not have in a sandboxed frame.

/** The site's outermost frame, which passes for the whole window as far as it can. */
const isRoot = parent === top, root = self.__replayTop = isRoot ? self : parent.__replayTop ?? parent;
if (isRoot) self.parent = self;

navigator.sendBeacon = () => true;
// The server refuses a service worker. Chromium ends the whole frame when it refuses WebRTC.
delete Navigator.prototype.serviceWorker;
delete self.RTCPeerConnection;
delete self.webkitRTCPeerConnection;

// A private window keeps storage from a frame of another site. The frame's name lasts from page to page instead.
const STORED = "replay storage ";
try {
    void localStorage.length;
} catch {
    const saved = self.name.startsWith(STORED) ? JSON.parse(self.name.slice(STORED.length)) : {};
    const save = () => root === self && (self.name = STORED + JSON.stringify({localStorage, sessionStorage}));
    const methods = {
        get length() { return Object.keys(this).length; },
        key(position) { return Object.keys(this)[position] ?? null; },
        getItem(key) { return Object.hasOwn(this, key) ? this[key] : null; },
        setItem(key, value) { this[key] = String(value); },
        removeItem(key) { delete this[key]; },
        clear() { Object.keys(this).forEach(key => delete this[key]); },
    };
    for (const name of ["localStorage", "sessionStorage"]) {
        const value = root === self ? Object.assign(Object.create(methods), saved[name]) : root[name];
        Object.defineProperty(self, name, {value});
    }
    addEventListener("beforeunload", () => void save());
}

// Such a frame has no cookies either.
const JAR = "__replayCookies", cookies = () => JSON.parse(sessionStorage.getItem(JAR) ?? "{}");
Object.defineProperty(Document.prototype, "cookie", {
    configurable: true,
    get: () => Object.values(cookies()).join("; "),
    set(written) {
        const [pair, ...rest] = String(written).split(";").map(part => part.trim()), name = pair.split("=")[0];
        const isPast = part => /^max-age=(0|-)/i.test(part) || (/^expires=/i.test(part) && Date.parse(part.slice(8)) < now());
        sessionStorage.setItem(JAR, JSON.stringify({...cookies(), [name]: rest.some(isPast) ? undefined : pair}));
    },
});
