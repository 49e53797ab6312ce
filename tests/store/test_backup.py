"""A backup is a whole collection, and nothing that has gone wrong elsewhere spoils it."""

import os
import shutil
from contextlib import closing

import pytest
from support import released
from support.crawls import Crawls, wait_for
from support.killing import killed_at
from support.media import picture
from support.read_only import ReadOnly
from support.repositories import Repository
from support.stores import BOTH, overwrite

from pigcrawl import PigcrawlError
from pigcrawl.store.maintenance.copying import Copier


@pytest.fixture
def store():
    return "folder"


@pytest.fixture
def spare(tmp_path):
    """The backup, as a collection to run commands on."""
    (tmp_path / "spare").mkdir()
    with closing(Crawls(tmp_path / "spare")) as spare:
        yield spare


@pytest.fixture
def first(site, crawls, spare):
    """One job of two files, backed up."""
    site.update({"/a": "Apple <img src=pip alt=Pip>", "/pip": picture(), "/b": "Beech", "/c": "Cedar"})
    crawls.run("images", site("/a"))
    assert crawls.collection.backup(spare.home).copied == 2


def pages(site, spare):
    """What a sound collection finds."""
    spare.collection.close()
    assert [finding for finding in spare.collection.verify() if finding.is_damage] == []
    return sorted(spare.found(site, "apple OR beech OR cedar OR quince OR sloe", type="page"))


@BOTH
def test_it_copies_what_is_new_and_deletes_what_was_purged(site, crawls, spare, first):
    crawls.run("text", site("/b"))
    assert "has 3 files.\nThis run copied 1 (5 bytes)." in crawls.output("backup", spare.home)
    assert pages(site, spare) == ["/a", "/b"]
    assert list(spare.collection.report(1)) == list(crawls.collection.report(1))
    assert spare.collection.path(site("/pip")).read_bytes() == picture()
    crawls.collection.purge(2)
    done = crawls.collection.backup(spare.home)
    assert (done.files, done.copied, done.deleted, pages(site, spare)) == (2, 0, 1, ["/a"])
    assert b"beech" not in spare.stored_bytes().lower()
    assert spare.collection.crawl(site("/c"), mode="text").id == 3


@BOTH
def test_a_job_that_was_running_can_be_resumed_in_the_backup(site, crawls, spare, gate):
    process = crawls.start("text", site())
    wait_for(lambda: site.visits_to("/slow") and crawls.outcomes(site).get("/quick") == "stored")
    crawls.output("backup", spare.home)
    gate.set()
    crawls.finish(process)
    assert (pages(site, spare), spare.status) == (["/quick"], "stopped")
    assert "Job 1 resumes" in spare.run("text", site())
    assert pages(site, spare) == ["/quick", "/slow"]


@pytest.mark.parametrize(
    ("step", "found"),
    [("Vault.admit", "/a"), ("backup._publish", "/a"), ("Vault.discard", "/a"), ("Index.back_up", "/b")],
)
def test_a_killed_backup_leaves_a_whole_collection(site, crawls, spare, first, step, found):
    crawls.run("text", site("/b"))
    crawls.collection.purge(1)
    killed_at(crawls, step, "backup", spare.home)
    assert pages(site, spare) == [found]
    crawls.collection.backup(spare.home)
    assert (pages(site, spare), len(list(spare.collection.vault))) == (["/b"], 1)


def test_a_first_backup_that_was_killed_is_checked_and_finished(site, crawls, spare, first):
    shutil.rmtree(spare.home)
    killed_at(crawls, "backup._publish", "backup", spare.home)
    overwrite(spare, crawls.collection.path(site("/pip")).stem, bytes(len(picture())))
    assert (crawls.collection.backup(spare.home).copied, pages(site, spare)) == (1, ["/a"])


def test_a_purge_in_the_middle_of_it_is_no_damage(site, crawls, spare, first, monkeypatch):
    for path in ("/b", "/c"):
        crawls.run("text", site(path))
    copy = Copier.copy

    def purge_first(*given):
        monkeypatch.undo()
        crawls.output("purge", 2, "--yes")
        return copy(*given)

    monkeypatch.setattr(Copier, "copy", purge_first)
    assert (crawls.collection.backup(spare.home).damaged, pages(site, spare)) == ([], ["/a", "/c"])


