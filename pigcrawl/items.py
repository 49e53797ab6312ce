"""What spiders yield, and the words that every layer uses for it."""

from enum import StrEnum
from typing import Required, TypedDict


class Type(StrEnum):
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
    STORED = "stored"
    UNCHANGED = "unchanged"
    REDIRECTED = "redirected"
    LISTED = "listed"
    SKIPPED = "skipped"
    FAILED = "failed"
    PENDING = "pending"


KEPT = frozenset({Outcome.STORED, Outcome.UNCHANGED, Outcome.LISTED})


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


class Item(TypedDict, total=False):
    """A page or a file. Its bytes stay with the recorder, so an exported item never holds them."""

    url: Required[str]
    type: Required[str]
    status: int
    mime: str
    size: int
    referrer: str
    keywords: list[str]
    # Pages, and plain text files.
    title: str
    description: str
    language: str
    text: str
    main_text: str
    markdown: str
    sightings: list[Sighting]
    # Other files.
    width: int
    height: int
    context: Context
    # Added by the pipelines.
    sha256: str
    md5: str
    duplicate: bool
    path: str
