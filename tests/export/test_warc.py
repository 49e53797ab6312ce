"""The WARC and the WACZ that we write, as other tools read them."""

import gzip
import io
import json
import subprocess

import pytest
from support.crawls import BIN
from support.exports import contents
from support.media import peer, picture
from support.replaying import pywb
from support.server import Answer, anchors, moved
from warcio import ArchiveIterator

from pigcrawl import Collection
from pigcrawl.export.wacz import keys

PAGE = "<title>Café</title>Tangerine <img src=a.png alt=Pomelo><img src='copy.png?b=2&a=1'>" + anchors("old")


@pytest.fixture(scope="module")
def crawled(shared):
    crawls, site = shared
    site.update({"/a.png": picture(), "/copy.png?b=2&a=1": picture(), "/old": moved("/new", 301), "/new": "First"})
    site["/"] = Answer(gzip.compress(PAGE.encode()), headers={"Content-Encoding": "gzip", "X-Name": "caf\xe9"})
    crawls.run("site", site())
    site["/new"] = "Second"
    crawls.run("site", site())
    for kind, name in (("warc", "a.warc.gz"), ("wacz", "a.wacz")):
        crawls.collection.export(kind, crawls.folder / name)
    return crawls, site


def read(content):
    return [
        (each.rec_headers, each.http_headers, each.raw_stream.read()) for each in ArchiveIterator(io.BytesIO(content))
    ]


def test_records_describe_the_bytes_that_they_hold(crawled):
    crawls, site = crawled
    subprocess.run([BIN / "warcio", "check", crawls.folder / "a.warc.gz"], check=True)
    records = read((crawls.folder / "a.warc.gz").read_bytes())
    kinds = [(fields["WARC-Type"], fields["WARC-Target-URI"].removeprefix(site.origin)) for fields, _, _ in records[1:]]
    # What the second crawl saw again has a record for that time too.
    assert kinds == [
        *(("response", "/"), ("revisit", "/"), ("response", "/a.png"), ("revisit", "/a.png")),
        *[("revisit", "/copy.png?b=2&a=1")] * 2,
        *[("response", "/old")] * 2,
        *[("response", "/new")] * 2,
    ]
    assert {fields.protocol for fields, _, _ in records} == {"WARC/1.1"}
    _, http, body = records[1]
    assert (body, http["Content-Encoding"], http["Content-Length"]) == (PAGE.encode(), None, str(len(body)))
    assert (http["X-Archive-Orig-Content-Encoding"], http["X-Name"]) == ("gzip", "café")
    assert records[5][0]["WARC-Refers-To"] == records[3][0]["WARC-Record-ID"]
    one_job = crawls.collection.export("warc", crawls.folder / "one.warc", job=1).path.read_bytes()
    assert b"First" in one_job and b"Second" not in one_job


def test_pywb_replays_the_warc(crawled):
    crawls, site = crawled
    replayed = pywb(crawls, "a.warc.gz")
    bodies = [replayed(site(path)) for path in ("/", "/copy.png?b=2&a=1", "/a.png", "/old")]
    assert bodies == [PAGE.encode(), picture(), picture(), b"Second"]


def test_the_wacz_is_valid_and_its_index_finds_each_record(crawled):
    crawls, site = crawled
    subprocess.run([peer("wacz"), "validate", "-f", crawls.folder / "a.wacz"], check=True, capture_output=True)
    files = contents(crawls.folder / "a.wacz")
    block = json.loads(files["indexes/index.idx"].splitlines()[1].split(b" ", 2)[2])
    lines = gzip.decompress(files["indexes/index.cdx.gz"][block["offset"] :][: block["length"]]).splitlines()
    for row in (json.loads(line.split(b" ", 2)[2]) for line in lines):
        [(fields, _, _)] = read(files["archive/data.warc.gz"][int(row["offset"]) :][: int(row["length"])])
        assert fields["WARC-Target-URI"] == row["url"]
    pages = list(map(json.loads, files["pages/pages.jsonl"].splitlines()))[1:]
    assert (len(lines), len(pages), pages[0]["url"], pages[0]["title"]) == (10, 3, site(), "Café")


def test_search_keys_are_those_that_pywb_looks_up():
    paths = ["/", "/A/", "/a//b/?b=1&a-b=2&a=3", "/caf%C3%A9/%7Ex%20y%2F?q=%2Fa+b", "/100%25", "/a?"]
    origins = ("https://www.example.org", "http://a.b.test:8000", "http://[::1]:8000", "http://[2001:db8::1]")
    addresses = [origin + path for origin in origins for path in paths]
    script = "import surt, sys; print(*map(surt.surt, sys.argv[1:]))"
    theirs = subprocess.run([peer("python"), "-c", script, *addresses], capture_output=True, text=True, check=True)
    assert list(map(keys.for_pywb, addresses)) == theirs.stdout.split()


@pytest.mark.parametrize("name", ["a.warc.gz", "a.wacz"])
def test_an_import_gives_back_what_was_crawled(crawled, tmp_path, name):
    crawls, site = crawled

    def held(collection):
        facts = ("type", "status", "sha256", "location", "first_seen", "last_seen")
        paths = ("/", "/a.png", "/copy.png?b=2&a=1", "/old", "/new")
        return [[row[fact] for fact in facts] for path in paths for row in collection.history(site(path))]

    with Collection(tmp_path) as second:
        assert second.import_files(crawls.folder / name).status == "finished"
        assert held(second) == held(crawls.collection)
        assert second.search("pomelo") == crawls.collection.search("pomelo") != []
        assert second.text(site("/old")) == "Second"
        again = second.import_files(crawls.folder / name)
        assert (again.counts["unchanged"], held(second), list(second.verify())) == (4, held(crawls.collection), [])


@pytest.mark.usefixtures("chromium", "lean")
def test_a_rendered_page_is_exported_as_it_was_shown_with_what_its_script_asked_for(site, elsewhere, crawls, tmp_path):
    script = f"fetch('{elsewhere('/words')}').then(answer => answer.text()).then(words => root.innerText = words)"
    site["/"], elsewhere["/words"] = f"<div id=root></div><script>{script}</script>", Answer("Dormouse", "text/plain")
    crawls.run("site", site())
    warc = crawls.collection.export("warc", tmp_path / "a.warc", site=site()).path
    assert elsewhere("/words") in [fields["WARC-Target-URI"] for fields, _, _ in read(warc.read_bytes())]
    with Collection(tmp_path / "second") as second:
        second.import_files(warc)
        assert second.text(site()) == "Dormouse"
        assert "Dormouse" in second.export("markdown", tmp_path / "a.md").path.read_text()
