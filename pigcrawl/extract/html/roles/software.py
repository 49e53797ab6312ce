"""The form in which we write down what is known about a wiki, forum, blog, forge or shop."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from pigcrawl.extract.references import Hint

#: As a rule's hint: the URL is content, whatever a later rule says.
CONTENT = 0
MACHINERY, RED_LINK, INDEX, REVISION, OWN = Hint.MACHINERY, Hint.RED_LINK, Hint.INDEX, Hint.REVISION, Hint.OWN
#: A revision or a list of which there are only so many, and which belongs with the page that links to it.
OWN_REVISION, OWN_INDEX = REVISION | OWN, INDEX | OWN
#: A file or a folder at some commit. It is skipped unless a `Place` calls it a revision, and it is history either way.
AT_COMMIT = MACHINERY | REVISION

_VARIABLE = re.compile(r"\{([a-z]+)\}")


@dataclass(frozen=True)
class Variable:
    """A part of a site's URLs that differs between installations, such as the folder of a repository."""

    #: The links that show it. The first selector that finds one counts.
    selectors: tuple[str, ...]
    #: A regular expression for the link's path and query. Each of its named groups becomes a variable.
    pattern: str


@dataclass(frozen=True)
class Place:
    """A rule that holds on some pages only: a file at a commit is worth keeping if that commit's page links to it."""

    hint: int
    #: Regular expressions, as in `Software.rules`, for the page's URL and for the link's.
    on: str
    to: str
    selector: str = "a[href]"


@dataclass(frozen=True)
class Software:
    """A web application: how to recognise its pages, and what their links are."""

    name: str
    #: A regular expression for a page's signs, in lower case, a line each: `generator=…`, `html=…` and `body=…` with
    #: the attributes of those elements, and `asset=…` with the URL of each script, stylesheet and icon.
    sign: str
    #: Pairs of `Hint` bits and a regular expression for a link's path and query, with escapes decoded. The first that
    #: matches counts. `{name}` stands for a variable, and a rule is left out if its variable is not found.
    rules: tuple[tuple[int, str], ...] = ()
    #: Pairs of `Hint` bits and a CSS selector, for links that only their place tells apart. They win over `rules`.
    links: tuple[tuple[int, str], ...] = ()
    #: They win over `rules` too, and the first that matches counts.
    places: tuple[Place, ...] = ()
    variables: tuple[Variable, ...] = ()
    #: A regular expression for the URLs of embedded files that only count visits or start the software's chores.
    beacons: str = ""
    #: A CSS selector that matches only on an index page.
    index_page: str = ""
    #: The same for a page that only serves other pages, such as a template or the description of an upload.
    side_page: str = ""
    #: The paths of lists of all pages or uploads, which nothing may link to. They may have variables.
    lists: tuple[str, ...] = ()
    #: A CSS selector for a `<select>` on the first of those lists, whose every option gives another list.
    choices: str = ""
    #: A CSS selector for a form that only leads to the rest of a list, where other software has a link.
    next_button: str = ""
    #: A CSS selector for links to old revisions, and a regular expression for a part of their URL that makes twins.
    #: They are also offered without it.
    twins: tuple[str, str] | None = None

    def hint_for(self, local_url: str, variables: Mapping[str, str]) -> int | None:
        """The hint of the first rule that matches a URL's path and query; None if none does."""
        rules = _compiled(self.rules, tuple(variables.items()))
        return next((hint for hint, pattern in rules if pattern.search(local_url)), None)

    def places_on(self, local_url: str, variables: Mapping[str, str]) -> Iterator[tuple[Place, re.Pattern[str]]]:
        """The places that hold on the page at this path and query, each with its pattern for links."""
        values = tuple(variables.items())
        for place in self.places:
            on, to = _pattern(place.on, values), _pattern(place.to, values)
            if on and to and on.search(local_url):
                yield place, to


def filled(template: str, variables: Mapping[str, str]) -> str | None:
    """The template with the values of its variables; None if one has no value."""
    if not variables.keys() >= set(_VARIABLE.findall(template)):
        return None
    return _VARIABLE.sub(lambda name: variables[name[1]], template)


@lru_cache(256)
def _compiled(
    rules: tuple[tuple[int, str], ...], variables: tuple[tuple[str, str], ...]
) -> list[tuple[int, re.Pattern[str]]]:
    return [(hint, pattern) for hint, rule in rules if (pattern := _pattern(rule, variables))]


@lru_cache(1024)
def _pattern(template: str, variables: tuple[tuple[str, str], ...]) -> re.Pattern[str] | None:
    pattern = filled(template, {name: re.escape(value) for name, value in variables})
    return None if pattern is None else re.compile(pattern)
