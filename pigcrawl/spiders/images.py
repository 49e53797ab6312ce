"""The `images` spider."""

from pigcrawl.items import Type
from pigcrawl.spiders.base import SiteWalker


class ImagesSpider(SiteWalker):
    """Keep the pages and every image, with the words around it."""

    name = "images"
    keeps = frozenset({Type.PAGE, Type.IMAGE})
