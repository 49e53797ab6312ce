"""Crawls that the server starts."""

import gzip
import io
import shutil
import signal
import threading
import zipfile
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.crawls import PATIENCE, wait_for
from support.media import picture
from support.server import Answer, anchors, moved, word

from pigcrawl.store.catalog.crawls import claims
from pigcrawl.web.wording import without_commands


@pytest.fixture
def gate(site):
    """Until it is set, the site does not finish its second page."""
    gate = threading.Event()
    site.update({"/": "Quince" + anchors("slow"), "/slow": lambda _: gate.wait(PATIENCE) and "Medlar"})
    yield gate
    gate.set()


def found(server, query):
    return len(server.get("/api/search", q=query).json["results"])


def test_with_no_collection_every_page_answers_and_none_is_made(crawls, serve):
    server = serve()
    for path in (
        "/",
        "/?q=a",
        "/?type=image",
        "/sites",
        "/live",
        "/live/news?after=0",
        "/crawl",
        "/about",
        "/health",
        "/projects",
        "/projects/new",
        "/exports",
    ):
        assert server.get(path).status == 200, path
    assert server.get("/api/search", q="a").json["results"] == server.get("/api/crawl/jobs").json["jobs"] == []
    assert server.get("/api/stats").json["files"] == 0
    assert server.get("/crawl/1").status == server.get(f"/view/{'a' * 64}").status == 404
    assert not crawls.home.exists()
    taken = crawls.command("serve", "--port", server.port)
    assert (taken.returncode, b"give another --port" in taken.stderr) == (1, True)


def test_a_wrong_order_is_named_and_no_argument_names_a_file(site, crawls, serve, tmp_path):
    server, seeds = serve(), tmp_path / "seeds.txt"
    seeds.write_text(site())
    local = [f"file://{tmp_path}", f"git+FILE://{tmp_path}", [f"{site('/a.git')}\thg+file://localhost{tmp_path}"]]
    for name, order in [
        *(("url", {"url": url, "mode": mode}) for url in local for mode in ("repo", None)),
        *(("url", {"url": url}) for url in (None, " ", 7, [[]], "ftp://a.test/", "\ud800")),
        ("urls_file", {"urls_file": str(seeds)}),
        ("cookies", {"cookies": str(seeds)}),
        *((name, {"mode": "sweep", name: str(seeds)}) for name in ("addon", "rules")),
        ("mode", {"mode": "shell"}),
        ("mode", {"mode": ["site"]}),
        ("depth", {"depth": -2}),
        *(("exclude", {"exclude": pattern}) for pattern in ("(", "a{99999999999999999999}", "(" * 3000 + ")" * 3000)),
        ("types", {"types": "video"}),
        ("settings", {"settings": {"LOG_FILE": str(seeds)}}),
    ]:
        answer = server.post("/api/crawl", {"url": site(), **order})
        assert (answer.status, name in answer.json["detail"]) == (422, True), (order, answer.text)
    for body in ([], "{", None):
        assert "body" in server.post("/api/crawl", body, {"Content-Type": "application/json"}).json["detail"]
    form = server.submit("/crawl", url=site(), mode="text", depth="deep", types="")
    assert (form.status, form.all("[aria-invalid]", "name"), form.all("[name=url]", "value")) == (
        422,
        ["depth"],
        [site()],
    )
    assert server.submit("/crawl", url=site(), cookies=seeds).status == 422
    assert not site.visits and not crawls.home.exists()


def test_crawls_are_bounded_and_outlive_the_server(site, crawls, serve, gate):
    server = serve("--max-crawls", "1")
    started = server.post("/api/crawl", {"mode": "text", "url": site()})
    assert (started.status, started.json["status"], started.json["seeds"]) == (201, "running", [site()])
    assert server.get(started.headers["Location"]).json["id"] == 1
    server.close()

    server = serve("--max-crawls", "1")
    queued = server.post("/api/crawl", {"mode": "images", "url": [site()]}).json
    assert (queued["id"], queued["status"], queued["is_queued"]) == (2, "running", True)
    assert server.send("/crawl", {"urls_file": ("a.csv", f"url\n{site()}\nn/a")}, mode="sweep").status == 303
    assert server.get("/crawl").all(".status") == ["queued", "queued", "running"]
    assert server.post("/api/crawl/jobs/3/stop").json["status"] == "stopped"
    assert len(site.visits_to("/")) <= 1 and "line 3" in " ".join(server.job(3)["notes"])
    gate.set()
    assert (server.ended(1)["status"], found(server, "medlar")) == ("finished", 1)
    assert (server.ended(2)["counts"]["page"], server.job(3)["counts"].get("page")) == (2, None)


