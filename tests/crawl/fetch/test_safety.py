"""Safe and polite defaults."""

import itertools
import ssl
import threading
import time

import pytest
import trustme
from support.media import picture
from support.server import Answer, Site, anchors

from pigcrawl.crawl.fetch.guard import Network, network_of_name

pytestmark = pytest.mark.usefixtures("lean")


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def secure(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with Site(tls=context) as site:
        site["/"] = "Secure"
        yield site


def test_robots_txt_is_obeyed_under_our_own_name(site, crawls):
    site["/robots.txt"] = Answer("User-agent: pigcrawl\nDisallow: /no\n\nUser-agent: *\nDisallow: /", "text/plain")
    site.update({"/": "<img src=no.png>" + anchors("no", "yes"), "/yes": "Yes"})
    crawls.run("site", site())
    assert site.asked == ["/", "/yes"]
    assert crawls.outcomes(site)["/no"] == "skipped robots"
    assert {visit.headers["User-Agent"].partition("/")[0] for visit in site.visits} == {"pigcrawl"}


def test_a_server_error_on_robots_txt_forbids_the_site(site, crawls):
    site.update({"/robots.txt": Answer(status=503), "/": "Hi"})
    crawls.run("site", site())
    assert (site.asked, crawls.outcomes(site)) == ([], {"/": "failed robots_unreachable"})


def test_a_bad_certificate_is_refused_and_http_is_not_tried(secure, crawls):
    log = crawls.run("text", f"127.0.0.1:{secure.port}")
    assert crawls.outcomes(secure) == {"/": "failed certificate"}
    assert "insecure_hosts=127.0.0.1" in log
    crawls.run("text", secure(), insecure_hosts="127.0.0.1")
    assert crawls.outcomes(secure) == {"/": "stored"}


def test_a_good_certificate_is_accepted(secure, authority, crawls, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    crawls.environment["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
    crawls.run("text", secure())
    assert crawls.outcomes(secure) == {"/": "stored"}


def test_scrapys_consoles_are_off(site, crawls):
    site["/"] = "Hi"
    log = crawls.run("text", site(), "-L", "INFO")
    extensions = log.partition("Enabled extensions:")[2].partition("]")[0]
    assert "CoreStats" in extensions
    assert "Telnet" not in extensions and "RemoteControl" not in extensions


def test_a_password_and_cookies_reach_their_site_and_nothing_else(site, elsewhere, crawls):
    site["/"] = Answer(f'<img src="{elsewhere("/a")}">', headers={"Set-Cookie": "session=crumbs"})
    elsewhere["/a"] = picture()
    log = crawls.run("images", site().replace("//", "//me:sesame@"), "-L", "DEBUG")
    assert site.visits_to("/")[0].headers["Authorization"] == "Basic bWU6c2VzYW1l"
    assert [visit.headers["Authorization"] for visit in elsewhere.visits] == [None, None]
    stored = b"".join(path.read_bytes() for path in crawls.home.rglob("*") if path.is_file()) + log.encode()
    assert b"sesame" not in stored and b"crumbs" not in stored


def test_a_cookie_goes_back_only_where_a_browser_would_send_it(site, crawls):
    hosts = ("a.test", "sub.a.test", "b.test")
    pictures = "".join(f'<img src="http://{host}:{site.port}/{host}">' for host in hosts)
    site["/"] = Answer(pictures, headers={"Set-Cookie": "own=1", "set-cookie": "wide=1; Domain=a.test"})
    crawls.run("images", f"http://a.test:{site.port}/")
    assert [site.visits_to(f"/{host}")[0].headers["Cookie"] for host in hosts] == ["own=1; wide=1", "wide=1", None]


def test_the_referer_is_a_browsers(site, elsewhere, crawls):
    site.update({"/p?key=1": f'<img src=a><img src="{elsewhere("/b")}">', "/a": picture()})
    crawls.run("images", site("/p?key=1"))
    assert site.visits_to("/a")[0].headers["Referer"] == site("/p?key=1")
    assert elsewhere.visits_to("/b")[0].headers["Referer"] == site("/")


@pytest.mark.parametrize(
    ("arguments", "robots"), [({"delay": 0.4}, ""), ({"delay": 0.1}, "User-agent: *\nCrawl-delay: 0.4")]
)
def test_pages_are_spaced_by_the_longer_delay(site, crawls, arguments, robots):
    site.update({"/": anchors("a", "b", "c"), "/robots.txt": Answer(robots, "text/plain")})
    crawls.run("text", site(), **arguments)
    times = [visit.time for visit in site.visits[1:-1]]
    assert min(later - earlier for earlier, later in itertools.pairwise(times)) > 0.2


def test_no_more_connections_than_asked(site, crawls):
    room, refused = threading.Semaphore(2), []

    def page(visit):
        if room.acquire(blocking=False):
            time.sleep(0.05)
            room.release()
        else:
            refused.append(visit)
        return visit.path

    site["/"], site.otherwise = anchors(*range(12)), page
    crawls.run("text", site(), connections=2)
    assert (len(set(site.asked)), refused) == (13, [])


def test_the_timeout_is_for_silence_and_not_for_a_long_download(site, crawls):
    done = threading.Event()

    def steady():
        for _ in range(30):
            time.sleep(0.1)
            yield b"word "

    site.update(
        {"/": anchors("silent", "steady"), "/silent": lambda _: done.wait() and "", "/steady": Answer(steady())}
    )
    crawls.run("text", site(), timeout=1.5, settings={"PIGCRAWL_RETRY_DELAYS": ""})
    done.set()
    assert crawls.outcomes(site) == {"/": "stored", "/silent": "failed timeout", "/steady": "stored"}


@pytest.mark.parametrize(
    ("names", "network"),
    [
        ("localhost 127.9.9.9 ::1 0.0.0.0 ::ffff:127.0.0.1 64:ff9b::7f00:1", Network.LOOPBACK),
        ("10.0.0.1 192.168.1.1 100.64.0.1 fd00::1 224.0.0.1", Network.PRIVATE),
        ("169.254.1.1 fe80::1", Network.LINK_LOCAL),
        ("9.9.9.9 2620:fe::fe", Network.PUBLIC),
    ],
)
def test_networks(names, network):
    assert set(map(network_of_name, names.split())) == {network}


def test_a_listed_name_may_not_lead_to_a_private_address(site, crawls, tmp_path):
    site["/"], url = "Private", f"http://listed.test:{site.port}/"
    (tmp_path / "list.txt").write_text(url)
    crawls.run("text", urls_file=tmp_path / "list.txt")
    assert (site.visits, crawls.outcomes(site)) == ([], {url: "skipped private_address"})
    crawls.run("text", urls_file=tmp_path / "list.txt", allow_private="true")
    assert crawls.outcomes(site) == {url: "stored"}
    crawls.run("text", url)
    assert crawls.outcomes(site) == {url: "unchanged"}
