"""Servers that push back, or go down."""

import email.utils
import itertools
import time

import pytest
from support.server import Answer, anchors

pytestmark = pytest.mark.usefixtures("lean")


def busy(status=429, after=None):
    return Answer(status=status, headers={"Retry-After": after})


def in_turn(*answers):
    """The last one is given from then on."""
    coming = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda _: next(coming)


@pytest.mark.parametrize(("path", "status"), [("/a", 403), ("/robots.txt", 503)])
@pytest.mark.parametrize("after", [lambda: "2", lambda: email.utils.formatdate(time.time() + 3, usegmt=True)])
def test_retry_after_pauses_the_whole_host(site, crawls, path, status, after):
    site.update({"/": anchors("a", "b"), "/a": "A", "/b": "B"})
    usual = site.routes[path]
    site[path] = lambda _: busy(status, after()) if len(site.visits_to(path)) == 1 else usual
    crawls.run("text", site(), connections=1)
    refused = site.visits_to(path)[0]
    assert site.visits[site.visits.index(refused) + 1].time - refused.time >= 1.9
    assert set(crawls.outcomes(site).values()) == {"stored"}


def test_a_very_long_wait_stops_one_host_resumably_while_others_go_on(site, elsewhere, crawls):
    site.update({"/": anchors("a", "b"), "/a": busy(429, 86400), "/b": "B"})
    elsewhere.update({"/": lambda _: time.sleep(0.5) or anchors("c"), "/c": "C"})
    other = f"http://other.test:{elsewhere.port}"
    seeds = f"{site()} {other}/"
    log = crawls.run("text", seeds, connections=1, delay=0)
    assert "Stopped asking 127.0.0.1: it asks to be left alone until" in "".join(crawls.collection.summary())
    assert "The same command resumes" in log
    assert (site.asked, crawls.outcomes(site)[f"{other}/c"]) == (["/", "/a"], "stored")
    crawls.run("text", seeds, connections=1)
    assert (crawls.status, crawls.outcomes(site)["/b"]) == ("stopped", "stored")
    site["/a"] = "A"
    assert "Stopped asking" not in crawls.run("text", seeds)
    assert set(crawls.outcomes(site).values()) == {"stored"}


def test_a_rate_limit_with_no_advice_slows_the_crawl_and_costs_no_page(site, crawls):
    served = [0]

    def limited(visit):
        if visit.time - served[-1] < 0.2:
            return busy()
        served.append(visit.time)
        return visit.path

    site["/"], site.otherwise = anchors(*range(15)), limited
    crawls.run("text", site())
    assert set(crawls.outcomes(site).values()) == {"stored"}
    assert len(site.asked) < 50


def test_only_what_may_pass_is_tried_again(site, crawls):
    site.update({"/once": in_turn(busy(500), "Fine"), "/always": busy(502), "/waits": busy(429, 0)})
    site["/"] = anchors("once", "always", "gone", "waits")
    crawls.run("text", site(), settings={"PIGCRAWL_RETRY_DELAYS": "0"})
    assert list(crawls.outcomes(site).values())[1:] == ["stored", *(f"failed http_{n}" for n in (502, 404, 429))]
    assert [site.asked.count(path) for path in ("/once", "/always", "/gone", "/waits")] == [2, 2, 1, 4]


def test_a_site_that_goes_down_leaves_the_rest_pending(site, crawls):
    def hang_up(_):
        raise ConnectionError

    site["/"], site.otherwise = anchors(*range(60)), hang_up
    log = crawls.run("text", site(), connections=1)
    assert "25 addresses in a row failed (connection)" in log
    assert [crawls.collection.jobs()[0].counts[name] for name in ("failed", "pending")] == [25, 35]
    site.otherwise = lambda visit: visit.path
    crawls.output("retry", 1)
    assert (crawls.status, set(crawls.outcomes(site).values())) == ("finished", {"stored"})


def test_a_crawl_delay_of_a_day_gives_one_request_a_run(site, crawls):
    site.update(
        {"/robots.txt": Answer("User-agent: PigCrawl/0.1\nCrawl-delay: 86400", "text/plain"), "/": anchors("a")}
    )
    assert "allows one request in 86,400 s" in crawls.run("text", site())
    assert crawls.outcomes(site) == {"/": "stored", "/a": "pending"}
