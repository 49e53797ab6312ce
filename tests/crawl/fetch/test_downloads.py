"""A download is named, and found, by its `Content-Disposition`."""

import hashlib
import re
from urllib.parse import unquote

import pytest
from support.exports import contents, table, target, values
from support.media import picture
from support.server import Answer, anchors
from support.web import Server

from pigcrawl.extract.http.disposition import file_name

ZIP, PDF = b"PK\x03\x04" + bytes(40), b"%PDF-1.4\n%%EOF"


def as_sent(text):
    return text.encode().decode("latin-1")


def download(body, name, type="application/octet-stream"):
    return Answer(body, type, headers={"Content-Disposition": as_sent(f'attachment; filename="{name}"')})


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("attachment", ""),
        ('attachment; filename=""', ""),
        ("attachment;FileName=Tide table.pdf;", "Tide table.pdf"),
        ("filename=a.zip", "a.zip"),
        ('inline; size=3; filename="a; \\"b\\".zip"', 'a; "b".zip'),
        ('attachment; filename="open.zip', "open.zip"),
        ("attachment; filename=plain.zip; filename*=UTF-8''%E6%BD%AE%2050%2541.zip", "潮 50%41.zip"),
        ("attachment; filename*=\"utf-8'de'M%C3%B6we.zip\"; filename=plain.zip", "Möwe.zip"),
        ("attachment; filename*=iso-8859-1''M%F6we.zip", "Möwe.zip"),
        ("attachment; filename*=unknown''M%F6we.zip; filename=plain.zip", "plain.zip"),
        ("attachment; filename*=utf-8''M%F6we.zip; filename=plain.zip", "plain.zip"),
        ("attachment; filename*0=long; filename*1=er.zip", "longer.zip"),
        ("attachment; filename*=a; filename*0=b", ""),
        (as_sent('attachment; filename="Voilà Åland х.zip"'), "Voilà Åland х.zip"),
        (as_sent("attachment; filename=Voilà"), "Voilà"),
        ('attachment; filename="Möwe.zip"', "Möwe.zip"),
        ('attachment; filename="M%C3%B6we%20100%.zip"', "Möwe 100%.zip"),
        ('attachment; filename="100%Beef.pdf"', "100%Beef.pdf"),
        ('attachment; filename="=?UTF-8?B?TcO2d2Uuemlw?="', "Möwe.zip"),
        ('attachment; filename="../../etc/passwd"', "passwd"),
        ('attachment; filename="C:\\files\\a.zip"', "a.zip"),
        ("attachment; filename=..%2F..%2F.bashrc", "bashrc"),
        ('attachment; filename=".."', ""),
        ("attachment; filename*=utf-8''a%0D%0AX:%00%1B%E2%80%AEgpj.exe", "a X:gpj.exe"),
        (f"attachment; filename={'a' * 300}.zip", f"{'a' * 251}.zip"),
    ],
)
def test_the_name_is_read_as_a_browser_reads_it(header, name):
    assert file_name("file", [("Content-Disposition", header)]) == name


def test_a_script_and_a_page_that_is_shown_are_no_downloads():
    cases = ("asset", "attachment"), ("page", "inline"), ("page", "Attachment"), ("image", "inline")
    names = [file_name(type, [("Content-Disposition", f"{how}; filename=f")]) for type, how in cases]
    assert names == ["", "", "f", "f"]


DOWNLOADS = {
    "/get.php?id=1": download(ZIP, "TideWatch_4.1.zip"),
    "/get.php?id=2": download("Samphire grows here", "Möwen <b>Bericht.txt", "text/plain"),
    "/get.php?id=3": download(picture(), "IMG_7.png"),
    "/get.php?id=4": download("<p>Sluice</p>", "Minutes.html", "text/html"),
    "/get.php?id=5": download(ZIP + b"5", "../../chart.ZIP"),
    "/get.php?id=6": download(ZIP + b"6", "Chart.zip"),
    "/chart.zip": Answer(ZIP + b"7", "application/zip"),
    "/get.php?id=8": download(PDF, "invoice.pdf.exe"),
    "/get.php?id=9": download(b"MZ\x90\0" + bytes(40), "setup.exe"),
    "/get.php?id=10": download("echo", "run.bat", "text/plain"),
    "/get.php?id=11": download("alert", "con.html", "text/plain"),
    "/get.php?id=12": download(PDF, "Copy"),
}


