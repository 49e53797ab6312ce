"""A collection that may not be written is searched, served and exported."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
from support import released
from support.catalogs import as_of_revision
from support.crawls import wait_for
from support.read_only import ReadOnly
from support.released import ORIGIN

from pigcrawl import PigcrawlError
from pigcrawl.store import sqlite_files

HERON = f"{ORIGIN}/birds/heron"


@pytest.fixture
def store():
    return "folder"


@pytest.fixture
def disk(crawls):
    return ReadOnly(crawls)


def test_a_released_collection_whose_catalog_and_index_are_outdated_opens_whole(crawls, disk):
    released.unpack(crawls.folder)
    as_of_revision(crawls.collection.home.catalog, "0003")
    with closing(sqlite3.connect(crawls.collection.home.index)) as index, index:
        index.execute("UPDATE state SET version = '0'")
    assert HERON in disk.output("search", "dusk")
    copies = {path: path.stat().st_ino for path in disk.cache.rglob("*.db")}
    assert "at dawn" in disk.output("show", HERON, "--job", 1)
    assert disk.output("jobs").count("finished") == 6
    assert f"{ORIGIN}/birds/dodo" in disk.output("report", 2) and HERON in disk.output("diff", 2)
    assert disk.output("verify") == "Nothing is damaged.\n"
    disk.output("export", "mirror", "--query", "heron", "-o", "mirror")
    assert "at dusk" in next((crawls.folder / "mirror").rglob("heron*")).read_text()
    with closing(disk.serve()) as server:
        assert "fishes at dusk" in server.get("/", q="heron").text
        assert "at dusk" in server.get(server.get("/page", url=HERON).all("iframe", "src")[0]).text
        assert "is read-only" in server.ask("DELETE", "/api/crawl/jobs/1").text
    assert len(copies) == 2 and {path: path.stat().st_ino for path in disk.cache.rglob("*.db")} == copies
    crawls.output("purge", 1, "--yes")
    assert list(disk.cache.rglob("*.db")) == []


def test_a_released_collection_is_searched_and_exported(crawls, disk):
    released.unpack(crawls.folder)
    assert HERON in disk.output("search", "dusk")
    sample = json.loads(disk.output("search", "gannet", "--type", "image", "--json"))["sha256"]
    assert "month.png" in disk.output("search", "--like", next(crawls.home.glob(f"vault/*/*/{sample}.png")))
    disk.output("export", "domains", "--job", 4, "-o", "domains.csv")
    assert "1011 AB" in (crawls.folder / "domains.csv").read_text()


def test_commands_that_must_write_give_one_line(site, crawls, disk):
    site["/"] = "Quince"
    crawls.run("text", site())
    assert crawls.found(site, "quince") == ["/"]
    crawls.collection.close()
    assert site() in disk.output("search", "quince", "--job", 1) and not disk.cache.exists()
    commands = (f"crawl {site()}", "retry 1", "purge 1", "verify --repair", "reindex", f"project create a {site()}")
    for command in commands:
        done = disk.command(*command.split())
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1) and "is read-only" in done.stderr


@pytest.mark.parametrize("has_shm", [True, False])
def test_what_a_killed_crawl_left_in_its_log_is_read(site, crawls, disk, gate, has_shm):
    process = crawls.start("images", site())
    wait_for(lambda: site.visits_to("/slow") and disk.command("show", site("/quick")).stdout == "Quince\n")
    crawls.kill(process)
    assert b"Quince" not in crawls.collection.home.catalog.read_bytes()
    if not has_shm:
        (crawls.home / "data" / "catalog.db-shm").unlink()
    assert site("/quick") in disk.output("search", "quince") and " stopped " in disk.output("jobs")


@pytest.mark.parametrize("store", ["folder", "postgres+s3"])
def test_a_server_that_may_only_read_follows_another_users_crawls(site, crawls, disk, gate):
    site["/first"] = "Medlar"
    crawls.run("text", site("/first"))
    with closing(disk.serve()) as server:
        assert "Medlar" in server.get(server.get("/page", url=site("/first")).all("iframe", "src")[0]).text
        process = crawls.start("text", site())
        wait_for(lambda: site("/quick") in server.get("/api/search", q="quince").text, 0.1)
        assert server.job(2)["status"] == "running"
        gate.set()
        crawls.finish(process)
        assert site("/slow") in server.get("/api/search", q="sloe").text


def test_a_change_under_a_reader_that_holds_no_lock_is_an_error(tmp_path):
    path = tmp_path / "a.db"
    path.write_bytes(b"")
    with pytest.raises(PigcrawlError, match="while it was being read"), sqlite_files.unchanged(path):
        os.truncate(path, 4096)
