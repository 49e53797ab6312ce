"""The index follows the catalog."""

import shutil

import pytest
from support.exports import fill
from support.media import picture
from support.server import Answer, anchors, moved

from pigcrawl.store.catalog import changes


@pytest.mark.parametrize("store", ["folder", "postgres"])
def test_a_recrawl_adds_to_the_history_and_search_covers_the_latest_good_copy(site, crawls):
    site.update({"/": anchors("a", "b", "c"), "/a": "Apricot <img src=p alt=Stone>", "/b": "Bilberry", "/c": "Cherry"})
    site["/p"] = picture()
    crawls.run("images", site())
    first = {row["url"]: row["sha256"] for row in crawls.collection.report()}
    site.update({"/a": "Almond <img src=p alt=Kernel>", "/b": Answer(status=500), "/c": moved("/")})
    crawls.run("images", site())
    assert crawls.outcomes(site) == {
        "/": "unchanged",
        "/a": "stored",
        "/b": "failed http_500",
        "/c": "redirected",
        "/p": "unchanged",
    }
    assert [crawls.found(site, word, type="page") for word in ("apricot", "almond", "bilberry", "cherry")] == [
        [],
        ["/a"],
        ["/b"],
        ["/c"],
    ]
    assert crawls.found(site, "stone AND kernel") == ["/p"]
    assert b"Apricot" in crawls.collection.vault.get(first[site("/a")])
    file = crawls.collection.file(first[site("/p")])
    assert file.first_seen <= file.last_seen
    assert [sighting["context"]["alt"] for sighting in file.sightings] == ["Stone", "Kernel"]


def test_a_changed_picture_takes_over_its_addresss_words(site, crawls):
    site.update({"/": "<img src=old alt=Harbour>", "/old": moved("/new"), "/new": picture("before")})
    crawls.run("images", site())
    site["/new"] = picture("after")
    crawls.run("images", site())
    [result] = crawls.collection.search("harbour")
    assert crawls.collection.vault.get(result.sha256) == picture("after")


def test_a_deleted_or_damaged_index_is_made_again(site, crawls):
    site["/"] = "Quince"
    crawls.run("text", site())
    index = crawls.collection.home.index
    index.unlink()
    assert crawls.found(site, "quince") == ["/"]
    index.write_bytes(b"not a database" * 100)
    assert b"run `pigcrawl reindex`" in crawls.command("search", "quince").stderr
    assert crawls.command("verify").returncode == 1
    assert crawls.command("reindex").stdout == b"Indexed 1 pages and files.\n"
    assert crawls.collection.reindex() == 1
    assert crawls.found(site, "quince") == ["/"]


def test_an_index_that_is_far_behind_catches_up(site, crawls):
    site["/"] = "Quince"
    crawls.run("text", site(), "-s", "PIGCRAWL_INDEX_ENABLED=0")
    with (catalog := crawls.collection.catalog).writing() as connection:
        changes.log(catalog, connection, [site()] * 10_001)
    assert crawls.found(site, "quince") == ["/"]


def test_the_index_of_another_catalog_is_not_believed(site, crawls, tmp_path):
    site["/"] = "Quince"
    crawls.run("text", site())
    shutil.move(crawls.collection.home.index, tmp_path / "index")
    shutil.rmtree(crawls.home)
    site["/"] = "Medlar"
    crawls.run("text", site())
    shutil.move(tmp_path / "index", crawls.collection.home.index)
    assert (crawls.found(site, "quince"), crawls.found(site, "medlar")) == ([], ["/"])


def test_a_shard_that_is_lost_ahead_or_damaged_is_made_again(site, crawls, tmp_path):
    site["/"] = "Quince"
    crawls.run("text", site())
    home = crawls.collection.home
    shutil.rmtree(home.shards)
    assert crawls.found(site, "quince") == ["/"]
    # As a search sees a folder that a rebuild has begun to delete.
    for positions in home.shards.glob("*/*.pos"):
        positions.unlink()
    assert crawls.found(site, "quince") == ["/"]
    # As after a kill between tantivy's commit and SQLite's.
    shutil.copy(home.index, tmp_path / "before")
    site["/"] = "Medlar"
    crawls.run("text", site())
    assert crawls.found(site, "medlar") == ["/"]
    shutil.copy(tmp_path / "before", home.index)
    assert (crawls.found(site, "quince"), crawls.found(site, "medlar")) == ([], ["/"])
    postings = max(home.shards.glob("text-*/*.idx"), key=lambda path: path.stat().st_mtime_ns)
    postings.write_bytes(b"?" + postings.read_bytes()[1:])
    assert [(each.problem, each.repair) for each in crawls.collection.verify(repair=True)] == [("corrupt", "rebuilt")]
    assert crawls.found(site, "medlar") == ["/"] and len(list(home.shards.glob("text-*"))) == 1


def test_the_words_around_a_file_are_found_once_it_is_stored(crawls):
    fill(crawls, {"/": "<img src=/a alt=Heron><a href=/full><img src=/thumbnail alt=Egret></a>"})
    assert crawls.collection.search("heron egret", type="image") == list(crawls.collection.verify()) == []
    fill(crawls, {"/a": picture("a"), "/full": picture("b")})
    found = [[each.url for each in crawls.collection.search(word, type="image")] for word in ("heron", "egret")]
    assert found == [["http://a.test/a"], ["http://a.test/full"]]
