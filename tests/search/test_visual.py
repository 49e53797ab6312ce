"""Finding pictures by what they show. The real SigLIP model is downloaded on the first run."""

import hashlib
import sqlite3
from contextlib import closing

import pytest
from PIL import Image, ImageDraw
from support.media import picture, saved, scene
from support.models import TINY, downloaded, without
from support.read_only import ReadOnly
from support.web import Server

from pigcrawl import Collection, PigcrawlError
from pigcrawl.search.semantic import picture_encoder

# One process loads the model, once.
pytestmark = pytest.mark.xdist_group("visual")


def drawing(colour, sides, centre=(150, 150), radius=110):
    image = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(image).regular_polygon((centre, radius), sides, fill=colour)
    return saved(image)


FILES = {
    "/1.png": drawing("red", 90),
    "/2.png": drawing("blue", 3),
    "/3.png": drawing("red", 90, (110, 180), 70),
    "/4.svg": b'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="300"><circle r="99"/></svg>',
    "/icon.png": picture(),
}
RED = hashlib.sha256(FILES["/1.png"]).hexdigest()


def gallery(files):
    return {"/": "".join(f"<img src={path}>" for path in files), **files}


def count_rows(collection):
    with closing(sqlite3.connect(collection.home.vectors)) as vectors:
        return vectors.execute("SELECT count(*) FROM picture_embeddings").fetchone()[0]


@pytest.fixture(scope="module")
def crawled(shared):
    downloaded(picture_encoder, picture_encoder.DEFAULT_MODEL)
    crawls, site = shared
    site.update(gallery(FILES) | {"/tides": "<title>Tides</title>The blue sea rises twice a day."})
    crawls.run("images", f"{site()} {site('/tides')}")
    assert b"run `pigcrawl reindex --visual`" in crawls.command("search", "red", "--ranker", "visual").stderr
    assert crawls.collection.embed_pictures() == 3
    assert (count_rows(crawls.collection), crawls.collection.not_embedded()) == (4, {"visual": 0})
    return shared


def test_a_picture_without_words_is_found_by_what_it_shows(crawled):
    crawls, site = crawled
    assert crawls.found(site, "a blue triangle", ranker="visual")[0] == "/2.png"
    assert set(crawls.found(site, "a red circle", ranker="visual")[:2]) == {"/1.png", "/3.png"}
    assert crawls.found(site, "a horse in a field", ranker="visual") == []
    assert len(crawls.found(site, "a horse in a field", ranker="visual", threshold=0)) == 3
    assert crawls.found(site, "a blue triangle", ranker="visual", min_width=400) == []


def test_hybrid_has_both_the_words_and_what_is_shown(crawled):
    crawls, site = crawled
    rows = crawls.rows("search", "a blue triangle", "--ranker", "hybrid", "--explain", "--limit", "2")
    assert {row["url"]: [part["ranker"] for part in row["explanation"]] for row in rows} == {
        site("/2.png"): ["visual", "visual, for want of words"],
        site("/tides"): ["bm25", "bm25, for want of an embedding"],
    }
    assert all(row["score"] == sum(part["contribution"] for part in row["explanation"]) for row in rows)


def test_similar_pictures(crawled):
    crawls, site = crawled
    assert crawls.found(site, "", similar=RED, threshold=0) == ["/3.png", "/2.png"]
    assert crawls.found(site, "", similar=RED, limit=1) == ["/3.png"]


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("", {"similar": "heron"}, "give a stored picture's SHA-256"),
        ("", {"similar": "0" * 64}, "no embedded picture has"),
        ("red", {"similar": RED}, "either words or a picture"),
        ("", {"similar": RED, "ranker": "visual"}, "do not go with similar"),
        ("", {"similar": RED, "like": b"x"}, "either like or similar"),
    ],
)
def test_a_wrong_search_is_refused(crawled, query, options, message):
    with pytest.raises(PigcrawlError, match=message):
        crawled[0].collection.search(query, **options)


