"""The pages and the API that read a collection."""

import hashlib
import io
import re
from dataclasses import asdict

import pytest
from PIL import Image
from support.media import picture, saved, scene
from support.server import Answer, anchors, word
from support.web import Server

HERON, SMALL = saved(scene("heron", (1200, 900))), saved(scene("heron", (1200, 900)), "JPEG", 0.25)
SHA256, MD5 = hashlib.sha256(HERON).hexdigest(), hashlib.md5(HERON).hexdigest()
NOTES = [f"/notes/{n:03}" for n in range(105)]
CODE = "def fetchHeron():\n    return '<b>grey</b>'\n"
ROUTES = {
    "/": "<title>Marsh</title><link rel=stylesheet href=a.css><h2>Waders</h2><img src=heron.png alt='A grey heron'>"
    "<p>We count on Mondays at the café.</p><a href=a.py download>Code</a><script src=a.js></script>"
    f"<img src=broken.png>{anchors('small', *NOTES)}",
    "/small": "<title>Small</title><figure><img src=small.jpg><figcaption>Waiting</figcaption></figure>"
    "<img src=heron.png alt=Again><a href=lost>Lost</a><a href='odd[1]|(2)'>Odd</a><a href=#top>Top</a>",
    "/odd[1]|(2)": Answer("Grüße".encode("latin1"), "text/plain; charset=latin1"),
    "/a.css": Answer("p { color: red }", "text/css"),
    "/a.js": Answer("alert(1)", "text/javascript"),
    "/a.py": Answer(CODE, "text/plain"),
    "/heron.png": HERON,
    "/small.jpg": SMALL,
    "/broken.png": picture("broken", (400, 400))[:30] + bytes(99) + b"IEND",
    **{path: f"<title>Note {word(path)}</title>Ledger {word(path)}" for path in NOTES},
}


def digest(content):
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


@pytest.fixture(scope="module")
def served(shared):
    crawls, site = shared
    crawls.takes_screenshots = False
    site.update(ROUTES)
    crawls.run("site", site(), render="never")
    site.update({"/": ROUTES["/"].replace("Mondays", "Fridays"), "/a.css": Answer("p { color: blue }", "text/css")})
    crawls.run("site", site(), render="never", depth=0)
    del site.routes[NOTES[0]]
    crawls.run("text", site(NOTES[0]))
    server = Server(crawls)
    yield server, site, crawls.collection
    server.close()


