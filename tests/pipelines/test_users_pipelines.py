"""A user's own pipeline or middleware, before ours or among them."""

import pytest
from support.media import picture
from support.projects import Project

CHANGES = {
    "in place": 'item["url"] = item["url"].rstrip("/"); return item',
    "a copy": 'return {**item, "url": item["url"].rstrip("/")}',
    "a deep copy": 'return copy.deepcopy(item) | {"url": item["url"].rstrip("/")}',
    "through JSON": 'return json.loads(json.dumps(item)) | {"url": item["url"].rstrip("/")}',
    "every other field": 'return item | dict.fromkeys(item.keys() - {"text"}, 5) | {"url": item["url"].rstrip("/")}',
}


@pytest.fixture
def page(site):
    site.update({"/": "<title>Herbs</title><p>Marjoram</p><img src=a.png alt=Leaf>", "/a.png": picture()})


@pytest.mark.parametrize("order", [50, 250])
@pytest.mark.parametrize("change", CHANGES)
def test_a_pipeline_may_change_any_field(site, crawls, page, change, order):
    parts = f"import copy, json\nclass Tidy:\n    def process_item(self, item): {CHANGES[change]}"
    (project := Project(crawls, f'ITEM_PIPELINES = {{"host.parts.Tidy": {order}}}', parts=parts)).crawl(site())
    assert crawls.outcomes(site) == {"/": "stored", "/a.png": "stored"} and crawls.found(site, "marjoram")[0] == "/"
    assert project.items[0]["url"] == site.origin and project.items[0]["vault_path"]
    assert crawls.collection.path(site()).read_text().startswith("<title>Herbs") and not list(
        crawls.collection.verify()
    )


def test_changed_text_is_what_search_finds(site, crawls, page):
    parts = 'class Add:\n    def process_item(self, item): return {**item, "text": ["Oregano", item.get("text")]}'
    Project(crawls, 'ITEM_PIPELINES = {"host.parts.Add": 50}', parts=parts).crawl(site(), download=False)
    assert "/" in crawls.found(site, "oregano marjoram")


@pytest.mark.parametrize(
    "copy", ["{**item, 'seen': True}", "Loose(url=item['url'], sightings=item.get('sightings'), seen=True)"]
)
def test_a_spider_middleware_may_copy_an_item(site, crawls, page, copy):
    parts = f"""
        import scrapy
        from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

        class Loose(scrapy.Item):
            url, sightings, seen, sha256 = (scrapy.Field() for _ in range(4))

        class Copy(BaseSpiderMiddleware):
            def get_processed_item(self, item, response):
                return {copy}
    """
    (project := Project(crawls, 'SPIDER_MIDDLEWARES = {"host.parts.Copy": 50}', parts=parts)).crawl(site())
    assert crawls.found(site, "leaf", type="image") == ["/a.png"] and all(
        item["seen"] and item["sha256"] for item in project.items
    )


def test_a_spider_middleware_that_raises_fails_the_page(site, crawls, page):
    parts = """
        from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

        class Broken(BaseSpiderMiddleware):
            def get_processed_item(self, item, response):
                raise KeyError("price")
    """
    Project(crawls, 'SPIDER_MIDDLEWARES = {"host.parts.Broken": 50}', parts=parts).start(site()).wait()
    assert crawls.outcomes(site) == {"/": "failed error", "/a.png": "failed error"}


def test_an_item_that_is_dropped_after_the_vault_is_not_counted_as_stored(site, crawls, page):
    parts = "from scrapy.exceptions import DropItem\nclass Drop:\n    def process_item(self, item): raise DropItem(1)"
    Project(crawls, 'ITEM_PIPELINES = {"host.parts.Drop": 250}', parts=parts).crawl(site())
    assert set(crawls.outcomes(site).values()) == {"skipped dropped"} and not list(crawls.collection.verify())


def test_the_body_that_a_downloader_middleware_gives_is_the_one_that_is_kept(site, crawls, page):
    parts = """
        class Swap:
            def process_response(self, request, response):
                return response.replace(body=response.body.replace(b"Marjoram", b"Savory"))
    """
    Project(crawls, 'DOWNLOADER_MIDDLEWARES = {"host.parts.Swap": 543}', parts=parts).crawl(site())
    assert crawls.found(site, "savory", type="page") == ["/"] and "Savory" in crawls.collection.path(site()).read_text()
