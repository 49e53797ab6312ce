"""A repair destroys nothing, whatever has happened to the catalog or to the vault's disk."""

import os
import shutil
from collections import Counter

import pytest
from support import released, warcs
from support.crawls import wait_for
from support.killing import killed_at
from support.media import picture
from support.server import anchors
from support.stores import BOTH, overwrite, set_aside

from pigcrawl import PigcrawlError
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.home import Home

# Large enough to get a file of its own.
SVG = f"<svg><title>Wren</title><path d='M0 0{' L1 1' * 900}'/></svg>"


@pytest.fixture
def store():
    return "folder"


def problems(crawls, **how):
    crawls.collection.close()
    return Counter(finding.problem for finding in crawls.collection.verify(**how))


def state(crawls):
    crawls.collection.close()
    jobs = crawls.collection.jobs()
    outcomes = [sorted((row["url"], row["outcome"]) for row in crawls.collection.report(job.id)) for job in jobs]
    return outcomes, [+Counter(job.counts) for job in jobs], sorted(crawls.collection.vault)


@pytest.fixture
def catalogs(request, site, crawls):
    """Runs two jobs, of three files and of two more. Gives a function that puts back the `older` or `right` catalog."""
    url = crawls.collection.home.database_url

    def copy(name, *, is_back):
        crawls.collection.close()
        if url:
            source, target = (own := url.rpartition("/")[2], f"{own}_{name}")[:: -1 if is_back else 1]
            with request.getfixturevalue("postgres").connect() as server:
                server.execute(f"DROP DATABASE IF EXISTS {target} WITH (FORCE)")
                server.execute(f"CREATE DATABASE {target} TEMPLATE {source}")
        else:
            source, target = (crawls.home / "data", crawls.folder / name)[:: -1 if is_back else 1]
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(source, target)

    site.update({"/": f"Apple <img src=a>{SVG}", "/a": picture("a"), "/b": picture("b")})
    crawls.run("images", site())
    copy("older", is_back=False)
    site["/"] = f"Beech <img src=a><img src=b>{SVG}"
    crawls.run("images", site())
    copy("right", is_back=False)
    return lambda name: copy(name, is_back=True)


@pytest.mark.parametrize("spoil", [lambda path: os.truncate(path, 0), os.unlink, lambda path: os.truncate(path, 9000)])
def test_a_lost_catalog_is_damage_and_repair_changes_nothing(crawls, catalogs, spoil):
    before = state(crawls)
    crawls.collection.close()
    spoil(crawls.collection.home.catalog)
    for words in (["verify"], ["verify", "--repair"], ["search", "beech"], ["purge", "--set-aside", "--yes"]):
        done = crawls.command(*words)
        assert (done.returncode, done.stderr.count(b"\n")) == (1, 1) and b"copy a backup's data/" in done.stderr
    catalogs("right")
    assert (state(crawls), problems(crawls)) == (before, {})


@BOTH
def test_what_an_older_catalog_lacks_is_set_aside_and_comes_back_with_the_right_one(site, crawls, catalogs):
    before = state(crawls)
    catalogs("older")
    done = crawls.command("verify")
    assert done.returncode == 1 and b"does not account for the vault" in done.stderr
    assert problems(crawls) == {"unaccounted": 2}
    with pytest.raises(PigcrawlError, match="does not account"):
        crawls.collection.purge(1)
    assert "Set aside: 2 files" in crawls.output("verify", "--repair")
    assert problems(crawls, repair=True) == {} and picture("b") in set_aside(crawls)
    catalogs("right")
    assert problems(crawls) == {"returned": 2} and crawls.command("verify").returncode == 1
    assert b"the catalog needs some" in crawls.command("purge", "--set-aside", "--yes").stderr
    assert crawls.output("verify", "--repair").count("taken back") == 2
    assert (state(crawls), problems(crawls), set_aside(crawls)) == (before, {}, [])


@pytest.mark.parametrize("catalog", ["older", "empty", "another"])
def test_a_crawl_on_top_of_a_wrong_catalog_hides_nothing(site, crawls, catalogs, catalog):
    before, path = state(crawls), crawls.collection.home.catalog
    catalogs("older")
    if catalog != "older":
        Catalog(other := Home(crawls.folder / "other"), create=True).close()
        path.write_bytes(other.catalog.read_bytes() if catalog == "another" else b"")
    for text in ("Cedar", "Damson"):
        site["/"] = text
        assert "does not account for the vault" in crawls.run("images", site())
    assert problems(crawls) == problems(crawls, repair=True) == {"unaccounted": 2 if catalog == "older" else 5}
    catalogs("right")
    assert problems(crawls, repair=True)["unaccounted"] == 2
    assert (state(crawls), sorted(set_aside(crawls))) == (before, [b"Cedar", b"Damson"])


