"""Jobs on real scrapyd servers: on one, and across several with PostgreSQL and a bucket."""

import json
import signal
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack

import pytest
import requests
from support import nodes
from support.catalogs import as_of_revision
from support.crawls import BIN, PROJECT, Crawls, wait_for
from support.media import picture, program
from support.nodes import Node
from support.repositories import Repository, command_lines
from support.server import Answer, Site, anchors, moved, word
from support.stores import PASSWORD, free_port

from pigcrawl import PigcrawlError
from pigcrawl.jobs.scrapyd import passwords, splitting
from pigcrawl.params import MODES
from pigcrawl.seeds.seeds import web_seed

# The servers are slow to start, so one worker runs all of these.
pytestmark = pytest.mark.xdist_group("scrapyd")

FEED = "<rss version='2.0'><channel><item><title>Medlar</title><link>{}</link></item></channel></rss>"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield nodes.bare_python(tmp_path_factory.mktemp("python"))


@pytest.fixture(scope="module")
def node(python, tmp_path_factory):
    with Node(python, tmp_path_factory.mktemp("node"), clone=nodes.clone(tmp_path_factory.mktemp("clone"))) as node:
        yield node


@pytest.fixture
def new_node(python, node, tmp_path):
    """Starts another, with the same egg. It answers once it is entered."""
    with ExitStack() as stack:

        def start(name, **how):
            stack.callback((made := Node(python, tmp_path / name, eggs=node.folder / "eggs", **how)).kill)
            return made

        yield start


def test_every_spider_runs_from_the_egg_and_migrates_an_old_catalog(site, crawls, node, tmp_path, chromium):
    site["/"] = "<link rel=alternate type=application/rss+xml href=feed><p>Quince jelly</p><img src=a alt=Heron>"
    site.update({"/a": picture(), "/feed": Answer(FEED.format(site("/new")), "application/xml"), "/new": "Medlar"})
    (repository := Repository("git", tmp_path / "git")).commit({"sloe.py": "sloe = 1"})
    crawls.run("text", site("/new"), depth=0)
    as_of_revision(crawls.collection.home.catalog, "0001")
    own = {"repo": {"url": repository.url}, "topic": {"query": "quince"}, "site": {"depth": 0}}
    own["sweep"] = {"addon": PROJECT / "examples" / "contacts.py"}
    ids = {
        mode: node.schedule(
            mode, crawls.collection.home.settings(), **{"url": site(), "other_sites": "false", **own.get(mode, {})}
        )
        for mode in MODES
    }
    logs = {mode: node.wait(id) for mode, id in ids.items()}
    jobs = {job.mode: job for job in crawls.collection.jobs()[1:]}
    assert {mode: (job.status, job.scrapyd_id) for mode, job in jobs.items()} == {
        mode: ("finished", id) for mode, id in ids.items()
    }
    assert "Screenshots: 1 taken" in logs["site"] and jobs["images"].counts["image"] == 1
    assert [crawls.collection.search(query)[0].type for query in ("heron", "sloe")] == ["image", "code"]
    assert crawls.collection.text(site(), "markdown").startswith("Quince jelly")
    assert list(crawls.collection.verify()) == []


def test_cancelling_leaves_a_job_that_scheduling_it_again_resumes(site, crawls, node, gate):
    order = {"settings": crawls.collection.home.settings(), "url": site()}
    first = node.schedule("images", **order)
    wait_for(lambda: site.visits_to("/slow") and crawls.outcomes(site).get("/quick") == "stored")
    node.ask("cancel", job=first)
    node.wait(first)
    assert (crawls.status, crawls.outcomes(site)["/slow"]) == ("stopped", "pending")
    gate.set()
    assert "Job 1 resumes" in node.wait(second := node.schedule("images", **order))
    [job] = crawls.rows("jobs")
    assert (job["status"], job["scrapyd_id"], len(site.visits_to("/quick"))) == ("finished", second, 1)


def test_the_command_follows_its_job_and_stops_it_at_ctrl_c(site, crawls, node, gate):
    process = crawls.start_command("crawl", site(), "--mode", "images", "--scrapyd", node.url)
    wait_for(lambda: site.visits_to("/slow"))
    process.send_signal(signal.SIGINT)
    assert f"It goes into the queue of {node.url}" in crawls.finish(process, 130)
    [job] = crawls.collection.jobs()
    assert (job.status, job.scrapyd) == ("stopped", node.url) and "Job 1 starts" in node.wait(job.scrapyd_id)
    gate.set()
    assert "Job 1 resumes" in crawls.run("images", site())
    assert (crawls.found(site, "sloe"), crawls.collection.jobs()[0].scrapyd_id) == (["/slow"], None)