def test_the_api_gives_the_rows_of_the_command(served):
    server, site, collection = served
    for options in ({}, {"type": "image"}, {"ranker": "tfidf", "explain": "true", "limit": 1}):
        rows = [asdict(row) for row in collection.search("grey heron", **options)]
        assert rows and server.get("/api/search", q="grey heron", site="", **options).json["results"] == rows
    first = server.get("/api/search", q="ledger", limit=100).json
    assert len(server.get("/api/search", q="ledger", after=first["next"]).json["results"]) == 5
    for found in (
        server.get("/api/search", like=MD5),
        server.upload("/api/search", saved(scene("heron", (1200, 900)), "WEBP", 0.4)),
    ):
        assert [row["pages"] for row in found.json["results"]] == [[site(), site("/small")]]

    stats = server.get("/api/stats").json
    assert (stats["types"]["page"], stats["types"]["image"], stats["sites"], stats["jobs"]) == (107, 3, 1, 3)
    facts = server.get(f"/api/media/{MD5.upper()}").json
    assert facts == server.get(f"/api/media/{SHA256}").json == asdict(collection.file(SHA256))
    assert server.get("/health").json["status"] == "ok"
    described = server.get("/openapi.json").json["paths"]
    order = described["/api/crawl"]["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
    assert {"mode", "url", "types"} <= order.keys() and order.keys().isdisjoint(["cookies", "urls_file"])


def test_wrong_input_is_named(served):
    server = served[0]
    wrong = {"type": "x", "limit": "1001", "offset": "-1", "ranker": "x", "since": "soon", "like": "/etc/hostname"}
    for name, value in {**wrong, "colour": "red", "min_score": "x"}.items():
        answer = server.get("/api/search", **{name: value})
        assert (answer.status, name in answer.json["detail"]) == (422, True), name
    for path, status, name in [
        ("/api/media/xyz", 422, "hash"),
        (f"/media/{'0' * 32}", 404, "hash"),
        ("/api/crawl/jobs/x", 422, "id"),
        (f"/api/crawl/jobs/{10**30}", 404, "job"),
        ("/api/search?job=9", 404, "job"),
        ("/?q=a&page=0", 422, "page"),
        ("/?q=a&min_size=big", 422, "min_size"),
        ("/api/search?ranker=hybrid", 422, "ranker"),
        (f"/stored/a/{'9' * 5000}/0/page", 422, "capture"),
        ("/page", 422, "url"),
        ("/page?url=repo://x", 404, "not in the collection"),
        ("/page?url=javascript:alert(1)", 404, "not in the collection"),
    ]:
        answer = server.get(path)
        assert (answer.status, name in answer.text, 'href="javascript' in answer.text) == (status, True, False), path
    assert "no JPEG" in server.upload("/api/search", b"words").json["detail"]
    assert (
        server.post(
            "/like", None, {"Content-Length": str(2**30), "Content-Type": "multipart/form-data; boundary=a"}
        ).status
        == 413
    )
    for query in ('"', "(((", "\0", "NOT", "*" * 500, "<b>"):
        assert server.get("/", q=query).status == server.get("/api/search", q=query).status == 200


def test_media_comes_in_ranges_and_is_cached(served):
    server = served[0]
    whole = server.get(f"/media/{MD5}")
    assert (whole.body, whole.headers["Content-Type"]) == (HERON, "image/png")
    assert "immutable" in whole.headers["Cache-Control"]
    part = server.get(f"/media/{SHA256}", {"Range": "bytes=5-9"})
    assert (part.status, part.body, part.headers["Content-Range"]) == (206, HERON[5:10], f"bytes 5-9/{len(HERON)}")
    assert server.get(f"/media/{SHA256}", {"Range": f"bytes={len(HERON)}-"}).status == 416
    assert server.get(f"/media/{SHA256}", {"If-None-Match": whole.headers["ETag"]}).status == 304
    assert server.ask("HEAD", f"/media/{SHA256}").headers["Content-Length"] == str(len(HERON))
    assert server.ask("HEAD", "/health").status == 200
    assert 'filename="heron.png"' in server.get(f"/media/{MD5}", download="true").headers["Content-Disposition"]
    assert server.get(f"/media/{digest('alert(1)')}").headers["Content-Type"].startswith("text/plain")

    assert Image.open(io.BytesIO(server.get(f"/thumb/{SHA256}").body)).size == (533, 400)
    assert server.get(f"/thumb/{digest(ROUTES['/broken.png'])}").headers["Location"] == "/static/no-picture.svg"


def test_the_front_page_and_the_results(served):
    server, site, _ = served
    front = server.get("/")
    assert front.all(".sites strong") == ["Marsh"] and "Waiting" in front.all(".grid .label")
    assert server.get("/", q="counted cafe", type="page").all(".results .snippet mark") == ["count", "café"]
    seen, path = [], "/?q=ledger&ranker=tfidf"
    while path:
        page = server.get(path)
        seen += page.all(".results .address")
        path = "".join(page.all("[rel=next]", "href"))
    assert sorted(seen) == [site(note).removeprefix("http://") for note in NOTES]
    assert server.get("/", type="image", min_width=1000).all(".grid a", "href") == [f"/view/{SHA256}"]
    assert server.get("/", q="heron", site="other.test").all("h2") == ["Nothing found"]

    first = server.get(front.all(".sites a", "href")[0])
    listed = first.all(".listing .meta") + server.get(first.all("[rel=next]", "href")[0].partition("#")[0]).all(
        ".listing .meta"
    )
    assert [each.partition(" gone since ")[0] for each in listed] == ["/", *NOTES, "/small"]


def test_a_files_page_has_its_copies_and_each_page_that_showed_it(served):
    server = served[0]
    page = server.get(f"/view/{MD5}")
    assert page.all("#appears h3") == ["Marsh", "Small"]
    assert {"Waders", "A grey heron", "Again", "Waiting"} <= set(page.all("#appears dd"))
    assert page.all(".grid a", "href") == [f"/view/{digest(SMALL)}"]
    code = server.get(f"/view/{digest(CODE)}")
    assert (code.all(".code .k"), code.all(".code b"), code.all(".code")) == (
        ["def", "return"],
        [],
        [" ".join(CODE.split())],
    )


def test_a_pages_history_has_its_changes_and_each_copy_with_the_style_of_its_time(served):
    server, site, _ = served
    history = server.get("/page", url=site(), view="history")
    assert (history.all("del"), history.all("ins")) == (["Mondays"], ["Fridays"])
    new, old = (path for path in history.all(".copies a", "href") if "history" not in path)
    for path, day, colour in ((old, "Mondays", "red"), (new, "Fridays", "blue")):
        stored = server.get(server.get(f"{path}&view=page").all("iframe", "src")[0])
        assert stored.headers["Content-Security-Policy"].startswith("sandbox allow-top-navigation-by-user-activation;")
        assert day in stored.text and colour in server.get(stored.all("link", "href")[0]).text
    assert "Fridays" in server.get("/page", url=site(), view="plain").all(".plain")[0]
    picture = stored.all("img", "src")[0]
    assert server.get(picture).body == HERON
    assert server.get(re.sub(r"/\d+/0/", "/1/0/", picture)).status == 404


def test_the_text_of_a_page_has_its_pictures_and_working_links(served):
    server, site, _ = served
    page = server.get("/page", url=site("/small"), view="text")
    assert [server.get(path).body for path in page.all(".reader img", "src")] == [SMALL, HERON]
    assert page.all(".reader a[href]")[1:] == ["Lost", "Odd"]
    view = server.get(page.all(".reader a[href]", "href")[-1]).headers["Location"]
    assert server.get(view).all(".code") == ["Grüße"]
    assert server.get(view.replace("view", "media")).headers["Content-Type"] == "text/plain; charset=latin1"


def test_the_report_names_each_gap_and_the_page_that_has_it(served):
    server, site, _ = served
    rows = server.get("/crawl/1", show="gaps").all(".listing li")
    host = site.origin.removeprefix("http://")
    assert rows == [f"{host}/lost failed: the server responded with 404 (Not Found) on {host}/small"]
    assert len(server.get("/crawl/1", show="stored", page=2).all(".listing li")) == 14
    assert server.get("/crawl/2", show="changes").all(".listing .meta") == ["changed: page", "changed: asset"]
    assert "found it gone" in server.get("/page", url=site(NOTES[0]), view="history").all(".notice")[0]
    assert "responded with 404" in server.get("/page", url=site("/lost")).text
    again = server.get(server.get("/crawl/2").all(".more a", "href")[0])
    assert (again.all("[name=url]", "value"), again.all("[name=depth]", "value")) == ([site()], ["0"])
