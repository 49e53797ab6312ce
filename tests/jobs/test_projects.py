"""Saved projects."""

import csv
import io
import json
import threading
import zipfile
from datetime import datetime, timedelta

import pytest
from sqlalchemy import update
from support.crawls import wait_for
from support.exports import table
from support.forking import Forked
from support.searxng import MATCH, engine
from support.server import anchors

from pigcrawl import PigcrawlError
from pigcrawl.jobs.projects.running import PERIODS
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import now


def age(crawls, days):
    with crawls.collection.catalog.writing() as connection:
        connection.execute(update(models.jobs).values(started_at=now() - timedelta(days=days)))


def seeds(crawls, name):
    return [(seed["url"], seed["origin"], seed["status"]) for seed in crawls.collection.projects().show(name)["seeds"]]


def test_a_topic_from_creation_to_deletion(site, elsewhere, crawls):
    site.update(
        {"/": anchors("/a", "/gone"), "/a": f"<title>=DDT</title>{MATCH}" + anchors(elsewhere("/x")), "/b": MATCH}
    )
    engine(elsewhere, {1: [site("/b"), site("/spam")]})
    elsewhere["/x"] = "<p>Football"
    crawls.output("project", "create", "ddt", site(), "--query", "ddt", "--owner", "lab", "--searxng", elsewhere())
    crawls.output("project", "create", "other")
    assert [row["name"] for row in crawls.rows("project", "list", "--owner", "lab")] == ["ddt"]
    assert "ddt    lab" in crawls.output("project", "list")
    crawls.output("project", "set", "ddt", "--remove", site("/spam"), "--patience", "0")
    assert "Job 1 finished: 2 pages" in crawls.output("project", "start", "ddt")
    assert "/spam" not in site.asked and site("/gone") in crawls.output("project", "report", "ddt")
    assert "last results: 1." in crawls.output("project", "set", "ddt", "--expand", "--searxng", elsewhere())
    assert seeds(crawls, "ddt") == [
        (site("/b"), "search", "stored"),
        (site("/spam"), "search", "removed"),
        (site(), "manual", "skipped"),
        (site("/a"), "automatic", "new"),
    ]
    assert "query=ddt" in crawls.output("project", "show", "ddt")

    crawls.output("project", "export", "ddt", "-o", "ddt.zip", "--format", "csv")
    with zipfile.ZipFile(crawls.folder / "ddt.zip") as archive:
        results = list(csv.DictReader(io.StringIO(archive.read("results.csv").decode("utf-8-sig"))))
    assert {row["title"] for row in results} == {"", "'=DDT"}
    assert crawls.command("project", "delete", "ddt", "-o", "ddt.zip").returncode == 1
    crawls.output("project", "delete", "ddt")
    with zipfile.ZipFile(next(crawls.folder.glob("ddt-*.zip"))) as archive:
        results, sources, logs = (json.loads(archive.read(f"{name}.json")) for name in ("results", "sources", "logs"))
    found = next(row for row in results if row["url"] == site("/a"))
    assert (found["depth"], found["outlinks"]) == (1, [elsewhere("/x")]) and "DDT persist" in found["text"]
    assert len(sources) == 4 and [(log["code"], log["msg"]) for log in logs if log["status"] == "failed"] == [
        (404, "http_404")
    ]
    assert [row["name"] for row in crawls.rows("project", "list")] == ["other"] and crawls.status == "finished"


def test_each_period_is_a_new_job_with_the_projects_own_addon(site, elsewhere, crawls):
    site["/"], elsewhere["/"] = "<p>Bakery", "<p>Joinery"
    firms, addon = crawls.folder / "firms.csv", crawls.folder / "own.py"
    firms.write_text(f"id;url\n007;{site()}\n")
    addon.write_text("import pigcrawl\nclass A(pigcrawl.FileExtractor):\n def _extract_n(self): return len(self.text)")
    options = "--mode", "sweep", "--urls-file", "firms.csv", "--every-run", "--addon", "own.py", "--repeat", "year"
    crawls.output("project", "create", "firms", *options)
    crawls.output("project", "create", "by hand", site())
    crawls.output("project", "create", "empty", "--repeat", "day")
    addon.unlink()
    done = crawls.command("project", "run-due")
    assert done.returncode == 1 and b"empty has no seeds" in done.stderr and b"firms: job 1 finished" in done.stdout
    crawls.output("project", "set", "empty", "--repeat", "never")
    age(crawls, 0)
    assert crawls.output("project", "run-due") == ""
    age(crawls, 366)
    firms.write_text(f"Firms\n\nid;url\n009;n/a\n008;{elsewhere()}\n")
    crawls.output("project", "run-due")
    found = [[(row["identifier"], row.get("n")) for row in table(crawls, "domains", job=job)] for job in (1, 2)]
    assert found == [[("007", {"6": 1})], [("008", {"7": 1}), ("009", None)]] and len(crawls.collection.jobs()) == 2
    assert {row["identifier"]: row["line"] for row in table(crawls, "overview", job=2)} == {"009": 4, "008": 5}


