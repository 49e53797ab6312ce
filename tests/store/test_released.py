"""A collection and an archive that release 585cedb wrote open whole: catalog 0004, index 3, the first archive format.

`scripts/release_fixture.py` tells what its jobs met.
"""

import csv
import hashlib
import json
import zipfile

import pytest
from support import released
from support.released import ORIGIN

BIRDS = f"{ORIGIN}/birds/"


@pytest.fixture
def store():
    return "folder"


@pytest.fixture
def old(crawls):
    released.unpack(crawls.folder)
    return crawls


def found(old, *words):
    return [row["url"].removeprefix(ORIGIN) for row in old.rows("search", *words)]


def outcomes(old, job):
    rows = (row for row in old.rows("report", job) if row["outcome"] != "skipped")
    return {row["url"].rpartition("/")[2]: row["reason"] or row["outcome"] for row in rows}


def test_its_jobs_and_their_reports(old):
    assert [(job["mode"], job["status"]) for job in old.rows("jobs")] == [
        ("site", "finished"),
        ("site", "finished"),
        ("text", "stopped"),
        ("sweep", "finished"),
        ("feed", "finished"),
        ("import", "finished"),
        ("text", "finished"),
    ]
    assert outcomes(old, 2) == {
        **dict.fromkeys(["", "site.css", "notes.txt"], "unchanged"),
        **dict.fromkeys(["heron", "grus", "month", "month.png"], "stored"),
        **{"crane": "redirected", "dodo": "http_404", "busy": "http_503"},
    }
    assert [entry["title"] for entry in old.rows("feeds", "--entries")] == ["Swifts are back"]
    assert [(each["name"], each["owner"]) for each in old.rows("project", "list")] == [("moths", "ann")]
    assert old.output("verify") == "Nothing is damaged.\n"


def test_what_each_job_stored_is_found(old):
    words = {"dusk": "/birds/heron", "dodo": "/birds/dodo", "binoculars": "/birds/notes.txt", "alder": "/trees/"}
    words |= {"rye": "/firm/", "scream": "/news/swifts", "noon": "http://old.test/ferry", "hawkmoth": "/moths/"}
    assert sorted(found(old, " OR ".join(words))) == sorted(words.values())
    assert (found(old, "dawn"), found(old, "wetland AND fishes", "--job", 2)) == ([], ["/birds/heron"])
    [gannet] = old.rows("search", "gannet", "--type", "image")
    (sample := old.folder / "sample.png").write_bytes(old.command("show", f"{BIRDS}month.png").stdout)
    assert (gannet["sha256"], gannet["width"]) == (hashlib.sha256(sample.read_bytes()).hexdigest(), 96)
    assert old.rows("search", "--like", sample)[0]["sha256"] == gannet["sha256"]


def test_its_history(old):
    assert "at dusk" in old.output("show", f"{BIRDS}heron")
    assert "at dawn" in old.output("show", f"{BIRDS}heron", "--job", 1)
    assert old.command("show", f"{BIRDS}heron", "--as", "screenshot").stdout.startswith(b"\x89PNG")
    assert len({row["sha256"] for row in old.rows("show", f"{BIRDS}month.png", "--history")}) == 2
    changes = {row["url"].removeprefix(BIRDS): row["change"] for row in old.rows("diff", 2)}
    assert changes.items() >= {"heron": "changed", "month.png": "changed", "dodo": "gone", "grus": "new"}.items()
    assert "+The heron fishes at dusk." in old.output("diff", f"{BIRDS}heron")


def test_its_exports(old):
    old.output("export", "mirror", "--job", 2, "-o", "mirror")
    assert "at dusk" in next((old.folder / "mirror").rglob("heron*")).read_text()
    old.output("export", "wacz", "--job", 2, "-o", "birds.wacz")
    with zipfile.ZipFile(old.folder / "birds.wacz") as wacz:
        pages = [json.loads(line).get("title") for line in wacz.read("pages/pages.jsonl").splitlines()]
    assert {"Birds", "Heron", "Grus"} <= set(pages)
    old.output("export", "domains", "--job", 4, "-o", "domains.csv")
    with (old.folder / "domains.csv").open(encoding="utf-8-sig") as table:
        assert "1011 AB" in {row["identifier"]: row["zipcode"] for row in csv.DictReader(table)}["bakker"]


def test_it_is_served(old, serve):
    server = serve()
    assert "fishes at dusk" in server.get("/", q="heron").text
    [frame] = server.get("/page", url=f"{BIRDS}grus").all("iframe", "src")
    assert "Cranes trumpet" in server.get(frame).text


def test_its_archive_is_searched(old, serve):
    server = serve(old.folder / "birds.run")
    [row] = server.get("/api/search", q="trumpeting").json["results"]
    assert row["url"] == f"{BIRDS}grus" and "over the marsh" in server.get(f"/{row['file']}").text
    assert [row["url"] for row in server.get("/api/search", q="gannet", type="image").json["results"]] == [
        f"{BIRDS}month.png"
    ]


def test_its_jobs_are_resumed_retried_and_purged(old):
    with released.its_site() as site:
        site.update({"/trees/oak": "<title>Oak</title>Acorns fall.", "/birds/busy": "<title>Wren</title>Wrens nest."})
        old.output("crawl", site("/trees/"), "--mode", "text", "--no-other-sites")
        assert "/trees/" not in site.asked
        old.hide_programs()
        assert old.command("retry", 2).returncode == 0
    assert (len(old.rows("jobs")), outcomes(old, 3)["oak"]) == (7, "stored")
    assert sorted(found(old, "acorn OR wren")) == ["/birds/busy", "/trees/oak"]
    old.output("purge", 1, "--yes")
    assert (found(old, "dodo"), found(old, "binoculars")) == ([], ["/birds/notes.txt"])
    assert old.output("verify") == "Nothing is damaged.\n"
