"""The `media` spider."""

from typing import Any

from pigcrawl.items import Type
from pigcrawl.params import MediaArguments
from pigcrawl.spiders.base import SiteWalker


class MediaSpider(SiteWalker):
    """Keep the pages, and the images, video and audio that `types` names."""

    name = "media"
    argument_model = MediaArguments
    arguments: MediaArguments

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self.keeps = frozenset({Type.PAGE, *map(Type, self.arguments.types)})
