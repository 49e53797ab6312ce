// Stands in for what a page expects, and does not have in a sandboxed frame.

navigator.sendBeacon = () => true;
// The server refuses a service worker. Chromium ends the whole frame when it refuses WebRTC.
delete Navigator.prototype.serviceWorker;
delete self.RTCPeerConnection;
delete self.webkitRTCPeerConnection;

// A browser may keep cookies and storage from a frame of another site.
for (const name of ["localStorage", "sessionStorage"]) {
    try {
        void self[name].length;
    } catch {
        const methods = {
            getItem(key) { return Object.hasOwn(this, key) ? this[key] : null; },
            setItem(key, value) { this[key] = String(value); },
            removeItem(key) { delete this[key]; },
            clear() { Object.keys(this).forEach(key => delete this[key]); },
        };
        Object.defineProperty(self, name, {value: Object.create(methods)});
    }
}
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