def test_delete_takes_data_only_with_purge(site, crawls, serve, gate):
    server = serve()
    server.post("/api/crawl", {"mode": "text", "url": site()})
    wait_for(lambda: found(server, "quince"))
    stopped = server.ask("DELETE", "/api/crawl/jobs/1").json
    assert (stopped["job"]["status"], stopped["deleted"], server.job(1)["status"]) == ("stopped", None, "stopped")
    assert server.ask("DELETE", "/api/crawl/jobs/1").json["deleted"]["files"] == 0
    assert (server.get("/api/crawl/jobs/1").status, found(server, "quince")) == (404, 1)
    assert server.ask("DELETE", "/api/crawl/jobs/1").status == 404
    assert server.ask("DELETE", "/api/crawl/jobs/1", purge="true").json["deleted"]["files"] == 1
    assert server.ask("DELETE", "/api/crawl/jobs/1", purge="true").status == 404

    server.post("/api/crawl", {"mode": "text", "url": site()})
    wait_for(lambda: server.job(2)["counts"].get("page"))
    assert "purge" in server.ask("DELETE", "/api/crawl/jobs/2", purge="perhaps").json["detail"]
    assert server.ask("DELETE", "/api/crawl/jobs/2", purge="true").json["deleted"]["files"] == 1
    assert (found(server, "quince"), list(crawls.collection.vault)) == (0, [])


@pytest.mark.usefixtures("lean")
def test_the_page_follows_stops_resumes_retries_and_purges_another_process_s_crawl(site, crawls, serve, gate):
    site.update(
        {"/": "<img src=a alt=Heron><img src=b alt=Egret>" + anchors("slow"), "/a": picture(), "/b": Answer(status=404)}
    )
    server, process = serve(), crawls.start("images", site())
    wait_for(lambda: server.get("/live/news", after=0).all(".label") == ["Heron"])
    [last] = server.get("/live").all("#arrivals", "data-last")
    wait_for(lambda: server.job(1)["counts"].get("failed"))

    def press(label):
        page = server.get("/crawl")
        assert page.all(".jobs button") == [label]
        assert server.submit(page.all(".jobs button", "formaction")[0]).status == 303

    press("Stop")
    crawls.finish(process)
    gate.set()
    press("Resume")
    assert (server.ended(1)["status"], found(server, "medlar")) == ("finished", 1)
    site["/b"] = picture("b")
    press("Retry what failed")
    assert not server.ended(1)["counts"].get("failed")
    assert server.get("/live/news", after=last).all(".label") == ["Egret"]

    assert "4 files" in server.get("/crawl/1/purge").text
    assert (server.submit("/crawl/1/purge").status, crawls.status) == (422, "finished")
    assert server.submit("/crawl/1/purge", delete="all").status == 303
    assert server.get("/").all("h1") == ["The collection is empty"]


def test_a_password_is_asked_for_again_and_is_not_stored(site, crawls, serve):
    def guarded(answer):
        right = f"Basic {b64encode(b'ann:p@ss word').decode()}"
        refusal = Answer(status=401, headers={"WWW-Authenticate": "Basic"})
        return lambda visit: answer if visit.headers["Authorization"] == right else refusal

    site.update({"/": guarded("Quince" + anchors("b")), "/b": guarded(Answer(status=403))})
    server, login = serve(), {"user-0": "ann", "password-0": "p@ss word"}
    server.after(server.submit("/crawl", mode="text", url=site().replace("//", "//ann:p%40ss%20word@")))
    site["/b"], asked = guarded("Medlar"), len(site.visits)
    refused = server.post("/api/crawl/jobs/1/resume")
    assert (refused.status, "had a password" in refused.json["detail"]) == (422, True)
    for path in ("/crawl/1/resume", "/crawl/1/again"):
        assert server.submit(path).all("form.card input", "name") == list(login)
    assert len(site.visits) == asked
    assert "2 pages" in server.after(server.submit("/crawl/1/resume", **login)).all(".summary")[0]
    assert "Job 2 finished: 2 pages" in server.after(server.submit("/crawl/1/again", **login)).text
    assert b"ss%20word" not in (stored := crawls.stored_bytes()) and b"ss word" not in stored


