"""Stems and stop words follow each page's language."""

import pytest
from support.media import saved, scene
from support.server import anchors

from pigcrawl.search.query import languages

PAGES = {
    "/en": "<html lang=en><title>Herons</title><p>The herons were nesting in the trees. Few die young.",
    "/hamlet": "<p>To be, or not to be, that is the question.",
    "/band": "<p>The Who played. Young fans came.",
    "/cas": "<p>A CAS number names a substance.",
    "/es": "<html lang=es-MX><p>Los niños cantaban canciones en las casas. <img src=/a.png alt='Gatos negros'>",
    "/undeclared": "<p>Las garzas anidaban en los árboles que hay junto al río, y nos quedamos con ellas.",
    "/misdeclared": "<html lang=en><p>Cuando los pescadores volvieron del mar, sus barcas ya estaban muy rotas.",
    "/names": "<html lang=en><p>Hotels: La Quinta, El Camino, Las Vegas, Los Angeles, Del Mar. Booking rooms.",
    "/de": "<html lang=de><p>Die alten Häuser stehen am Fluss.",
    "/ru": "<html lang=ru><p>Красная площадь и новый музей.",
    "/fr": "<html lang=fr><p>Un thé vert et des chevaux.",
}


@pytest.fixture(scope="module")
def crawled(shared):
    crawls, site = shared
    site.update({"/": anchors(*PAGES).replace("</a>", "</a> "), **PAGES, "/a.png": saved(scene("a"))})
    crawls.run("images", " ".join(map(site, PAGES)))
    return shared


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("nests", ["/en"]),
        ("cantar", ["/es", "/a.png"]),
        ("canción type:page", ["/es"]),
        ("cancion type:page", ["/es"]),
        ("gata negra", ["/a.png"]),
        ("anidar", ["/undeclared"]),
        ("pescador", ["/misdeclared"]),
        ("book", ["/names"]),
        ("haus", ["/de"]),
        ("красный", ["/ru"]),
        ("новые", ["/ru"]),
        ("новыи", ["/ru"]),
        ("cheval", ["/fr"]),
        ("casas type:page", ["/es"]),
        ('"niño cantando" type:page', ["/es"]),
    ],
)
def test_a_word_finds_its_other_forms_in_the_pages_language(crawled, query, expected):
    assert crawled[0].found(crawled[1], query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("what is a heron", ["/en"]),
        ("unos árboles", ["/undeclared"]),
        ("los garzas", ["/undeclared", "/names"]),
        ("die young", ["/en", "/band"]),
        ("die häuser", ["/de", "/en"]),
        ("young AND who", ["/band"]),
        ('"to be or not"', ["/hamlet"]),
        ("to be or not to be", ["/hamlet"]),
    ],
)
def test_stop_words_count_only_where_they_are_asked_for(crawled, query, expected):
    assert crawled[0].found(crawled[1], query) == expected


def test_a_query_of_stop_words_alone_is_ranked(crawled):
    assert crawled[0].found(crawled[1], "the who")[0] == "/band"


def test_a_snippet_shows_the_form_that_the_page_has(crawled):
    assert "Häuser" in crawled[0].collection.search("haus")[0].snippet


def test_every_stemmer_is_in_use():
    import Stemmer

    assert len(languages.STEMMERS) == len([name for name in Stemmer.algorithms() if "porter" not in name])
    assert all(languages.language(code).stem("heron") for code in languages.STEMMERS)
