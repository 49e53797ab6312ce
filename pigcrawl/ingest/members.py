"""Telling a member's cookies from those that a site gives any visitor.

All that was asked for with cookies is stored as signed in. When the import ends, that mark is taken off what shares no
cookie with a page that offers to sign out. So an import that is cut short errs on the safe side.
"""

from collections import defaultdict

from sqlalchemy import exists, update

from pigcrawl.ingest.answers import Answer
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.models import captures, chunks


class Members:
    def __init__(self) -> None:
        self._asked_with: dict[frozenset[str], set[str]] = defaultdict(set)
        self._cookies: set[str] = set()
        self._surely: set[str] = set()

    def note(self, answer: Answer, url: str, *, offers_to_sign_out: bool = False) -> None:
        if answer.signed_in:
            self._surely.add(url)
        elif answer.cookies:
            self._asked_with[answer.cookies].add(url)
        if offers_to_sign_out:
            self._cookies |= answer.cookies

    def clear_visitors(self, catalog: Catalog, job_id: int) -> None:
        private, public = set(self._surely), set[str]()
        for cookies, urls in self._asked_with.items():
            (public if cookies.isdisjoint(self._cookies) else private).update(urls)
        other = captures.alias()
        is_known_as_private = exists().where(
            other.c.url == captures.c.url, other.c.made_by != job_id, other.c.signed_in
        )
        clearing = update(captures).where(captures.c.made_by == job_id, ~is_known_as_private).values(signed_in=False)
        with catalog.writing() as connection:
            for some in chunks(list(public - private)):
                connection.execute(clearing.where(captures.c.url.in_(some)))
