"""The lexical rankers, against their textbook formulas, and their explanations."""

import math
from collections import Counter

import pytest
from support.media import saved, scene
from support.server import anchors

from pigcrawl import PigcrawlError

RANKERS = ["bm25", "tfidf", "binary", "cosine"]
BOOSTS = (3, 2, 1)
#: Title, description and text, in words that are their own stems.
PAGES = {
    "/titled": ("heron", "", "reed mud reed"),
    "/described": ("marsh", "heron egret", "mud reed mud"),
    "/often": ("mud", "", "heron " * 5000 + "egret reed"),
    "/once": ("reed", "", "egret heron " + "mud " * 60),
    "/short": ("mud", "", "heron"),
    "/neither": ("reed", "marsh", "mud"),
}
FIELDS = {path: [field.split() for field in fields] for path, fields in PAGES.items()}


@pytest.fixture(scope="module")
def crawled(shared):
    crawls, site = shared
    site.update(
        {path: "<title>{}</title><meta name=description content='{}'>{}".format(*p) for path, p in PAGES.items()}
    )
    crawls.run("text", " ".join(map(site, PAGES)))
    return shared


def idf(word):
    having = sum(any(word in field for field in fields) for fields in FIELDS.values())
    return math.log(1 + (len(PAGES) - having + 0.5) / (having + 0.5))


def mean(lengths):
    lengths = list(filter(None, lengths))
    return sum(lengths) / len(lengths)


def expected(ranker, words, fields):
    weighted = Counter(word for field, boost in zip(fields, BOOSTS, strict=True) for word in field * boost)
    present = [word for word in words if weighted[word]]
    if ranker == "binary":
        return len(present)
    if ranker == "bm25":
        lengths = [len(f) / mean(len(each[n]) for each in FIELDS.values()) for n, f in enumerate(fields)]
        norms = [1 - b + b * length for b, length in zip((0.75, 0.75, 0.65), lengths, strict=True)]
        norms[1] = 1
        counts = {
            w: sum(b * f.count(w) / norm for b, f, norm in zip(BOOSTS, fields, norms, strict=True)) for w in words
        }
        return sum(idf(word) * counts[word] * 2.2 / (counts[word] + 1.2) for word in present)
    product = sum(idf(word) * (1 + math.log(weighted[word])) for word in present)
    if ranker == "tfidf":
        return product / math.sqrt(sum(map(len, fields)) / mean(sum(map(len, each)) for each in FIELDS.values()))
    return product / math.hypot(*map(idf, words)) / math.hypot(*(1 + math.log(count) for count in weighted.values()))


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("query", ["heron", "heron OR egret OR marsh"])
def test_scores_follow_the_formula(crawled, ranker, query):
    crawls, site = crawled
    results = crawls.collection.search(query, ranker=ranker)
    scores = {path: expected(ranker, query.split(" OR "), fields) for path, fields in FIELDS.items()}
    assert {row.url: row.score for row in results} == pytest.approx({site(p): s for p, s in scores.items() if s})


@pytest.mark.parametrize("ranker", RANKERS)
def test_the_command_explains_each_field_and_the_parts_add_up(crawled, ranker):
    crawls, site = crawled
    rows = {row["url"]: row for row in crawls.rows("search", "heron", "mud", "--ranker", ranker, "--explain")}
    assert len(rows) == len(PAGES)
    for row in rows.values():
        assert sum(part["contribution"] for part in row["explanation"]) == pytest.approx(row["score"])
    parts = rows[site("/often")]["explanation"]
    boost, rarity = (1, 1) if ranker == "binary" else (3, idf("mud"))
    assert [(part["term"], part["field"], part["frequency"], part["boost"]) for part in parts] == [
        ("heron", "body", 5000, 1),
        ("mud", "title", 1, boost),
    ]
    assert parts[1]["idf"] == pytest.approx(rarity)
    assert (parts[0]["length_norm"] > 1) == (ranker != "binary")


def test_the_explanation_is_a_table_that_ends_in_the_score(crawled):
    *_, header, part, total, _, _ = crawled[0].output("search", "title:heron", "--explain").strip().splitlines()
    assert header.split()[:5] == ["term", "field", "source", "frequency", "idf"]
    assert part.split()[:4] == ["title:heron", "title", "own", "1"]
    assert total.split() == ["score", part.split()[-1]]


@pytest.mark.parametrize(("query", "count"), [("her*", 5000), ("*e*", 5002), ('"heron heron"', 4999)])
def test_a_wildcard_or_a_phrase_is_counted_as_one_term(crawled, query, count):
    crawls, site = crawled
    [result] = (each for each in crawls.collection.search(query, explain=True) if each.url == site("/often"))
    assert [part.frequency for part in result.explanation if part.source == "own"] == [count]


def test_words_that_stand_together_rank_higher(crawled):
    crawls, site = crawled
    assert crawls.found(site, "egret heron")[0] == "/once"
    assert crawls.found(site, "heron egret")[0] == "/described"


def test_a_phrase_that_is_also_typed_as_plain_words_scores_once(crawled):
    [result] = crawled[0].collection.search('egret heron "egret heron"', explain=True)
    assert sum(part.contribution for part in result.explanation) == pytest.approx(result.score)


def test_a_threshold_cuts_the_cosine(crawled):
    crawls, site = crawled
    above = {path for path, fields in FIELDS.items() if expected("cosine", ["heron"], fields) >= 0.5}
    assert set(crawls.found(site, "heron", ranker="cosine", threshold=0.5)) == above == {"/titled", "/often"}
    with pytest.raises(PigcrawlError, match="a threshold is for the rankers cosine and hybrid"):
        crawls.collection.search("heron", threshold=0.5)


@pytest.mark.parametrize(
    "options",
    [
        {"ranker": "best"},
        {"threshold": "nan"},
        {"since": "31/12/2025"},
        {"min_size": "big"},
        {"after": "x"},
        {"colour": 1},
    ],
)
def test_a_wrong_option_is_named(crawled, options):
    with pytest.raises(PigcrawlError, match=next(iter(options))):
        crawled[0].collection.search("heron", **options)


def test_a_pictures_score_is_explained_by_where_its_words_are(site, crawls, lean):
    site["/"] = "<title>Estuary</title><a href=/detail><img src=/a.png alt='Grey heron'></a>" + anchors("/detail")
    site.update({"/a.png": saved(scene("a")), "/detail": "By the sluice"})
    crawls.run("images", site())
    for ranker in RANKERS:
        [result] = crawls.collection.search("heron sluice estuary", type="image", ranker=ranker, explain=True)
        assert [(part.term, part.source, part.weight) for part in result.explanation] == [
            ("heron", "own", pytest.approx(0.6 - 0.12 / (1 + result.width * result.height / 100_000))),
            ("sluice", "detail page", 0.3),
            ("estuary", "showing page", 0.1),
        ]
        assert sum(part.contribution for part in result.explanation) == pytest.approx(result.score)
