"""The `pigcrawl` command, and the Python interface."""

import asyncio
import hashlib
import pty
import socket
import subprocess

import pytest
from support.crawls import BIN, watched
from support.media import picture
from support.server import anchors

from pigcrawl import PigcrawlError

PAGE = "<title>Tides \x1b[31m</title><nav>Menu</nav><p>High water at <b>noon</b>.</p><img src=a>" + anchors("gone")


def complaint(done):
    assert done.returncode != 0
    [line] = done.stderr.decode().splitlines()
    return line


def test_crawl_then_search_show_report_jobs_and_verify(site, crawls):
    site.update({"/": PAGE, "/a": picture()})

    def output(*words):
        done = crawls.command(*words)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    summary = [
        "Job 1 finished: 1 page, 1 picture.",
        f"Its scope: pages under 127.0.0.1:{site.port}/.",
        *("2 stored", "1 skipped (absent 1)", "1 failed (http_404 1)"),
        "The site itself lacks all that failed, so nothing is missing because of that.",
    ]
    assert [line.strip() for line in output("crawl", "--fresh", site(), "--mode", "images").decode().splitlines()] == [
        f"Job 1 starts: pages under 127.0.0.1:{site.port}/.",
        *summary,
        "It holds 1.4 kB.",
        'Next: pigcrawl search "some words", or pigcrawl report 1',
    ]
    [row] = crawls.rows("search", "high", "water", "--type", "page")
    assert (row["url"], row["sha256"]) == (site(), hashlib.sha256(PAGE.encode()).hexdigest())
    assert {"type", "title", "snippet", "score"} <= set(row)
    assert b"High water at noon" in output("search", "noon") and b"\x1b" not in output("search", "noon")
    assert (output("show", site(), "--as", "raw"), output("show", site("/a"))) == (PAGE.encode(), picture())
    assert output("show", site().removeprefix("http://")).startswith(b"Menu\nHigh water at noon.")
    assert output("show", site(), "--as", "main").startswith(b"High water at noon.")
    assert output("show", site(), "--as", "markdown").startswith(b"High water at **noon**.")
    assert f"{site('/gone')}  (http_404)\n      on {site()}".encode() in output("report")
    assert [(row["outcome"], row["status"], row["type"]) for row in crawls.rows("report", "1")] == [
        ("stored", 200, "page"),
        ("stored", 200, "image"),
        ("failed", 404, None),
        ("skipped", 404, None),
    ]
    [job] = crawls.rows("jobs")
    assert (job["id"], job["mode"], job["status"], job["seeds"]) == (1, "images", "finished", [site()])
    assert b"finished" in output("jobs")
    assert output("verify") == b"Nothing is damaged.\n"
    assert "no job 7" in complaint(crawls.command("report", "7"))
    assert "no copy of" in complaint(crawls.command("show", site("/gone")))
    assert "has no text" in complaint(crawls.command("show", site("/a"), "--as", "text"))


def test_scrapy_crawl_logs_only_the_scope_and_the_summary(site, crawls):
    site["/"] = "Hi"
    lines = [line.partition("INFO: ")[2] for line in crawls.run("text", site()).splitlines()]
    assert lines[0].startswith("Job 1 starts")
    assert lines[1:-1] == crawls.collection.summary()


def test_a_terminal_shows_progress(site, crawls):
    site["/"] = anchors(*range(3))
    ours, theirs = pty.openpty()
    environment = crawls.environment | {"TERM": "xterm"}
    with subprocess.Popen([BIN / "pigcrawl", "crawl", site(), "--delay", "0.3"], stderr=theirs, env=environment):
        screen = watched(ours, theirs)
    assert b"1 page; " in screen and b" to go" in screen


