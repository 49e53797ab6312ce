"""A large job's addresses leave memory, and nothing about the job changes."""

import weakref
from collections import Counter
from contextlib import ExitStack

import pytest
from support.server import Answer, Site, anchors

from pigcrawl.errors import StorageError
from pigcrawl.store.catalog.crawls import overflow
from pigcrawl.store.catalog.crawls.addresses import Address

pytestmark = pytest.mark.usefixtures("no_screenshots")
FEW_HOSTS = """from pigcrawl.crawl.politeness import hosts
hosts.MOST_OPEN, hosts._IDLE = 2, -60"""


@pytest.fixture
def known(tmp_path, monkeypatch):
    monkeypatch.setattr(overflow, "HEADROOM", 1)
    known = overflow.Overflow(tmp_path / "scratch.db")
    for number, name in enumerate("abc"):
        known.add(name, Address(number, name, 2, 0, context={"alt": name}))
    yield known
    known.close()


def test_an_address_leaves_memory_and_comes_back_with_its_changes(known):
    known.get("a").outcome = "stored"
    before = weakref.ref(known.get("a"))
    known.trim()
    assert before() is None
    assert (known.get("a").outcome, known.get("a").context, known.get("d")) == ("stored", {"alt": "a"}, None)
    assert [address.url for address in known.pending()] == ["b", "c"]


def test_one_that_is_in_use_stays_the_same_object(known):
    held = known.get("b")
    known.trim()
    held.outcome = "failed"
    assert known.get("b") is held
    assert [address.url for address in known.pending()] == ["a", "c"]


def test_a_session_id_stays_off_the_disk(known, tmp_path):
    known.get("a").written = "a?PHPSESSID=quince"
    known.trim()
    assert known.get("a").written == "a?PHPSESSID=quince"
    assert b"quince" not in (tmp_path / "scratch.db").read_bytes()


def test_nothing_is_forgotten_if_the_file_cannot_be_written(known, tmp_path):
    (tmp_path / "scratch.db").mkdir()
    with pytest.raises(StorageError, match=r"scratch\.db"):
        known.trim()
    assert len(list(known.pending())) == 3


@pytest.mark.parametrize("depth", [-1, 2])
def test_a_job_with_more_addresses_than_it_holds_meets_each_once_and_can_be_continued(site, crawls, depth):
    many = [f"more-{number}" for number in range(overflow.HEADROOM + 500)]
    site.update({"/": anchors("a", "b", *many), "/a": anchors("/", "b", "c", *many[-50:]), "/b": "Bee"})
    for limit in (2, 3):
        crawls.run("site", site.origin, max_pages=limit, depth=depth, delay=0.4)
        assert Counter(crawls.outcomes(site).values()) == {"stored": limit, "skipped max_pages": len(many) + 4 - limit}
    assert crawls.status == "finished"
    assert len(list(crawls.collection.report())) == len(many) + 4


def test_a_list_of_more_hosts_than_are_open_at_once_is_crawled_whole(crawls):
    (crawls.folder / "few.py").write_text(FEW_HOSTS)
    crawls.environment["PYTHONPATH"] += f":{crawls.folder}"
    crawls.forks = False
    with ExitStack() as stack:
        sites = [stack.enter_context(Site()) for _ in range(7)]
        for site in sites:
            site.update({"/": anchors("about"), "/about": "We bake bread."})
        sites[1]["/"] = Answer(status=500)
        crawls.run("sweep", " ".join(site() for site in sites), settings={"SPIDER_MODULES": "pigcrawl.spiders,few"})
    assert Counter(row["outcome"] for row in crawls.collection.report()) == {"stored": 12, "failed": 1}
