"""The pipelines can be switched off, and the recorder settles every address whatever they do."""

import hashlib
import sqlite3
from contextlib import closing

import pytest
from support.media import picture
from support.server import anchors

from pigcrawl import addon, settings

OTHERS = """
from scrapy import Spider
from scrapy.exceptions import DropItem


class Picky:
    def process_item(self, item):
        if item["url"].endswith("/dropped"):
            raise DropItem("no")
        if item["url"].endswith("/broken"):
            raise ValueError("no")
        item["title"] = "Retitled"
        return item


class Silent:
    async def process_spider_output(self, response, result):
        async for item in result:
            if not response.url.endswith("/lost"):
                yield item


class Own(Spider):
    name = "own"

    async def start(self):
        yield {"scheduler": self.settings["SCHEDULER"], "pipelines": len(self.settings["ITEM_PIPELINES"])}
"""


@pytest.fixture(autouse=True)
def pages(site):
    site.update({"/": "<p>Quince</p><img src=a>", "/a": picture()})


@pytest.fixture
def project(tmp_path):
    """Someone else's Scrapy project."""
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = theirs\n")
    (tmp_path / "others.py").write_text(OTHERS)
    (tmp_path / "theirs.py").write_text(
        'SPIDER_MODULES = ["others", "pigcrawl.spiders"]\nADDONS = {"pigcrawl.addon.Addon": 100}\n'
        'ITEM_PIPELINES = {"others.Picky": 1}\nSPIDER_MIDDLEWARES = {"others.Silent": 1}\n'
        'TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False\nLOG_LEVEL = "CRITICAL"\n'
    )
    return tmp_path


def test_the_addon_gives_other_projects_the_projects_list():
    assert list(addon.PIPELINES.items()) == list(settings.ITEM_PIPELINES.items())


def test_without_dedup_nothing_is_marked(site, crawls):
    item = crawls.items("images", site(), settings={"PIGCRAWL_DEDUP_ENABLED": 0})[site("/a")]
    assert "duplicate" not in item
    assert crawls.collection.vault.get(item["sha256"]) == picture()


def test_without_the_vault_things_are_listed_and_can_be_found(site, crawls):
    crawls.run("images", site(), settings={"ITEM_PIPELINES": {"pigcrawl.pipelines.VaultPipeline": None}})
    assert (crawls.outcomes(site), list(crawls.collection.vault)) == ({"/": "listed", "/a": "listed"}, [])
    assert (crawls.found(site, "quince", type="page"), list(crawls.collection.verify())) == (["/"], [])
    crawls.run("images", site())
    assert crawls.outcomes(site) == {"/": "stored", "/a": "stored"}


def test_without_the_catalog_files_are_stored_but_not_described(site, crawls):
    crawls.run("images", site(), settings={"PIGCRAWL_CATALOG_ENABLED": 0})
    assert crawls.outcomes(site) == {"/": "stored", "/a": "stored"}
    assert (len(list(crawls.collection.vault)), crawls.found(site, "quince")) == (2, [])


def test_without_the_index_pipeline_the_first_search_catches_up(site, crawls):
    crawls.run("images", site(), settings={"PIGCRAWL_INDEX_ENABLED": 0})
    assert not crawls.collection.home.index.exists()
    assert crawls.found(site, "quince", type="page") == ["/"]


def test_with_it_the_index_is_complete_when_the_crawl_ends(site, crawls):
    crawls.run("images", site())
    with closing(sqlite3.connect(crawls.collection.home.index)) as index:
        assert index.execute("SELECT count(*) FROM documents").fetchone() == (2,)


def test_with_no_pipeline_the_crawl_still_accounts_for_everything(site, crawls):
    items = crawls.items("images", site(), settings={"ITEM_PIPELINES": {}})
    assert (len(items), crawls.outcomes(site)) == (2, {"/": "listed", "/a": "listed"})


def test_what_another_project_drops_is_accounted_for_and_its_links_are_followed(site, crawls, project):
    site.update({"/": anchors("dropped", "broken", "lost"), "/dropped": anchors("1"), "/broken": anchors("2")})
    site.update({"/lost": anchors("3"), "/1": "One", "/2": "Two", "/3": "Three"})
    crawls.run("text", site(), cwd=project, depth=2)
    assert crawls.outcomes(site) == {
        **dict.fromkeys(["/", "/1", "/2", "/3"], "stored"),
        "/dropped": "skipped dropped",
        "/broken": "failed pipeline_error",
        "/lost": "skipped dropped",
    }
    assert crawls.collection.search("three")[0].title == "Retitled"


def test_the_addon_leaves_other_spiders_alone_and_ours_ask_for_it(site, crawls, project):
    (project / "theirs.py").write_text((project / "theirs.py").read_text() + "ITEM_PIPELINES = {}\n")
    crawls.run("own", None, "-O", project / "own.csv", cwd=project)
    assert (project / "own.csv").read_text().split()[1] == "scrapy.core.scheduler.Scheduler,0"
    log = crawls.finish(crawls.start("text", site(), cwd=project, settings={"ADDONS": {}}), 1)
    assert "add ADDONS" in log


def test_a_storage_error_stops_the_job_and_leaves_the_address_pending(site, crawls):
    obstacle = crawls.home / "vault" / hashlib.sha256(picture()).hexdigest()[:2]
    obstacle.parent.mkdir(parents=True)
    obstacle.touch()
    log = crawls.run("images", site())
    assert "cannot use the collection" in log
    assert (crawls.collection.jobs()[0].status, crawls.outcomes(site)) == ("stopped", {"/": "stored", "/a": "pending"})
    obstacle.unlink()
    crawls.run("images", site())
    assert crawls.outcomes(site) == {"/": "stored", "/a": "stored"}


def test_a_failed_commit_saves_neither_the_page_nor_its_links(site, crawls):
    crawls.run("text", site("/a"))
    with closing(sqlite3.connect(crawls.collection.home.catalog, isolation_level=None)) as catalog:
        catalog.execute("CREATE TRIGGER full BEFORE INSERT ON texts BEGIN SELECT RAISE(FAIL, 'disk is full'); END")
        assert "disk is full" in crawls.run("images", site())
        assert set(crawls.outcomes(site).values()) <= {"pending"}
        catalog.execute("DROP TRIGGER full")
    crawls.run("images", site())
    assert (len(crawls.collection.jobs()), crawls.outcomes(site)) == (2, {"/": "stored", "/a": "stored"})
