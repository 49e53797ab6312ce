"""What replay reads: stored responses, from a collection or from an archive."""

from collections.abc import Container, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

#: `Source.variants` gives at most so many.
MOST_VARIANTS = 2000


class Stored(NamedTuple):
    """One stored response: a file, or a redirect to `location`."""

    url: str
    #: When it was captured, in UTC.
    seen: datetime
    location: str | None = None
    #: The body's name in its source. Equal bodies have one name.
    file: str = ""
    size: int = 0
    content_type: str = ""
    #: The other headers that a script may need.
    headers: Sequence[Sequence[str]] = ()
    is_page: bool = False
    #: Whether the page's text is from a browser, because its scripts made a difference.
    is_rendered: bool = False
    #: For the response to a POST, the request's body.
    posted: bytes | None = None


class Source(Protocol):
    """The responses that were stored as of one job, one for each URL. The methods raise PigcrawlError."""

    #: The job's id; 0 for an archive.
    job: int

    def get(self, urls: Sequence[str]) -> list[Stored]:
        """The responses at any of these URLs."""

    def variants(self, bases: Sequence[str], word: str) -> list[Stored]:
        """The responses at these URLs with any query or fragment, or with none. Their URLs must contain `word`."""

    def used_by(self, site: str) -> Container[str]:
        """The URLs on other sites that this site's pages have used."""

    def read(self, stored: Stored, start: int, size: int) -> Iterator[bytes]: ...
