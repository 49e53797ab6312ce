"""The fields of the items that spiders yield, and the types and outcomes that every layer uses."""

from enum import StrEnum
from typing import Any, Required, TypedDict


class Type(StrEnum):
    """The type of an item, and of a search result."""

    PAGE = "page"
    IMAGE = "image"
    VIDEO = "video"
    AUDIO = "audio"
    FILE = "file"
    CODE = "code"
    FEED = "feed"
    ASSET = "asset"
    PRODUCT = "product"


MEDIA = frozenset({Type.IMAGE, Type.VIDEO, Type.AUDIO})


class Outcome(StrEnum):
    """What became of a URL in a job. docs/crawling.md explains each."""

    STORED = "stored"
    UNCHANGED = "unchanged"
    REDIRECTED = "redirected"
    LISTED = "listed"
    SKIPPED = "skipped"
    FAILED = "failed"
    PENDING = "pending"


WITH_BYTES = frozenset({Outcome.STORED, Outcome.UNCHANGED})
KEPT = WITH_BYTES | {Outcome.LISTED}
#: Why a page that does not match a topic was skipped.
NOT_RELEVANT = "not_relevant"
#: Why a page failed that says "not found" with the status 200.
SOFT_404 = "soft_404"
#: Why a URL was skipped for what it is: see docs/roles.md.
TRAP, MACHINERY, RED_LINK, HISTORY = "trap", "machinery", "red_link", "history"


class PageRole(StrEnum):
    """What a page is to its site. docs/roles.md explains each."""

    CONTENT = "content"
    INDEX = "index"
    REVISION = "revision"
    DUPLICATE = "duplicate"
    MACHINERY = "machinery"


class Wall(StrEnum):
    """A kind of response that came in a page's place. It is the reason for which the page failed."""

    CHALLENGE = "challenge"
    CONSENT = "consent"
    PARKED = "parked"
    PLACEHOLDER = "placeholder"


WALLS = frozenset[str](Wall)
#: The reasons which say that a URL is not on its site, or a file not in its repository.
GONE = ("http_404", "http_410", "soft_404", "deleted")


class Context(TypedDict, total=False):
    """The words around a file on one page. What a page lacks is left out."""

    alt: str
    title: str
    link_text: str
    link_title: str
    caption: str
    heading: str
    nearby: str
    file_name: str
    detail_url: str


class Sighting(TypedDict):
    """One place where a page shows, or links to, the file at `url`."""

    url: str
    context: Context


class FeedEntry(TypedDict):
    """What a feed or a sitemap says about the page or the file at `url`. What it does not say is empty."""

    url: str
    feed: str
    #: A digest that changes when the entry is updated.
    version: str
    title: str
    author: str
    published: str
    updated: str


class Facts(TypedDict, total=False):
    """What a job knows about a URL before it is kept."""

    entries: list[FeedEntry]
    #: For a repository, the commit that the job takes.
    commit: str
    #: The target of a page that only redirects, as with a meta refresh.
    leads_to: str
    #: The other URL that a page names as its canonical one.
    canonical: str
    #: For a URL that is fetched to test a cut pattern: its name, and how many links further the test may go.
    sample: tuple[str, int]
    #: It is a piece of HTML that a script asked for, and is kept as an asset unless a link leads to it.
    is_fragment: bool
    #: Why a kept page may lack something: any `Shortfall`, and the name of each behaviour that met its limit.
    shortfalls: list[str]


class Shortfall(StrEnum):
    """A reason why a page was kept without all that its scripts would show."""

    #: It has scripts and the crawl had no browser, or it needs one and the crawl was told to use none.
    NO_BROWSER = "no_browser"
    #: It hung or crashed in the browser.
    RENDER_FAILED = "render_failed"
    #: A request for its data failed, and may work another time.
    DATA_FAILED = "data_failed"
    #: It asks for its data by POST, which is not sent while signed in unless `render=always`.
    POST_NOT_SENT = "post_not_sent"
    #: It made a POST that may act for the user, which is never sent.
    POST_REFUSED = "post_refused"
    #: It showed nothing in the browser either, or only that it was loading.
    STAYED_EMPTY = "stayed_empty"
    #: It made more requests than one visit serves.
    TOO_MANY_REQUESTS = "too_many_requests"


#: This stands between the pages of a document's text.
PAGE_BREAK = "\f"


class TextProblem(StrEnum):
    """Why a document has no text, or only a part of it."""

    ENCRYPTED = "encrypted"
    DAMAGED = "damaged"
    NEEDS_OCR = "needs_ocr"
    TOO_LARGE = "too_large"
    TOO_SLOW = "too_slow_to_parse"


class Outline(TypedDict):
    """The numbers of the lines of a page's text that are headings or boilerplate, and its links within the site."""

    headings: list[int]
    boilerplate: list[int]
    #: The path and the words of each.
    links: list[list[str]]


class PostedRequest(TypedDict):
    """The body of a POST, in base64. Its response's URL is `identity.within` the real URL and the body."""

    content_type: str
    body: str


class RepositoryOrigin(TypedDict):
    """Where in a repository a file is from."""

    repository: str
    vcs: str
    commit: str
    path: str


def announced(facts: Facts | None) -> dict[str, str]:
    """The fields that an item gets from the feed entries that list it. A feed's values win over a sitemap's."""
    found: dict[str, str] = {}
    for entry in sorted((facts or {}).get("entries", []), key=lambda entry: bool(entry["title"] or entry["published"])):
        said = {name: entry[name] for name in ("feed", "author", "published", "updated")}
        found |= {name: value for name, value in said.items() if value}
    return found


class Item(TypedDict, total=False):
    """The fields of a page or a file. The body is not among them: see `crawl/item.py`."""

    url: Required[str]
    type: Required[str]
    status: int
    mime: str
    size: int
    referrer: str
    keywords: list[str]
    # Pages, documents and plain text files.
    title: str
    description: str
    language: str
    text: str
    main_text: str
    markdown: str
    sightings: list[Sighting]
    #: Present if the text is that of the page as a browser rendered it.
    rendered: bool
    #: For a document, a `TextProblem`.
    text_problem: str
    # Other files.
    width: int
    height: int
    context: Context
    # The entries of a feed, and their media. A document may name its own author.
    feed: str
    author: str
    published: str
    updated: str
    # The files of a repository.
    repository: str
    vcs: str
    commit: str
    path: str
    # A topic's results: the words of the page that matched, where they are, and a passage with them.
    matched: list[str]
    matched_in: list[str]
    snippet: str
    # A sweep's pages. With an add-on or `keep_html=false`, `record` has what was extracted.
    domain: str
    identifier: str
    level: int
    record: dict[str, Any]
    # A shop's pages, and its products. `sources` says where each field is from.
    page_type: str
    name: str
    price: str
    former_price: str
    currency: str
    sku: str
    gtin: str
    brand: str
    category: str
    variants: list[dict[str, str]]
    availability: str
    images: list[str]
    canonical: str
    sources: dict[str, str]
    # Added by the pipelines.
    sha256: str
    md5: str
    duplicate: bool
    vault_path: str


OF_THE_PIPELINES = ("sha256", "md5", "duplicate", "vault_path")