def test_verify_names_what_is_damaged(site, crawls):
    site.update({"/": PAGE, "/a": picture()})
    crawls.run("images", site())
    crawls.stored_file(site()).unlink()
    crawls.collection.path(site("/a")).chmod(0o644)
    crawls.collection.path(site("/a")).write_bytes(picture("other"))
    done = crawls.command("verify")
    assert done.returncode == 1
    assert sorted(line.split()[::2] for line in done.stdout.decode().splitlines()) == [
        ["altered", site("/a")],
        ["missing", site()],
    ]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("depth", "deep", "wrong depth 'deep'"),
        ("dept", "1", "unknown argument dept; did you mean depth?"),
        ("include", "(", "wrong include '('"),
        ("delay", "nan", "wrong delay"),
        ("types", "video", "types belongs to the media spider"),
        ("name", "x", "unknown argument name"),
        ("urls_file", "no-such-file", "wrong urls_file 'no-such-file': No such file"),
    ],
)
def test_a_wrong_argument_stops_the_run_with_one_line(site, crawls, name, value, expected):
    [line] = crawls.finish(crawls.start("text", site(), **{name: value}), 1).splitlines()
    assert expected in line
    assert site.visits == [] and not crawls.home.exists()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["crawl"], "give an address"),
        (["crawl", "file:///etc/hostname", "--mode", "site"], "give an http or https address"),
        (["crawl", "localhost:1", "--scope", "wide"], "wrong scope 'wide'"),
        (["crawl", "localhost:1", "--viewport", "large"], "wrong viewport"),
        (["crawl", "localhost:1", "git@a.test:b"], "crawl them apart"),
        (["crawl", "localhost:1", "--deep"], "--deep"),
        (["crawl", "localhost:1", "--home", "/dev/null/home"], "cannot use the collection in /dev/null/home"),
        (["crawl", "localhost:1", "--keywords", "\udcff"], "not UTF-8"),
        (["crawl", "localhost:1", "--max-pages", "9" * 20], "wrong max_pages"),
        (["search", "a"], "there is no collection"),
        (["search", "a", "--limit", "0"], "wrong limit"),
        (["sing"], "sing"),
    ],
)
def test_bad_input_gets_one_line(crawls, words, expected):
    assert expected in complaint(crawls.command(*words))


def test_a_dead_seed_fails_the_job(crawls):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/"
        done = crawls.command("crawl", url, "-s", "PIGCRAWL_RETRY_DELAYS=0")
    assert complaint(done) == f"pigcrawl: Could not read {url}: nothing answered."
    assert crawls.collection.jobs()[0].status == "failed"


def test_python_crawls_twice_within_an_event_loop(site, crawls):
    site.update({"/": PAGE, "/a": picture()})
    collection, seen = crawls.collection, []

    async def cell():
        first = collection.crawl(site(), mode="text", depth=0, keywords=["a, b"], progress=seen.append)
        return first, collection.crawl(site(), mode="images")

    first, second = asyncio.run(cell())
    assert (first.status, first.keywords, second.counts["image"], seen[-1]["page"]) == ("finished", ["a, b"], 1, 1)
    assert collection.search("noon")[0].url == site()
    with pytest.raises(PigcrawlError, match="wrong depth"):
        collection.crawl(site(), depth=-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-s", "PIGCRAWL_VAULT_ENABLED=perhaps"], "wrong PIGCRAWL_VAULT_ENABLED"),
        (["-s", "PIGCRAWL_MIN_FREE=plenty"], "wrong PIGCRAWL_MIN_FREE"),
        (["-O", "scrapy.cfg/items.jsonl"], "cannot write the items"),
        (["-a", "cookies=login=sesame"], "wrong cookies: No such file"),
    ],
)
def test_a_wrong_setting_or_file_stops_scrapy_before_any_request(site, crawls, options, cause):
    [line] = crawls.finish(crawls.start("text", site(), *options), 1).splitlines()
    assert (cause in line, site.visits) == (True, [])


def test_a_search_loads_the_catalogs_library_only_if_the_index_is_behind(site, crawls):
    probe = "import sys, pigcrawl.cli; pigcrawl.cli.main(sys.argv[1:]); print('sqlalchemy' in sys.modules)"

    def search():
        *found, has_loaded = crawls.finish(crawls.spawn([BIN / "python", "-c", probe, "search", "tide"])).splitlines()
        return [line.strip() for line in found if "tide" in line], has_loaded

    for words in ("High tide", "Low tide"):
        site["/"] = f"<p>{words}"
        crawls.run("text", site.origin, settings={"PIGCRAWL_INDEX_ENABLED": 0})
        assert [search(), search()] == [([words], "True"), ([words], "False")]
