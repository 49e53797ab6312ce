"""pigcrawl within another Scrapy project: the one in examples/, and variations on it."""

import json
import shutil

import pytest
from support.crawls import BIN, PATIENCE, PROJECT
from support.media import picture
from support.server import Answer, anchors

from pigcrawl import PigcrawlError

MORE = """
import dataclasses

import scrapy

from birdwatch.spiders.birds import BirdsSpider
from pigcrawl.addon import PIPELINES
from pigcrawl.spiders.sweep import SweepSpider


class Plain(scrapy.Spider):
    name = "plain"

    async def start(self):
        settings = json.loads(json.dumps(self.settings.copy_to_dict(), default=str))
        yield {"url": "http://a.test/", "text": "Plain", "settings": settings}


class Faulty(BirdsSpider):
    name = "faulty"

    def follows(self, url):
        raise ValueError("no rule")

    def fields(self, response):
        return {"url": "another"}


class Firms(SweepSpider):
    name = "firms"

    def fields(self, response):
        return {"motto": response.css("h1::text").get(), "date": "1999"}


class Loaded(scrapy.Item):
    url, text, title, duplicate = (scrapy.Field() for _ in range(4))


@dataclasses.dataclass(frozen=True)
class Frozen:
    url: str
    body: str
    sha256: str = None


class Odd(scrapy.Spider):
    name = "odd"
    custom_settings = {"ITEM_PIPELINES": PIPELINES}

    async def start(self):
        yield Loaded(url="http://a.test/loaded#top", text=["Alder <script>alert(1)</script>", "Birch"], title=["Trees"])
        yield Frozen("http://ann:secret@a.test/frozen", "<meta charset=latin1><title>Caf\\xe9</title><p>Cedar")
        for _ in range(2):
            yield {"url": "http://a.test/both", "body": "<p>Menu", "text": "Damson", "md5": "theirs"}
        yield {"url": "http://a.test/note", "body": "Elder, and no markup"}
        yield {"url": "file:///etc/hostname", "text": "Fig"}
        yield {"url": "http://a.test/empty", "price": 2}
"""


@pytest.fixture
def project(tmp_path):
    folder = shutil.copytree(PROJECT / "examples" / "other_project", tmp_path / "project")
    (folder / "birdwatch" / "spiders" / "more.py").write_text(f"import json{MORE}")
    return folder


@pytest.fixture
def birds(site):
    site["/"] = (
        f"<title>Estuary</title><h1>Birds</h1><p>Mud flats</p><p>Salt marsh</p>{anchors('birds/heron', 'tides')}"
    )
    site.update(
        {"/birds/heron": "<h1>Héron</h1><p>It waits</p><img src=/a alt=Grey>", "/tides": "<p>Ebb", "/a": picture()}
    )


def exported(crawls, project, spider, *url, **arguments):
    path = crawls.folder / "items.jsonl"
    crawls.run(spider, *url or [None], "-O", path, cwd=project, **arguments)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_the_addon_changes_no_setting_of_their_own_spider_and_keeps_nothing(crawls, project):
    [ours] = exported(crawls, project, "plain")
    settings = project / "birdwatch" / "settings.py"
    settings.write_text(settings.read_text().replace("ADDONS", "UNUSED"))
    [theirs] = exported(crawls, project, "plain")
    differences = {name for name, value in ours["settings"].items() if theirs["settings"].get(name) != value}
    assert differences == {"ADDONS"} and not crawls.home.exists()
    assert "nothing would be kept: add ADDONS" in crawls.finish(crawls.start("images", "a.test", cwd=project), 1)


def test_our_spiders_run_in_a_project_with_another_reactor(site, crawls, project, birds):
    with (project / "birdwatch" / "settings.py").open("a") as settings:
        settings.write('TWISTED_REACTOR = "twisted.internet.selectreactor.SelectReactor"\n')
    crawls.run("images", site(), cwd=project)
    assert crawls.found(site, "grey") == ["/a"]
    assert "needs Scrapy's default TWISTED_REACTOR" in crawls.start("odd", cwd=project).communicate(PATIENCE)[0]


