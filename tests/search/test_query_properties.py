"""What holds for any query."""

import random
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.crawls import Crawls
from support.media import picture
from support.server import Site, anchors

from pigcrawl.api.archives import Archive
from pigcrawl.search.matching import ordering
from pigcrawl.search.query.parser import MAX_TERMS, parse
from pigcrawl.search.ranking.rankers import RANKERS

often = settings(max_examples=300, deadline=None, derandomize=True, database=None)

WORDS = ["ash", "beech", "cedar"]
#: Page n has the words whose bit is set in n.
PAGES = frozenset(range(8))
PIECES = [*WORDS, *"()\"*?:-^' 鳥é\0", " AND ", " OR ", " NOT ", "title:", "site:", "type:", "page", "NEAR"]
anything = st.lists(st.sampled_from(PIECES), max_size=20).map("".join) | st.text()

# Each is a query, and the pages that it means.
words = st.sampled_from([(word, {n for n in PAGES if n >> bit & 1}) for bit, word in enumerate(WORDS)])
expressions = st.recursive(
    words,
    lambda inner: st.one_of(
        st.builds(lambda a, b: (f"({a[0]} AND {b[0]})", a[1] & b[1]), inner, inner),
        st.builds(lambda a, b: (f"({a[0]} OR {b[0]})", a[1] | b[1]), inner, inner),
        st.builds(lambda a, b: (f"({a[0]} AND NOT {b[0]})", a[1] - b[1]), inner, inner),
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def collection(shared):
    crawls, site = shared
    site.update({f"/{n}": " ".join(["tree", *(w for bit, w in enumerate(WORDS) if n >> bit & 1)]) for n in PAGES})
    site["/"] = anchors(*PAGES)
    crawls.run("text", site())
    return crawls.collection


@often
@given(anything, st.sampled_from(list(RANKERS)))
def test_any_string_is_a_query_whose_scores_are_explained(collection, text, ranker):
    assert len(parse(text).terms()) <= MAX_TERMS
    found = collection.search(text, ranker=ranker, explain=True)
    assert len(found) == len({result.url for result in found})
    for result in found:
        assert sum(part.contribution for part in result.explanation) == pytest.approx(result.score)


@often
@given(expressions)
def test_operators_mean_what_they_do_for_sets(collection, expression):
    query, pages = expression
    assert {int(result.url.rpartition("/")[2]) for result in collection.search(query)} == pages


@often
@given(st.lists(st.sampled_from(WORDS), min_size=1), st.sampled_from(['"', "(", ")"]))
def test_what_does_not_parse_is_plain_words(some, stray):
    assert parse(f"{stray} {' '.join(some)}") == parse(" ".join(some).upper())


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Words spread over texts in two languages, titles, keywords, pictures and the pages that those link to."""
    crawls, chance = Crawls(tmp_path_factory.mktemp("mixed")), random.Random(1)

    def some():
        return " ".join(chance.choices([*WORDS, "elm", "the", "los"], k=chance.randint(1, 5)))

    with Site() as site:
        for n in range(40):
            site[f"/{n}.png"] = picture(str(n), (70, 70) if n % 5 else (9, 9))
            shown = f"<a href=/{n // 2}><img src=/{n}.png alt='{some()}'></a>"
            site[f"/{n}"] = f"<html lang={'en' if n % 4 else 'es'}><title>{some()}</title><p>{some()}<p>{shown}"
        for keyword, numbers in (("ash", range(10)), ("oak", range(10, 40))):
            crawls.run("images", " ".join(site(f"/{n}") for n in numbers), keywords=keyword, depth=0)
    yield crawls.collection
    crawls.close()


PARTS = [*WORDS, "oak", "the", "los", "ce*", "OR", "title:ash", "type:image", "-elm", '"ash beech"', '"ash ce*"', "?lm"]
queries = st.lists(st.sampled_from(PARTS), max_size=4).map(" ".join)


@often
@given(queries, st.integers(1, 30), st.sampled_from(list(RANKERS)))
def test_a_search_that_scores_only_candidates_gives_enough_right_results(mixed, query, limit, ranker):
    everything = {each.url: each.score for each in mixed.search(query, ranker=ranker, limit=999)}
    with patch.multiple(ordering, _MOST_SCORED=0, _CANDIDATES_FOR_EACH=0, _LEAST_DEPTH=4):
        found = mixed.search(query, ranker=ranker, limit=limit, total=True, count_up_to=3)
    assert len(found) == min(limit, len(everything)) and found.total <= len(everything)
    assert {each.url: each.score for each in found} == pytest.approx({each.url: everything[each.url] for each in found})


@pytest.fixture(scope="module")
def archive(mixed):
    with Archive(mixed.export("archive", mixed.home.root / "mixed.run").path) as opened:
        yield opened


@settings(often, max_examples=100)
@given(queries.filter(bool), st.sampled_from([0, 2000]))
def test_both_engines_find_the_same_pages(mixed, archive, query, most_scored):
    # An archive has no job's keywords.
    query = query.replace("oak", "elm").replace("ash", "cedar")
    with patch.multiple(ordering, _MOST_SCORED=most_scored, _CANDIDATES_FOR_EACH=0, _LEAST_DEPTH=4):
        ours, theirs = (each.search(query, limit=99, type="page") for each in (mixed, archive))
    assert {each.url for each in ours} == {each.url for each in theirs}