def test_the_vault_of_a_release_that_kept_no_receipt_is_judged_by_its_files(crawls):
    released.unpack(crawls.folder)
    late = crawls.collection.vault.path(crawls.collection.vault.put(b"orphan"))
    # The release's clock may have been ahead of this machine's.
    os.utime(late, (2**32, 2**32))
    assert problems(crawls) == {"unaccounted": 1}
    os.utime(late, (0, 0))
    assert problems(crawls) == {"orphan": 1}
    stored = len(list(crawls.collection.vault))
    crawls.collection.close()
    os.truncate(crawls.collection.home.catalog, 0)
    assert problems(crawls) == {"corrupt": 1}
    crawls.collection.projects(create=True)
    assert problems(crawls) == {"unaccounted": stored}


@pytest.mark.parametrize("in_its_place", ["empty folder", "nothing", "dangling link"])
@pytest.mark.usefixtures("no_screenshots")
def test_a_vault_whose_disk_was_away_is_whole_when_it_is_back(site, crawls, catalogs, in_its_place):
    before, vault, disk = state(crawls), crawls.home / "vault", crawls.folder / "disk"
    vault.rename(disk)
    if in_its_place == "empty folder":
        vault.mkdir()
    elif in_its_place == "dangling link":
        vault.symlink_to(crawls.folder / "unmounted")
    for words in (["verify"], ["crawl", site()], ["purge", 1, "--yes"], ["show", site(), "--as", "raw"]):
        done = crawls.command(*words)
        assert done.returncode == 1 and b"mount its disk" in done.stderr
    assert list(vault.glob("*")) == [] and len(crawls.rows("jobs")) == 2
    if in_its_place == "dangling link":
        assert problems(crawls, repair=True) == {"away": 1}
        vault.unlink()
    else:
        assert (problems(crawls, repair=True), problems(crawls, repair=True)) == ({"missing": 5}, {})
        assert set(crawls.outcomes(site).values()) == {"failed damaged"}
        shutil.rmtree(vault)
    disk.rename(vault)
    assert problems(crawls, repair=True) == ({} if in_its_place == "dangling link" else {"returned": 5})
    assert (state(crawls), problems(crawls), set_aside(crawls)) == (before, {}, [])


@BOTH
def test_two_damaged_files_of_one_name_are_both_kept_until_they_are_purged(site, crawls):
    site["/"] = "Apple"
    crawls.run("text", site())
    digest = crawls.collection.path(site()).stem
    for rot in (b"rot", b"mould"):
        overwrite(crawls, digest, rot)
        assert problems(crawls, repair=True) == {"altered": 1}
        crawls.collection.vault.put(b"Apple")
        assert (problems(crawls, repair=True), crawls.outcomes(site)) == ({"returned": 1}, {"/": "stored"})
    refused = crawls.command("purge", "--set-aside", typed=b"no\n")
    assert b"2 files (8 bytes)" in refused.stdout and sorted(set_aside(crawls)) == [b"mould", b"rot"]
    crawls.output("purge", "--set-aside", typed=b"yes\n")
    assert (set_aside(crawls), crawls.collection.path(site()).read_bytes()) == ([], b"Apple")


def test_what_a_kill_leaves_is_no_damage_and_stays_for_the_job_to_resume(site, crawls, gate):
    crawls.collection.vault.put(b"before the first crawl")
    process = crawls.start("images", site())
    wait_for(lambda: site.visits_to("/slow") and crawls.outcomes(site).get("/quick") == "stored")
    crawls.kill(process)
    vault = pairing.vault_of(crawls.collection.catalog)
    [spool] = filter(lambda path: path.is_dir(), vault.incoming.iterdir())
    (spool / "half").write_bytes(b"half")
    for number in range(20):
        vault.put(b"stored, and not yet committed %d" % number)
    assert problems(crawls, repair=True) == {"orphan": 21}
    assert crawls.collection.purge_set_aside().files == 21 and (spool / "half").exists()
    crawls.collection.purge(1)
    assert not spool.exists()


def test_a_purge_deletes_what_a_kill_has_left_without_a_row(site, crawls):
    record = warcs.response(site(), "<p>Quince")
    (crawls.folder / "a.warc").write_bytes(record)
    killed_at(crawls, "Vault.sync", "import", "a.warc")
    assert problems(crawls) == {"orphan": 1}
    crawls.collection.purge(1)
    assert list(crawls.collection.vault) == []


def test_lost_files_are_still_mentioned_after_a_repair(site, crawls):
    site.update({"/": anchors("a"), "/a": "Apple"})
    crawls.run("text", site())
    crawls.stored_file(site("/a")).unlink()
    crawls.output("verify", "--repair")
    assert "marked as lost: 1" in crawls.output("verify") and "Nothing is damaged" not in crawls.output("verify")


def test_the_half_fetched_files_of_a_finished_job_are_cleared(site, crawls):
    spools = []
    site["/"] = lambda _: spools.extend(crawls.home.glob("vault/.incoming/" + "?" * 64)) or "Apple"
    crawls.run("text", site())
    for folder in (spools[0], unknown := spools[0].with_name("0" * 64)):
        folder.mkdir(exist_ok=True)
        (folder / "half").write_bytes(b"half")
    assert (problems(crawls, repair=True), spools[0].exists(), unknown.exists()) == ({}, False, True)
    assert (crawls.collection.purge_set_aside().bytes, unknown.exists()) == (4, False)
