"""Purging jobs, and verifying and repairing a collection."""

import sqlite3
import threading
from contextlib import closing

import pytest
from sqlalchemy import func, select
from support.crawls import wait_for
from support.killing import killed_at
from support.media import picture
from support.server import anchors, moved, word
from support.stores import BOTH, overwrite, set_aside

from pigcrawl.store import sqlite_files
from pigcrawl.store.catalog import models

# Large enough to get a file of its own.
SVG = f"<svg><title>Wren</title><path d='M0 0{' L1 1' * 900}'/></svg>"


def rows_by_table(path):
    with closing(sqlite3.connect(path)) as database:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
        names = [name for (name,) in database.execute(tables)]
        return {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in names}


@pytest.fixture
def two_jobs(site, crawls):
    site.update({"/one/": "Apple <img src=/shared alt=Pip><img src=own alt=Core>" + anchors("old", "both")})
    site.update({"/two/": "Beech <img src=/twin alt=Mast>", "/one/both": "Cedar", "/one/old": moved("both")})
    site.update({"/shared": picture(), "/twin": picture(), "/one/own": picture("own")})
    crawls.run("images", site("/one/"), keywords="orchard")
    crawls.run("images", f"{site('/two/')} {site('/one/both')}")


def test_purge_says_what_it_would_delete_and_asks(site, crawls, two_jobs):
    for typed in (b"", b"no\n"):
        done = crawls.command("purge", 1, typed=typed)
        assert done.returncode == 1 and b"4 captures, 2 sightings and 2 files" in done.stdout
    assert len(crawls.collection.jobs()) == 2
    assert crawls.output("purge", 1, typed=b"y\n").endswith("Deleted.\n")
    assert [job.id for job in crawls.collection.jobs()] == [2]


@BOTH
def test_purge_removes_only_what_no_other_job_refers_to(site, crawls, two_jobs):
    crawls.output("purge", 1, "--yes")
    assert crawls.found(site, "apple OR pip OR core OR orchard") == []
    crawls.collection.close()
    assert b"orchard" not in crawls.stored_bytes() and b"Apple" not in crawls.stored_bytes()
    assert [crawls.found(site, query) for query in ("mast", "cedar")] == [["/twin"], ["/one/both"]]
    assert (len(list(crawls.collection.vault)), list(crawls.collection.verify())) == (3, [])
    crawls.output("purge", 2, "--yes")
    with crawls.collection.catalog.reading() as connection:
        tables = models.metadata.tables.items()
        catalog = {name: connection.scalar(select(func.count()).select_from(table)) for name, table in tables}
    index = rows_by_table(crawls.collection.home.index)
    assert not any(catalog[name] for name in ("jobs", "addresses", "links", "captures", "texts", "sightings", "files"))
    assert not any([catalog["fingerprints"], *(index[name] for name in ("details", "kept", "pictures", "spellings"))])
    assert not any(index[name] for name in ("documents", "places", "passages", "originals", "links"))
    assert list(crawls.collection.vault) == []


@BOTH
def test_keep_data_drops_just_the_record(site, crawls, two_jobs):
    crawls.output("purge", 1, "--yes", "--keep-data")
    crawls.output("purge", 2, "--yes", "--keep-data")
    assert (crawls.collection.jobs(), crawls.found(site, "core")) == ([], ["/one/own"])
    assert list(crawls.collection.verify()) == []
    crawls.output("purge", 1, "--yes")
    assert (crawls.found(site, "core"), list(crawls.collection.verify())) == ([], [])


@pytest.mark.parametrize(
    ("store", "method"),
    [
        ("folder", "_Deletion.delete_rows"),
        ("folder", "Vault.discard"),
        ("folder", "Index.forget_the_deleted"),
        ("postgres+s3", "Bucket.discard"),
    ],
)
def test_a_killed_purge_is_finished_by_the_same_command(site, crawls, two_jobs, method):
    assert crawls.found(site, "apple", type="page") == ["/one/"]
    killed_at(crawls, method, "purge", 1, "--yes")
    assert "The purge of job 1 is unfinished" in crawls.output("verify")
    crawls.output("purge", 1, "--yes")
    assert b"apple" not in crawls.stored_bytes().lower()
    assert (len(list(crawls.collection.vault)), crawls.output("verify")) == (3, "Nothing is damaged.\n")
    assert b"there is no job 1" in crawls.command("purge", 1, "--yes").stderr


def test_finishing_a_purge_spares_what_has_been_crawled_again_since(site, crawls, two_jobs):
    killed_at(crawls, "Vault.discard", "purge", 1, "--yes")
    site["/one/own"] = picture("new")
    crawls.run("images", site("/one/"))
    crawls.output("verify", "--repair")
    assert set_aside(crawls) == [picture("own")]
    crawls.output("purge", 1, "--yes")
    assert (set_aside(crawls), list(crawls.collection.verify())) == ([], [])
    assert b"Apple" in crawls.collection.path(site("/one/")).read_bytes()


