"""The `images` spider."""

from pigcrawl.crawl.walker import SiteWalker
from pigcrawl.items import Type


class ImagesSpider(SiteWalker):
    """Keep the pages and every picture, with the words around it."""

    name = "images"
    keeps = frozenset({Type.PAGE, Type.IMAGE})
