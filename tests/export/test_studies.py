"""A sweep that is repeated: what became of each firm, and the tables that an analyst gets."""

import csv
import json
import zipfile
from contextlib import ExitStack
from itertools import count

import duckdb
import pytest
from openpyxl import load_workbook
from support import documents
from support.exports import fill, table
from support.server import Answer, Site, anchors, moved, word

from pigcrawl import PigcrawlError

pytestmark = pytest.mark.usefixtures("lean")
PARKED = "<title>For sale</title><p>This domain may be for sale! It is parked free of charge.</p>"
PHONES = "import re, pigcrawl\nclass A(pigcrawl.FileExtractor):\n"
PHONES += " def _extract_phone(self): return re.findall(r'0221 \\d+', self.text)"


def home(name, *, said="We bake bread.", year=2025, street="Lindenstraße 12", phone="0221 1", tag="p", advert="tea"):
    prose = f"<{tag}>{word(name)} has been a family firm for three generations, here by the river. {said}</{tag}>"
    footer = f"<div class=foot>{street}, 50674 Köln<br>{phone}</div><div>© {year} {name}</div>"
    return f"<html lang=en><nav>{anchors('/team')}</nav><h1>{name}</h1>{prose}<div class=ad>Buy {advert}</div>{footer}"


def with_quotes(page, start=0):
    """The page with one of three testimonials. Each comes three times in a row."""
    quotes, turns = (
        ["Our guests love the crust.", "Nobody rises so early!", "Friendly people, fair prices."],
        count(start),
    )
    return lambda _: page.replace(
        "<div class=ad>", f"<blockquote>{quotes[next(turns) // 3 % 3]}</blockquote><div class=ad>"
    )


