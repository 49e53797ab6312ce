"""Crawling with a browser's cookies."""

import pytest
from support.media import picture
from support.server import Answer, anchors, moved, word

from pigcrawl import PigcrawlError
from pigcrawl.crawl.auth.cookiefile import CookieFile

pytestmark = pytest.mark.usefixtures("lean")

SECRET = "0pen5esame0pen5esame"
LINE = f"127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\t{SECRET}"
FORM = "<form><input name=user><input type=password></form>"
PAGES = [f"/topic/{n}" for n in range(40)]
SEEDS = ["http://127.0.0.1/"]


@pytest.fixture
def jar(tmp_path):
    path = tmp_path / "cookies.txt"
    path.write_text(f"# Netscape HTTP Cookie File\n\n#HttpOnly_{LINE}\n")
    return path


def test_cookies_go_only_to_their_hosts_and_are_kept_nowhere(site, crawls, jar):
    lines = [
        f"a.test\tFALSE\t/\tFALSE\t0\town\t{SECRET}",
        ".a.test\tTRUE\t/\tFALSE\t4102444800\twide\t1",
        "a.test\tFALSE\t/\tTRUE\t0\tsecure\t1",
        "a.test\tFALSE\t/inner\tFALSE\t0\tinner\t1",
        "a.test\tFALSE\t/\tFALSE\t1\texpired\t1",
        "localhost\tFALSE\t/\tFALSE\t0\tlocal\t",
    ]
    jar.write_text("\n".join(lines))
    hosts = ("a.test", "sub.a.test", "b.test", "localhost")
    page = "".join(f'<img src="http://{host}:{site.port}/{host}">' for host in hosts) + anchors(f"away?key={SECRET}")
    site["/"] = Answer(f"{page} Your key: {SECRET}", headers={"X-Session": SECRET})
    site[f"/away?key={SECRET}"] = moved(f"http://me:{SECRET}x@b.test:{site.port}/end")
    site.update({f"/{host}": picture() for host in hosts})
    items = crawls.folder / "items.json"
    log = crawls.run("images", f"http://a.test:{site.port}/", "-L", "DEBUG", "-O", items, cookies=jar, delay=0)
    sent = [site.visits_to(f"/{host}")[0].headers["Cookie"] for host in hosts]
    assert sent == [f"own={SECRET}; wide=1", "wide=1", None, "local="]
    assert crawls.outcomes(site)[f"http://a.test:{site.port}/away"] == "redirected"
    assert SECRET.encode() not in crawls.stored_bytes() + log.encode() + items.read_bytes()
    rows = [crawls.collection.history(f"http://{host}:{site.port}/{host}")[0] for host in ("a.test", "b.test")]
    assert [row["signed_in"] for row in rows] == [True, False]


@pytest.mark.parametrize(
    "content",
    [
        f"{LINE}\r\n".encode("utf-8-sig"),
        f"# Saved\r\n{LINE}\r\n".encode("utf-16"),
        f"\n  {LINE.expandtabs()}  \n\n".encode(),
        LINE.replace("\t0\t", "\t\t").encode(),
        LINE.replace("\t0\t", "\t4102444800.5\t").lower().encode(),
    ],
)
def test_a_cookie_file_as_people_save_it(jar, content):
    jar.write_bytes(content)
    assert [(cookie.name, cookie.value) for cookie in CookieFile(jar, SEEDS).cookies] == [("login", SECRET)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f'[{{"name": "login", "value": "{SECRET}"}}]', "it is JSON"),
        (f"# Mine\nlogin={SECRET}", "line 2 is not a cookie"),
        (LINE.replace("\t0\t", "\t1\t"), "have expired"),
        ("# Nothing", "holds no cookie"),
    ],
)
def test_a_wrong_cookie_file_is_explained_without_its_contents(jar, content, cause):
    jar.write_text(content)
    with pytest.raises(PigcrawlError, match=cause) as raised:
        CookieFile(jar, SEEDS)
    assert SECRET not in str(raised.value)


def test_odd_lines_of_a_cookie_file_cost_no_other_cookie(site, crawls, jar):
    others = [
        f"name={SECRET}x",
        LINE.replace("login", "bell\a"),
        LINE.replace("login", "town").replace(SECRET, "Gävle"),
    ]
    jar.write_bytes("\n".join([LINE, *others]).encode("latin-1"))
    site["/"] = "Members"
    log = crawls.run("text", site(), cookies=jar)
    assert site.visits_to("/")[0].headers["Cookie"] == f"login={SECRET}; town=Gävle"
    assert "Left out line 2 and 1 more of the cookie file" in log and SECRET not in log


