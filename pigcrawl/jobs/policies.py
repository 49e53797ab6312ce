"""A mode's policy outside its crawl, for saving a job that will run later."""

from importlib import import_module
from typing import cast

from pigcrawl.crawl.policy import Policy
from pigcrawl.params import Arguments


def policy_of(mode: str, arguments: Arguments) -> Policy:
    """The spider's module is loaded only now, since it needs Scrapy and the web interface otherwise does not."""
    spider = getattr(import_module(f"pigcrawl.spiders.{mode}"), f"{mode.title()}Spider")
    return cast(Policy, spider.policy_class(arguments, spider.keeps, lambda url: True))
