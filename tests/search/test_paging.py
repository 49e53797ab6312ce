"""Filters, paging, and searching while others write."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.server import anchors

from pigcrawl import PigcrawlError


def trees(site, count, words):
    """Pages whose order depends on which of their two words is the rarer, with many ties."""
    pages = {f"/{n}": f"<title>{site.port} {n}</title>{words(n)}" for n in range(count)}
    site.update({"/": anchors(*pages), **pages})


@pytest.fixture(scope="module")
def crawled(shared):
    crawls, site = shared
    trees(site, 30, lambda n: "ash " * (n % 4) + "oak " * (1 + n % 3))
    crawls.run("text", site())
    with closing(sqlite3.connect(crawls.collection.home.catalog)) as catalog, catalog:
        catalog.execute("UPDATE captures SET first_seen = '2020-03-31 23:30:45.000000'")
    crawls.collection.reindex()
    site["/1"] = "oak, changed"
    crawls.run("text", f"{site('/1')} {site('/2')}")
    return shared


@pytest.mark.parametrize("ranker", ["bm25", "binary"])
def test_pages_by_offset_or_by_token_are_slices_of_one_order(crawled, ranker):
    def search(**options):
        return crawled[0].collection.search("ash oak", ranker=ranker, **options)

    whole = search(limit=99)
    assert (len(whole), whole.next) == (30, None)
    assert [row for offset in range(0, 35, 7) for row in search(limit=7, offset=offset)] == whole
    pages = [search(limit=7, offset=2)]
    while pages[-1].next:
        pages.append(search(limit=7, after=pages[-1].next))
    assert [row for page in pages for row in page] == whole[2:]


def test_the_command_says_how_to_go_on(crawled):
    crawls, _ = crawled
    assert crawls.output("search", "oak", "--offset", "5", "ash").endswith("For more: --offset 25\n")
    first = crawls.rows("search", "oak")
    assert len({row["url"] for row in first + crawls.rows("search", "oak", "--after", first[-1]["next"])}) == 30


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({"job": 1}, 30),
        ({"job": 2}, 2),
        ({"since": "2020-04"}, 1),
        ({"since": "2020-03-31", "until": "2020-03-31"}, 29),
        ({"until": "2020"}, 29),
        ({"until": "2020-04-01T01:00+02:00"}, 0),
        ({"until": "2020-03-31T23:30"}, 29),
        ({"job": 2, "until": "2020-03"}, 1),
        ({"site": "127.0.0.1"}, 30),
        ({"site": "other.test"}, 0),
        ({"min_width": 1}, 0),
    ],
)
def test_filters(crawled, filters, count):
    assert len(crawled[0].collection.search("oak", limit=99, **filters)) == count


def test_a_job_that_is_not_there_is_an_error(crawled):
    with pytest.raises(PigcrawlError, match="there is no job 9"):
        crawled[0].collection.search("oak", job=9)


def test_a_token_neither_repeats_nor_skips_when_a_crawl_changes_the_order(site, elsewhere, crawls, lean):
    trees(site, 12, lambda n: "ash" if n < 4 else "oak")
    crawls.run("text", site())
    first = crawls.collection.search("ash oak", limit=4)
    trees(elsewhere, 20, lambda n: "ash")
    crawls.run("text", elsewhere())
    assert {row.url for row in first}.isdisjoint(row.url for row in crawls.collection.search("ash oak", limit=4))
    rest = crawls.collection.search("ash oak", limit=99, after=first.next)
    assert len(first + rest) == len({row.url for row in first + rest}) == 32


def test_a_search_sees_one_whole_state_while_a_crawl_writes_and_the_index_is_rebuilt(site, crawls, lean):
    trees(site, 400, lambda n: "oak")
    crawls.run("text", site("/0"))
    crawl, counts = crawls.start("text", site(), allow_traps="all"), []

    def rebuild():
        while crawl.poll() is None:
            crawls.collection.reindex()

    with ThreadPoolExecutor(2) as pool:
        ending, rebuilding = pool.submit(crawls.finish, crawl), pool.submit(rebuild)
        while not (ending.done() and rebuilding.done()):
            results = crawls.collection.search("oak", limit=999, explain=True)
            counts.append(len(results))
            assert all(row.explanation[0].contribution == pytest.approx(row.score) for row in results)
    ending.result(), rebuilding.result()
    assert counts[0] > 0 and counts == sorted(counts)
    assert len(crawls.collection.search("oak", limit=999)) == 400
