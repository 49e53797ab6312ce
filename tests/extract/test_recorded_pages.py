"""Parsing the sample site's pages, as recorded by scrapy-mock.

To record them again, delete tests/fixtures/cassettes, and run these tests beside
`python -m http.server 8765 --bind 127.0.0.1 --directory examples/sample_site`.
"""

import pytest

from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.readable import reading

SITE = "http://127.0.0.1:8765"


@pytest.mark.parametrize("url", [f"{SITE}/index.html"], ids=["home"])
def test_the_home_pages_pictures(url, response):
    page = read_page(response.body, response.url)
    contexts = {sighting["url"].removeprefix(SITE): sighting["context"] for sighting in page.sightings}
    assert page.title == "Birds of the estuary"
    assert contexts["/pictures/heron.png"]["alt"] == "A grey heron standing in the shallows"
    assert contexts["/pictures/heron.png"]["detail_url"] == f"{SITE}/birds/heron.html"
    assert contexts["/pictures/curlew.png"]["caption"] == "Curlew probing the mud at low tide"
    assert contexts["/pictures/egret.png"]["heading"] == "Newcomers"


@pytest.mark.parametrize("url", [f"{SITE}/birds/heron.html"], ids=["heron"])
def test_an_articles_text(url, response):
    assert "Tide table" in read_page(response.body, response.url).text
    main, markdown = reading.read(response.body, response.url)
    assert "eels" in main and "Tide table" not in main
    assert f"({SITE}/pictures/heron-large.png)" in markdown
