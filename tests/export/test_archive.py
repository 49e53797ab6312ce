"""A site in one file, and its viewer."""

import gzip
import io
import json
import random
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from importlib import import_module

import pytest
from support.exports import SITE, contents, fill
from support.media import picture, saved, scene
from support.server import anchors
from support.web import tab

from pigcrawl import PigcrawlError
from pigcrawl.search.indexing import archives
from pigcrawl.search.query import languages
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.viewer.packages import Package

#: It finds nothing but the standard library.
BARE = (sys.executable, "-I", "-S")
HERON = saved(scene("heron"))
FILM = b"\0\0\0\x18ftypmp42" + random.Random(1).randbytes(9_500_000)
QUERIES = ["fishing herons", '"grey heron"', "he* NOT egret", "Häuser", "the", "白鷺", "title:marsh", "<b>"]


@pytest.fixture(scope="module")
def archived(shared):
    crawls, _ = shared
    home = "<title>Marsh &lt;b&gt;</title><h1>Birds</h1>The grey heron fishes. <img src=p/heron.png alt='Wading heron'>"
    pages = {"/": home + anchors("de/haus#tür", "film.mp4", "copy.png"), "/p/heron.png": HERON, "/copy.png": HERON}
    pages |= {"/de/haus": "<html lang=de><p id=tür>Das Haus und der 白鷺 egret", "/film.mp4": FILM}
    fill(crawls, pages)
    fill(crawls, {"/": "Walrus <img src=http://a.test/p/heron.png alt=Narwhal>"}, "http://b.test")
    owed = screenshots.PendingScreenshot(crawls.collection.capture(f"{SITE}/").id, "1280x1024", "")
    screenshots.owe(crawls.collection.catalog, 1, owed.viewport)
    screenshots.save(crawls.collection.catalog, crawls.collection.vault, owed, picture("shot"), False)
    for name in ("a.tar.gz", "a.run"):
        crawls.collection.export("archive", crawls.folder / name, site="a.test")
    return crawls


def repacked(files, path, *extra):
    with tarfile.open(
        path, "w:gz" if path.suffix == ".gz" else "w", **{"compresslevel": 1} if path.suffix == ".gz" else {}
    ) as tar:
        for name, body in files.items():
            member = tarfile.TarInfo(f"./top/{name}")
            member.size = len(body)
            tar.addfile(member, io.BytesIO(body))
        for member in extra:
            tar.addfile(member)
    return path


def test_what_it_holds(archived, tmp_path):
    files = contents(archived.folder / "a.tar.gz")
    assert {name for name in files if not name.startswith(("viewer/", "originals/", "."))} == {
        "replay.db",
        *("index.html", "archive.db", "metadata.json", "README.txt", "serve.py", "screenshots/a.test/index.png"),
        *(
            "html/a.test/index.html",
            "html/a.test/de/haus.html",
            "markdown/a.test/index.md",
            "markdown/a.test/de/haus.md",
        ),
        *("media/a.test/copy.png", "media/a.test/film.mp4"),
    }
    markdown = files["markdown/a.test/index.md"].decode()
    assert "![Wading heron](../../media/a.test/copy.png)" in markdown and "(de/haus.md#t%C3%BCr)" in markdown
    facts = json.loads(files["metadata.json"])
    assert (facts["site"], facts["pages"], facts["first_captured"][:10]) == ("a.test", 2, "2020-02-02")
    everything = b"".join(files.values()).lower()
    assert not any(word in everything for word in (b"walrus", b"narwhal", b"b.test", bytes(archived.folder)))
    less = archived.collection.export("archive", tmp_path, job=1, markdown=False, screenshots=False).path
    assert less.name.startswith("a.test-20") and not any(name.startswith(("mark", "screen")) for name in contents(less))


def test_the_program_searches_as_a_collection_does_with_nothing_installed(archived, crawls, serve):
    fill(crawls, {"/": archived.collection.export("warc", crawls.folder / "a.warc", job=1).path.read_bytes()})
    viewer = serve(command=(*BARE, archived.folder / "a.run"))
    for query in QUERIES:
        found = [
            (row["url"], row["snippet"], row["score"]) for row in viewer.get("/api/search", q=query).json["results"]
        ]
        assert found == [(row.url, row.snippet, row.score) for row in crawls.collection.search(query)] != [], query
    assert viewer.get("/", q="marsh", type="page").all("h2") == ["Marsh <b>"]


def test_an_index_that_is_written_in_steps_finds_the_same(crawls, serve, monkeypatch):
    pages = {f"/{n}": f"<p>Page {n} of birds. <a href=/0>Heron {n % 2}</a> <a href=/3>Egret</a>" for n in range(5)}
    fill(crawls, pages)
    monkeypatch.setattr(archives, "_AT_ONCE", 2)
    viewer = serve(command=(*BARE, crawls.collection.export("archive", crawls.folder / "a.run").path))
    for query in ("heron", "egret", "birds"):
        found = {(row["url"], row["score"]) for row in viewer.get("/api/search", q=query).json["results"]}
        assert found == {(row.url, row.score) for row in crawls.collection.search(query)} != set(), query


def test_a_browser_finds_a_picture_in_the_unpacked_folder(archived, tmp_path, serve, browser):
    subprocess.run([archived.folder / "a.run", "--unpack", tmp_path / "out"], check=True)
    viewer = serve(command=(*BARE, tmp_path / "out" / "serve.py"))
    page = tab(browser, viewer)
    page.goto(viewer("/?q=wading&type=image"))
    assert page.faults == []
    page.has_entered = True
    assert page.locator("figure img").evaluate("each => each.decode().then(() => each.naturalWidth)") == 480
    page.click("text=on this page")
    assert page.inner_text("h1") == "Birds"
    page.goto(viewer())
    page.fill("[name=q]", "haus")
    page.click("button")
    page.click("article h2 a")
    assert page.url.endswith("/de/haus.html") and page.faults == []