@pytest.fixture(scope="module")
def crawled(shared):
    crawls, site = shared
    site.update({"/": anchors(*DOWNLOADS) + "<img src='get.php?id=3' alt='Grey heron'>", **DOWNLOADS})
    crawls.run("site", site())
    return shared


@pytest.mark.parametrize(
    ("query", "number", "title"),
    [
        ("tidewatch", 1, "TideWatch_4.1.zip"),
        ("tide watch", 1, "TideWatch_4.1.zip"),
        ("bericht", 2, "Möwen <b>Bericht.txt"),
        ("samphire", 2, "Möwen <b>Bericht.txt"),
        ("img", 3, "Grey heron"),
        ("minutes", 4, "Minutes.html"),
    ],
)
def test_search_finds_it_by_its_name_and_shows_that_unless_a_page_describes_it(crawled, query, number, title):
    crawls, site = crawled
    found = [(result.url, result.title) for result in crawls.collection.search(query)]
    assert found == [(site(f"/get.php?id={number}"), title)]


NAMES = [
    *("TideWatch_4.1.zip", "Möwen _b_Bericht.txt", "IMG_7.png", "Minutes.html", "chart-#.ZIP", "Chart-#.zip"),
    *("chart.zip", "invoice.pdf.exe.pdf", "setup.exe", "run.bat.txt", "con_.html.txt", "Copy.pdf"),
]


def without_digest(name):
    return re.sub("-[0-9a-f]{8}", "-#", name)


def test_a_mirror_links_to_each_download_by_a_safe_name_of_its_own(crawled, tmp_path):
    crawls, _ = crawled
    [front] = crawls.collection.export("mirror", tmp_path / "mirror").path.glob("*/index.html")
    files = [target(front, link) for link in values(front, "a", "href")]
    assert [without_digest(str(file.relative_to(front.parent))) for file in files] == NAMES
    assert [file.read_bytes()[-1:] for file in files[4:7]] == [b"5", b"6", b"7"]


@pytest.mark.parametrize(("kind", "name"), [("archive", "a.tar.gz"), ("git", "sites")])
def test_other_exports_have_the_same_names(crawled, tmp_path, kind, name):
    made = crawled[0].collection.export(kind, tmp_path / name).path
    assert set(NAMES) <= {without_digest(path.rpartition("/")[2]) for path in contents(made)}


def test_the_media_table_has_the_name(crawled):
    assert [(row["file_name"], row["alt"]) for row in table(crawled[0], "media")] == [("IMG_7.png", "Grey heron")]


def test_the_web_interface_shows_and_offers_the_name(crawled):
    def offered(content, **query):
        return unquote(server.get(f"/media/{hashlib.md5(content).hexdigest()}", **query).headers["Content-Disposition"])

    server = Server(crawled[0])
    try:
        assert offered(ZIP) == 'inline; filename="TideWatch_4.1.zip"'
        assert offered(picture(), download="true") == 'attachment; filename="IMG_7.png"'
        assert offered(b"echo", download="true") == 'attachment; filename="run.bat.txt"'
        assert offered(b"Samphire grows here") == "inline; filename*=utf-8''Möwen <b>Bericht.txt"
        page = server.get(f"/view/{hashlib.md5(b'Samphire grows here').hexdigest()}").text
        assert "Möwen &lt;b&gt;Bericht.txt" in page and "<b>Bericht" not in page
    finally:
        server.close()