def test_a_seed_stays_while_anything_gives_it(site, crawls, lean):
    projects, first, second = crawls.collection.projects(), crawls.folder / "1.txt", crawls.folder / "2.txt"
    first.write_text("a.test\nb.test\ne.test")
    second.write_text("b.test")
    projects.create("p", urls_file=first, every_run=True, query="ddt")
    projects.set("p", add="a.test", urls_file=second, remove="e.test")
    first.write_text("d.test\ne.test")
    assert projects.set("p", urls_file=first) == ["Rows from 1.txt: 1, with 1 new and 2 gone."]
    assert sorted(url for url, _, status in seeds(crawls, "p") if status == "new") == [
        f"https://{n}.test/" for n in "abd"
    ]
    engine(site, {1: ["http://f.test/"]})
    projects.set("p", searxng=site(), every_run=True, urls_file="")
    projects.set("p", query="heron", search_results=1)
    assert site.asked[-1].startswith("/search?q=heron&") and len(seeds(crawls, "p")) == 3
    assert projects.show("p")["every_run"] == {"searxng": site(), "search_results": 1}
    projects.set("p", searxng="")
    assert projects.show("p")["every_run"] == {}


def test_a_stopped_project_waits_for_start(site, crawls):
    release = threading.Event()
    site["/"] = lambda _: release.wait(60) and "<p>Late"
    crawls.output("project", "create", "slow", site(), "--mode", "text", "--repeat", "year")
    running = Forked(["pigcrawl", "project", "start", "slow"], crawls.folder, crawls.environment)
    wait_for(lambda: site.asked and crawls.rows("project", "list")[0]["status"] == "running")
    assert b"is running" in crawls.command("project", "delete", "slow").stderr
    assert crawls.output("project", "stop", "slow") == "Job 1 stopped.\n"
    crawls.finish(running, 130)
    release.set()
    assert crawls.output("project", "run-due") == ""
    crawls.run("text", site(), fresh=True)
    assert "Job 1 resumes" in crawls.output("project", "start", "slow")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"depth": "deep"}, "wrong depth"),
        ({"repeat": "hourly"}, "wrong repeat"),
        ({"mode": "text"}, "query belongs to the topic spider"),
        ({"query": ""}, "give query"),
        ({"add": ["b.test", "http://me:secret@c.test/"]}, "keeps no password"),
        ({"remove": ["b.test"]}, "is no seed"),
        ({"every_run": True}, "goes with"),
        ({"expand": True}, "has not run yet"),
        ({"addon": __file__}, "belongs to the sweep spider"),
    ],
)
def test_a_wrong_change_changes_nothing(crawls, lean, changes, message):
    projects = crawls.collection.projects()
    projects.create("ddt", "a.test", query="ddt")
    before = projects.show("ddt")
    with pytest.raises(PigcrawlError, match=message):
        projects.set("ddt", owner="other", **changes)
    with pytest.raises(PigcrawlError, match="already"):
        projects.create("ddt")
    assert projects.show("ddt") == before


@pytest.mark.parametrize(
    ("period", "first", "last"),
    [("day", "03-31", "03-31"), ("week", "03-30", "04-05"), ("month", "03-01", "03-31"), ("quarter", "04-01", "06-30")],
)
def test_periods_are_those_of_the_calendar(period, first, last):
    start, end = datetime.fromisoformat(f"2020-{first}"), datetime.fromisoformat(f"2020-{last}T23:59")
    times = start - timedelta(minutes=1), start, end, end + timedelta(minutes=1)
    before, at_start, at_end, after = map(PERIODS[period], times)
    assert before != at_start == at_end != after