@pytest.mark.parametrize("name", ["a.tar.gz", "a.run", "again.tar.gz", "again.tar"])
def test_pigcrawl_serves_any_part_without_unpacking(archived, tmp_path, serve, name):
    path = archived.folder / name
    path = path if path.exists() else repacked(contents(archived.folder / "a.tar.gz"), tmp_path / name)
    server, film = serve(path), "/media/a.test/film.mp4"
    assert server.get("/").all("form[role=search]") and server.get("/", q="heron").all("mark")
    assert server.get(film).body == FILM
    part = server.get(film, {"Range": "bytes=9000000-9000009"})
    assert (part.status, part.body, server.get(film, {"Range": "bytes=-5"}).body) == (
        206,
        FILM[9000000:9000010],
        FILM[-5:],
    )
    assert [server.get(film, {"Range": "bytes=9900000-"}).status, server.get("/none").status] == [416, 404]
    assert server.get("/", {"Host": "evil.test"}).status == 403


def test_damage_is_never_served_or_unpacked_as_good(archived, tmp_path, serve):
    content = bytearray((archived.folder / "a.run").read_bytes())
    content[content.index(FILM[5_000_000:][:20])] ^= 1
    (path := tmp_path / "a.run").write_bytes(content)
    server, film = serve(path), "/media/a.test/film.mp4"
    assert server.get(film, {"Range": "bytes=0-9"}).body == FILM[:10]
    assert "checksum" in server.get(film, {"Range": "bytes=5000000-"}).text
    done = subprocess.run([*BARE, path, "--unpack", tmp_path / "out"], capture_output=True)
    assert done.returncode == 1 and b"checksum" in done.stderr and not (tmp_path / "out").exists()


def test_a_tar_that_was_packed_in_pieces_is_read(archived, tmp_path):
    tar = gzip.decompress((archived.folder / "a.tar.gz").read_bytes())
    pieces = (gzip.compress(tar[start : start + 60_000], 1) for start in range(0, len(tar), 60_000))
    (path := tmp_path / "a.tar.gz").write_bytes(b"".join(pieces))
    assert (
        b"".join(Package(path, tmp_path).read("media/a.test/film.mp4", 8_000_000, 1_500_000))
        == FILM[8_000_000:9_500_000]
    )


def test_a_strangers_package_runs_nothing_and_reads_nothing_else(archived, tmp_path, elsewhere, serve, browser):
    (secret := tmp_path / "secret").write_text("Secret")
    code = f"open({str(tmp_path / 'ran')!r}, 'w')".encode()
    markup = f"""<script>document.title = "ran"</script><img src={elsewhere("/a")}>
        <meta http-equiv=refresh content="0; {elsewhere("/b")}">""".encode()
    files = {
        name: code if name.endswith(".py") else body for name, body in contents(archived.folder / "a.tar.gz").items()
    }
    link = tarfile.TarInfo("./top/link.txt")
    link.type, link.linkname = tarfile.SYMTYPE, str(secret)
    server = serve(
        repacked(files | {"index.html": markup, "html/x.html": markup, "../out": b"x"}, tmp_path / "a.tar", link)
    )
    assert server.get("/", q="heron").status == 200 and not (tmp_path / "ran").exists()
    assert [server.get(path).status for path in ("/link.txt", f"/../../../{secret}", f"/{secret}")] == [404] * 3
    page = browser.new_page()
    for path in ("/", "/html/x.html"):
        page.goto(server(path))
        assert (page.title(), page.url, elsewhere.visits) == ("", server(path), [])

    (tmp_path / "in").mkdir()
    Package(tmp_path / "a.tar", tmp_path).unpack(folder := tmp_path / "in" / "folder")
    (folder / "link.txt").symlink_to(secret)
    with closing(sqlite3.connect(folder / "archive.db")) as index:
        index.executescript("DROP TABLE state; CREATE VIEW state AS SELECT 1")
    server = serve(folder)
    assert (server.get("/link.txt").status, server.get(f"/{secret}").status, list(folder.parent.iterdir())) == (
        404,
        404,
        [folder],
    )
    assert "search index is damaged" in server.get("/", q="heron").text


def test_what_is_no_archive_is_refused(archived, tmp_path_factory):
    endless = tarfile.TarInfo("long")
    endless.type, endless.size = tarfile.GNUTYPE_LONGNAME, 2**32
    newer = repacked({"metadata.json": b'{"format": 99}'}, tmp_path_factory.mktemp("newer") / "a.tar").read_bytes()
    for content, message in [
        ((archived.folder / "a.run").read_bytes()[:5000], "cut short"),
        (gzip.compress(endless.tobuf(tarfile.GNU_FORMAT) + bytes(2**22)), "too long"),
        (b"Hello", "is not an archive"),
        (newer, "from a newer release"),
        (newer.replace(b'{"format": 99}', b"[]            "), "is not an archive"),
    ]:
        (path := tmp_path_factory.mktemp("bad") / "a.tar.gz").write_bytes(content)
        with pytest.raises(PigcrawlError, match=message):
            Package(path, path.parent)


@pytest.mark.parametrize(("code", "name"), languages.STEMMERS.items())
def test_the_viewers_stemmers_agree_with_the_indexs(code, name):
    plain = getattr(import_module(f"snowballstemmer.{name}_stemmer"), f"{name.title()}Stemmer")()
    words = [*languages.language(code).stop_words, "generalizations", "international"]
    assert plain.stemWords(words) == import_module("Stemmer").Stemmer(code).stemWords(words)
