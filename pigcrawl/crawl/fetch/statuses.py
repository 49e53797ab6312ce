"""Turning an error status or a downloader's exception into a Refusal."""

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import headers
from pigcrawl.extract.walls import signs
from pigcrawl.items import Outcome, Wall

_OF_BOT_CHECKS = (202, 401, 403, 405, 429, 503)


def refusal_for(response: Response) -> Refusal:
    """For a response that is neither a success nor a redirect."""
    status = response.status
    wait = headers.retry_after(response.headers) if status in (403, 429) or status >= 500 else None
    names = (name.decode("latin-1") for name in response.headers)
    if status in _OF_BOT_CHECKS and not wait and signs.is_bot_check(names, response.body):
        return Refusal(Outcome.FAILED, Wall.CHALLENGE)
    return Refusal(Outcome.FAILED, f"http_{status}", wait)


def as_refusal(error: BaseException | None) -> Refusal:
    """For the exception that a request's errback was given."""
    if isinstance(error, Refusal):
        return error
    # Someone else's downloader middleware raised it.
    return Refusal(Outcome.SKIPPED, "dropped") if isinstance(error, IgnoreRequest) else Refusal(Outcome.FAILED, "error")
