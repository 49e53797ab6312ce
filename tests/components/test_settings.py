"""Scrapy's settings, as a project, a spider or the command line gives them."""

import itertools
import re
import threading

import pytest
from scrapy.settings import Settings
from support.crawls import PROJECT, wait_for
from support.media import picture
from support.projects import Project
from support.server import Answer, anchors, word

from pigcrawl.components.settings_check import OURS
from pigcrawl.crawl.politeness.throttle import Throttle


@pytest.fixture
def chain(site):
    site.update({f"/{n or ''}": f"<p>{word(n)}</p>{anchors(f'/{n + 1}') * (n < 3)}" for n in range(4)})


def gaps(site):
    times = [visit.time for visit in site.visits if visit.path in site.asked]
    return [later - earlier for earlier, later in itertools.pairwise(times)]


@pytest.mark.parametrize("where", ["project", "spider", "command"])
def test_depth_limit_is_the_default_depth(site, crawls, chain, where):
    project = Project(
        crawls, "DEPTH_LIMIT = 1" * (where == "project"), 'custom_settings = {"DEPTH_LIMIT": 1}' * (where == "spider")
    )
    project.crawl(site(), settings={"DEPTH_LIMIT": 1} if where == "command" else {})
    assert crawls.outcomes(site) == {"/": "stored", "/1": "stored", "/2": "skipped depth"}


@pytest.mark.parametrize(("settings", "arguments"), [("DEPTH_LIMIT = 1", {"depth": -1}), ("DEPTH_LIMIT = 0", {})])
def test_an_argument_wins_and_zero_is_no_limit(site, crawls, chain, settings, arguments):
    Project(crawls, f"{settings}\nDOWNLOAD_MAXSIZE = 0").crawl(site(), **arguments)
    assert site.asked == ["/", "/1", "/2", "/3"]


def test_settings_that_from_crawler_makes_count(site, crawls, chain):
    spider = """
        @classmethod
        def from_crawler(cls, crawler, **arguments):
            spider = super().from_crawler(crawler, **arguments)
            spider.settings.set("DEPTH_LIMIT", 1, "spider")
            return spider
    """
    Project(crawls, spider=spider).crawl(site())
    assert site.asked == ["/", "/1"]


def test_a_job_that_an_item_count_has_stopped_advances_when_resumed(site, crawls, chain):
    project = Project(crawls, "CLOSESPIDER_ITEMCOUNT = 1")
    for _ in range(5):
        project.crawl(site())
        if crawls.status == "finished":
            break
    assert [job.counts["page"] for job in crawls.collection.jobs()] == [4] and crawls.status == "finished"


def test_download_delay_is_the_default_delay(site, crawls, chain):
    Project(crawls, "DOWNLOAD_DELAY = 0.4").crawl(site())
    assert min(gaps(site)) > 0.2 and crawls.collection.jobs()[0].options["delay"] == 0.4


def test_a_delay_on_the_command_line_does_not_also_hold_requests_in_the_downloader(site, crawls, chain):
    Project(crawls).crawl(site(), delay=0, settings={"DOWNLOAD_DELAY": 1000})
    assert crawls.status == "finished"


def test_autothrottle_spaces_every_request_by_the_hosts_latency(site, crawls):
    site["/"] = lambda _: threading.Event().wait(0.3) or "<img src=a.png><img src=b.png><img src=c.png>"
    site.otherwise = lambda visit: threading.Event().wait(0.3) or picture(visit.path)
    settings = "AUTOTHROTTLE_ENABLED = True\nAUTOTHROTTLE_START_DELAY = 0\nAUTOTHROTTLE_TARGET_CONCURRENCY = 0.5"
    Project(crawls, settings).crawl(site())
    assert len(gaps(site)) == 3 and min(gaps(site)) > 0.4


@pytest.mark.parametrize("case", itertools.product([0, 1, 8], [0.1, 3, 100], [200, 404]))
def test_the_throttle_is_scrapys(case):
    from types import SimpleNamespace

    from scrapy.extensions.throttle import AutoThrottle

    (delay, latency, status), throttle = case, Throttle.from_settings(Settings({"AUTOTHROTTLE_ENABLED": True}))
    theirs, slot = SimpleNamespace(target_concurrency=1, mindelay=0.5, maxdelay=60), SimpleNamespace(delay=delay)
    AutoThrottle._adjust_delay(theirs, slot, latency, SimpleNamespace(status=status))
    assert throttle.adjusted(delay, 0.5, latency, status) == slot.delay


