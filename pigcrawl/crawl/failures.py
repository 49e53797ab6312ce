"""The reasons for which a URL is not kept, and what they mean."""

from pigcrawl.items import Outcome, Wall

_TEMPORARY = frozenset({"dns", "connection", "timeout", "cut_off", "damaged", "http_408", "http_429"})
#: The host asks for fewer requests.
BUSY = frozenset({"http_429", "http_503"})
#: The trouble lies with the host, and not with one URL.
OF_THE_HOST = BUSY | {"http_502", "http_504", "dns", "connection", "timeout"}
#: What a visitor who is not signed in gets in place of a member's page.
DENIED = frozenset({"http_401", "http_403", "sign_in_required"})
#: Nothing responded, so a bare domain may be tried on http.
NO_RESPONSE = frozenset({"connection", "timeout", "tls"})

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


class Refusal(Exception):
    """The exception that ends a request without an item. It has the `outcome` and the `reason` for the report."""

    def __init__(self, outcome: Outcome, reason: str | None = None, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.outcome, self.reason, self.retry_after = outcome, reason, retry_after


def is_temporary(refusal: Refusal) -> bool:
    """Whether the request is worth another try in a moment."""
    return refusal.reason in _TEMPORARY or (refusal.reason or "").startswith("http_5") or bool(refusal.retry_after)


def explain(reason: str, host: str) -> str:
    """A reason in words, for the summary."""
    if reason.startswith("http_") and reason not in _EXPLANATIONS:
        return f"the server answered {reason.removeprefix('http_')}"
    return _EXPLANATIONS.get(reason, reason.replace("_", " ")).format(host=host)
