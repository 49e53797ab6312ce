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


def test_a_spider_middleware_may_copy_an_item(site, crawls, page):
    parts = """
        from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

        class Copy(BaseSpiderMiddleware):
            def get_processed_item(self, item, response):
                return {**item, "seen": True}
    """
    (project := Project(crawls, 'SPIDER_MIDDLEWARES = {"host.parts.Copy": 50}', parts=parts)).crawl(site())
    assert crawls.found(site, "leaf", type="image") == ["/a.png"] and all(
        item["seen"] and item["sha256"] for item in project.items
    )