@pytest.mark.parametrize(
    ("settings", "arguments", "requests"),
    [("RETRY_TIMES = 4", {}, 5), ("RETRY_ENABLED = False", {}, 1), ("RETRY_ENABLED = False", {"retries": 1}, 2)],
)
def test_the_retry_settings_are_the_default_retries(site, crawls, settings, arguments, requests):
    site.update({"/": anchors("bad"), "/bad": Answer(status=500)})
    Project(crawls, settings).crawl(site(), **arguments)
    assert site.asked.count("/bad") == requests and crawls.outcomes(site)["/bad"] == "failed http_500"


def test_a_page_with_no_end_tag_and_no_length_is_kept_without_retries(site, crawls):
    site["/"] = lambda _: Answer([b"<html><body><p>Sorrel"])
    Project(crawls, "RETRY_ENABLED = False").crawl(site())
    assert crawls.found(site, "sorrel") == ["/"]


def test_default_request_headers_may_replace_accept(site, crawls):
    site.update({"/": "<img src=a.png>", "/a.png": picture()})
    for settings, expected in (
        ("", ["text/html", "*/*"]),
        ('DEFAULT_REQUEST_HEADERS = {"Accept": "a/b"}', ["a/b"] * 2),
    ):
        site.visits = []
        Project(crawls, settings).crawl(site())
        assert [visit.headers["Accept"][:9] for visit in site.visits if visit.path in site.asked] == expected


def test_the_size_and_the_timeout_are_defaults(site, crawls, gate):
    site["/quick"] = "Quince " * 1000
    Project(crawls, "DOWNLOAD_MAXSIZE = 2000\nDOWNLOAD_TIMEOUT = 2\nRETRY_TIMES = 0").crawl(site())
    assert crawls.outcomes(site) == {"/": "stored", "/quick": "skipped too_large", "/slow": "failed timeout"}


def test_one_request_per_domain_is_one_connection(site, crawls, gate):
    site["/"] = anchors("slow", "quick")
    crawl = Project(crawls, "CONCURRENT_REQUESTS_PER_DOMAIN = 1").start(site())
    wait_for(lambda: "/slow" in site.asked and crawls.collection.jobs()[0].counts.get("page"))
    assert "/quick" not in site.asked
    gate.set()
    crawls.finish(crawl)


@pytest.mark.parametrize("name", ["DOWNLOAD_DELAY", "DEPTH_LIMIT", "RETRY_ENABLED", "AUTOTHROTTLE_MAX_DELAY"])
def test_a_wrong_value_names_its_setting(site, crawls, name):
    assert f"wrong {name} 'x'" in crawls.finish(crawls.start("text", site(), settings={name: "x"}), 1)


def test_each_setting_that_cannot_work_gets_one_warning(site, crawls, chain):
    settings = """
        HTTPCACHE_ENABLED = True
        JOBDIR = "state"
        DOWNLOAD_HANDLERS = {"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}
        PIGCRAWL_VALT_ENABLED = False
    """
    warnings = re.findall("WARNING: (.*)", Project(crawls, settings).crawl(site()))
    assert [line.split()[0] for line in warnings] == re.findall(r"(\w+) =", settings)
    assert "did you mean PIGCRAWL_VAULT_ENABLED?" in warnings[3] and "resumes the job" in warnings[1]
    assert crawls.outcomes(site)["/3"] == "stored"


def test_the_project_that_scrapy_generates_gets_no_warning(site, crawls):
    site["/"] = "<p>Lovage"
    Project(crawls).scrapy("startproject", "new", folder := crawls.folder / "new")
    with (folder / "new" / "settings.py").open("a") as settings:
        settings.write('SPIDER_MODULES += ["pigcrawl.spiders"]\nADDONS = {"pigcrawl.addon.Addon": 100}\n')
    assert "WARNING" not in crawls.run("text", site(), cwd=folder) and crawls.found(site, "lovage") == ["/"]


def test_every_documented_setting_is_known():
    table = (PROJECT / "docs" / "scrapy.md").read_text()
    assert set(re.findall(r"`(PIGCRAWL_[A-Z_]+)`", table)) == set(OURS)


def test_outcomes_are_in_the_stats(site, crawls):
    site.update({"/": f"<img src=a.png>{anchors('gone')}", "/a.png": picture()})
    spider = """
        def closed(self, reason):
            self.crawler.signals.connect(self.show, scrapy.signals.engine_stopped)

        def show(self):
            print(sorted((k, v) for k, v in self.crawler.stats.get_stats().items() if k.startswith("pigcrawl/")))
    """
    expected = {"job_id": 1, "status": "finished", "type/page": 1, "type/image": 1, "outcome/stored": 2}
    expected |= {"outcome/failed": 1, "reason/http_404": 1, "outcome/skipped": 1, "reason/absent": 1}
    log = Project(crawls, spider=spider).crawl(site())
    stats = dict(eval(re.search(r"^\[\(.*", log, re.M)[0]))
    assert {name.removeprefix("pigcrawl/"): value for name, value in stats.items() if value} == expected
