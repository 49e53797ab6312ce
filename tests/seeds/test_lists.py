"""Lists of domains, as people and spreadsheets save them."""

import csv
import datetime
import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from pigcrawl.errors import ArgumentError
from pigcrawl.extract.urls import repositories
from pigcrawl.seeds.lists import list_file
from pigcrawl.seeds.lists.list_file import read_list
from pigcrawl.seeds.seeds import web_seed

A, B = "a.test", "http://b.test/x?p=1,2"
FIRMS = [(A, "007"), ("b.test", "8")]
UNKNOWN = [(A, None), ("b.test", None)]


def is_web(written):
    return web_seed(written) is not None


@pytest.fixture
def read(tmp_path):
    def read(content, name="list.csv", is_url=is_web):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_list(tmp_path / name, is_url)

    return read


def pairs(seed_list):
    return [(row.written, row.identifier) for row in seed_list.rows]


def triples(seed_list):
    return [(row.line, row.written, row.identifier) for row in seed_list.rows]


def with_notes(seed_list):
    return triples(seed_list), seed_list.notes


def book(*rows, change=None, **others):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    for name, more in others.items():
        sheet = workbook.create_sheet(name)
        for row in more:
            sheet.append(row)
    if change:
        change(workbook.active)
    workbook.save(saved := io.BytesIO())
    return saved.getvalue()