def test_the_web_interface_and_run_due_send_their_jobs(site, crawls, node, serve):
    site["/"] = "Quince"
    crawls.collection.projects(create=True).create("daily", site(), mode="sweep", repeat="day")
    server = serve("--scrapyd", node.url)
    sent = server.ask("POST", "/api/crawl", {"mode": "images", "url": site()}).json
    assert (sent["status"], sent["scrapyd"]) == ("running", node.url)
    assert "Project daily: job 2 finished" in crawls.output("project", "run-due", "--scrapyd", node.url)
    for job in crawls.collection.jobs():
        assert f"Job {job.id} finished: 1 page" in node.wait(job.scrapyd_id)
    assert f"On {node.url} as {sent['scrapyd_id']}" in server.ask("GET", "/crawl/1").text
    assert crawls.output("project", "run-due", "--scrapyd", node.url) == ""


def test_what_cannot_run_there_is_refused_with_the_cause(site, crawls, node):
    def refusal(*url, scrapyd=node.url, **arguments):
        with pytest.raises(PigcrawlError) as caught:
            crawls.collection.crawl(*url, scrapyd=scrapyd, **arguments)
        assert PASSWORD not in str(caught.value)
        return str(caught.value)

    assert "does not answer" in refusal(site(), scrapyd=f"http://ann:{PASSWORD}@127.0.0.1:{free_port()}")
    assert "is no scrapyd" in refusal(site(), scrapyd=site())
    assert "wrong scrapyd" in refusal(site(), scrapyd="ftp://127.0.0.1")
    assert "wrong depth" in refusal(site(), depth="deep")
    assert "is not sent to scrapyd" in refusal(site().replace("//", f"//ann:{PASSWORD}@"))
    assert not crawls.collection.exists
    assert "did not start it: wrong cookies" in refusal(site(), cookies=crawls.folder / "none.txt")
    assert crawls.status == "stopped"
    site["/"] = "Quince"
    finished = crawls.collection.crawl(site(), screenshots=False)
    with pytest.raises(PigcrawlError, match="wrong cookies"):
        crawls.collection.retry(finished.id, scrapyd=node.url, cookies=crawls.folder / "none.txt")
    assert (crawls.status, crawls.collection.jobs()[-1].finished_at) == ("finished", finished.finished_at)


def test_a_job_that_was_withdrawn_from_a_queue_does_not_start(site, crawls, new_node, gate):
    with new_node("busy", config="max_proc = 1") as busy:
        sending = ["--mode", "images", "--scrapyd", busy.url]
        assert "Job 1 goes on" in crawls.output("crawl", site(), *sending, "--detach")
        followers = []
        for count, path in enumerate(["/followed", "/left"], 2):
            followers.append(crawls.start_command("crawl", site(path), *sending))
            wait_for(lambda count=count: len(busy.ask_for("listjobs")["pending"]) == count - 1)
        assert [job.status for job in crawls.collection.jobs()] == ["running"] * 3
        crawls.kill(followers[1])
        assert "It waits for its turn" in crawls.collection.summary(3)[-1]
        left = [crawls.collection.stop(id) for id in (2, 3)][1]
        assert "Job 2 stopped" in crawls.finish(followers[0], 130)
        assert [job["id"] for job in busy.ask_for("listjobs")["pending"]] == [left.scrapyd_id]
        gate.set()
        assert "stopped or sent elsewhere, and does not start" in busy.wait(left.scrapyd_id)
    assert [job.status for job in crawls.collection.jobs()] == ["finished", "stopped", "stopped"]
    assert set(site.asked) == {"/", "/quick", "/slow"}


