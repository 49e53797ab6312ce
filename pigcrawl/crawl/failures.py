"""Why a request came to nothing."""

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.policy import Refusal
from pigcrawl.extract.walls import signs
from pigcrawl.items import Outcome, Wall

_PASSING = frozenset({"dns", "connection", "timeout", "cut_off", "damaged", "http_408", "http_429"})
#: The host asks for fewer requests.
BUSY = frozenset({"http_429", "http_503"})
#: The trouble is the host's, and not one address's.
OF_THE_HOST = BUSY | {"http_502", "http_504", "dns", "connection", "timeout"}
#: What a stranger gets in place of a member's page.
DENIED = frozenset({"http_401", "http_403", "sign_in_required"})
#: Nothing answered there, so a bare domain may be tried on http.
NO_ANSWER = frozenset({"connection", "timeout", "tls"})

_OF_BOT_CHECKS = (202, 401, 403, 405, 429, 503)

_EXPLANATIONS = {
    Wall.CHALLENGE: "a bot check or a firewall's notice came in its place",
    Wall.CONSENT: "a form that asks for consent came in its place",
    Wall.PARKED: "its domain is parked",
    Wall.PLACEHOLDER: "an error or a notice came in its place",
    "dns": "its name was not found",
    "connection": "nothing answered",
    "timeout": "it did not answer in time",
    "too_slow": "it came too slowly ever to end; a longer timeout waits longer",
    "proxy": "the proxy refused to connect to it; check the proxy's password",
    "http_407": "the proxy asks for a password",
    "tls": "no secure connection could be made",
    "certificate": "its certificate is not valid; insecure_hosts={host} accepts it",
    "sign_in_required": "it asks to sign in, although the cookies were sent",
    "private_address": "it leads to a private address; allow_private=true lets a listed name do that",
    "robots": "its robots.txt forbids it",
    "robots_unreachable": "its robots.txt gave a server error, which forbids the site until it is mended",
    "host_given_up": "its server kept failing, or asked for a long wait",
    "too_large": "it is too large",
    "type_not_kept": "it is a kind of file that this spider does not keep",
}


class Interrupted(Exception):
    """The crawl is stopping, and the address stays pending."""


def as_refusal(error: BaseException | None) -> Refusal:
    """What a request's errback was given, as an outcome."""
    if isinstance(error, Refusal):
        return error
    # Someone else's downloader middleware raised it.
    return Refusal(Outcome.SKIPPED, "dropped") if isinstance(error, IgnoreRequest) else Refusal(Outcome.FAILED, "error")


def of_status(response: Response) -> Refusal:
    status = response.status
    wait = headers.retry_after(response.headers) if status in (403, 429) or status >= 500 else None
    names = (name.decode("latin-1") for name in response.headers)
    if status in _OF_BOT_CHECKS and not wait and signs.is_bot_check(names, response.body):
        return Refusal(Outcome.FAILED, Wall.CHALLENGE)
    return Refusal(Outcome.FAILED, f"http_{status}", wait)


def may_pass(refusal: Refusal) -> bool:
    """Whether it is worth another try in a moment."""
    return refusal.reason in _PASSING or (refusal.reason or "").startswith("http_5") or bool(refusal.retry_after)


def explain(reason: str, host: str) -> str:
    if reason.startswith("http_") and reason not in _EXPLANATIONS:
        return f"the server answered {reason.removeprefix('http_')}"
    return _EXPLANATIONS.get(reason, reason.replace("_", " ")).format(host=host)