def zipped(members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def with_sheet_edited(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert old in members[sheet]
    return zipped(members | {sheet: members[sheet].replace(old, new)})


TABLES = {
    "semicolons": "id;url\r\n007;a.test\r\n8;b.test\r\n",
    "tabs and CR": "id\turl\r007\ta.test\r8\tb.test",
    "Markdown": "| id | url |\n|---|---|\n| 007 | a.test |\n| 8 | b.test |\n",
    "spaces": "id   url\n007  a.test\n8    b.test\n",
    "declared separator": "sep=^\nid^url\n007^a.test\n8^b.test\n",
    "R's row names": '"id" "url"\n"1" "007" "a.test"\n"2" "8" "b.test"\n',
    "pandas' index": ",id,url\n0,007,a.test\n1,8,b.test\n",
    "header as a remark": "# id,url\n007,a.test\n8,b.test\n",
    "header of row numbers": "#,id,url\n1,007,a.test\n2,8,b.test\n",
    "header with spaces": " Identifier , WEB SITE: \n007, a.test \n8, b.test\n",
    "German header": "ID;Domäne\n007;a.test\n8;b.test\n",
    "Spanish header": "ID;Página web\n007;a.test\n8;b.test\n",
    "WebSweep's order": "id,domain,homepage,url,identifier\n1,c.test,d.test,a.test,007\n2,e.test,f.test,b.test,8\n",
    "domain of activity": "id,domain,homepage\n007,Retail,a.test\n8,Food,b.test\n",
    "titles": "Websites, from kvk.test;\nkvk.test;\n;\nid;url\n007;a.test\n8;b.test\n",
    "title that is a header": "Website\nHomepage;ID\na.test;007\nb.test;8\n",
    "blank rows": "\n\nid,url\n,\n007,a.test\n \n\xa0,\u200b\n8,b.test\n,\n\x1a",
    "remarks": 'id,url\n# the "first\n007,a.test\n#next\n# 9,to be asked\n8,b.test\n',
    "margins": "id,url\n\xa0007\u200b,\u200ba.\u200btest\xa0\n8,\u202ab.test\u202c\n",
    "trailing separators": "id,url\n007,a.test,,\n8,b.test,\n",
    "short rows": "id,url,name\n007,a.test\n8,b.test,B\n",
    "kept zeros": 'id,url\n="007",a.test\n"=""8""",b.test\n',
    "single quotes": "'id','url'\n'007','a.test'\n'8','b.test'\n",
    "quotes in cells": 'name,id,url\n"A, ""the"" first\n\nof all",007,a.test\n"B" Ltd, 8, "b.test"\n',
    "inches": 'name,id,url\n5" screens,007,a.test\n6" screens,8,b.test\n',
    "commas beside semicolons": "url;name, in full;id\na.test;A, B, C;007\nb.test;D, E, F;8\n",
    "rows saved as one cell": '"id,name,url"\n"007,""A, Ltd"",a.test"\n8,B,b.test\n',
    "remark after an address": "id,url\n007,a.test (old)\n8,b.test\u2028\n",
    "joined files": "id,url\n007,a.test\n\ufeffID,URL\n8,b.test\n",
    "names and e-mail": "name,mail,id,site\nBol.com,x@c.test,007,a.test\nAcme B.V.,y@d.test,8,b.test\n",
}


@pytest.mark.parametrize("name", ["list.csv", "list.txt", "list.xlsx"])
@pytest.mark.parametrize("content", TABLES.values(), ids=TABLES)
def test_a_table_is_read_without_a_word(read, content, name):
    seed_list = read(content, name)
    assert (pairs(seed_list), seed_list.notes) == (FIRMS, [])


@pytest.mark.parametrize(
    ("content", "rows", "note"),
    [
        ('id,name,url\n007,"Acme,a.test\n8,B,b.test\n', FIRMS, "quote that is not closed, on line 2"),
        ('id,name,url\n007,"Acme,a.test\n8,"B",b.test\n', FIRMS, "quote that is not closed, on line 2"),
        ('id,name,url\n007,"Acme,a.test\n8,Screens 5",b.test\n', FIRMS, "quote that is not closed, on line 2"),
        ('id,url\n007,a.test\n8,"b.test', FIRMS, "quote that is not closed, on line 3"),
        ("Firm ID,Website\n007,a.test\n8,b.test\n", FIRMS, "the identifiers from column 1 ('Firm ID')"),
        ("firm_id,sectorId,url\n1,2,a.test\n3,4,b.test\n", UNKNOWN, "no identifiers from column 1"),
        ("id,Company website\n007,a.test\n8,b.test\n", FIRMS, "addresses from column 2 ('Company website')"),
        ("id,Adres\n007,a.test\n8,b.test\n", FIRMS, "addresses from column 2 ('Adres')"),
        ("id,Profile URL,Firm URL\n007,in.test/a,a.test\n8,in.test/b,b.test\n", FIRMS, "column 3"),
        ("Leden 2026\nNaam;Adres\nA;a.test\nB;b.test\n", UNKNOWN, "above line 3 for a title or a header"),
        ("12345678,Bol.com,x@c.test,a.test\n23456789,Cool.nl,y@d.test,b.test\n", UNKNOWN, "column 4, and no ident"),
        (
            "1;n/a\n2;a.test\n3;no website\n4;b.test\n",
            [("n/a", None), UNKNOWN[0], ("no website", None), UNKNOWN[1]],
            "column 2",
        ),
        ("Source:;https://kvk.test\nid;url\n007;a.test\n8;b.test\n", FIRMS, "left out the address on line 1"),
        ("007,a.test\n8,b.test\nid,url\n9,w.test\n", [*FIRMS, ("w.test", "9")], "above the header too"),
        ("id;url\n007;a.test\n8;b.test\n\nTotal;2\nSource:;kvk.test\n", FIRMS, "footer, from line 5"),
        ("url,name,id\na.test,Acme, Inc,007\n", [(A, "Inc")], "more cells than headers on line 2"),
        ("007 a.test\n008 b.test\n", UNKNOWN, "column 2, and no identifiers"),
        ("id,url\n#1,a.test\n#2,b.test\n", [(A, "#1"), ("b.test", "#2")], "line 2 and 1 more although"),
        ("id;url\n1,23457E+11;a.test\n", [(A, "1,23457E+11")], "line 2 is a rounded number"),
    ],
)
def test_a_guess_is_noted(read, content, rows, note):
    seed_list = read(content)
    assert pairs(seed_list) == rows
    assert note in " ".join(seed_list.notes)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", f"# Sites, by size\n\n{A}  # the first, c.test\n  {B}\n"),
        ("list.txt", f"{A}, a shop\r{B} is a bar\r"),
        ("list.txt", f"{A} {B}"),
        ("list.txt", f"{A}\t{B}"),
        ("list.txt", f"1. {A}\n- <{B}>\n"),
        ("list.txt", f"Members\nWebsites\n{A}\nSee {B}\n"),
        ("list.csv", f"{A}; {B}"),
        ("list.csv", f"{A}\n{B}\n"),
        ("list.csv", f"{A};\n{B};\n"),
        ("list.csv", f'"{A}"\n"{B}"\n'),
        ("list.csv", f"url\n{A}\n{B}\n"),
        ("list.csv", f"Members, 2026\nurl\n{A}\n{B}\n"),
        ("list.csv", f'name,url\nBoth,"{A}\n{B}"\n'),
    ],
)
def test_addresses_alone(read, name, content):
    seed_list = read(content, name)
    assert (pairs(seed_list), seed_list.notes) == ([(A, None), (B, None)], [])