def test_no_sign_out_link_is_followed(site, crawls, jar):
    site["/"] = '<a href="/x?go=7">Log out [ me ]</a><img src="/app/v2/signout">' + anchors("bye", "/")
    site["/"] = site.routes["/"] + '<a href=/y><img alt="Sign out"></a> <a href=/z>Logout alice</a>'
    site["/bye"] = moved("/logout.html")
    crawls.run("site", site(), cookies=jar)
    assert set(site.asked) == {"/", "/bye"}


@pytest.mark.parametrize(
    "stranger",
    [
        Answer(status=403),
        moved("/login?next=x"),
        moved("/"),
        Answer(FORM),
        Answer(status=404),
        Answer('<meta http-equiv=refresh content="0; url=/login">'),
        Answer("<script>location = '/in'</script>Wait"),
        Answer(f"<title>Sign in</title>{'Welcome to the club. ' * 30}{FORM}"),
        Answer("Members can read more. <a href=/login>Log in</a>"),
    ],
)
def test_a_session_that_expires_stops_the_job_and_new_cookies_resume_it(site, crawls, jar, stranger):
    def members(visit):
        cookie = visit.headers["Cookie"]
        is_member = cookie == "login=renewed" or (cookie == f"login={SECRET}" and len(site.asked) < 12)
        return f"Minutes {word(visit.path)} <a href=/logout>Sign out</a>" if is_member else stranger

    site.update({"/": anchors(*PAGES), **dict.fromkeys(PAGES, members)})
    # Each answer is read before another request starts. Otherwise their number depends on how soon the parser is up.
    crawls.settings["SCRAPER_SLOT_MAX_ACTIVE_SIZE"] = 1
    for _ in range(2):
        assert "no longer accepts the cookies" in crawls.run("text", site(), cookies=jar, connections=2)
        assert {crawls.outcomes(site)[page] for page in PAGES} == {"stored", "pending"}
    assert len(site.asked) < 35
    jar.write_text(LINE.replace(SECRET, "renewed"))
    crawls.run("text", site(), cookies=jar)
    assert [job.status for job in crawls.collection.jobs()] == ["finished"]
    assert all(crawls.collection.text(site(page)).startswith("Minutes") for page in PAGES)


def test_a_recrawl_with_dead_cookies_replaces_no_copy(site, crawls, jar):
    site.update({"/": anchors(*PAGES), **{page: f"Minutes {word(page)} <a href=/logout>Out</a>" for page in PAGES}})
    crawls.run("text", site(), cookies=jar)
    site.update({page: f"You may not read {page}, unless you are <a href=/login>a member</a>." for page in PAGES})
    assert "no longer accepts the cookies" in crawls.run("text", site(), cookies=jar)
    assert len(crawls.found(site, "minutes", limit=99)) == len(PAGES)


def test_a_token_is_kept_nowhere_however_the_site_repeats_it(site, crawls, jar):
    rotated = "r0tated" * 4
    links = anchors(f"/dl/{SECRET}/f", f"/go?next=%2Fx%3Fk%3D{rotated}")
    site["/"], site.otherwise = (
        Answer(links, headers={"Set-Cookie": f"login={rotated}"}),
        lambda visit: word(visit.path),
    )
    crawls.run("text", site(), cookies=jar)
    assert f"/dl/{SECRET}/f" in site.asked and set(crawls.outcomes(site).values()) == {"stored"}
    assert SECRET.encode() not in crawls.stored_bytes() and rotated.encode() not in crawls.stored_bytes()


def test_cookies_that_were_never_good_stop_the_job_at_its_seed(site, crawls, jar):
    site["/"] = moved("/login")
    crawls.run("text", site(), cookies=jar)
    assert (crawls.status, crawls.outcomes(site)) == ("stopped", {"/": "pending"})


def test_pages_that_a_member_may_not_see_do_not_stop_the_job(site, crawls, jar):
    site.update({"/": "<a href=/logout>Sign out</a>" + anchors(*PAGES, "admin", "help", "old", "older")})
    site.update(dict.fromkeys(PAGES, Answer(status=403)))
    site.update(
        {"/admin": moved("/login"), "/help": "Help <a href=/>Log in</a>", "/old": moved("/"), "/older": moved("/")}
    )
    crawls.run("text", site(), cookies=jar)
    outcomes = crawls.outcomes(site)
    assert (crawls.status, {outcomes[page] for page in PAGES}) == ("finished", {"failed http_403"})
    assert [outcomes[path] for path in ("/admin", "/help", "/old", "/older")] == [
        "failed sign_in_required",
        "stored",
        "redirected",
        "redirected",
    ]
