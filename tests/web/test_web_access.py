"""Who the server answers."""

import pytest

from pigcrawl.web.security.access import Access

pytestmark = pytest.mark.usefixtures("lean")

READING = ("/", "/?q=a", "/sites", "/live", "/crawl", "/about", "/docs", "/openapi.json", "/health", "/api/stats")
WRITING = [
    *(("POST", f"/crawl{path}") for path in ("", "/1/stop", "/1/resume", "/1/purge")),
    *(("POST", f"/api/crawl{path}") for path in ("", "/jobs/1/stop", "/jobs/1/resume")),
    ("DELETE", "/api/crawl/jobs/1?purge=true"),
]


def statuses(server, headers=None):
    """Those of reading, and those of writing."""
    reading = {server.get(path, headers).status for path in READING}
    return reading, {server.ask(method, path, None, headers).status for method, path in WRITING}


def test_another_site_and_a_rebound_name_are_refused(serve):
    server = serve()
    for headers in [
        *({"Origin": origin} for origin in ("http://a.test", "null", "http://127.0.0.1:1", f"{server.origin}.a.test")),
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        *({"Host": host} for host in (f"a.test:{server.port}", "localhost.a.test", "127.0.0.1.a.test", "a@localhost")),
        {"Host": "a.test", "Origin": "http://a.test"},
        {"X-Forwarded-For": "192.0.2.1"},
    ]:
        assert statuses(server, headers) == ({403}, {403}), headers
    assert statuses(server, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}) == ({200}, {403})
    for headers in ({"Origin": server.origin}, {"Host": f"localhost:{server.port}"}, {"Host": "[::1]:8000"}):
        assert statuses(server, headers) == ({200}, {404, 422})
    assert "frame-ancestors 'none'" in server.get("/crawl").headers["Content-Security-Policy"]


@pytest.mark.parametrize(("bound", "needs"), [("0.0.0.0", True), ("::", True), ("192.0.2.1", True), ("::1", False)])
def test_off_loopback_a_token_is_made(bound, needs):
    made = [Access.decide(bound, bound, names=[], token=None, is_public=False, with_signed_in=False) for _ in range(2)]
    assert (made[0].token != made[1].token, made[0].admits(None), made[0].accepts_host("192.0.2.1:80")) == (
        needs,
        not needs,
        needs,
    )


def test_with_a_token_everything_needs_it(crawls, serve):
    crawls.environment["PIGCRAWL_TOKEN"] = token = "0123456789-abcdef"
    server = serve("--name", "https://Archive.test/")
    assert server.token == token
    for headers in (None, {"Authorization": "Bearer é"}, {"Cookie": f"pigcrawl-{server.port}="}):
        assert statuses(server, headers) == ({401}, {401})
    assert (server.get(f"/media/{'a' * 64}").status, server.get("/stored/../api/stats").status) == (401, 404)
    signing_in = server.get("/", q="a", token=token)
    cookie = signing_in.headers["Set-Cookie"]
    assert (signing_in.headers["Location"], "HttpOnly" in cookie, "SameSite=lax" in cookie) == ("/?q=a", True, True)
    assert server.get("//a.test/", token=token).headers["Location"] == "/a.test/"
    for headers in ({"Authorization": f"Bearer {token}"}, {"Cookie": cookie.partition(";")[0]}):
        assert statuses(server, {**headers, "Host": "archive.test"}) == ({200}, {404, 422})
        assert statuses(server, {**headers, "Origin": "http://a.test"}) == ({403}, {403})
    assert server.get("/api/search", q="a", token=token).status == 200


def test_the_public_may_only_read_and_never_what_was_captured_signed_in(site, crawls, serve, tmp_path):
    server = serve("--public")
    assert statuses(server) == ({200}, {401})
    assert statuses(server, {"Host": "a.test"}) == ({403}, {403})
    assert server.upload("/like", b"a picture").status == 303
    assert str(crawls.home) not in server.get("/about").text and not server.get("/crawl").all(".order")

    site.update({"/": "Minutes", "/open": "<iframe src=/></iframe>"})
    crawls.run("text", site("/open"), exclude="/$")
    [frame] = server.get("/page", url=site("/open")).all("iframe", "src")
    assert server.get(frame).status == 200
    (jar := tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tsesame")
    crawls.run("text", site(), cookies=jar)
    assert (statuses(server), server.get(frame).status) == (({401}, {401}), 404)
    jobs = server.get("/api/crawl/jobs", {"Authorization": f"Bearer {server.token}"})
    assert len(jobs.json["jobs"]) == 2 and "cookies.txt" not in jobs.text
    assert b"--with-signed-in" in crawls.command("serve", "--public", "--port", 0).stderr
    assert "Minutes" in serve("--public", "--with-signed-in").get("/", q="minutes").all(".snippet")
