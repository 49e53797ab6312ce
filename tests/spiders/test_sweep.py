"""Sweeping a list of domains."""

import csv
import json
import socket
import threading
import time
from itertools import pairwise

import pytest
from support.crawls import PROJECT, wait_for
from support.exports import table
from support.server import Answer, Site, anchors, moved

from pigcrawl.extract.records import extractors

pytestmark = pytest.mark.usefixtures("lean")
PDF = Answer(b"%PDF-1.4 report", "application/pdf")


def sweep(crawls, *rows, **arguments):
    with (crawls.folder / "firms.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("identifier", "url"), *rows])
    return crawls.run("sweep", urls_file=crawls.folder / "firms.csv", **arguments)


def domains(crawls, **options):
    return {row["identifier"]: row for row in table(crawls, "domains", **options)}


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_levels(site, elsewhere, crawls):
    site.add_pages("/news", "/news/contact", "/de/Über-uns", "/index.php?page=impressum", "/cart", "/news/1")
    site["/de/%C3%9Cber-uns"] = anchors("/privacy")
    site["/"] = anchors("/news", "/a.pdf", "/b.zip", "/cart", elsewhere()) + "<img src=logo.png>"
    site["/news"] = anchors("/news/1", "/news/contact", "/de/Über-uns", "/index.php?page=impressum")
    sweep(crawls, ("A", site()))
    assert crawls.outcomes(site) == {
        **dict.fromkeys(["/", "/news", "/news/contact", "/de/%C3%9Cber-uns", "/index.php?page=impressum"], "stored"),
        "/a.pdf": "skipped blocked_extension",
        "/b.zip": "skipped type_not_kept",
        "/cart": "skipped negative_match",
        "/news/1": "skipped no_keyword",
        "/privacy": "skipped depth",
        elsewhere(): "skipped out_of_scope",
    }
    assert len(site.visits) == 6 and not elsewhere.visits
    rows = {row["url"].removeprefix(site.origin): row for row in table(crawls, "overview")}
    assert rows.keys() == crawls.outcomes(site).keys()
    assert [(rows[path]["level"], rows[path]["status"]) for path in ("/", "/news/contact", "/privacy")] == [
        (0, "200"),
        (2, "200"),
        (3, "Skipped"),
    ]


def test_a_rules_file_and_extensions(site, crawls):
    rules = {"url": {"url_keywords": ["our team"], "url_regex": "^/X/"}, "negative": {"negative_keywords": ["shop"]}}
    (path := crawls.folder / "rules.json").write_text(json.dumps(rules), encoding="utf-8-sig")
    site.add_pages("/our-whole-team", "/x/1")
    site.update({"/shop/a.PDF": PDF, "/shop/": anchors("/a", "/webshop", "/b.php"), "/x/1": anchors("/shop/a.PDF")})
    site["/a"] = anchors("/our-whole-team", "/x/1", "/contact")
    sweep(crawls, ("A", site("/shop/")), rules=path, allow_extensions=".pdf", block_extensions="php")
    assert crawls.outcomes(site) == {
        **dict.fromkeys(["/shop/", "/a", "/our-whole-team", "/x/1", "/shop/a.PDF"], "stored"),
        "/webshop": "skipped negative_match",
        "/b.php": "skipped blocked_extension",
        "/contact": "skipped no_keyword",
    }
    path.unlink()
    assert crawls.collection.retry(1).status == "finished"


def test_the_budget_goes_to_keyword_pages_first_and_holds_after_a_kill(site, crawls):
    paths = [f"/{name}" for name in "abcdefgh"]
    site.add_pages(*paths, "/contact")
    release = threading.Event()
    site.update({"/": anchors(*paths, "/contact"), "/b": lambda _: release.wait(60) and "<p>Slow"})
    crawl = crawls.start("sweep", site(), max_pages_per_domain=5, connections=1)
    wait_for(lambda: "/b" in site.asked and crawls.collection.jobs()[0].counts.get("page") == 3)
    crawls.kill(crawl)
    release.set()
    crawls.run("sweep", site(), max_pages_per_domain=5, connections=1)
    assert site.asked == ["/", "/contact", "/a", "/b", "/b", "/c"]
    assert crawls.outcomes(site)["/d"] == "skipped max_pages_per_domain"


def test_rows_never_merge_and_each_gets_its_pages(site, elsewhere, crawls):
    site.update({"/": "<p>Bakery" + anchors("/contact", elsewhere("/x")), "/contact": "<p>Dorpsstraat 1, 1234 AB Ede"})
    elsewhere.update({"/a/": "<p>Joinery" + anchors("/terms"), "/b/": "<p>Forge" + anchors("/terms"), "/x": "<p>Else"})
    elsewhere["/terms"] = "<p>Shared"
    with Site() as old, Site() as signpost:
        old["/"], signpost["/"] = moved(site(), 301), f'<meta http-equiv=refresh content="0; url={site()}">'
        rows = [("007", site()), ("7", site()), ("old", old()), ("J", elsewhere("/a/")), ("F", elsewhere("/b/"))]
        sweep(crawls, *rows, ("007", site()), ("S", signpost()), ("", f"127.0.0.1:{site.port}"))
    found, domain = domains(crawls), f"127.0.0.1:{site.port}"
    assert list(found) == ["007", "7", "old", "J", "F", "S", domain]
    for name in ("007", "7", "old", "S", domain):
        assert found[name]["text"] == "Bakery\nlink\nlink\n\nDorpsstraat 1, 1234 AB Ede"
        assert (found[name]["zipcode"], found[name]["address"]) == ({"1234 AB": 1}, {"Dorpsstraat 1": 1})
    assert [found[name]["moved_to"] for name in ("007", "old", "S")] == [None, domain, domain]
    assert [found[name]["text"] for name in "JF"] == ["Joinery\nlink\n\nShared", "Forge\nlink\n\nShared"]
    assert sorted(site.asked) == ["/", "/contact"] and "/x" not in elsewhere.asked


def test_a_row_gets_what_it_would_alone_although_another_came_first(site, elsewhere, crawls):
    def late(_):
        wait_for(lambda: crawls.outcomes(site).get("/nl/shop") == "skipped no_keyword")
        return moved(site("/nl/"))

    site.update({"/": anchors("/nl/"), "/nl/": anchors("/nl/shop"), "/nl/shop": anchors("/nl/contact")})
    site["/nl/contact"], elsewhere["/"] = "<p>Kade 2, 1011 AB Amsterdam", late
    sweep(crawls, ("first", site()), ("late", elsewhere()))
    assert [(row["identifier"], row["level"], row["url"]) for row in table(crawls, "pages")] == [
        ("first", 0, site()),
        ("first", 1, site("/nl/")),
        *(("late", level, site(path)) for level, path in enumerate(["/nl/", "/nl/shop", "/nl/contact"])),
    ]


def test_only_where_a_seed_lands_is_its_site(site, elsewhere, crawls):
    with Site() as old, Site() as framing, Site() as patient:
        old["/"], elsewhere["/go"] = moved(elsewhere("/go")), moved(site())
        site["/"], framing["/"] = "<p>Bakery" + anchors(elsewhere("/contact")), f"<frameset><frame src={site()}>"
        patient["/"] = "<meta http-equiv=refresh content='1800; url=/expired'><p>Joinery"
        sweep(crawls, ("old", old()), ("framing", framing()), ("patient", patient()))
    here = f"127.0.0.1:{site.port}"
    assert [(row["status"], row["moved_to"], row["text"][:6]) for row in domains(crawls).values()] == [
        ("200", here, "Bakery"),
        ("200", here, "Bakery"),
        ("200", None, "Joiner"),
    ]
    assert elsewhere.asked == ["/go"]


def test_a_moved_domain_is_swept_unless_other_sites_are_forbidden(site, elsewhere, crawls):
    site["/"] = moved(elsewhere("/nl/"))
    elsewhere.update({"/nl/": anchors("/en/contact"), "/en/contact": "<p>New home"})
    sweep(crawls, ("A", site()), other_sites=False)
    assert not elsewhere.visits and domains(crawls)["A"]["reason"] == "other_site"
    sweep(crawls, ("A", site()))
    assert "New home" in domains(crawls)["A"]["text"]


def test_every_row_is_accounted_for_and_retry_redoes_the_failed(site, elsewhere, crawls):
    site["/"], elsewhere["/"] = "<p>Bakery", Answer(status=503)
    with Site() as late, Site() as hanging, Site() as busy:
        late["/"], hanging["/"] = "<p>Back again", lambda _: time.sleep(5)
        busy["/"] = anchors("/a", "/b")
        busy.otherwise = Answer(status=429, headers={"Retry-After": 3600})
        rows = [("ok", site()), ("bad", "n/a"), ("503", elsewhere()), ("refused", f"http://127.0.0.1:{closed_port()}")]
        rows += [("dns", f"late.test:{late.port}"), ("slow", hanging()), ("busy", busy())]
        crawls.environment["UNKNOWN_HOSTS"] = "late.test"
        log = sweep(crawls, *rows, timeout=1, allow_private=True, delay=0, connections=1)
        assert crawls.status == "finished" and "Left out line 3 of firms.csv: 'n/a'" in log
        assert {row["identifier"]: row["status"] for row in table(crawls, "overview") if not row["level"]} == {
            "ok": "200",
            "bad": "Bad address",
            "503": "503",
            "refused": "Connection failed",
            "dns": "DNS lookup failed",
            "slow": "Request timeout",
            "busy": "200",
        }
        assert crawls.outcomes(busy)["/b"] == "failed host_given_up" and busy.asked == ["/", "/a"]
        assert [(row["pages"], row["status"]) for row in domains(crawls).values()][:2] == [(1, "200"), (0, "503")]
        assert [row["failed_pages"] for row in domains(crawls).values()][:2] == [0, 1]
        elsewhere["/"] = hanging["/"] = "<p>Joinery"
        del crawls.environment["UNKNOWN_HOSTS"]
        crawls.output("retry", 1)
    found = domains(crawls)
    assert [found[name]["text"] for name in ("503", "dns", "slow")] == ["Joinery", "Back again", "Joinery"]
    assert site.asked == ["/"]


def test_hosts_on_one_address_share_its_limits(site, crawls):
    lock, counts = threading.Lock(), {"now": 0, "most": 0}

    def slowly(visit):
        with lock:
            counts["now"] += 1
            counts["most"] = max(counts.values())
        time.sleep(0.05)
        with lock:
            counts["now"] -= 1
        return Answer(status=404) if visit.path == "/robots.txt" else f"<p>{visit.headers['Host']}" + anchors("/a")

    site.update(dict.fromkeys(["/robots.txt", "/", "/a"], slowly))
    rows = [(number, f"http://firm{number}.test:{site.port}/") for number in range(20)]
    sweep(crawls, *rows, allow_private=True, delay=0, server_connections=3)
    assert counts["most"] <= 3 and site.visits[-1].headers["Connection"] == "close"
    assert [(row["pages"], row["text"].split(".")[0]) for row in domains(crawls).values()] == [
        (2, f"firm{number}") for number in range(20)
    ]
    site.visits.clear()
    sweep(crawls, *rows[:4], allow_private=True, delay=0, server_delay=0.2, depth=0)
    times = [visit.time for visit in site.visits]
    assert len(times) == 8 and sum(after - before for before, after in pairwise(times[1:])) > 0.9


ADDON = """
import os
from pigcrawl import FileExtractor

class Own(FileExtractor):
    def _extract_bold(self):
        return {node.text for node in self.soup("b")}

    def _extract_ratio(self):
        if "fatal" in self.text:
            os._exit(1)
        return self.metadata["identifier"] * (1 // self.metadata["level"])
"""


@pytest.mark.parametrize("way", ["at the export", "in one pass", "before a purge"])
def test_an_addon_that_fails_costs_one_field_of_one_page(site, crawls, way):
    (addon := crawls.folder / "own.py").write_text(ADDON)
    site["/"] = "<meta name=Description content=Bread><b>Rye</b>" + anchors("/a", "/z")
    site.update({"/a": "<b>Rye</b> <b>Spelt</b>", "/z": "<p>fatal<p>Kade 2<p>1011 AB Amsterdam"})
    log = sweep(crawls, ("007", site()), **({"addon": addon, "keep_html": False} if way == "in one pass" else {}))
    if way == "before a purge":
        refused = crawls.command("purge", 1, "--html-only", "--addon", addon, "--yes")
        assert b"nothing was deleted" in refused.stderr and b"ZeroDivisionError" in refused.stderr
        assert len(list(crawls.collection.vault)) == 3
        crawls.output("purge", 1, "--html-only", "--yes")
    options = ["--addon", addon] if way == "at the export" else []
    assert bool(list(crawls.collection.vault)) == bool(options) and not list(crawls.collection.verify())
    assert ("The add-on failed for ratio" in log) == (way == "in one pass")
    done = crawls.command("export", "pages", "-o", "pages.json", "--workers", 2, *options)
    assert done.returncode == 0 and f"ratio of {site()}: ZeroDivisionError" in done.stderr.decode()
    front, second, fatal = json.loads((crawls.folder / "pages.json").read_text())
    assert (front["bold"], front["ratio"], front["meta_description"]) == (["Rye"], None, "Bread")
    assert (second["bold"], second["ratio"], "errors" in second) == (["Rye", "Spelt"], "007", False)
    assert (list(fatal["errors"]), fatal["zipcode"]) == (["addon"], ["1011 AB"])
    record = domains(crawls, addon=addon if options else None)["007"]
    assert (record["bold"], record["ratio"]) == ({"Rye": 2, "Spelt": 1}, {"007": 1})
    assert record["errors"] == {"ratio": 1, "addon": 1}


def test_an_addon_that_waits_costs_one_field(tmp_path, monkeypatch):
    methods = {"a": "time.sleep(600)", "b": "input()", "c": "self.soup.b.text"}
    code = "".join(f" def _extract_{name}(self): return {value}\n" for name, value in methods.items())
    (path := tmp_path / "waiting.py").write_text(f"import pigcrawl, time\nclass A(pigcrawl.FileExtractor):\n{code}")
    monkeypatch.setattr(extractors, "SECONDS", 2)
    fields = extractors.apply(path, "<b>Rye</b>", "Rye", {})
    assert (fields["c"], fields["errors"].keys()) == ("Rye", {"a", "b"})


def test_html_stays_while_another_job_has_stored_it(site, crawls):
    site["/"] = '<p>Tel: 020 123 4567 <a href="mailto:info@a.test"><b>Write</b></a>'
    (addon := crawls.folder / "own.py").write_text(ADDON.replace("_extract_ratio", "unused"))
    for _ in range(2):
        sweep(crawls, ("A", site()), addon=addon)
    assert crawls.collection.purge_html(1).files == 0
    assert domains(crawls, addon=PROJECT / "examples" / "contacts.py")["A"]["email"] == {"info@a.test": 1}
    assert crawls.collection.purge_html(2, addon=PROJECT / "examples" / "contacts.py").files == 1
    assert (domains(crawls)["A"]["bold"], domains(crawls)["A"]["phone"]) == ({"Write": 1}, {"0201234567": 1})
    assert crawls.outcomes(site) == {"/": "listed"} and crawls.found(site, "write") == ["/"]
    assert "its HTML was not kept" in str(table(crawls, "pages", addon=PROJECT / "examples" / "contacts.py"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rules", "{", "give a JSON file"),
        ("rules", '{"url": {"keywords": []}}', "and no keywords"),
        ("rules", '{"url": {"url_regex": "("}}', "url.url_regex: give a valid regular expression"),
        ("addon", "import nothing_here", "ModuleNotFoundError"),
        ("addon", "class A: pass", "must have one subclass"),
        ("addon", ADDON.replace("_bold", "_identifier"), "that field is pigcrawl's"),
    ],
)
def test_a_wrong_file_stops_the_sweep_before_any_request(site, crawls, name, content, message):
    (path := crawls.folder / "given.py").write_text(content)
    log = crawls.finish(crawls.start("sweep", site(), **{name: path}), 1)
    assert message in log and len(log.splitlines()) == 1 and not site.visits


@pytest.mark.parametrize("how", ["stored", "purged", "keep_html", "stylesheets"])
def test_a_firms_main_text_has_nothing_that_is_hidden(site, crawls, how):
    session = "?PHPSESSID=0123456789abcdef0123456789abcdef"
    site["/"] = (
        f"<link rel=stylesheet href='/s.css{session}'><style>.own {{display: none}}</style>"
        "<p>We bake <span class=own>cheap pills </span>rye bread.<div class=seo><p>Casino<p>Open daily</div>"
        "<p>Open daily<p hidden>Loans<div class=faq><p hidden>We deliver.</div>"
        "<div style='display: none'><h1>Until loaded</h1></div>"
    )
    site[f"/s.css{session}"] = Answer(".seo {display: none}", "text/css")
    sweep(crawls, ("A", site()), **({} if how in ("stored", "purged") else {how: False}))
    if how == "purged":
        crawls.output("purge", "1", "--html-only", "--yes")
    unknown = ["Casino", "Open daily"] if how == "stylesheets" else []
    assert len(site.asked) == (1 if unknown else 2)
    expected = ["We bake rye bread.", *unknown, "Open daily", "We deliver.", "Until loaded"]
    firm = domains(crawls)["A"]
    assert firm["main_text"].splitlines() == expected and "shown parts" not in firm