def test_bad_rows_are_kept_with_their_lines(read):
    content = 'Firms\nid,url,name\n1,n/a,"Two\nlines"\n\n NULL,a.test\n,link.test\n3,\nTotal,total.test\n4\n'
    assert triples(read(content)) == [
        (3, "n/a", "1"),
        (6, A, None),
        (7, "link.test", None),
        (8, "", "3"),
        (9, "total.test", "Total"),
        (10, "", "4"),
    ]


def test_a_row_that_looks_like_a_better_header_is_a_row(read):
    content = "name,homepage,id\nA,a.test,1\nWebsite,n/a,2\nBol.com,b.test,3\n"
    assert with_notes(read(content)) == ([(2, A, "1"), (3, "n/a", "2"), (4, "b.test", "3")], [])


def test_identifiers_stay_as_typed(read):
    typed = ["7", "07", "7.0", "a1", "A1", "A 1", "NA", "1e3", "1-2", "7"]
    assert pairs(read("id,url\n" + "".join(f"{one},{A}\n" for one in typed))) == [(A, one) for one in typed]


def test_a_long_list_whose_addresses_and_accents_come_late(read):
    seed_list = read("id,url\n" + "1,\n" * 70_000 + "2,a.test\n" * 1000 + "Łódź,b.test\n")
    assert (len(seed_list.rows), triples(seed_list)[-1]) == (71_001, (71_002, "b.test", "Łódź"))


@pytest.mark.parametrize(
    ("encoding", "identifier", "address"),
    [
        *((name, "Société Générale", "bücher.test") for name in ("cp1252", "mac-roman")),
        *((name, "Łódź", "bücher.test") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        ("cp1250", "Księgarnia Śląska", "żółw.test"),
        ("cp1251", "Книжный дом", "книги.test"),
        ("cp932", "株式会社さくら", "書店.test"),
    ],
)
def test_accents_survive(read, encoding, identifier, address):
    seed_list = read(f"id;url\r\n{identifier};{address}\r\n".encode(encoding))
    assert pairs(seed_list) == [(address, identifier)]
    assert [identifier in note for note in seed_list.notes] == ([] if "utf" in encoding else [True])


@pytest.mark.parametrize(
    "content",
    [
        "git@forge.test:a/b.git is ours\nhttps://github.com/c/d\n",
        "id,name,repository\n,Acme,git@forge.test:a/b.git\n,Other,https://github.com/c/d\n",
        "1,x@c.test,git@forge.test:a/b.git\n2,y@d.test,https://github.com/c/d\n",
    ],
)
def test_repositories_among_words_that_could_be_hosts(read, content):
    seed_list = read(content, is_url=lambda written: repositories.parse(written) is not None)
    assert [row.written for row in seed_list.rows] == ["git@forge.test:a/b.git", "https://github.com/c/d"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.test,b.test\nc.test,d.test\n", "column 1 or column 2; .* header 'url'"),
        ("id,url,URL\n1,a.test,b.test\n", r"column 2 \('url'\) or column 3 \('URL'\)"),
        ("Old site;New site\na.test;b.test\n", "'Old site'.* or .*'New site'"),
        ("name,website\nBol.com,\nAcme,n/a\n", "column 'website' holds no address"),
        ("id,name,url\n1,A,a.test\nname,id,url\nB,2,b.test\n", "line 3 starts a table with other columns"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"has a password.* save it as CSV"),
        (zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "is no workbook.* save it as CSV"),
        (book(["url"], [A])[:-100], "damaged"),
        ("<html><table><tr><td>a.test", "web page or a document"),
        ("{\\rtf1\\ansi\na.test\\\nb.test}", "web page or a document"),
        ("a.test\n" * 2**18, "over 1 MiB"),
        (zipped({"xl/sharedStrings.xml": " " * 2**21}), "over 1 MiB when unpacked"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(read, monkeypatch, content, cause):
    monkeypatch.setattr(list_file, "MAX_LIST_BYTES", 2**20)
    with pytest.raises(ArgumentError, match=rf"wrong urls_file '.*list\.csv': .*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        ("007", "@", "007"),
        (7, "General", "7"),
        (7, "0.00", "7"),
        (7, "000", "007"),
        (12345, "000", "12345"),
        (12345, r'"NL"0000\-00', "NL0123-45"),
        (123456789012345, "0.00E+00", "123456789012345"),
        (1.2e20, "General", "120000000000000000000"),
        (0.1 + 0.2, "General", "0.3"),
        (datetime.date(2026, 3, 1), "yyyy-mm-dd", "2026-03-01"),
        ('="007"', "General", "007"),
    ],
)
def test_a_workbooks_identifier_is_what_it_shows(read, value, form, shown):
    content = book(
        ["Firms"], [], [None, "ID", "URL"], [None, value, A], change=lambda s: setattr(s["B4"], "number_format", form)
    )
    assert with_notes(read(content)) == ([(4, A, shown)], [])


def test_a_formula_gives_its_saved_result(read):
    content = book(["id", "url"], ["=3+4", A])
    assert "line 2 is a rounded number, a formula" in read(content).notes[0]
    assert with_notes(read(with_sheet_edited(content, b"</f><v></v>", b"</f><v>7.0</v>"))) == ([(2, A, "7")], [])


def test_a_link_counts_where_the_text_is_no_address(read):
    def link(sheet):
        sheet["A2"].hyperlink, sheet["B2"].hyperlink = "https://register.test/007", "https://a.test/"
        sheet["B3"].hyperlink = "https://stale.test/"

    content = book(["id", "url"], ["007", "Visit"], [8, "b.test"], [9, '=HYPERLINK("http://c.test","C")'], change=link)
    assert pairs(read(content)) == [("https://a.test/", "007"), ("b.test", "8"), ("http://c.test", "9")]


def test_merged_and_hidden_rows(read):
    def change(sheet):
        sheet.merge_cells("A2:A3")
        sheet.row_dimensions[3].hidden = True

    seed_list = read(book(["id", "url"], ["007", A], [None, "b.test"], change=change))
    assert pairs(seed_list) == [(A, "007"), ("b.test", "007")]
    assert seed_list.notes == ["In list.csv, read the rows that are hidden or filtered out too: line 3."]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'<dimension ref="A1:B3"/>', b'<dimension ref="A1"/>'),
        (b'<row r="3"><c r="A3"', b"<row><c"),
        (b'<c r="B3"', b"<c"),
        (b"</sheetData>", b'<row r="1048576"><c r="XFD1048576" t="str"><v> </v></c></row></sheetData>'),
    ],
    ids=["wrong size", "unnumbered row", "unnumbered cell", "far cell"],
)
def test_sheets_as_other_programs_write_them(read, old, new):
    content = book(["id", "url"], ["007", A], [8, '=HYPERLINK("b.test","B")'])
    assert pairs(read(with_sheet_edited(content, old, new))) == FIRMS