def test_uploaded_cookies_last_only_while_the_crawl_starts(site, crawls, serve):
    def members(answer):
        return lambda visit: answer if "s3cr3t" in (visit.headers["Cookie"] or "") else Answer(status=403)

    site.update({"/": members("Quince" + anchors("b")), "/b": Answer(status=404)})
    (scratch := crawls.folder / "scratch").mkdir()
    crawls.environment["TMPDIR"] = str(scratch)
    server, order = serve(), {"mode": "text", "url": site()}
    wrong = server.send("/crawl", {"cookies": ("../mine.txt", b"no cookies")}, **order)
    [mistake] = wrong.all("details[open] label:has([name=cookies]) .mistake")
    assert "mine.txt" in mistake.lower() and str(scratch) not in wrong.text
    cookies = {"cookies": ("cookies.txt", b"127.0.0.1\tFALSE\t/\tFALSE\t0\tid\ts3cr3t-cookie-value\n")}
    server.after(server.send("/crawl", cookies, **order))
    assert found(server, "quince") and not list(scratch.rglob("*.txt")) and b"s3cr3t" not in crawls.stored_bytes()
    site["/b"] = members("Medlar")
    assert server.submit("/crawl/1/resume").all("form.card input", "name") == ["cookies"]
    server.after(server.send("/crawl/1/resume", cookies))
    assert found(server, "medlar")

    refused = server.after(server.submit("/export", kind="warc", job=1))
    assert refused.all("[role=alert]") == ["Every page was captured while signed in."]
    [again] = refused.all("button[formaction*=signed-in]", "formaction")
    [file] = server.after(server.submit(again)).all("[download]", "href")
    assert b"Medlar" in (content := gzip.decompress(server.get(file).body)) and b"s3cr3t" not in content


def test_a_site_typed_without_a_scheme_is_crawled_again_and_its_gaps_and_changes_are_named(site, crawls, serve):
    names = [f"/{n}" for n in range(5)]
    site.update({name: f"<p>{word(name)}" + anchors("old") for name in names})
    site.update({"/": anchors(*names), "/old": moved("/lost"), "/lost": Answer(status=404)})
    server, typed = serve(), site.origin.removeprefix("http://")
    with ThreadPoolExecutor() as pool:
        clicks = list(pool.map(lambda _: server.submit("/crawl", mode="text", url=typed), range(2)))
    assert [click.headers["Location"] for click in clicks] == ["/crawl/1"] * 2
    report = server.after(clicks[0])
    assert (
        "the server responded with 404 (Not Found)" in report.all(".reasons a")
        and "http_404" not in report.all("main")[0]
    )
    [as_new] = report.all(".more a", "href")
    assert server.get(as_new).all("[name=url]", "value") == [f"{typed}/"]
    gaps = server.get("/crawl/1", show="gaps")
    assert f"linked as {typed}/old" in gaps.all(".listing")[0]
    assert len(server.get(gaps.all("[href*=linking]", "href")[0]).all(".listing li")) == 5

    site.update({"/": anchors("new", *names), "/new": "Medlar", "/4": Answer(status=410)})
    assert "Job 2 finished" in server.after(server.submit("/crawl/1/again")).text
    changes = server.get("/crawl/2", show="changes")
    assert changes.all("[aria-label='All changes'] a") == ["All changes 3", "Gone 1", "Changed 1", "New 1"]
    assert changes.all(".listing .meta") == ["gone: page", "changed: page", "new: page"]
    assert server.get("/crawl/2", show="changes", change="new").all(".listing li") == [f"{typed}/new new: page"]

    told = server.after(server.submit("/crawl/2/purge", delete="record"))
    assert "can still be found" in told.all("[role=status]")[0] and found(server, "medlar")
    assert server.get(told.all("#left + ul a", "href")[0]).all("button[name=delete]") == ["Delete the data"]
    assert [server.submit("/crawl/2/purge", delete="all").status for _ in range(2)] == [303, 303]
    assert not found(server, "medlar") and not server.get("/crawl").all("#left")


