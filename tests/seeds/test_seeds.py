"""Seeds, as typed and as saved in lists."""

import re

import pytest

from pigcrawl import PigcrawlError
from pigcrawl.params import Arguments
from pigcrawl.seeds.seeds import read_seeds

A, B = "https://a.test/", "http://b.test/x?p=1,2"


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    seeds, complaints, _ = read_seeds(Arguments.parse({"urls_file": path}))
    return [seed.url for seed in seeds], complaints


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", f"# Sites\n\na.test  # the first\n  {B}\n{A}\n"),
        ("list.txt", f"a.test\r{B} is a shop\r"),
        ("list.txt", f"a.test {B}".encode("utf-16")),
        ("list.txt", f"URL\r\na.test\r\n{B}\r\n".encode("utf-8-sig")),
        ("list.csv", f"a.test\n{B}\n"),
        ("list.csv", f'1,a.test,First\n2,"{B}",Second\n'),
        (
            "list.csv",
            f"Sociétés 2026;;\r\n;;\r\nNom;Website;Blog\r\nÉ; a.test ;c.test\r\nF;{B};d.test".encode("cp1252"),
        ),
        ("list.csv", f'name,url\n"Two\nlines, too",a.test\nx,"{B}"\n'),
        ("list.csv", f"sep=;\nid;Homepage\n1;a.test\n2;{B}\n"),
        ("list.tsv", f"id\tdomain\n007\ta.test\n\t\n8\t{B}\n".encode("utf-16")),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, content):
    assert read(tmp_path, name, content)[0] == [A, B]


def test_a_bad_row_is_named_by_its_line_and_the_rest_run(tmp_path):
    seeds, complaints = read(tmp_path, "list.csv", "id,url\n1,n/a\n2,a.test\n3,ftp://b.test\n4,12345678\n5,\n")
    assert seeds == [A]
    assert complaints == [
        "Left out line 2 of list.csv: 'n/a' is not a web address.",
        "Left out line 4 of list.csv: 'ftp://b.test' is not a web address.",
        "Left out line 5 of list.csv: '12345678' is not a web address.",
        "Left out line 6 of list.csv: it has no address.",
    ]


@pytest.mark.parametrize(("content", "cause"), [("", "no web address"), (b"PK\x03\x04", "save it as CSV")])
def test_a_useless_list_is_refused(tmp_path, content, cause):
    with pytest.raises(PigcrawlError, match=cause):
        read(tmp_path, "list.csv", content)


def test_typed_seeds():
    seeds, _, _ = read_seeds(Arguments.parse({"url": "localhost:8000/a#b \n bücher.test http://me:p%40ss@a.test"}))
    assert [(seed.url, seed.is_bare, seed.login) for seed in seeds] == [
        ("https://localhost:8000/a", True, None),
        ("https://xn--bcher-kva.test/", True, None),
        ("http://a.test/", False, ("me", "p@ss")),
    ]


def test_no_row_is_lost_or_misread_without_a_word(tmp_path):
    rows = ["http:/a.test,A,1,", "#REF!,B,2,", "Website,C,3,", "https://https://d.test,D,4,", "e.test,E, Inc,5,"]
    seeds, notes = read(tmp_path, "list.csv", "\n".join(["url,name,number,note", *rows]))
    assert seeds == ["http://a.test/", "https://e.test/"]
    assert [re.search(r"line (\d)", note)[1] for note in notes] == ["6", "3", "4", "5"]
    _, [note] = read(tmp_path, "list.csv", "name,url\nA,a.test\n# 1 Barber,b.test")
    assert "left out line 3 as a remark" in note


def test_a_long_list_is_read_whole_and_refused_in_the_same_words(tmp_path):
    rows = [f"{number},firm-{number}.test,{'bakery ' * 20}\n" for number in range(5000)]
    (path := tmp_path / "list.csv").write_text("id,website,sector\n" + "".join(rows) + "5000,,none\n")
    seeds, notes, listed = read_seeds(Arguments.parse({"urls_file": path}))
    assert [seed.url for seed in seeds] == [f"https://firm-{number}.test/" for number in range(5000)]
    assert seeds[0].is_bare and seeds[0].is_listed
    assert [row.identifier for row in listed] == list(map(str, range(5001)))
    assert notes == ["Left out line 5002 of list.csv: it has no address."]
    with pytest.raises(PigcrawlError, match=r"^wrong urls_file .*: it is a web page or a document"):
        read(tmp_path, "page.txt", "<html>" + "<p>Words\n" * 100_000)