def test_a_subclass_adds_a_rule_an_argument_and_fields_that_the_job_keeps(site, crawls, project, birds):
    exported(crawls, project, "birds", site(), max_pages=1)
    items = exported(crawls, project, "birds", site())
    assert [(item["heading"], item["pictures"]) for item in items] == [("Birds", 0), ("Héron", 1)]
    assert crawls.outcomes(site)["/tides"] == "skipped not_included"
    [job] = crawls.collection.jobs()
    assert (job.mode, job.spider, crawls.found(site, "waits")) == ("text", "birds", ["/birds/heron"])
    with pytest.raises(PigcrawlError, match="run `scrapy crawl birds` with the same arguments"):
        crawls.collection.retry(1)


def test_a_subclass_of_sweep_is_exported_as_a_sweep_with_its_fields(site, crawls, project, birds):
    (listed := crawls.folder / "list.csv").write_text(f"id,url\n007,{site()}\n")
    crawls.run("firms", cwd=project, urls_file=listed)
    crawls.collection.export("pages", path := crawls.folder / "pages.json")
    found = [(row["identifier"], row["motto"]) for row in json.loads(path.read_text())]
    assert found == [("007", "Birds"), ("007", "Héron"), ("007", None)]
    assert {row["spider_date"] for row in json.loads(path.read_text())} == {"1999"}


def test_a_subclasss_mistake_costs_no_page(site, crawls, project, birds):
    crawls.start("faulty", site(), cwd=project).wait()
    [job] = crawls.collection.jobs()
    assert (job.status, job.counts["page"]) == ("finished", 3)
    assert "the field url is pigcrawl's" in job.notes[0] and "no rule" in job.notes[1]


def test_their_spiders_items_are_stored_and_found(site, crawls, project, birds):
    crawls.run("notes", site(), cwd=project)
    [job] = crawls.collection.jobs()
    assert (job.mode, job.spider, job.status, job.counts["page"], job.counts["image"]) == (
        "items",
        "notes",
        "finished",
        4,
        1,
    )
    assert crawls.collection.home.index.exists()
    found = [crawls.collection.search(word)[0] for word in ("mud", "marsh")]
    assert [(row.url.partition("#")[0], row.title) for row in found] == [(site(), "Estuary")] * 2
    assert crawls.collection.text(found[1].url) == "Salt marsh"
    assert crawls.collection.path(site("/a")).read_bytes() == picture()
    assert crawls.found(site, "", like=picture()) == ["/a"]
    crawls.run("notes", site(), cwd=project)
    assert {row["outcome"] for row in crawls.collection.report()} == {"unchanged"}
    for kind, name in (("warc", "a.warc"), ("pages", "a.csv"), ("mirror", "mirror")):
        assert not crawls.collection.export(kind, crawls.folder / name).failed
    assert list(crawls.collection.verify()) == []


def test_items_of_every_shape_are_kept_or_passed_on_and_counted(crawls, project):
    items = exported(crawls, project, "odd")
    assert len(items) == 7 and {"url", "text", "title", "duplicate"} in map(set, items)
    assert sorted(item["duplicate"] for item in items if item.get("md5") == "theirs") == [False, True]
    found = {word: crawls.collection.search(word) for word in ("birch", "cedar", "damson", "elder", "fig")}
    assert {word: [(row.url, row.type, row.title) for row in rows] for word, rows in found.items()} == {
        "birch": [("http://a.test/loaded", "page", "Trees")],
        "cedar": [("http://a.test/frozen", "page", "Café")],
        "damson": [("http://a.test/both", "page", "http://a.test/both")],
        "elder": [("http://a.test/note", "file", "note")],
        "fig": [],
    }
    assert b"<script>" not in crawls.collection.path("http://a.test/loaded").read_bytes()
    assert crawls.collection.jobs()[0].notes == ["Not kept, for lack of a url and a body or a text: 2 of the items."]


def test_a_storage_error_stops_their_spider(site, crawls, project):
    site.update({"/": "<img src=a>", "/a": Answer(b"bytes", "application/octet-stream")})
    (crawls.home / "vault").mkdir(parents=True)
    (crawls.home / "vault" / "27").touch()
    assert "Stopped: cannot use the collection" in crawls.run("notes", site(), cwd=project)
    assert crawls.status == "stopped"


def test_scrapy_fetch_in_our_project_makes_no_collection(site, crawls):
    site["/"] = "Quince"
    assert "Quince" in crawls.finish(crawls.spawn([BIN / "scrapy", "fetch", site()]))
    assert not crawls.home.exists()
