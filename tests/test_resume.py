"""Interrupted jobs, and jobs side by side."""

import os
import signal
import threading

import pytest
from support.crawls import BIN, wait_for
from support.media import picture
from support.server import anchors

PATHS = ["/", "/a", "/a.png", "/held", "/b"]


@pytest.fixture
def gate(site):
    """The site answers /held only once this is set."""
    gate = threading.Event()
    site.update({"/": anchors("a", "held"), "/a": "Apple <img src=a.png alt=Pip>", "/a.png": picture(), "/b": "Beech"})
    site["/held"] = lambda _: gate.wait() and anchors("b")
    yield gate
    gate.set()


def reach_the_gate(site, crawls):
    wait_for(lambda: {"/a.png", "/held"} <= set(site.asked) and crawls.outcomes(site).get("/a.png") == "stored")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_the_same_command_resumes_and_exports_everything(site, crawls, gate, ending):
    process = crawls.start("images", site(), timeout=1000)
    reach_the_gate(site, crawls)
    assert crawls.collection.jobs()[0].status == "running"
    os.killpg(process.pid, ending)
    crawls.finish(process, -ending if ending == signal.SIGKILL else 0)
    assert (crawls.collection.jobs()[0].status, crawls.outcomes(site)["/held"]) == ("stopped", "pending")
    gate.set()
    items = crawls.items("images", site(), delay=0)
    assert crawls.outcomes(site) == dict.fromkeys(PATHS, "stored")
    assert sorted(site.asked) == sorted([*PATHS, "/held"])
    assert sorted(items) == sorted(map(site, PATHS))
    assert (items[site("/a")]["text"], items[site("/a.png")]["context"]["alt"]) == ("Apple", "Pip")
    assert [job.status for job in crawls.collection.jobs()] == ["finished"]
    assert list(crawls.collection.verify()) == []


def test_ctrl_c_stops_the_command_tidily(site, crawls, gate):
    process = crawls.spawn([BIN / "pigcrawl", "crawl", site(), "--timeout", "1000"])
    reach_the_gate(site, crawls)
    os.killpg(process.pid, signal.SIGINT)
    assert "The same command resumes the job." in crawls.finish(process, 130)


def test_fresh_or_other_arguments_start_another_job(site, crawls, gate):
    process = crawls.start("images", site())
    reach_the_gate(site, crawls)
    crawls.kill(process)
    gate.set()
    crawls.run("images", site(), depth=5)
    crawls.run("images", site(), fresh="true")
    assert [job.status for job in crawls.collection.jobs()] == ["stopped", "finished", "finished"]


def test_other_jobs_and_readers_run_beside_a_job_but_it_does_not_run_twice(site, elsewhere, crawls, gate):
    process = crawls.start("images", site())
    reach_the_gate(site, crawls)
    assert "already running" in crawls.finish(crawls.start("images", site()), 1)
    elsewhere["/"] = "Apple too"
    crawls.run("text", elsewhere())
    assert sorted(crawls.found(site, "apple", type="page")) == ["/a", elsewhere()]
    gate.set()
    crawls.finish(process)
    assert crawls.found(site, "beech") == ["/b"]
