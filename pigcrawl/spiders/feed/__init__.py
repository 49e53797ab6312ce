"""The `feed` spider."""

from pigcrawl.items import MEDIA, Type
from pigcrawl.params import FeedArguments
from pigcrawl.spiders.base import SiteWalker
from pigcrawl.spiders.feed.policy import FeedPolicy, FeedSources, NewFeedItems


class FeedSpider(SiteWalker):
    """Keep the new and updated entries of a site's feeds and sitemaps, with their media and enclosures."""

    name = "feed"
    keeps = frozenset({Type.PAGE, Type.FILE, *MEDIA})
    argument_model = FeedArguments
    policy_class, sources_class, feed_items_class = FeedPolicy, FeedSources, NewFeedItems