def test_parts_are_reported_exported_retried_and_purged_as_one(site, crawls, node):
    with Site("127.0.0.2") as other:
        site["/"] = f"Apple <img src={other('/a')} alt=Pip>{anchors('late', other())}"
        other.update({"/": "Beech <img src=a><img src=lost>", "/a": picture()})
        site["/late"], collection = Answer(status=500), crawls.collection
        how = {"mode": "images", "other_sites": False, "settings": crawls.settings}
        job = collection.crawl(site(), other(), scrapyd=[node.url] * 2, **how)
        assert [part["seeds"] for part in job.parts] == [1, 1] and (job.counts["page"], job.counts["image"]) == (2, 1)
        rows = {row["url"]: row for row in collection.report()}
        assert len(rows) == len(list(collection.report())) and rows[other()]["outcome"] == "stored"
        assert rows[other("/lost")]["pages"] == [other()]
        assert {change.url for change in collection.diff()} == {site(), other(), other("/a")}
        assert collection.export("mirror", crawls.folder / "mirror", job=1).pages == 2
        site["/late"] = "Cedar"
        assert collection.retry(1, settings=crawls.settings).counts["page"] == 3
    assert crawls.found(site, "cedar", job=1) == ["/late"] and "in 2 parts" in crawls.output("jobs")
    with pytest.raises(PigcrawlError, match="is a part of job 1"):
        collection.purge(2)
    assert collection.purge(1).files == 4
    assert (collection.jobs(), list(collection.vault), collection.search("pip")) == ([], [], [])


def test_on_scrapyd_the_home_must_be_set(site, crawls):
    del crawls.environment["PIGCRAWL_HOME"]
    assert "set PIGCRAWL_HOME" in crawls.finish(crawls.start("text", site(), _job="1"), 1)


def test_a_web_page_cannot_use_the_local_node(node):
    for headers in ({"Origin": "https://example.org"}, {"Host": "rebound.example.org"}):
        response = requests.post(f"{node.url}/delproject.json", {"project": "none"}, headers=headers, auth=node.login)
        assert response.status_code == 403


def test_the_local_node_has_a_password_that_only_its_user_can_read(site, crawls, node, tmp_path):
    for path in ("/", "/listprojects.json", "/logs/"):
        assert requests.get(node.url + path).status_code == 401
    assert requests.post(f"{node.url}/addversion.json", auth=(passwords.USER, "")).status_code == 401
    netrc, password = passwords.path(node.port), node.login[1].encode()
    assert netrc.stat().st_mode & 0o077 == node.folder.stat().st_mode & 0o077 == 0
    seen = []
    site["/"] = lambda _: seen.extend(command_lines()) or "Quince"
    said = crawls.output("crawl", "--scrapyd", f"localhost:{node.port}", "--mode", "text", site())
    assert any(b"scrapyd.runner" in each for each in seen) and "Authorization" not in site.visits[-1].headers
    written = [path.read_bytes() for path in node.home.rglob("*") if path.is_file()]
    assert password not in b"".join([*seen, *written, said.encode(), crawls.stored_bytes()])


def test_curl_and_scrapyd_deploy_take_the_password_from_its_file(crawls, node, tmp_path):
    netrc, [egg] = passwords.path(node.port), node.folder.glob("eggs/pigcrawl/*.egg")
    curl = [program("curl"), "-s", "--netrc-file", netrc, f"{node.url}/listprojects.json"]
    assert json.loads(subprocess.check_output(curl, env=crawls.environment))["projects"] == ["pigcrawl"]
    (tmp_path / "scrapy.cfg").write_text(f"[deploy]\nurl = {node.url}\nproject = pigcrawl\n")
    deploy = [BIN / "scrapyd-deploy", "--egg", egg, "--version", egg.stem]
    said = subprocess.check_output(deploy, cwd=tmp_path, env=crawls.environment | {"NETRC": str(netrc)})
    assert json.loads(said)["status"] == "ok"


def test_seeds_are_split_by_domain_into_even_groups():
    written = ["a.example.org", "b.co.uk", "www.example.org/x", "c.co.uk", "shop.b.co.uk", "d.github.io"]
    seeds = list(map(web_seed, written))
    assert splitting.groups(seeds, 2) == [[0, 2, 3], [1, 4, 5]]
    assert splitting.groups(seeds[:1], 2) == [[0]]
    assert [splitting.options_of({"max_pages": 7}, part, 3)["max_pages"] for part in range(3)] == [3, 2, 2]


