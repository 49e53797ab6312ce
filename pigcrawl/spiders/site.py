"""The `site` spider."""

from pigcrawl.items import MEDIA, Type
from pigcrawl.params import SiteArguments
from pigcrawl.spiders.base import SiteWalker


class SiteSpider(SiteWalker):
    """Keep all that an offline copy needs: pages, media, styles, scripts, fonts and linked files."""

    name = "site"
    keeps = frozenset({Type.PAGE, Type.ASSET, Type.FILE, *MEDIA})
    argument_model = SiteArguments
