"""Scrapy's commands for trying a spider out. None of them starts a job."""

import pytest
from support.projects import Project
from support.server import anchors

PRODUCT = '<script type="application/ld+json">{"@type": "Product", "name": "Jam", "offers": {"price": 2}}</script>'


@pytest.fixture
def herbs(site, elsewhere):
    site["/"] = f"<title>Chervil</title><h1>Herbs</h1><p>Sow in March.</p>{anchors('dill', elsewhere())}{PRODUCT}"
    site["/dill"] = f"<title>Dill</title>{anchors('fennel')}"


@pytest.mark.parametrize(
    ("spider", "expected"),
    [
        (["text"], "'markdown'"),
        (["products"], "'price': '2"),
        (["sweep"], "'level': 0"),
        (["topic", "-a", "query=sow"], "'matched'"),
    ],
)
def test_parse_shows_a_modes_item(site, crawls, herbs, spider, expected):
    code, output = Project(crawls).scrapy("parse", "--pipelines", "--nocolour", site(), "--spider", *spider)
    assert code == 0 and "'title': 'Chervil'" in output and expected in output and "Traceback" not in output, output
    assert site.asked == ["/"] and not crawls.home.exists()


def test_parse_follows_the_links_within_the_scope(site, elsewhere, crawls, herbs):
    project = Project(crawls, spider='def fields(self, response): return {"heading": response.css("h1::text").get()}')
    _, output = project.scrapy("parse", "--spider=mine", "--nocolour", "-v", "-d", "2", site())
    assert "'heading': 'Herbs'" in output and "'title': 'Dill'" in output and f"<GET {site('/fennel')}>" in output
    assert site.asked == ["/", "/dill"] and not elsewhere.visits


def test_the_shell_and_fetch_take_our_spiders(site, crawls, herbs):
    project = Project(crawls)
    shown = project.scrapy(
        "shell", "--nolog", "--spider=text", site(), "-c", "spider.name, response.css('h1::text').get()"
    )
    assert shown == (0, "('text', 'Herbs')\n")
    assert "<h1>Herbs" in project.scrapy("fetch", "--nolog", "--spider=site", site())[1]
    assert not crawls.home.exists() and {visit.headers["User-Agent"][:8] for visit in site.visits} == {"pigcrawl"}


@pytest.mark.parametrize(("field", "code"), [("title", 0), ("price", 1)])
def test_contracts_are_checked(site, crawls, herbs, field, code):
    spider = f'''
        async def parse(self, response):
            """
            @url {site()}
            @returns items 1 1
            @returns requests 1 1
            @scrapes url text {field}
            """
            async for output in super().parse(response):
                yield output
    '''
    result, output = Project(crawls, spider=spider).scrapy("check")
    assert result == code and "Ran 3 contracts" in output and not crawls.home.exists(), output