def test_the_sheet_with_the_list_is_read_and_the_others_are_named(read):
    firms = [["id", "url"], ["007", A], [8, "b.test"]]
    seed_list = read(book(["From", "kvk.test"], Firms=firms, Empty=[], Old=[["url"], ["c.test"]]), "list.xlsx")
    assert pairs(seed_list) == FIRMS
    assert ["'Firms' and left out 'Sheet', 'Old';" in note for note in seed_list.notes] == [True]


@given(
    names=st.lists(st.text('ab é,;|\t"\n#', max_size=8), min_size=1, max_size=5),
    order=st.permutations(["id", "name", "url"]),
    separator=st.sampled_from("\t;,|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_saves_is_read_back(tmp_path_factory, names, order, separator, quoting):
    rows = [{"id": f"0{n}", "name": f"x{name}", "url": f"https://s{n}.test/a"} for n, name in enumerate(names)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, order, delimiter=separator, quoting=quoting)
        writer.writeheader()
        writer.writerows(rows)
    seed_list = read_list(path, is_web)
    assert (pairs(seed_list), seed_list.notes) == ([(row["url"], row["id"]) for row in rows], [])


@pytest.mark.parametrize("name", ["firms.ods", "firms.xls"])
def test_other_workbooks_as_libreoffice_saves_them(name):
    seed_list = read_list(Path(__file__).parents[1] / "fixtures" / name, lambda written: bool(web_seed(written)))
    assert triples(seed_list) == [
        (4, "www.a.test", "007"),
        (5, "https://b.test/x?p=1,2", "8"),
        (7, "n/a", "É-9"),
        (8, "bücher.test", "12345678901"),
    ]
    assert seed_list.notes == [
        f"In {name}, read the number on line 5 and 1 more with no format; save it as .xlsx for 007."
    ]
