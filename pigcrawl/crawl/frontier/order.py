"""The order of a host's pages, so that a crawl that is stopped early has the site's current content."""

from pigcrawl.crawl.frontier.records import Records
from pigcrawl.extract import urls
from pigcrawl.extract.references import Hint, Role
from pigcrawl.extract.urls.patterns import parameters, patterns
from pigcrawl.store.catalog.crawls.addresses import Address

#: From this rank on, a URL may be a mere variant of another.
VARIANT = 3

_LONG_PATH, _MOST_PARAMETERS = 5, 3
# So many pages in a row count against their pattern.
_NOINDEX, _BARREN = 3, 10
_DOUBT = 8


def rank(address: Address, records: Records) -> int:
    """The lower goes first. URLs of one rank go in the order of their discovery."""
    url, marks = address.url, address.marks
    if address.roles & Role.SEED or marks & Hint.CANONICAL:
        return 0
    if marks & Hint.INDEX:
        return 1
    record = records.get(patterns(url).exact)
    doubts = (marks & Hint.NOFOLLOW, record.noindex >= _NOINDEX, record.barren >= _BARREN)
    shape = (urls.path(url).count("/") > _LONG_PATH) + 2 * min(parameters(url), _MOST_PARAMETERS)
    return 1 + shape + _DOUBT * (sum(map(bool, doubts)) + 2 * bool(marks & Hint.REVISION))