def listed(crawls, *rows, header=("id", "website", "sector")):
    with (path := crawls.folder / "firms.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def by_identifier(crawls, kind, **options):
    return {row["identifier"]: row for row in table(crawls, kind, **options)}


def test_a_quarterly_study_gets_every_firm_right(crawls):
    expected = dict.fromkeys([f"year{n}" for n in range(10)] + [f"markup{n}" for n in range(6)], "same")
    expected |= {"advert": "same", "flaky": "same", "text": "changed", "street": "changed", "phone": "changed"}
    expected |= {"page": "changed", "died": "gone", "outage": "gone", "moved": "moved", "robots": "blocked"}
    expected |= {"quote": "same", "quote and text": "changed"}
    expected |= {"parked": "parked", "never": "never_reached", "back": "back", "added": "new"}
    (addon := crawls.folder / "phones.py").write_text(PHONES)
    with ExitStack() as stack:
        sites = {name: stack.enter_context(Site()) for name in (*expected, "elsewhere")}
        for name, site in sites.items():
            site.update({"/": home(name), "/team": "<p>Ann is our baker."})
        sites["quote"]["/"], sites["quote and text"]["/"] = with_quotes(home("quote")), with_quotes(home("both"))
        sites["never"]["/"] = sites["back"]["/"] = Answer(status=404)
        rows = [*((name, sites[name](), "bakery") for name in expected), ("blank", "", "dairy")]
        crawls.run("sweep", urls_file=listed(crawls, *(row for row in rows if row[0] != "added")), addon=addon)
        crawls.run("sweep", sites["elsewhere"]())
        fill(crawls, {"/": "Unrelated"}, site=sites["text"].origin)

        for name, site in sites.items():
            site["/"] = home(name, year=2026, tag="div" if name.startswith("markup") else "p")
        edits = {"advert": {"advert": "coffee"}, "text": {"said": "We bake cakes. Come by!"}}
        edits |= {"street": {"street": "Ringweg 3"}, "phone": {"phone": "0221 2"}}
        for name, edit in edits.items():
            sites[name]["/"] = home(name, **edit)
        sites["quote"]["/"] = with_quotes(home("quote"), 3)
        sites["quote and text"]["/"] = with_quotes(home("both", said="We bake buns."), 3)
        sites["flaky"]["/team"], sites["page"]["/team"] = Answer(status=500), Answer(status=404)
        sites["died"].__exit__(None, None, None)
        sites["outage"]["/"] = "<title>503 Service Unavailable</title><h1>Service Unavailable</h1>"
        sites["moved"]["/"], sites["elsewhere"]["/"] = moved(sites["elsewhere"](), 301), home("moved")
        sites["robots"]["/robots.txt"] = Answer("User-agent: *\nDisallow: /", "text/plain")
        sites["parked"]["/"], sites["never"]["/"] = PARKED, Answer(status=404)
        log = crawls.run("sweep", urls_file=listed(crawls, *rows), addon=addon)

    said = crawls.output("export", "changes", "-o", "changes.csv")
    assert "Job 4 against job 1: 19 same, 5 changed, 2 gone" in said and "In the place of 2 pages" in log
    found = by_identifier(crawls, "changes")
    assert {name: row["change"] for name, row in found.items()} == expected | {"blank": "never_reached"}
    assert {name: (row["added"], row["removed"]) for name, row in found.items() if row["added"] or row["removed"]} == {
        "text": ("We bake cakes.\nCome by!", "We bake bread."),
        "quote and text": ("We bake buns.", "We bake bread."),
        "page": ("", "Ann is our baker."),
        "street": ("Ringweg 3, 50674 Köln", "Lindenstraße 12, 50674 Köln"),
        "phone": ("0221 2", "0221 1"),
    }
    assert (found["street"]["new_address"], found["phone"]["old_phone"]) == ("Ringweg 3, 50674 Köln, DE", ["0221 1"])
    assert (found["died"]["old_status"], found["died"]["new_status"]) == ("200", "Connection failed")
    assert found["moved"]["new_target"] == sites["elsewhere"].origin[7:] and found["blank"]["sector"] == "dairy"
    assert by_identifier(crawls, "changes", job=4, against=1) == found
    firms = by_identifier(crawls, "domains")
    assert (firms["parked"]["text"], firms["outage"]["text"], firms["parked"]["reason"]) == ("", "", "parked")
    panel = [
        (row["job"], row["pages"]) for row in table(crawls, "domains", every_run=True) if row["identifier"] == "died"
    ]
    assert panel == [(1, 2), (4, 0)]
    with pytest.raises(PigcrawlError, match="give a sweep"):
        table(crawls, "changes", against=3)


def test_the_list_comes_back_whole(site, crawls):
    site["/"] = "<p>Welcome"
    secret = site().replace("//", "//ann:s3cret@")
    rows = [
        ("Mill", secret, "active", "007", "x"),
        ("Twin", site(), "", "1e3", ""),
        ("Dairy", "", "=1+1", "", ""),
        ("Forge", "n/a"),
    ]
    crawls.run("sweep", urls_file=listed(crawls, *rows, header=("Name", "Website", "Status", "Name", "")))
    assert "'Status' is 'list_Status'" in crawls.output("export", "domains", "-o", "firms.xlsx", "--with-signed-in")
    header, *cells = load_workbook(crawls.folder / "firms.xlsx").active.iter_rows()
    found = [dict(zip((each.value for each in header), row, strict=True)) for row in cells]
    assert [
        [row[name].value for name in ("Name", "Website", "list_Status", "Name_2", "column_5", "status")]
        for row in found
    ] == [
        ["Mill", site(), "active", "007", "x", "200"],
        ["Twin", site(), None, "1e3", None, "200"],
        ["Dairy", None, "=1+1", None, None, "Bad address"],
        ["Forge", "n/a", None, None, None, "Bad address"],
    ]
    assert found[2]["list_Status"].data_type == "s" and found[0]["pages"].value == 1
    assert b"s3cret" not in crawls.stored_bytes()


def test_a_firms_fields_are_ready_to_use(site, elsewhere, crawls):
    menu = f"<nav>{anchors('/impressum', '/datenschutz', '/get?id=5')}</nav><p>Frisch aus dem Ofen</p>"
    site["/"] = f"{menu}<p>Wir sind mit der Stadt für die Umwelt da, und das ist nicht alles.{anchors(elsewhere())}"
    site["/datenschutz"] = f"{menu}<p>Aufsicht: Kavalleriestraße 2, 40213 Düsseldorf"
    site["/impressum"] = f"{menu}<p>Lindenstraße 12<br>50674 Köln<p>USt-IdNr. DE136695976, HRB 123"
    site["/get?id=5"] = Answer(documents.pdf("Bericht zur Umwelt"), "application/pdf")
    crawls.run("sweep", urls_file=listed(crawls, ("007", site(), ""), ("008", elsewhere(), "")), allow_extensions="pdf")
    firm = by_identifier(crawls, "domains", count=["umwelt", '"aus dem Ofen" -Aufsicht'])["007"]
    assert [firm[f"address_{name}"] for name in ("street", "postcode", "city", "country")] == [
        "Lindenstraße 12",
        "50674",
        "Köln",
        "DE",
    ]
    assert (firm["language"], firm["vat_number"], firm["company_number"]) == ("de", "DE136695976", "HRB123")
    assert (firm["pages"], firm["documents"], firm["count_umwelt"], firm['count_"aus dem Ofen" -Aufsicht']) == (
        3,
        1,
        2,
        2,
    )
    assert firm["main_text"].count("Ofen") == 1 and "link" not in firm["main_text"] and "Bericht" in firm["main_text"]

    crawls.output("export", "domains", "-o", "firms.parquet")
    stored = duckdb.read_parquet(str(crawls.folder / "firms.parquet")).select("identifier, pages").fetchall()
    assert stored == [("007", 3), ("008", 0)]
    crawls.output("export", "graph", "-o", "edges.csv")
    with (crawls.folder / "edges.csv").open(encoding="utf-8-sig") as file:
        [edge] = csv.DictReader(file)
    assert (edge["source_identifier"], edge["target_identifier"], edge["weight"]) == ("007", "008", "1")


def test_a_project_names_the_users_file_and_packs_the_studys_tables(site, crawls):
    projects = crawls.collection.projects()
    projects.create("firms", mode="sweep", urls_file=listed(crawls, ("B", "none", "dairy"), ("A", site(), "bakery")))
    for said in ("Old.", "New."):
        site["/"] = home("A", said=said)
        job = projects.start("firms")
    assert "Left out line 2 of firms.csv: 'none' is not a web address." in job.notes
    with zipfile.ZipFile(projects.export("firms", crawls.folder).path) as packed:
        firms, changes = (json.loads(packed.read(f"{name}.json")) for name in ("domains", "changes"))
    assert [(row["job"], row["sector"]) for row in firms] == [(1, "bakery"), (1, "dairy"), (2, "bakery"), (2, "dairy")]
    assert [(row["change"], row["added"]) for row in changes] == [("changed", "New."), ("never_reached", "")]
