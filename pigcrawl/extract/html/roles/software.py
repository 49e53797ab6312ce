"""The form in which we write down what is known about a wiki, forum, blog, forge or shop."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

#: As a rule's hint: the URL is content, whatever a later rule says.
CONTENT = 0

_VARIABLE = re.compile(r"\{([a-z]+)\}")


@dataclass(frozen=True)
class Variable:
    """A part of a site's URLs that differs between installations, such as the folder of a repository."""

    #: The links that show it. The first selector that finds one counts.
    selectors: tuple[str, ...]
    #: A regular expression for the link's path and query. Each of its named groups becomes a variable.
    pattern: str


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
    variables: tuple[Variable, ...] = ()
    #: A regular expression for the URLs of embedded files that only count visits or start the software's chores.
    beacons: str = ""
    #: A CSS selector that matches only on an index page.
    index_page: str = ""
    #: The path of a list of all pages, which nothing may link to. It may have variables.
    all_pages: str = ""
    #: A CSS selector for a `<select>` on such a list, whose every option gives another list.
    choices: str = ""

    def hint_for(self, local_url: str, variables: Mapping[str, str]) -> int | None:
        """The hint of the first rule that matches a URL's path and query; None if none does."""
        rules = _compiled(self.rules, tuple(variables.items()))
        return next((hint for hint, pattern in rules if pattern.search(local_url)), None)


def filled(template: str, variables: Mapping[str, str]) -> str | None:
    """The template with the values of its variables; None if one has no value."""
    if not variables.keys() >= set(_VARIABLE.findall(template)):
        return None
    return _VARIABLE.sub(lambda name: variables[name[1]], template)


@lru_cache(256)
def _compiled(
    rules: tuple[tuple[int, str], ...], variables: tuple[tuple[str, str], ...]
) -> list[tuple[int, re.Pattern[str]]]:
    escaped = {name: re.escape(value) for name, value in variables}
    return [(hint, re.compile(pattern)) for hint, rule in rules if (pattern := filled(rule, escaped)) is not None]