class Hosts:
    """Each has an IP address of its own. While the `gate` is shut, some of the later ones do not answer."""

    def __init__(self, stack, count):
        self.gate, self.held = threading.Event(), set()
        stack.callback(self.gate.set)
        self.sites = [stack.enter_context(Site(f"127.9.0.{1 + n}")) for n in range(count)]
        for n, site in enumerate(self.sites):
            site["/"] = f"<title>Firm {n}</title><p>We make {word(n)}</p>{anchors('contact', 'gone')}"
            site["/contact"] = self._held(n, f"<p>Dorpsstraat {n}, {1000 + n} AB Ede. Mail firm{n}@example.org</p>")
        self.sites[7]["/"] = moved(self.sites[8]())
        self.sites[10].otherwise = self.sites[10].routes["/"] = Answer(status=404)

    def _held(self, n, page):
        def answer(_):
            if n >= len(self.sites) / 2 and n % 2:
                self.held.add(n)
                self.gate.wait()
            return page

        return answer

    def save(self, path):
        rows = [f"{n:04};{site()}" for n, site in enumerate(self.sites)]
        rows += [f"dead;http://127.9.1.1:{free_port()}/", "bad;n.v.t.", f"twin;{self.sites[0]()}"]
        path.write_text("\n".join(["id;url", *rows]))


def records(crawls, kind, *without):
    crawls.collection.export(kind, path := crawls.folder / f"{kind}.ndjson", job=1)
    rows = map(json.loads, path.read_text().splitlines())
    return [{name: value for name, value in row.items() if name not in without and "date" not in name} for row in rows]


@pytest.mark.parametrize("store", ["postgres+s3"])
def test_a_sweep_on_two_nodes_outlives_one_and_ends_as_on_one_machine(crawls, new_node, tmp_path):
    shared = {name: value for name, value in crawls.collection.home.settings().items() if name != "PIGCRAWL_HOME"}
    first, second = (new_node(name, environment=shared) for name in ("first", "second"))
    with ExitStack() as stack:
        hosts = Hosts(stack, 200)
        hosts.save(listed := tmp_path / "firms.csv")
        addon = tmp_path / "addon.py"
        addon.write_bytes((PROJECT / "examples" / "contacts.py").read_bytes())
        sweep = ["crawl", "--mode", "sweep", "--urls-file", listed, "--addon", addon, "--no-other-sites"]
        sweep += ["--timeout", "600", "-s", "PIGCRAWL_RETRY_DELAYS=0"]
        across = [*sweep, "--scrapyd", stack.enter_context(first).url, "--scrapyd", stack.enter_context(second).url]

        process = crawls.start_command(*across)
        wait_for(lambda: len(hosts.held) == 50 and crawls.collection.jobs()[0].parts[1]["counts"].get("page"), 0.2)
        second.kill()
        hosts.gate.set()
        assert f"on {second.url}, is stopped" in crawls.finish(process, 130)
        [job] = crawls.collection.jobs()
        assert [part["status"] for part in job.parts] == ["finished", "stopped"] and job.status == "stopped"
        assert job.parts[1]["counts"]["pending"] > 0 and crawls.collection.search(word(0))
        assert b"which is in parts" in crawls.command(*sweep).stderr

        said = crawls.output(*across)
        assert f"{second.url} does not answer" in said and f"Its part 3 goes into the queue of {first.url}" in said
        assert "Job 1 finished" in said
        assert {len(site.visits_to("/contact")) for site in hosts.sites[12::2]} == {1}

        (tmp_path / "alone").mkdir()
        stack.callback((alone := Crawls(tmp_path / "alone")).close)
        alone.output(*sweep)

    assert len(found := records(crawls, "domains")) == 203 and found == records(alone, "domains")
    assert records(crawls, "pages") == records(alone, "pages")
    # Two parts have fetched the site that another has moved to, so one of them found it unchanged.
    assert records(crawls, "overview", "outcome") == records(alone, "overview", "outcome")
    [job], [single] = crawls.rows("jobs"), alone.rows("jobs")
    assert (+Counter(job["counts"]), job["seeds"]) == (+Counter(single["counts"]), single["seeds"])
    reports = [
        sorted((row["url"], row["outcome"], row["sha256"]) for row in each.collection.report())
        for each in (crawls, alone)
    ]
    assert reports[0] == reports[1]
    assert [row.url for row in crawls.collection.search(word(199), job=1)] == [hosts.sites[199]()]
    assert len(crawls.collection.search("dorpsstraat", limit=999)) == 198
    assert not any(
        (each.home / "data" / name).exists() for each in (first, second) for name in ("index.db", "catalog.db")
    )
    assert PASSWORD not in (first.folder / "scrapyd.log").read_text()
