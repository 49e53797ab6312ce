"""What holds for any query."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.crawls import Crawls
from support.server import Site, anchors

from pigcrawl.search.query import MAX_TERMS, parse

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
def collection(tmp_path_factory):
    crawls = Crawls(tmp_path_factory.mktemp("trees"))
    with Site() as site:
        site.update({f"/{n}": " ".join(["tree", *(w for bit, w in enumerate(WORDS) if n >> bit & 1)]) for n in PAGES})
        site["/"] = anchors(*PAGES)
        crawls.run("text", site())
    yield crawls.collection
    crawls.close()


@often
@given(anything)
def test_any_string_is_a_query(collection, text):
    assert len(parse(text).terms()) <= MAX_TERMS
    found = [result.url for result in collection.search(text)]
    assert len(found) == len(set(found))


@often
@given(expressions)
def test_operators_mean_what_they_do_for_sets(collection, expression):
    query, pages = expression
    assert {int(result.url.rpartition("/")[2]) for result in collection.search(query)} == pages


@often
@given(st.lists(st.sampled_from(WORDS), min_size=1), st.sampled_from(['"', "(", ")"]))
def test_what_does_not_parse_is_plain_words(some, stray):
    assert parse(f"{stray} {' '.join(some)}") == parse(" ".join(some).upper())
