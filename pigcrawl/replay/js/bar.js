// Frames the replay if this browser can hold its scripts, and keeps the bar true. No message from the frame is trusted.
const facts = document.body.dataset, byId = id => document.getElementById(id);
const origin = new URL(facts.frame, location).origin, missing = new Set();
const addressOf = url => "/replay?" + new URLSearchParams({url, ...facts.job && {job: facts.job}});
const isOwn = url => url.host.replace(/^www\./, "") === facts.site;
const parsed = url => /^https?:/.test(url) && URL.canParse(url) && Object.assign(new URL(url), {username: "", password: ""});
const MOST_LISTED = 100, CHECK_MS = 5000;
// The frame is in the markup, since a browser would not tie a new one to its history after a reload.
const copy = byId("copy");
/** The number of the last request for the bar's facts, and where the frame has said that it is going. */
let turn = 0, next;

function run() {
    byId("plain")?.remove();
    byId("unsealed").hidden = true;
    copy.hidden = false;
    copy.contentWindow.location.replace(facts.frame + (facts.frame.includes("#") ? "" : location.hash));
    // A page that has our script says where it is long before this.
    copy.onload = () => setTimeout(() => next && isOwn(next) && follow(next.href, true), 100);
}

function showPlain(why) {
    const frame = Object.assign(document.createElement("iframe"), {id: "plain", title: copy.title, src: facts.plain});
    // After a link in it, the bar would be wrong.
    frame.onload = () => frame.onload = () => frame.contentDocument && location.replace(frame.contentDocument.URL);
    copy.before(frame);
    byId(why).hidden = false;
    byId("unsealed").querySelector("button").onclick = () => (sessionStorage[origin] = "runs", run());
}

function check() {
    const frame = Object.assign(document.createElement("iframe"), {src: facts.check, hidden: true});
    document.head.append(frame);
    return new Promise(done => {
        addEventListener("message", event => event.source === frame.contentWindow && done(event.data));
        setTimeout(done, CHECK_MS, "unreachable");
    }).finally(() => frame.remove());
}

function count(url) {
    url === undefined ? missing.clear() : missing.add(url);
    const details = byId("missing"), item = textContent => Object.assign(document.createElement("li"), {textContent});
    details.hidden = !missing.size;
    details.firstChild.textContent = `${missing.size} not stored`;
    if (missing.size <= MOST_LISTED) details.lastChild.replaceChildren(...[...missing].map(item));
}

/** The frame is at `url`. The server says when that was stored, and where its other views are. */
async function follow(url, isNew) {
    const own = ++turn;
    history.replaceState(null, "", addressOf(url));
    byId("address").textContent = url.split("://")[1];
    const response = await fetch(addressOf(url));
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    // An app may have a route that was never a page.
    if (own !== turn || !fresh.getElementById("facts") || !(response.ok || isNew)) return;
    for (const id of ["facts", "views"]) byId(id).replaceWith(fresh.getElementById(id));
}

/** Only the user's click may lead out of this site's copy. */
function leave(url) {
    if (navigator.userActivation?.isActive) return location.replace(addressOf(url));
    Object.assign(byId("away").querySelector("a"), {href: addressOf(url), textContent: url});
    byId("away").hidden = false;
}

addEventListener("message", ({origin: sender, data}) => {
    if (sender !== origin) return;
    if (typeof data.title === "string") document.title = data.title.slice(0, 200) || facts.site;
    if (typeof data.missing === "string") count(data.missing.slice(0, 500));
    if (data.next) next = parsed(data.next);
    const url = parsed(data.url);
    if (!url) return;
    if (data.isNew) {
        next = null;
        count();
    }
    byId("away").hidden = true;
    data.leaves || !isOwn(url) ? leave(url.href) : follow(url.href, data.isNew);
});

if (sessionStorage.sealed || sessionStorage[origin]) run();
else check().then(verdict => verdict === "sealed" ? (sessionStorage.sealed = "yes", run()) : showPlain(verdict));
