"""Servers, proxies and cookies that a browser copes with."""

import gzip
import itertools
import ssl
import time

import brotli
import pytest
import trustme
from support.media import program
from support.server import Answer, Raw, Site, anchors, moved, word

from pigcrawl.crawl.auth.choices import is_choice, language_of

pytestmark = pytest.mark.usefixtures("lean")

PAGE = b"<p>Notice</p>"
LENGTH = f"Content-Length: {len(PAGE)}\r\n"
CHUNKS = b"d\r\n%b\r\n0\r\nX-Trailer: late\r\n\r\n" % PAGE


def raw(headers, body=PAGE, start="HTTP/1.1 200 OK"):
    return Raw(f"{start}\r\nContent-Type: text/html\r\n{headers}\r\n".encode("latin-1") + body)


SLOPPY = {
    "/spaces": raw(f"X-Frame-Options : DENY\r\nCache Control: no-cache\r\n: nameless\r\n{LENGTH}"),
    "/many": raw("Link: </a.css>; rel=preload\r\n" * 300 + f"X-Long: {'a' * 70_000}\r\n"),
    "/repeated": raw(LENGTH * 2 + "Content-Type: text/html\r\n"),
    "/listed": raw("Content-Length: 13, 13\r\n"),
    "/chunks-and-length": raw("Content-Length: 500\r\nTransfer-Encoding: chunked\r\n", CHUNKS),
    "/trailing": raw(LENGTH, PAGE + b"<!-- from the cache -->"),
    "/folded": raw("X-A: b\r\n c\r\nX-B: \x01\xe9\r\n", start="HTTP/1.0 200"),
    "/hints": raw("", start="HTTP/1.1 103 Early Hints\r\nContent-Encoding: gzip\r\n\r\nHTTP/1.1 200 OK"),
    "/newlines": Raw(b"HTTP/1.1 200 OK\nContent-Type: text/html\n\n" + PAGE),
    "/twice": raw("Content-Encoding: gzip\r\n" * 2, gzip.compress(gzip.compress(PAGE))),
    "/layers": raw("Content-Encoding: gzip, BR\r\n", brotli.compress(gzip.compress(PAGE))),
    "/charset": raw("Content-Encoding: UTF-8\r\n"),
}