def test_the_web_interface_and_the_api(crawled):
    crawls, site = crawled
    blue, other_red = (hashlib.sha256(FILES[path]).hexdigest() for path in ("/2.png", "/3.png"))
    with closing(Server(crawls)) as server:
        found = server.get("/api/search", q="a blue triangle", ranker="visual").json
        assert (found["results"][0]["url"], found["not_embedded"]) == (site("/2.png"), 0)
        page = server.get("/", q="a blue triangle", ranker="visual")
        assert page.all(".grid a", "href")[0] == f"/view/{blue}"
        assert page.all("select[name=ranker] option")[-2:] == ["hybrid", "visual"]
        assert "Look for pictures that show this" in server.get("/", q="triangle").text
        more, first, *_ = server.get(f"/view/{RED}").all("#similar a", "href")
        assert first == server.get(more).all(".grid a", "href")[0] == f"/view/{other_red}"
        assert server.get("/", similar="x").status == 422


def test_without_the_extra_one_line_says_what_to_install(crawled):
    assert 'pip install ".[visual]"' in without(crawled[0], "onnx", "reindex", "--visual")


def test_an_interrupted_run_keeps_its_work_and_the_rest_is_told_of(site, crawls, lean, serve):
    site.update(gallery({f"/{name}.png": saved(scene(name)) for name in "abc"}))
    crawls.run("images", site())

    def interrupt(done, total):
        assert (done, total) == (1, 3)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        crawls.collection.embed_pictures(TINY / "clip", progress=interrupt)
    assert crawls.collection.not_embedded() == {"visual": 2}
    assert crawls.collection.embedding_models() == {"visual": str(TINY / "clip")}
    notice, server = "2 pictures cannot be found by what they show", serve()
    for words in (["search", "heron", "--ranker", "hybrid"], ["reindex"]):
        assert f"{notice} until `pigcrawl reindex --visual`" in crawls.command(*words).stderr.decode()
    assert server.get("/", q="heron", ranker="visual").all(".notice") == [
        f"{notice}, since they have no embedding yet."
    ]
    assert server.get("/api/search", q="heron", ranker="visual").json["not_embedded"] == 2
    assert crawls.output("reindex", "--visual") == "Embedded 2 pictures.\n"
    with pytest.raises(PigcrawlError, match="its type is xlm-roberta"):
        crawls.collection.embed_pictures(TINY / "xlm-roberta")
    assert (crawls.collection.embed_pictures(), count_rows(crawls.collection)) == (0, 3)


def test_the_embeddings_are_backed_up_read_on_a_read_only_disk_and_purged(site, crawls, lean, tmp_path):
    site.update({f"/{name}": f"<img src={name}.png alt='grey heron'>" for name in "ab"})
    site.update({f"/{name}.png": saved(scene(name)) for name in "ab"})
    collection, search = crawls.collection, {"ranker": "visual", "threshold": 0}
    for name in "ab":
        crawls.run("images", site(f"/{name}"))
    assert (collection.embed_pictures(TINY / "clip"), collection.embed(TINY / "xlm-roberta")) == (2, 4)
    # A picture in all three lists counts two.
    pictures = collection.search("a grey heron", ranker="hybrid", threshold=0, explain=True, type="image")
    assert [len(each.explanation) for each in pictures] == [2, 2]
    read_only = ReadOnly(crawls)
    assert read_only.output("search", "egret", "--ranker", "visual", "--threshold", "0").count("[image]") == 2
    assert "read-only" in read_only.command("reindex", "--visual").stderr
    collection.backup(tmp_path / "spare")
    collection.purge(1)
    assert (count_rows(collection), crawls.found(site, "egret", **search)) == (1, ["/b.png"])
    with Collection(tmp_path / "spare", database_url="", vault_url="") as spare:
        assert len(spare.search("egret", **search)) == 2
