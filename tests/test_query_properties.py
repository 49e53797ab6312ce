"""What holds for any query."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.server import anchors

from pigcrawl.search.query import MAX_TERMS, parse
from pigcrawl.search.rankers import RANKERS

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
