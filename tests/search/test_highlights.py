"""Where a query's words stand in a text."""

import pytest

from pigcrawl.search.query.parser import parse
from pigcrawl.search.results.highlights import spans


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("cat", "Cats, a category and a bobcat", ["Cats"]),
        ("city hope", "Hoping for cities", ["Hoping", "cities"]),
        ("grey heron", "A grey heron is grey", ["grey heron", "grey"]),
        ('"grey heron"', "A grey-heron is grey", ["grey-heron"]),
        ("organi*", "An organization", ["organization"]),
        ("strasse cafe", "ﬁ Straße, cafe\u0301s: café!", ["Straße", "cafe\u0301s", "café"]),
        ("東京", "🐷これは東京です", ["東京"]),
        ("heron NOT egret", "heron, egret", ["heron"]),
    ],
)
def test_words_are_marked_as_they_are_written(query, text, marked):
    assert [text[start:end] for start, end in spans(text, parse(query).wanted(), "en")] == marked


def test_in_code_the_parts_of_a_name_are_marked():
    assert spans("FileLock block lock_it", parse("lock").wanted(), "en", in_names=True) == [(4, 8), (15, 19)]