@pytest.mark.parametrize("harm", ["truncated", "crawled anew", "older", "older and crawled", "purged", "vault away"])
def test_a_collection_that_has_come_to_harm_leaves_the_backup_alone(site, crawls, spare, first, harm):
    crawls.collection.close()
    older = (path := crawls.collection.home.catalog).read_bytes()
    crawls.run("text", site("/b"))
    crawls.output("backup", spare.home)
    if harm == "purged":
        for job in (1, 2):
            crawls.collection.purge(job)
    elif harm == "vault away":
        shutil.rmtree(crawls.home / "vault")
    else:
        path.write_bytes(older if "older" in harm else b"")
        if "crawled" in harm:
            crawls.run("text", site("/c"))
        crawls.command("verify", "--repair")
    done = crawls.command("backup", spare.home)
    assert (done.returncode > 0, done.stderr.count(b"\n"), pages(site, spare)) == (True, 1, ["/a", "/b"])


def test_what_was_crawled_into_the_backup_is_not_overwritten(site, crawls, spare, first):
    spare.run("text", site("/c"))
    crawls.run("text", site("/b"))
    with pytest.raises(PigcrawlError, match="never had"):
        crawls.collection.backup(spare.home)
    assert pages(site, spare) == ["/a", "/c"]


def test_a_damaged_file_is_named_and_takes_no_good_ones_place(site, crawls, spare, first):
    overwrite(crawls, crawls.collection.path(site("/pip")).stem, b"rot")
    crawls.output("verify", "--repair")
    crawls.run("text", site("/b"))
    overwrite(crawls, digest := crawls.collection.path(site("/b")).stem, b"Birch")
    done = crawls.command("backup", spare.home)
    assert done.returncode == 1 and f"altered  {digest}  {site('/b')}" in done.stdout.decode()
    assert (pages(site, spare), spare.outcomes(site)) == (["/a", "/b"], {"/b": "failed damaged"})
    assert spare.collection.path(site("/pip")).read_bytes() == picture() and not spare.collection.vault.exists(digest)
    assert {row["outcome"] for row in spare.collection.report(1) if row["sha256"]} == {"stored"}


def test_the_way_back_that_the_message_gives(site, crawls, spare, first):
    crawls.run("text", site("/b"))
    crawls.collection.close()
    os.truncate(crawls.collection.home.catalog, 0)
    assert b"move data/ away, copy a backup's data/ into its place" in crawls.command("verify").stderr
    (crawls.home / "data").rename(crawls.folder / "old")
    shutil.copytree(spare.home / "data", crawls.home / "data")
    crawls.output("verify", "--repair")
    assert pages(site, crawls) == ["/a"]
    crawls.run("text", site("/c"))
    assert (crawls.collection.backup(spare.home).copied, pages(site, spare)) == (1, ["/a", "/c"])


def test_no_other_folder_is_written(site, crawls, spare, first, tmp_path):
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters" / "to-ann.txt").write_text("Dear Ann")
    (tmp_path / "link").symlink_to(crawls.home / "vault")
    with closing(Crawls(tmp_path / "other")) as other:
        other.run("text", site("/c"))
        before = set(tmp_path.rglob("*"))
        for source, folder, message in [
            (crawls, crawls.home, "within the collection"),
            (crawls, tmp_path / "link" / "spare", "within the collection"),
            (crawls, tmp_path / "letters", "not empty"),
            (crawls, tmp_path / "letters" / "to-ann.txt", "is a file"),
            (crawls, other.home, "not empty"),
            (spare, crawls.home, "not empty"),
            (other, spare.home, "backup of another catalog"),
        ]:
            with pytest.raises(PigcrawlError, match=message):
                source.collection.backup(folder)
        assert {path for path in set(tmp_path.rglob("*")) - before if ".db-" not in path.name} == set()


def test_a_repository_has_its_tree_in_the_backup(crawls, spare, tmp_path):
    (git := Repository("git", tmp_path)).commit({"a.txt": "Apple"})
    crawls.run("repo", git.url)
    crawls.collection.backup(spare.home)
    shutil.rmtree(crawls.home)
    assert [path.read_text() for path in spare.home.glob("data/repos/**/a.txt")] == ["Apple"]


def test_a_released_collection_is_backed_up_from_a_read_only_disk(crawls, spare):
    released.unpack(crawls.folder)
    ReadOnly(crawls).output("backup", spare.home)
    assert (spare.output("verify"), len(spare.rows("jobs"))) == ("Nothing is damaged.\n", 7)
    assert [project["name"] for project in spare.rows("project", "list")] == ["moths"]
    assert spare.collection.search("dusk")[0].title == "Heron"
