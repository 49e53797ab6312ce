"""Interrupted jobs, and jobs side by side."""

import os
import signal
import subprocess
import threading
from contextlib import suppress

import pytest
from support.crawls import BIN, wait_for
from support.media import picture
from support.server import Answer, anchors, word

pytestmark = pytest.mark.usefixtures("no_screenshots")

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


@pytest.mark.parametrize(
    ("ending", "tag", "damage"),
    [(signal.SIGKILL, '"1"', None), (signal.SIGINT, None, None), (signal.SIGKILL, '"1"', 2.5)],
)
def test_a_large_download_goes_on_where_it_was_interrupted(site, crawls, gate, ending, tag, damage):
    content, megabyte = b"%PDF-" + os.urandom(6 * 2**20) + b"%%EOF", 2**20

    def download(visit):
        headers = {"ETag": tag, "Set-Cookie": "session=crumbs"}
        if not visit.headers["Range"]:
            chunks = (content[: 9 * megabyte // 2] if first else gate.wait() and b"" for first in (True, False))
            return Answer(chunks, None, 200, headers | {"Content-Length": len(content)})
        start = int(visit.headers["Range"][6:-1])
        headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        return Answer(content[start:], None, 206, headers)

    def begun():
        return [path for path in crawls.home.glob("vault/.incoming/*/*") if path.stat().st_size == 9 * megabyte // 2]

    site["/big.pdf"] = download
    process = crawls.start("site", site("/big.pdf"), timeout=1000)
    wait_for(begun)
    os.killpg(process.pid, ending)
    crawls.finish(process, -ending if ending == signal.SIGKILL else 0)
    [part] = begun()
    assert b"crumbs" not in b"".join(path.read_bytes() for path in part.parent.iterdir())
    if damage:
        part.chmod(0o644)
        with part.open("r+b") as file:
            file.seek(int(damage * megabyte))
            file.write(bytes(100))
    crawls.run("site", site("/big.pdf"))
    assert crawls.collection.path(site("/big.pdf")).read_bytes() == content
    assert round(int(site.visits_to("/big.pdf")[1].headers["Range"][6:-1]) / megabyte) == int(damage or 4)
    assert not list(crawls.home.glob("vault/.incoming/*/*"))


def test_no_page_is_lost_when_workers_are_killed(site, crawls):
    def page(visit):
        if int(visit.path[1:]) % 10 == 0:
            listing = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
            for worker in map(int, listing.stdout.split()):
                with suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL)
                    killed.append(worker)
        return f"<p>{word(visit.path)}" * 2000

    site["/"], site.otherwise, killed = anchors(*range(1, 41)), page, []
    process = crawls.start("images", site(), connections=4)
    crawls.finish(process)
    assert killed and list(crawls.outcomes(site).values()) == ["stored"] * 41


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
