"""A plain spider that keeps a site's images with Scrapy's ImagesPipeline."""

from scrapy import Spider


class PicturesSpider(Spider):
    name = "pictures"
    allowed_domains = ("127.0.0.1",)
    custom_settings = {"ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1}, "IMAGES_STORE": "."}  # noqa: RUF012

    def __init__(self, url, **arguments):
        super().__init__(start_urls=[url], **arguments)

    def parse(self, response):
        yield {"image_urls": [response.urljoin(source) for source in response.css("img::attr(src)").getall()]}
        yield from response.follow_all(css="a")
