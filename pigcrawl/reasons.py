"""Why a URL was skipped or has failed, in words. The web interface and the reference both show this table."""

from http import HTTPStatus

from pigcrawl.items import Outcome

REASONS: dict[Outcome, dict[str, str]] = {
    Outcome.SKIPPED: {
        "out_of_scope": "it is outside the crawl's scope",
        "depth": "it is more links from a seed than the depth allows",
        "max_pages": "the job had reached its limit of pages",
        "not_included": "it does not match the pattern to include",
        "excluded": "it matches the pattern to exclude",
        "other_site": "it is on another site, and the job asks no other site for anything",
        "type_not_kept": "this spider does not keep files of that type",
        "not_relevant": "the page does not match the topic",
        "blocked_extension": "the sweep's rules block its extension",
        "negative_match": "it matches one of the sweep's negative rules",
        "no_keyword": "it has none of the sweep's keywords",
        "max_pages_per_domain": "the sweep had reached its limit of pages for the domain",
        "robots": "robots.txt forbids it",
        "trap": "its pattern was cut as a crawler trap",
        "machinery": "it only restates the site, as an edit form or a diff does",
        "red_link": "it is a wiki page that nobody has written",
        "history": "it is an old revision, and the job keeps none",
        "private_address": "it is on a private network that no seed is on",
        "too_large": "it is over the size limit",
        "url_too_long": "the URL is too long",
        "live_stream": "it is a radio or camera stream, which would never end",
        "absent": "it is a usual place for a feed or a sitemap, and this site has none there",
        "already_seen": "an earlier job fetched this entry of the feed",
        "link": "it is a symbolic link in a repository",
        "submodule": "it is a submodule of a repository",
        "unsafe_path": "its path in the repository is unsafe",
        "deleted": "it has been deleted from the repository",
        "unlinked": "it failed, and a retry found that the links to it have been corrected",
        "not_in_archive": "the imported file does not have it",
        "no_https": "the site did not respond over https, so it was tried over http",
        "dropped": "a component of another Scrapy project dropped the request or the item",
    },
    Outcome.FAILED: {
        "soft_404": "the page says that it was not found, although the server reported success",
        "empty": "a file that was stored earlier now has an empty body",
        "challenge": "a bot check came in the page's place",
        "consent": "a consent form came in the page's place",
        "parked": "the domain is parked",
        "placeholder": "an error or a notice came in the page's place",
        "sign_in_required": "the page asks for a sign-in",
        "damaged": "the stored file, or its record in an imported archive, is damaged",
        "dns": "the host name was not found",
        "connection": "the server could not be reached",
        "timeout": "the server did not respond in time",
        "tls": "no secure connection could be made",
        "certificate": "the server's certificate is not valid",
        "proxy": "the proxy refused to connect to the host",
        "too_slow": "the body arrived so slowly that it would never have ended",
        "host_given_up": "the host kept failing, or asked for a long wait",
        "cut_off": "the body was incomplete",
        "bad_response": "the response was malformed",
        "bad_address": "the URL is not valid",
        "bad_redirect": "it redirects to an invalid URL",
        "redirect_loop": "its redirects go round in a loop",
        "too_many_redirects": "it redirects too many times",
        "robots_unreachable": "robots.txt gave a server error, which forbids the whole site until it works again",
        "wrong_type": "a page or an error message came in place of an image or another file",
        "too_slow_to_parse": "the parser ran out of time",
        "unreadable": "the parser failed",
        "render_failed": "the page could not be rendered this time, although its last copy was",
        "no_browser": "the page needs a browser, and the job had none",
        "clone_failed": "the repository could not be cloned",
        "tool_missing": "the program for this kind of repository is not installed",
        "pipeline_error": "a pipeline raised an exception, which is in the log",
        "error": "code raised an exception, which is in the log",
    },
}


def explained(reason: str) -> str:
    if reason.startswith("http_"):
        status = reason.removeprefix("http_")
        phrase = next((f" ({each.phrase})" for each in HTTPStatus if str(each.value) == status), "")
        return f"the server responded with {status}{phrase}"
    return next((table[reason] for table in REASONS.values() if reason in table), reason.replace("_", " "))
