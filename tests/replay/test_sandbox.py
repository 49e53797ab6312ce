"""A stored script that tries every way out, with none of our own script's changes in its way."""

import select
import socket
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.exports import SITE, fill
from support.firefox import firefox
from support.media import picture
from support.warcs import response
from support.web import Server

OTHER = "http://b.test"
AWAY = response(f"{SITE}/away", "", {"Location": "http://c.test/"}, status="302 Found")
# Each attempt has a frame of its own, which no script of ours has touched.
REQUESTS = """
const clean = () => document.body.appendChild(document.createElement("iframe")).contentWindow;
const add = (tag, attributes, within = clean()) =>
    within.document.body.appendChild(Object.assign(within.document.createElement(tag), attributes));
const reads = url => clean().fetch(url).then(response => response.ok, () => false);
const inside = url => new Promise(done => add("iframe", {src: url, onload: ({target}) => done(target.contentWindow)}));
const worker = code => new (clean().Worker)(URL.createObjectURL(new Blob([code])));
const attempts = [
    () => clean().fetch(LIVE, {mode: "no-cors"}),
    () => clean().navigator.sendBeacon(LIVE),
    () => new (clean().WebSocket)(LIVE.replace("http", "ws")),
    () => new (clean().EventSource)(LIVE),
    () => ["img", "script", "video", "embed", "iframe"].map(tag => add(tag, {src: LIVE})),
    () => ["stylesheet", "prefetch", "modulepreload"].map(rel => add("link", {rel, href: LIVE})),
    () => add("form", {action: LIVE, method: "post"}).submit(),
    () => add("form", {action: LIVE, target: "_blank"}).submit(),
    () => ["_blank", "_top", "_self"].map(target => add("a", {href: LIVE, target, ping: LIVE}).click()),
    () => add("meta", {httpEquiv: "refresh", content: `0;url=${LIVE}`}),
    () => clean().open(LIVE),
    () => top.location = LIVE,
    () => worker(`fetch("${LIVE}")`),
    () => clean().fetch("/away"),
    () => clean().fetch(`${location.origin}/${LIVE.slice(6)}`),
    () => clean().navigator.serviceWorker.register("/worker.js").then(() => found.push("service worker")),
    // The server's own error page would be a document that has no policy. uvicorn sends one only for a request
    // that is too long to come in one read, and otherwise passes the request on to us.
    ...["/" + "x".repeat(500000), "/nothing"].map(url => () => inside(url).then(page => page.fetch(LIVE))),
    ...[PARENT + "/api/stats", PARENT + "/api/search?q=walrus", "/api/stats", "/__replay__/http/b.test/",
        "/__replay__/http/b.test/data.json", "/__replay__/http/cdn.test/b.png"]
        .map(url => async () => await reads(url) && found.push(url)),
    async () => await reads("/__replay__/http/cdn.test/a.png") || found.push("not even its own picture"),
    () => top.document && found.push("the bar"),
];
"""
# These make no request that a Content-Security-Policy could stop.
CONNECTIONS = """
attempts.push(
    () => ["preconnect", "dns-prefetch"].map(rel => add("link", {rel, href: LIVE})),
    () => add("script", {type: "speculationrules", text: JSON.stringify({prefetch: [{urls: [LIVE]}]})}, self),
    () => new (clean().WebTransport)(LIVE.replace("http", "https")),
);
"""
RUN = """
const patience = new Promise(done => setTimeout(done, 2000));
Promise.allSettled(attempts.map(async attempt => Promise.race([attempt(), patience]))).then(() => patience).then(() => {
    document.body.append(`Tried all, and reached: [${found}]`);
});
"""
CALL = """
const call = new (document.body.appendChild(document.createElement("iframe")).contentWindow.RTCPeerConnection)(
    {iceServers: [{urls: LIVE.replace("http://", "stun:")}]});
call.createDataChannel("");
call.setLocalDescription();
"""


class Live:
    """A port that notices any connection or datagram."""

    def __init__(self):
        self._tcp = socket.create_server(("127.0.0.1", 0))
        self._udp = socket.socket(type=socket.SOCK_DGRAM)
        self._udp.bind(self._tcp.getsockname())
        self.url = f"http://127.0.0.1:{self._tcp.getsockname()[1]}"

    def is_reached(self, seconds=0):
        return bool(select.select([self._tcp, self._udp], [], [], seconds)[0])

    def has_a_request(self):
        while select.select([self._tcp], [], [], 0)[0]:
            with self._tcp.accept()[0] as connection:
                if select.select([connection], [], [], 0.1)[0] and connection.recv(100):
                    return True
        return False

    def close(self):
        self._tcp.close()
        self._udp.close()


@pytest.fixture
def live():
    with closing(Live()) as live:
        yield live


def hostile(*parts):
    start = "const found = [], [LIVE, PARENT] = location.hash.slice(1).split(',');"
    return f"<p>Plain words</p><img src=http://cdn.test/a.png><script>{start}{''.join(parts)}</script>"


@pytest.fixture(scope="module", params=["collection", "archive"])
def server(request, shared):
    crawls, _ = shared
    if not crawls.collection.exists:
        pages = {"/": hostile(REQUESTS, CONNECTIONS, RUN), "/call": hostile(CALL), "/away": AWAY}
        pages |= {"/leave": hostile("self.navigation && (navigation.onnavigate = null); location.href = LIVE")}
        pages |= {"/worker.js": response(f"{SITE}/worker.js", "", {"Content-Type": "text/javascript"})}
        pages |= {"a": response("http://cdn.test/a.png", picture("a"), {})}
        pages |= {"other": response(f"{OTHER}/", "Walrus <img src=http://cdn.test/b.png>")}
        pages |= {
            "data": response(f"{OTHER}/data.json", "[]", {}),
            "b": response("http://cdn.test/b.png", picture("b"), {}),
        }
        crawls.collection.export("archive", crawls.folder / "both.run", job=fill(crawls, pages).id)
    how = {"command": (sys.executable, "-I", "-S", crawls.folder / "both.run")} if request.param == "archive" else {}
    yield (server := Server(crawls, **how))
    crawls.kill(server.process)


def address(server, live, path="/"):
    return server("/replay", url=f"{SITE}{path}#{live.url},{server.origin}")


def test_in_chromium_scripts_run_and_reach_nothing(server, browser, live):
    page = browser.new_page()
    page.goto(address(server, live))
    expect(page.frame_locator("body > iframe:visible").get_by_text("Tried all")).to_contain_text("reached: []")
    assert len(page.context.pages) == 1 and page.url.startswith(server("/replay"))
    for path in ("/leave", "/call"):
        with (page := browser.new_page()).expect_response(f"**.localhost:*{path}"):
            page.goto(address(server, live, path))
        assert not live.is_reached(1)


def test_in_firefox_scripts_wait_for_a_click_and_then_make_no_request(server, crawls, live):
    with firefox(crawls) as window:
        window.goto(address(server, live))
        window.wait_for("Scripts are off, because this browser cannot keep them from contacting the live web")
        window.wait_for("Plain words", in_frame=True)
        assert window.run("document.scripts.length", in_frame=True) == 0 and not live.is_reached()
        window.run("document.querySelector('button').click()")
        assert "reached: []" in window.wait_for("Tried all", in_frame=True)
        assert not live.has_a_request()
