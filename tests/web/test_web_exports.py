"""Exports and imports over HTTP, and what a collection's pages say of its sites, pictures and history."""

import hashlib
import io
import os
import signal
import zipfile
from contextlib import ExitStack

from support import warcs
from support.crawls import wait_for
from support.exports import SITE, fill
from support.media import saved, scene

from pigcrawl.store.locks import locked

PAGES = {"/docs/": "<title>The manual</title><p>Herons <a href=a>wade</a>", "/docs/a": "<title>A</title><p>Egrets"}


def ended(server, reply):
    assert reply.status == 201, reply.text
    wait_for(lambda: server.get(reply.headers["Location"]).json["status"] != "running", 0.1)
    return server.get(reply.headers["Location"]).json


def zipped(server, task):
    return zipfile.ZipFile(io.BytesIO(server.get(f"/api/exports/{task['id']}/file").body))


def test_the_api_exports_waits_cancels_and_names_no_file_of_the_server(crawls, serve):
    fill(crawls, PAGES)
    server, tasks = serve(), crawls.collection.home.tasks
    for name, value in {"path": "a", "addon": "a.py", "from_mirror": "/", "kind": "sh", "format": "../a"}.items():
        answer = server.post("/api/exports", {"kind": "pages", name: value})
        assert (answer.status, name in answer.json["detail"]) == (422, True), answer.text
    assert server.post("/api/exports", {"kind": "pages", "job": 9}).status == 404

    tasks.mkdir()
    with ExitStack() as busy:
        for slot in range(2):
            busy.enter_context(locked(tasks / f"slot-{slot}"))
        orders = [{"kind": "mirror", "site": "a.test"}] * 2 + [{"kind": "warc"}, {"kind": "wacz"}]
        started = [server.post("/api/exports", order) for order in orders]
        assert [reply.json["id"] for reply in started] == [1, 1, 2, 3]
        wait_for(lambda: server.get("/api/exports/1").json["activity"] == "Waiting for its turn")
        assert server.get("/api/exports/1/file").status == 409
        assert server.ask("DELETE", "/api/exports/2").json["status"] == "stopped" and not (tasks / "2").exists()
        os.kill(int((tasks / "3" / "pid").read_text()), signal.SIGKILL)
        assert ended(server, started[3])["status"] == "stopped"
        server.close()
    server = serve()
    assert "a.test/docs/a.html" in " ".join(zipped(server, ended(server, started[0])).namelist())
    table = ended(server, server.post("/api/exports", {"kind": "pages", "format": "jsonl", "query": "egrets"}))
    assert (table["id"], table["notes"]) == (4, ["It has 1 row."])
    assert b"Egrets" in server.get("/api/exports/4/file").body

    os.utime(tasks / "1", (0, 0))
    assert [task["id"] for task in server.get("/api/exports").json["exports"]] == [4, 3]
    crawls.collection.purge(1)
    assert server.get("/api/exports/4/file").status == 404 and b"Egrets" not in crawls.stored_bytes()


def test_a_visitor_exports_and_deletes_nothing_and_signing_in_leads_back(crawls, serve):
    fill(crawls, PAGES)
    server = serve("--public")
    owner = {"Authorization": f"Bearer {server.token}"}
    assert server.post("/api/exports", {"kind": "warc"}, owner).status == 201
    for path in ("/api/exports", "/api/exports/1", "/api/exports/1/file", "/task/1", "/task/1/progress", "/exports"):
        assert server.get(path).status == 401, path
    for path in ("/export", "/projects", "/crawl/1/purge", "/crawl/1/table", "/site/purge?name=a.test"):
        assert server.get(path).status == 401, path
    assert server.post("/api/exports", {"kind": "warc"}).status == server.submit("/export", kind="warc").status == 401
    for path in ("/crawl", "/crawl/1", "/site?name=a.test", "/?q=herons"):
        page = server.get(path)
        assert (page.status, page.all("main [href*=purge], main [href*=export], main [formaction]")) == (200, [])
    [sign_in] = server.get("/site", name="a.test").all("[href*=sign-in]", "href")
    assert server.get(sign_in).all("form.inline [name=next]", "value") == ["/site?name=a.test"]
    for away in ("//b.test", "/\\b.test", "/\t/b.test", "http://b.test"):
        place = server.get("/sign-in", owner, next=away).headers["Location"]
        assert place[0] == "/" and place[1] not in "/\\\t"
    wait_for(lambda: server.get("/api/exports/1", owner).json["status"] == "finished", 0.1)


def test_a_warc_is_uploaded_and_its_site_has_a_home(crawls, serve):
    server = serve()
    pages = PAGES | {"/b": "<title>Dealing with bugs</title>Bugs"}
    warc = b"".join(warcs.response(SITE + path, body, warcs.HTML) for path, body in pages.items())
    failed = server.after(server.send("/import", {"warc": ("notes.txt", b"no archive")}))
    assert "notes.txt" in (said := failed.all("[role=alert]")[0].lower()) and "tasks" not in said
    too_large = server.post(
        "/import", b"", {"Content-Length": str(3 * 2**30), "Content-Type": "multipart/form-data; boundary=a"}
    )
    assert (too_large.status, too_large.all("h1")) == (413, ["That is too large"])

    assert "3 pages" in server.after(server.send("/import", {"warc": ("../../a.warc", warc)})).all(".summary")[0]
    assert not list(crawls.folder.rglob("a.warc"))
    assert server.get("/sites").all(".sites strong") == server.get("/site", name="a.test").all("h1") == ["The manual"]
    fill(crawls, {"/": "Another"}, site="http://b.test")
    [jobs] = server.get("/site/purge", name="a.test").all("[name=jobs]", "value")
    assert server.after(server.submit("/site/purge?name=a.test", jobs=jobs)).all(".sites strong") == ["b.test"]


def test_pictures_and_links_keep_to_their_time(site, crawls, serve):
    old, new = saved(scene("heron")), saved(scene("egret"))
    front = "<title>Front</title><p>In {}<img src=a.png alt=Bird><a href=b>On</a>"
    site.update({"/": front.format("spring"), "/a.png": old, "/small.png": saved(scene("heron"), scale=0.5)})
    site["/b"] = "<title>Between</title><img src=a.png alt=Bird><a href=c>On</a>"
    site["/c"] = "<title>Old end</title><img src=small.png alt=Bird>"
    crawls.run("images", site())
    site.update({"/": front.format("summer"), "/a.png": new, "/c": "<title>New end</title>Now"})
    crawls.run("images", site())
    server, digest = serve(), hashlib.sha256(old).hexdigest()

    view = server.get(f"/view/{digest}")
    assert set(view.all("#appears h3")) == {"Front", "Between", "Old end"}
    page = server.get(dict(zip(view.all("#appears h3"), view.all("#appears a", "href"), strict=True))["Front"])
    for title in ("Between", "Old end"):
        frame = server.get(page.all("iframe", "src")[0])
        assert server.get(frame.all("img", "src")[0]).body == old
        page = server.get(frame.all("a", "href")[0])
        assert page.all("h1") == [title]
    history = server.get("/page", url=site("/b"), view="history")
    assert history.all(".pair img", "src") == [f"/thumb/{hashlib.sha256(each).hexdigest()}" for each in (old, new)]
    stored = server.get("/crawl/1", show="stored")
    assert server.get(next(link for link in stored.all(".listing a", "href") if "%2Fc&" in link)).all("h1") == [
        "Old end"
    ]
    assert server.get("/api/search", like=digest).json["results"][0]["sha256"] == digest
