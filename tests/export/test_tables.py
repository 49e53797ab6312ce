"""Tables: their formats, what goes into them, and consolidating a file."""

import csv
import json
import sqlite3
from contextlib import closing
from datetime import datetime

import duckdb
import pytest
from sqlalchemy import update
from support.exports import SITE, fill, table
from support.media import picture
from support.server import Answer, anchors

from pigcrawl import Collection, PigcrawlError
from pigcrawl.export.tables import formats
from pigcrawl.export.tables.firms import facts
from pigcrawl.store.catalog import models

pytestmark = pytest.mark.usefixtures("lean")
ROWS = [
    {"id": "007", "level": 0, "text": 'Größe, "quoted"\nand\tmore\u2028', "list": ["a", "é"]},
    {"id": "1e3", "level": None, "text": "plain", "meta_og:title": "T"},
]


def written(tmp_path, ending, rows=ROWS, **options):
    path = tmp_path / "[made]" / "table"
    path.parent.mkdir(exist_ok=True)
    assert formats.write(
        formats.TableLayout("pages", ("id", "level"), ("text",)), rows, path, ending, **options
    ) == len(rows)
    return path


def cells(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.mark.parametrize("rows", [ROWS, []])
def test_json(tmp_path, rows):
    assert json.loads(written(tmp_path, ".json", rows).read_text()) == rows
    assert list(map(json.loads, written(tmp_path, ".ndjson", rows).read_text().splitlines())) == rows


@pytest.mark.parametrize(
    ("ending", "separator", "used"), [(".csv", None, ","), (".csv", ";", ";"), (".tsv", None, "\t")]
)
def test_separated_values(tmp_path, ending, separator, used):
    path = written(tmp_path, ending, separator=separator)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf") == (ending == ".csv")
    assert cells(path, used) == [
        ["id", "level", "list", "meta_og:title", "text"],
        ["007", "0", '["a", "é"]', "", ROWS[0]["text"]],
        ["1e3", "", "", "T", "plain"],
    ]


@pytest.mark.parametrize("count", [2, 0])
@pytest.mark.parametrize(("ending", "connect"), [(".db", sqlite3.connect), (".duckdb", duckdb.connect)])
def test_databases(tmp_path, ending, connect, count):
    with closing(connect(written(tmp_path, ending, ROWS[:count]))) as database:
        assert (
            database.execute("SELECT * FROM pages").fetchall()
            == [
                ("007", 0, '["a", "é"]', None, ROWS[0]["text"]),
                ("1e3", None, None, "T", "plain"),
            ][:count]
        )


@pytest.mark.parametrize("ending", [".csv", ".tsv"])
@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\n=1", "\t1", "＝1"])
def test_text_never_becomes_a_formula(tmp_path, ending, text):
    header, row = cells(written(tmp_path, ending, [{"level": -1, text: text}]), "," if ending == ".csv" else "\t")
    assert header[2] == row[2] == f"'{text}" and row[1] == "-1"


@pytest.mark.parametrize("text", ["x" * 32_000 + "=1" + "y" * 40_000, "🐖" * 20_000], ids=["letters", "pictographs"])
def test_text_that_is_too_long_for_excel_goes_on_in_the_next_column(tmp_path, text):
    header, short, long = cells(written(tmp_path, ".csv", [{"text": "short"}, {"text": text}]))
    assert header[2:4] == ["text", "text_2"] and len(header) == len(short) == len(long)
    assert max(len(cell.encode("utf-16-le")) for cell in long) <= 2 * 32_767
    assert "".join(long[2:]) == text.replace("=", "'=")


def test_rare_columns_share_one(tmp_path):
    rows = [{"common": "c", f"meta_{number}": "v", "ID": "twin"} for number in range(3000)]
    with closing(sqlite3.connect(written(tmp_path, ".db", rows))) as database:
        found = database.execute("SELECT common, other FROM pages").fetchall()
    assert found[-1] == ("c", '{"meta_2999": "v", "ID": "twin"}')


def test_a_quarters_table_has_only_that_quarters_pages(site, crawls):
    site.update({"/": "<p>Spring" + anchors("/old"), "/old": "<p>Closed since"})
    crawls.run("sweep", site())
    with crawls.collection.catalog.writing() as connection:
        connection.execute(update(models.jobs).values(started_at=datetime(2020, 3, 31, 23, 59)))
    site["/"] = "<p>Summer"
    crawls.run("sweep", site())
    for options, text in [
        ({}, "Summer"),
        ({"job": 1}, "Spring\nlink\n\nClosed since"),
        ({"since": "2020", "until": "2020-03-31"}, "Spring\nlink\n\nClosed since"),
        ({"since": "2020-04"}, "Summer"),
    ]:
        assert [row["text"] for row in table(crawls, "domains", **options)] == [text]
    assert table(crawls, "pages", until="2019") == []
    assert [(row["job"], row["session_date"][:4] == "2020") for row in table(crawls, "overview")] == [
        (1, True),
        (1, True),
        (2, False),
    ]
    table(crawls, "pages", job=1)
    crawls.output("export", "domains", "--from", "pages.ndjson", "-o", "again.json")
    [again], [direct] = json.loads((crawls.folder / "again.json").read_text()), table(crawls, "domains", job=1)
    assert again.pop("main_text") == direct["text"]
    assert direct | again == direct and again["pages"] == 2


def test_another_crawl_adds_nothing_to_a_sweeps_record(site, crawls):
    fill(crawls, {"/old": "<p>Kade 2, 1011 AB Amsterdam"}, site=site.origin)
    site["/"] = Answer(status=410)
    crawls.run("sweep", site())
    assert [(row["status"], row["pages"], row["zipcode"]) for row in table(crawls, "domains")] == [("410", 0, {})]
    with crawls.collection.catalog.writing() as connection:
        connection.execute(update(models.jobs).filter_by(id=2).values(status="stopped"))
    assert b"job 2 is unfinished" in crawls.command("export", "domains", "-o", "domains.csv").stderr


def test_pages_and_media_of_any_crawl(crawls):
    page = '<title>Pond</title><meta property=og:title content=" A  pond "><meta name=csrf-token content=x>'
    fill(crawls, {"/": f"{page}<p>Reeds <img src=a.png alt=Heron>", "/a.png": picture(), "/b": "<p>Old"})
    fill(crawls, {"/b": "<p>New"})
    fill(crawls, {"/": "<p>Reeds too"}, site="http://b.test")
    front, other = table(crawls, "pages", site="a.test")
    assert [name for name in front if name.startswith("meta_")] == ["meta_og:title"]
    assert (front["website"], front["title"], front["meta_og:title"]) == (f"{SITE}/", "Pond", "A pond")
    assert (other["identifier"], other["text"]) == ("a.test", "New")
    assert [row["domain"] for row in table(crawls, "domains", query="reeds")] == ["a.test", "b.test"]
    [heron] = table(crawls, "media")
    assert (heron["alt"], heron["page"], heron["width"]) == ("Heron", f"{SITE}/", 24)
    assert heron["path"] == str(crawls.collection.path(f"{SITE}/a.png").relative_to(crawls.home))


def test_a_damaged_page_keeps_its_row_and_is_reported(crawls):
    fill(crawls, {"/": "<p>Kade 2, 1011 AB Amsterdam"})
    (path := crawls.stored_file(f"{SITE}/")).chmod(0o644)
    path.write_text("<meta name=author content=Forged>")
    [row] = table(crawls, "pages")
    assert (row["errors"], row["zipcode"], "meta_author" in row) == ({"page": "damaged"}, ["1011 AB"], False)


def test_what_was_seen_while_signed_in_stays_out(site, crawls):
    site["/"] = Answer("<meta name=user content=s3cr3t-cookie-value><p>Members" + anchors("/secret-plan"))
    (cookies := crawls.folder / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\ts3cr3t-cookie-value\n")
    crawls.run("sweep", site(), cookies=cookies)
    for kind in ("pages", "domains", "overview"):
        done = crawls.command("export", kind, "-o", f"{kind}.csv")
        content = (crawls.folder / f"{kind}.csv").read_text()
        assert b"--with-signed-in" in done.stderr and "Members" not in content and "secret-plan" not in content
    [row] = table(crawls, "pages", with_signed_in=True)
    assert (row["text"], row["meta_user"]) == ("Members\nlink", "-")


def test_a_file_of_page_records_in_any_order(tmp_path):
    page = {
        "domain": "a.test",
        "identifier": "007",
        "website": "http://a.test/",
        "date": "2020-01-01",
        "meta_robots": "x",
    }
    records = [
        page | {"date": "2020-04-01", "text": "New", "zipcode": ["1011 AB", "1011 AB"], "phone": ["1"]},
        page | {"identifier": 7, "text": "Other firm"},
        page | {"text": "Old", "zipcode": ["9999 ZZ"]},
        page | {"website": "http://a.test/b", "text": "Second", "zipcode": ["1011 AB"], "phone": None},
    ]
    lines = [*map(json.dumps, records), "", '{"domain": "a.te']
    (tmp_path / "pages.ndjson").write_text("\r\n".join(lines), encoding="utf-8-sig")
    done = Collection(tmp_path / "none").export("domains", tmp_path / "out.json", from_file=tmp_path / "pages.ndjson")
    first, second = json.loads(done.path.read_text())
    assert first == {"domain": "a.test", "identifier": "007", "pages": 2, "date": "2020-04-01"} | {
        "zipcode": {"1011 AB": 2},
        "address": {},
        "phone": {"1": 1},
        "main_text": "New\n\nSecond",
        "text": "New\n\nSecond",
    } | dict.fromkeys(facts.COLUMNS)
    assert (second["identifier"], list(done.failed)) == ("7", ["line 6 of pages.ndjson"])


@pytest.mark.parametrize(
    ("kind", "name", "options", "message"),
    [
        ("pages", "a.docx", {}, "give one that ends in .ndjson"),
        ("graph", "a.docx", {}, "ends in .gexf"),
        ("pages", "filling.csv", {"since": "1/2/2024"}, "wrong since"),
        ("pages", "a.csv", {"since": "2025", "until": "2024-12"}, "is after"),
        ("pages", "a.csv", {"workers": 0}, "wrong workers"),
        ("pages", "a.csv", {"job": 9}, "no job 9"),
        ("pages", "a.csv", {"from_file": "x"}, "--from is for domains"),
        ("domains", "a.csv", {"from_file": __file__}, "has no page record"),
        ("mirror", "a", {"since": "2024"}, "--since is for pages"),
        ("pages", "home/data/catalog.db", {"force": True}, "the collection's own"),
    ],
)
def test_wrong_orders(crawls, kind, name, options, message):
    with pytest.raises(PigcrawlError, match=message):
        crawls.collection.export(kind, crawls.folder / name, **options)
    assert [path.name for path in crawls.folder.iterdir()] == ["home"]