@pytest.fixture
def certificate(crawls, tmp_path):
    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    crawls.environment["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
    return authority.issue_cert("127.0.0.1", "a.test", key_type=trustme.KeyType.RSA)


def secure(certificate, suites=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    if suites:
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(suites)
    return Site(tls=context)


@pytest.mark.usefixtures("no_screenshots")
def test_sloppy_responses_are_read(site, crawls):
    site.update({"/": anchors(*SLOPPY), **SLOPPY})
    crawls.run("site", site())
    assert set(crawls.outcomes(site).values()) == {"stored"}
    assert {crawls.collection.path(site(path)).read_bytes() for path in SLOPPY} == {PAGE}


def test_a_response_that_makes_no_sense_fails_alone(site, crawls):
    bad = {"/lengths": raw(f"{LENGTH}Content-Length: 5\r\n"), "/words": Raw(b"Hello\r\n\r\n")}
    site.update({"/": anchors(*bad, "head"), **bad, "/head": Raw(b"HTTP/1.1 200 OK\r\nServer: half")})
    crawls.run("site", site())
    assert list(crawls.outcomes(site).values()) == ["stored", *["failed bad_response"] * 2, "failed cut_off"]


@pytest.mark.parametrize("suites", ["AES128-SHA", "ECDHE-RSA-AES256-SHA", "AES256-GCM-SHA384"])
@pytest.mark.usefixtures("no_screenshots")
def test_tls_1_2_with_older_suites_and_no_goodbye(crawls, certificate, suites):
    with secure(certificate, suites) as site:
        site.update({"/": Answer([anchors("cut").encode()]), "/cut": raw("Content-Length: 99\r\n")})
        crawls.run("site", site())
    assert crawls.outcomes(site) == {"/": "stored", "/cut": "failed cut_off"}


def test_http_2(crawls, certificate, tmp_path):
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    script = """
        const pem = require("fs").readFileSync("server.pem");
        const server = require("http2").createSecureServer({key: pem, cert: pem}, ({url, httpVersion}, response) => {
            response.writeHead(/\\.(txt|xml)/.test(url) ? 404 : 200, {"content-type": "text/html"});
            response.write(`<p>Version ${httpVersion} at ${url} <a href=/%7ea>a</a> <a href=/cut>b</a>`);
            url == "/cut" ? setTimeout(() => response.stream.destroy(new Error()), 50) : response.end();
            response.stream.on("error", () => {});
        }).listen(0, "127.0.0.1", () => console.log(String(server.address().port)));"""
    origin = f"https://127.0.0.1:{crawls.spawn([program('node'), '-e', script], tmp_path).stdout.readline().strip()}"
    crawls.run("site", origin)
    assert crawls.collection.text(f"{origin}/%7ea").startswith("Version 2.0 at /%7ea")
    assert [row["reason"] for row in crawls.collection.report()][:3] == [None, None, "cut_off"]


def test_a_proxy_gets_its_password_and_the_site_does_not(elsewhere, crawls, certificate):
    def proxy(visit):
        is_known = visit.headers["Proxy-Authorization"] == "Basic bWU6c2VAbQ=="
        return Answer(f"Relayed {visit.path}", status=200 if is_known else 407)

    elsewhere.otherwise = proxy
    with secure(certificate) as site:
        site["/"], seeds = "Tunnelled", f"http://a.test:81/ https://a.test:{site.port}/"
        for login, reasons in (("me:wrong", ["http_407", "proxy"]), ("me:se%40m", [None, None])):
            crawls.environment |= dict.fromkeys(
                ["http_proxy", "https_proxy"], elsewhere("").replace("//", f"//{login}@")
            )
            crawls.run("text", seeds, depth=0, delay=0)
            assert [row["reason"] for row in crawls.collection.report()] == reasons
    assert list(map(crawls.collection.text, seeds.split())) == ["Relayed http://a.test:81/", "Tunnelled"]
    assert {visit.headers["Proxy-Authorization"] for visit in site.visits} == {None}


def test_a_server_may_insist_on_its_own_spelling(site, crawls):
    moves = {"/list?p=2&c=owls": "/list?c=owls&p=2", "/%7Eann/": "/~ann/", "/promo": "/promo?utm_source=site"}
    moves |= {"/%c3%a9": "/%C3%A9", "/%C3%A4": "/%c3%a4", "/~bob": "/via", "/via": "/%7Ebob"}
    ends = set(moves.values()) - moves.keys()
    site.add_pages(*ends)
    site.update({"/": anchors(*list(moves)[:-1], "x?a=1&b=2"), **{old: moved(new, 301) for old, new in moves.items()}})
    site.update({"/x?a=1&b=2": moved("/x?b=2&a=1"), "/x?b=2&a=1": moved("/x?a=1&b=2")})
    crawls.run("text", site())
    assert all(crawls.found(site, word(path)) for path in ends)
    assert crawls.outcomes(site)["/x?a=1&b=2"] == "failed redirect_loop"


@pytest.mark.usefixtures("no_screenshots")
def test_a_page_that_drips_is_given_up(site, crawls):
    site["/"], site["/fine"] = anchors("live", "fine"), "Fine"
    site["/live"] = lambda _: Answer(itertools.chain([b"<html><p>Loading"], iter(lambda: time.sleep(0.02) or b" ", 0)))
    crawls.run("site", site(), timeout=0.4)
    assert (crawls.outcomes(site)["/live"], site.asked.count("/live")) == ("failed too_slow", 1)


def test_cookies_go_back_byte_for_byte_unless_a_browser_would_refuse_them(site, crawls):
    values = {"latin": "caf\xe9", "utf8": "voil\xc3\xa0", "control": "a\x01b", "json": '{"a": [1, 2]}'}
    site["/"] = raw("".join(f"Set-Cookie: {name}={value}\r\n" for name, value in values.items()), anchors("a").encode())
    site["/a"] = "Apple"
    crawls.run("text", site())
    assert site.visits_to("/a")[0].headers["Cookie"] == 'latin=caf\xe9; utf8=voil\xc3\xa0; json={"a": [1, 2]}'


@pytest.mark.parametrize(
    ("switch", "cookie"),
    [("/?lang=de", "lang=de"), ("/de/start", "pll_language=de"), ("/go/2", "site=de-DE"), ("/?lang=2", None)],
)
@pytest.mark.parametrize("redirects", [False, True])
def test_a_language_link_leaves_the_rest_of_the_site_as_it_is(site, crawls, switch, cookie, redirects):
    """With no `cookie`, the language is kept in the session."""
    session, german = f"session={word(1) * 2}", [cookie]

    def choose(visit):
        german.extend([] if cookie else [visit.headers["Cookie"]])
        return Answer("Willkommen", status=302 if redirects else 200, headers={"Location": "/b", "Set-Cookie": cookie})

    def page(visit):
        sent = (visit.headers["Cookie"] or "").split("; ")
        return f"{'Hafen' if set(german) & set(sent) else 'Harbour'} {visit.path} {session in sent}"

    site.update({"/": Answer(anchors(switch, "a"), headers={"Set-Cookie": session}), switch: choose, "/a": page})
    site["/b"] = page
    crawls.run("text", site(), connections=1)
    for path in ("/a", "/b") if redirects else ("/a",):
        assert crawls.collection.text(site(path)) == f"Harbour {path} True"


def test_a_seed_chooses_the_language_and_a_translation_gets_the_cookies_that_it_needs(site, crawls):
    def needing(cookie, otherwise):
        return lambda visit: f"Open {visit.path}" if cookie in (visit.headers["Cookie"] or "") else otherwise

    session = f"session={word(1) * 2}"
    site["/?lang=de"] = raw(
        f"Set-Cookie: lang=de\r\nSet-Cookie: {session}\r\n", anchors("a", "a?lang=fr", "nl/a").encode()
    )
    site["/a"], site["/a?lang=fr"] = needing("lang=de", "English"), needing(session, Answer(status=403))
    site["/nl/a"] = needing("lang=nl", moved("/nl/a", **{"Set-Cookie": "lang=nl; Path=/"}))
    crawls.run("text", site("/?lang=de"))
    assert sorted(crawls.found(site, "open")) == ["/a", "/a?lang=fr", "/nl/a"]


@pytest.mark.parametrize("gate", ["/", "/start"])
def test_a_site_that_demands_a_language_gets_the_first(site, crawls, gate):
    def page(visit):
        sent = visit.headers["Cookie"]
        return f"Open {visit.path} {sent}" + anchors("a", "b") if sent else moved(gate)

    def choosing(language):
        return moved("/home", **{"Set-Cookie": f"lang={language}; Path=/"})

    site.update({"/choose/nl": choosing("nl"), "/choose/fr": choosing("fr"), "/start": choosing("nl")})
    site.update(dict.fromkeys(["/home", "/a", "/b"], page))
    site["/"] = anchors("choose/nl", "choose/fr") if gate == "/" else anchors("home")
    crawls.run("text", site(), connections=1)
    assert sorted(crawls.found(site, "open nl")) == ["/a", "/b", "/home"]


def test_a_page_that_is_only_named_like_a_language_gets_the_session(site, crawls):
    session = f"session={word(1) * 2}"
    site["/"] = Answer(anchors("departments/it"), headers={"Set-Cookie": f"{session}; Max-Age=3600.0"})
    site["/departments/it"] = lambda visit: "Open" if visit.headers["Cookie"] == session else moved("/")
    crawls.run("text", site())
    assert crawls.found(site, "open") == ["/departments/it"]


def test_what_counts_as_a_choice():
    links = {
        "?setLang=2": "2",
        "locale/pt_BR": "pt_BR",
        "switch/de": "de",
        "lang.php?7": "7",
        "?L=1": "1",
        "?id_lang=2": "2",
        "deutsch.php": "deutsch",
        "?l=1": None,
        "de/a": None,
        "?p=2": None,
    }
    assert {link: language_of(f"http://a.test/{link}") for link in links} == links
    cookies = {"NEXT_LOCALE=1": True, "v=mobile": True, "c=german": True, "over18=yes": False, "cart=7": False}
    assert {each: is_choice(*each.split("="), "http://a.test/?v=mobile&over18=yes") for each in cookies} == cookies
