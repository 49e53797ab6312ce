"""Choosing the pages of a large job to audit."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest

from pigcrawl.extract import urls
from pigcrawl.extract.urls.patterns import masked, patterns
from pigcrawl.store.catalog.catalog import CatalogRow

#: How many pages are audited, unless the job has fewer, or more templates. And the most, however many it has.
USUAL, MOST = 100, 500


def sample(pages: Iterable[tuple[CatalogRow, frozenset[str]]]) -> list[int]:
    """The capture ids of as many pages of each template. `pages` come with their scripts.

    A template is a site's top folder and query names, with a set of scripts and a role. A job always has one sample.
    """
    chosen, counts, dice = defaultdict[object, list[int]](list), Counter[object](), random.Random(0)
    for page, scripts in pages:
        folder, _, rest = urls.path(page.url)[1:].partition("/")
        place = urls.site(page.url), masked(folder) * bool(rest), patterns(page.url).exact.partition("?")[2]
        template = place, frozenset(map(masked, scripts)), page.role, bool(page.rendered)
        counts[template] += 1
        # Reservoir sampling, in which the first page keeps its place.
        if len(some := chosen[template]) < USUAL:
            some.insert(dice.randint(bool(some), len(some)), page.id)
        elif 0 < (position := dice.randrange(counts[template])) < USUAL:
            some[position] = page.id
    by_size = [chosen[template] for template, _ in counts.most_common()]
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_size)))
    return list(in_turn)[: min(MOST, max(USUAL, len(by_size)))]