def test_a_project_is_made_run_on_its_schedule_changed_and_deleted(site, crawls, serve):
    site.update({"/": "Quince" + anchors("b"), "/b": "Medlar"})
    server, order = serve(), {"name": "My watch", "mode": "text", "url": site(), "repeat": "week", "depth": "0"}
    assert server.submit("/projects/new", **order | {"name": "a/b"}).all("[aria-invalid]", "name") == ["name"]
    assert "It is due" in server.after(server.submit("/projects/new", **order)).text
    crawls.collection.projects().create("By cron", site(), mode="images", repeat="day")
    server.close()
    server, here = serve(), "?name=My+watch"
    wait_for(lambda: crawls.collection.projects().show("My watch")["status"] == "finished")
    assert (len(crawls.collection.jobs()), found(server, "quince"), found(server, "medlar")) == (1, 1, 0)

    assert server.get(f"/project/edit{here}").all("[name=depth]", "value") == ["0"]
    saved = server.after(server.submit(f"/project/edit{here}", url=site.origin, depth="", repeat=""))
    assert "by hand" in saved.text and saved.all("#seeds") == ["1 seed"]
    server.after(server.submit(f"/project/run{here}"))
    [changes] = server.get(f"/project{here}").all("[href*=changes]", "href")
    assert server.get(changes.partition("#")[0]).all(".listing .meta") == ["new: page"]
    [file] = server.after(server.submit(f"/project/export{here}", delete="")).all("[download]", "href")
    assert b"Medlar" in zipfile.ZipFile(io.BytesIO(server.get(file).body)).read("results.csv")
    assert [row["name"] for row in crawls.collection.projects().list()] == ["By cron"]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("Screenshots: 2 owed. To take the rest: pigcrawl screenshot 1", "Screenshots: 2 owed."),
        ("The site has removed 2: see `pigcrawl diff 1`.", "The site has removed 2."),
        ("It has reached max_pages. The same command with a higher limit goes on.", "It has reached max_pages."),
        ("it was signed in: to export it all the same, give --with-signed-in", "it was signed in"),
        ("There is no browser (see `pigcrawl doctor`), so 2 were skipped.", "There is no browser, so 2 were skipped."),
        ("To fetch 2 missing files: pigcrawl retry 1", ""),
        ("http://xn--bcher-kva.test/a--b failed: dns.", "http://xn--bcher-kva.test/a--b failed: dns."),
    ],
)
def test_a_page_gives_no_advice_for_a_terminal(line, shown):
    assert without_commands(line) == shown


def test_the_server_follows_a_collection_that_is_replaced_or_damaged(site, crawls, serve):
    site.update({"/a": "Quince", "/b": "Medlar"})
    crawls.run("text", site("/a"))
    server = serve("--public")
    [frame] = server.get("/page", url=site("/a")).all("iframe", "src")
    assert "Quince" in server.get(frame).text
    shutil.rmtree(crawls.home)
    crawls.run("text", site("/b"))
    assert (server.job(1)["seeds"], server.get(frame).status) == ([site("/b")], 404)
    assert "Medlar" in server.get(server.get("/page", url=site("/b")).all("iframe", "src")[0]).text
    shutil.rmtree(crawls.home / "data")
    (crawls.home / "data").mkdir()
    crawls.collection.home.catalog.write_bytes(b"junk" * 5000)
    health = server.get("/health")
    assert (health.status, server.get("/").status, str(crawls.home) in health.text) == (503, 503, False)


@pytest.mark.usefixtures("lean")
def test_waiting_for_a_suspended_crawl_to_stop_ends_and_the_request_stands(site, crawls, gate):
    process = crawls.start("images", site())
    wait_for(lambda: site.visits_to("/slow"))
    process.send_signal(signal.SIGSTOP)
    assert claims.stop(crawls.collection.catalog, 1, seconds=0.1).status == "running"
    process.send_signal(signal.SIGCONT)
    crawls.finish(process)
    assert crawls.status == "stopped"
