"""However a crawl is ended, the same command finishes it as an unbroken run would."""

import os
import random
import resource
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.crawls import BIN, Crawls, wait_for
from support.media import picture
from support.server import Answer, anchors, moved, word

pytestmark = pytest.mark.usefixtures("no_screenshots")

PAGES = 120
TABLES = {
    "addresses": "SELECT url, outcome, reason, status, type, sha256, location, capture_id IS NULL FROM addresses",
    "captures": "SELECT url, type, sha256, location, title, text FROM captures LEFT JOIN texts ON capture_id = id",
    "sightings": "SELECT captures.url, sightings.url, context FROM sightings JOIN captures ON capture_id = id",
    "files": "SELECT sha256, md5, size, mime, width, in_vault FROM files",
}


@pytest.fixture
def tree(site):
    """Each page has pictures of its own and shared ones, and leads to two more pages, a redirect and a broken link."""

    def slowly(answer):
        return lambda _: time.sleep(0.03) or answer

    for n in range(PAGES):
        children = [f"/p{child}" for child in (2 * n + 1, 2 * n + 2) if child < PAGES]
        drawing = f"<svg><path d='M0 0{' L1 1' * (30 + n % 7)}'/></svg>"
        page = f"<title>Leaf</title><link rel=stylesheet href=/s{n % 3}>{word(n)} <img src=/i{n} alt=Bud>{drawing}"
        site[f"/p{n}"] = slowly(page + anchors(*children, f"/r{n % 20}", f"/gone{n % 5}"))
        site[f"/i{n}"] = slowly(picture(n % 90, (700, 700) if n % 40 == 7 else (9, 9)))
        site[f"/r{n}"], site[f"/s{n}"] = moved(f"/p{n}"), Answer(f"p {{ background: url(/i{n}) }}", "text/css")
    return site("/p0")


def contents(crawls):
    collection = crawls.collection
    assert [finding for finding in collection.verify(repair=True) if finding.problem != "orphan"] == []
    [job] = collection.jobs()
    with closing(sqlite3.connect(collection.home.catalog)) as catalog:
        found = {name: sorted(catalog.execute(query), key=repr) for name, query in TABLES.items()}
    return found | {
        "job": (job.status, {name: count for name, count in job.counts.items() if count}),
        "vault": sorted(collection.vault),
        "gaps": sorted((row["url"], sorted(row["pages"])) for row in collection.report() if row["gap"]),
        "search": sorted(result.sha256 for result in collection.search("leaf OR bud", limit=999)),
    }


@pytest.fixture
def unbroken(tree, site, tmp_path):
    with closing(Crawls(tmp_path / "unbroken")) as crawls:
        crawls.takes_screenshots = False
        crawls.run("site", tree)
        site.visits = []
        return contents(crawls)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KILL_SEEDS", 3))))
def test_killed_at_random_moments(tree, site, crawls, unbroken, seed):
    chance = random.Random(seed)
    for _ in range(6):
        goal = len(site.visits) + chance.choice([0, *range(1, 60, 6)])
        process = crawls.start("site", tree, connections=4)
        wait_for(lambda process=process, goal=goal: len(site.visits) >= goal or process.poll() is not None)
        time.sleep(chance.random() * (0.3 if site.visits else 1.5))
        process.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        process.communicate()
        if crawls.collection.home.catalog.exists() and [job.status for job in crawls.collection.jobs()] == ["finished"]:
            break
    else:
        crawls.run("site", tree)
    assert contents(crawls) == unbroken


@pytest.mark.parametrize("most", [100, 150_000, 1_200_000])
def test_a_write_that_fails_stops_the_job_and_loses_nothing(tree, site, crawls, unbroken, most):
    """A limit on the size of files stands in for a full disk: these hit a page, the catalog and a picture."""
    # A fork's log is a file too.
    crawls.forks = False
    process = crawls.start("site", tree, connections=4)
    wait_for(lambda: site.visits)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert "Stopped: cannot" in crawls.finish(process)
    assert crawls.status == "stopped"
    crawls.run("site", tree)
    assert contents(crawls) == unbroken


def test_a_crawl_stops_itself_before_the_disk_is_full(site, crawls, tmp_path):
    """Another program takes the room while the crawl runs."""
    usage = os.statvfs(tmp_path)
    reserve, filler = usage.f_bavail * usage.f_frsize - 2**28, tmp_path / "filler"

    def fill(_):
        with filler.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, 2**29)
        return anchors(*range(1000))

    site.update({"/": anchors("fill"), "/fill": fill})
    done = crawls.command("crawl", site(), "--no-screenshots", "--delay", 0.05, "-s", f"PIGCRAWL_MIN_FREE={reserve}")
    assert (done.returncode, crawls.status) == (1, "stopped")
    assert b"is nearly full" in done.stderr and "is nearly full" in crawls.output("report")
    assert b"is nearly full" in crawls.command("crawl", site(), "-s", "PIGCRAWL_MIN_FREE=9PB").stderr
    filler.unlink()
    crawls.run("site", site())
    assert [job.status for job in crawls.collection.jobs()] == ["finished"]


def test_stop_ends_a_job_from_another_process(tree, site, crawls):
    process = crawls.start("site", tree, delay=1)
    wait_for(lambda: site.asked)
    assert crawls.output("stop", 1).startswith("Job 1 stopped")
    crawls.finish(process)
    assert b"is not running" in crawls.command("stop", 1).stderr
    crawls.run("site", tree)
    assert [job.status for job in crawls.collection.jobs()] == ["finished"]


@pytest.mark.parametrize(
    "command", [["scrapy", "crawl", "site", "-a", "delay=1", "-a"], ["pigcrawl", "crawl", "--delay=1"]]
)
def test_no_process_outlives_a_killed_crawl(tree, site, crawls, command):
    def members():
        found = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            try:
                state, _, _, session = path.read_text().rpartition(")")[2].split()[:4]
            except OSError:
                continue
            found += [path] if int(session) == process.pid and state != "Z" else []
        return found

    process = crawls.spawn([BIN / command[0], *command[1:], f"url={tree}" if command[0] == "scrapy" else tree])
    wait_for(lambda: len(site.asked) > 2)
    assert len(members()) >= 3
    process.kill()
    process.wait()
    wait_for(lambda: not members())
    assert crawls.status == "stopped"