@pytest.mark.parametrize("store", ["folder"])
@pytest.mark.parametrize("is_repaired", [False, True])
def test_a_killed_purge_of_html_is_finished_by_the_same_command(site, crawls, two_jobs, is_repaired):
    killed_at(crawls, "Vault.discard", "purge", 1, "--yes", "--html-only")
    assert [finding.problem for finding in crawls.collection.verify(repair=is_repaired)] == ["orphan"]
    crawls.output("purge", 1, "--html-only", "--yes")
    assert (set_aside(crawls), list(crawls.collection.verify())) == ([], [])
    assert crawls.found(site, "apple", type="page") == ["/one/"]


def test_purge_deletes_the_jobs_files_that_were_set_aside(site, crawls, two_jobs):
    for path in ("/one/", "/two/"):
        overwrite(crawls, crawls.collection.path(site(path)).stem, f"what is left of {path}".encode())
    crawls.output("verify", "--repair")
    crawls.collection.purge(1)
    assert set_aside(crawls) == [b"what is left of /two/"]


@pytest.mark.parametrize("store", ["folder"])
def test_purged_text_leaves_the_logs_of_databases_that_others_have_open(site, crawls, serve, monkeypatch):
    site.update({"/a": "Quince", "/b": "Tamarisk"})
    crawls.run("text", site("/a"))
    server = serve()
    assert "Quince" in server.get("/", q="quince").text
    with closing(sqlite3.connect(crawls.collection.home.index)) as index:
        index.execute("SELECT * FROM state").fetchall()
        crawls.run("text", site("/b"))
        assert "Tamarisk" in server.get("/", q="tamarisk").text
        assert all(b"Tamarisk" in log.read_bytes() for log in crawls.home.glob("data/*-wal"))
        monkeypatch.setattr(sqlite_files, "_READERS_WAIT", 0)
        with closing(report := crawls.collection.report()):
            next(report)
            crawls.collection.purge(2)
        assert crawls.collection.unfinished_purges() == [2]
        crawls.output("purge", 2, "--yes")
        assert b"tamarisk" not in crawls.stored_bytes().lower()
    assert (crawls.collection.unfinished_purges(), "Quince" in server.get("/", q="quince").text) == ([], True)


@BOTH
def test_purge_and_repair_are_safe_beside_a_crawl_of_the_same_files(site, crawls, store):
    # The S3 server is slow.
    count = 300 if store == "folder" else 45
    pages, gate = [f"/{n}" for n in range(count)], threading.Event()
    site.update({page: f"Leaf {word(page)} <img src={page}.png>" for page in pages})
    site.update({"/": anchors(*pages, "last"), "/last": "Last", **{f"{page}.png": picture(page) for page in pages}})
    crawls.run("images", site())
    site["/last"], site.visits = lambda _: gate.wait() and "Last", []
    process = crawls.start("images", site(), delay=0.01, timeout=1000)
    wait_for(lambda: len(site.asked) > count / 3)
    assert b"is running" in crawls.command("purge", 2, "--yes").stderr
    crawls.collection.purge(1)
    assert not any(finding.problem != "orphan" for finding in crawls.collection.verify(repair=True))
    gate.set()
    crawls.finish(process)
    assert (len(list(crawls.collection.vault)), list(crawls.collection.verify())) == (2 * count + 2, [])
    assert len(crawls.found(site, "leaf", type="page", limit=999)) == count


@BOTH
def test_repair_sets_orphans_aside_and_queues_damaged_files_again(site, crawls):
    site.update({"/": anchors("a") + "<img src=b><img src=c>", "/a": SVG, "/b": picture("b"), "/c": picture("c")})
    crawls.run("images", site())
    orphan, [inline] = crawls.collection.vault.put(b"orphan"), crawls.found(site, "title:wren", type="image")
    assert "does not name: 1" in crawls.output("verify")
    for name in ("/b", inline):
        overwrite(crawls, crawls.collection.path(site(name)).stem, b"rot")
    assert crawls.command("verify").returncode == 1
    assert "`pigcrawl retry 1` fetches it again" in crawls.output("verify", "--repair")
    assert not crawls.collection.vault.exists(orphan)
    assert sorted(set_aside(crawls)) == [b"orphan", b"rot", b"rot"]
    site.visits = []
    crawls.output("retry", 1)
    assert (sorted(site.asked), list(crawls.collection.verify())) == (["/a", "/b"], [])
    assert crawls.collection.path(site("/b")).read_bytes() == picture("b")
    assert b"Wren" in crawls.collection.path(site(inline)).read_bytes()
    assert crawls.collection.jobs()[0].counts["image"] == 3


@BOTH
def test_verify_checks_the_index_against_the_catalog(site, crawls):
    site["/"] = "Apple"
    crawls.run("text", site())
    with closing(sqlite3.connect(crawls.collection.home.index)) as index, index:
        index.execute("DELETE FROM documents")
    assert [(finding.problem, finding.url) for finding in crawls.collection.verify()] == [("stale", site())]
    assert "rebuilt" in crawls.output("verify", "--repair")
    assert crawls.found(site, "apple") == ["/"]
    with closing(sqlite3.connect(crawls.collection.home.index)) as index, index:
        index.execute("UPDATE places SET url = ?", (site("/other"),))
    assert [finding.url for finding in crawls.collection.verify()] == [site(), site("/other")]
