"""Crawls that the server starts."""

import shutil
import signal
import threading

import pytest
from support.crawls import PATIENCE, wait_for
from support.media import picture
from support.server import Answer, anchors

from pigcrawl.store.catalog.crawls import claims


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
    for path in ("/", "/?q=a", "/?type=image", "/sites", "/live", "/live/news?after=0", "/crawl", "/about", "/health"):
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
    assert server.post("/api/crawl", {"mode": "images", "url": site()}).status == 429
    gate.set()
    assert (server.ended(1)["status"], found(server, "medlar")) == ("finished", 1)
    assert server.post("/api/crawl", {"mode": "images", "url": [site()], "depth": 0}).status == 201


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
