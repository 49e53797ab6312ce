"""Reading other tools' WARC and WACZ files."""

import codecs
import gzip
import io
import random
import subprocess
import zipfile
import zlib

import brotli
import pytest
from support import warcs
from support.exports import SITE, fill
from support.media import picture, program
from support.server import Answer, anchors, word
from support.warcs import HTML, request, response, revisit

from pigcrawl import PigcrawlError
from pigcrawl.extract.document import READERS, Document, Reader
from pigcrawl.extract.formats import PAGE_LIMIT
from pigcrawl.extract.http.unpacking import zstd
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.content import appearances

pytestmark = pytest.mark.usefixtures("lean")

PAGES = {name: " ".join(word(f"{name}{n}") for n in range(300)) for name in "abcd"}


def imported(crawls, content):
    (path := crawls.folder / "in").write_bytes(content)
    job = crawls.collection.import_files(path)
    return job, {
        row["url"].removeprefix(f"{SITE}/"): row["reason"] or row["outcome"] for row in crawls.collection.report(job.id)
    }


def zipped(files, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return content.getvalue()


def with_dictionary(records):
    words = " ".join(PAGES.values()).encode()
    trained = zstd.train_dict([record + words[n:] for n in range(20) for record in records], 8000)
    head = b"\x5d\x2a\x4d\x18" + len(packed := zstd.compress(trained.dict_content)).to_bytes(4, "little") + packed
    return head + b"".join(zstd.compress(record, zstd_dict=trained) for record in records)


def test_wgets_warc_is_searchable_as_if_crawled(site, crawls):
    page = "<h1>Marsh</h1><figure><img src=a.png><figcaption>Grey heron</figcaption></figure>" + anchors("b", "gone")
    headers = {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked", "Set-Cookie": "visit=c00kie"}
    packed = gzip.compress(page.encode())
    chunks = [b"%x\r\n%s\r\n" % (len(part), part) for part in (packed[:9], packed[9:], b"")]
    site.update({"/": Answer(chunks, headers=headers), "/a.png": picture(size=(90, 80)), "/b": "Bittern"})
    wget = [program("wget"), "--no-proxy", "-q", "-r", "-p", "--compression=auto", "--warc-file=site", site()]
    subprocess.run(wget, cwd=crawls.folder, check=False)
    assert "Job 1 finished: 2 pages, 1 picture" in crawls.output("import", "site.warc.gz")
    [found] = crawls.collection.search("heron", type="image")
    assert (found.url, found.page_url, found.width) == (site("/a.png"), site(), 90)
    assert crawls.collection.path(site()).read_text() == page and b"c00kie" not in crawls.stored_bytes()
    assert f"{site('/gone')}  (http_404)\n      on {site()}" in crawls.output("report")
    assert b"is an import" in crawls.command("retry", 1).stderr
    assert crawls.collection.purge(1).files == 3


@pytest.mark.parametrize(
    "pack",
    [
        b"".join,
        lambda records: gzip.compress(b"".join(records)),
        lambda records: warcs.packed(records) + bytes(512),
        lambda records: gzip.compress(warcs.packed(records)),
        lambda records: b"".join(map(zstd.compress, records)),
        with_dictionary,
        lambda records: zipped({"a/1.warc": b"".join(records[:2]), "a/2.warc.gz": warcs.packed(records[2:])}, 8),
        lambda records: zipped({"one.wacz": zipped({"archive/data.warc.gz": warcs.packed(records)})}),
    ],
)
def test_however_it_is_packed(crawls, pack):
    job, outcomes = imported(crawls, pack([response(f"<{SITE}/{name}>", text) for name, text in PAGES.items()]))
    assert (job.notes, outcomes) == ([], dict.fromkeys("abcd", "stored"))
    assert crawls.collection.text(f"{SITE}/d") == PAGES["d"]


def read_rot13(source):
    return Document({"text": codecs.decode(source.read().decode("ascii"), "rot13")})


@pytest.mark.parametrize(("is_required", "damaged"), [(False, "stored"), (True, "unreadable")])
def test_a_newly_registered_reader_is_used(crawls, monkeypatch, is_required, damaged):
    monkeypatch.setitem(READERS, "application/x-rot13", Reader(read_rot13, is_required=is_required))
    bodies = {"a": b"ureba", "b": b"\xff"}
    headers = {"Content-Type": "application/x-rot13"}
    _, outcomes = imported(crawls, b"".join(response(f"{SITE}/{n}", body, headers) for n, body in bodies.items()))
    assert outcomes == {"a": "stored", "b": damaged}
    assert crawls.collection.text(f"{SITE}/a") == "heron"


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("pack", "spoil"),
    [
        (bytes, lambda record: flipped(record, 900)),
        (bytes, lambda record: record[:900]),
        (bytes, lambda record: record.replace(b"WARC-Block-Digest", b"X")[:900]),
        (bytes, lambda record: record.replace(b"Content-Length: ", b"Content-Length: x")),
        (bytes, lambda record: bytes(range(256)) * 9),
        (gzip.compress, lambda member: flipped(member, 900)),
        (gzip.compress, lambda member: flipped(member, len(member) - 6)),
        (gzip.compress, lambda member: flipped(member, 0)),
        (gzip.compress, lambda member: member[:900]),
        (gzip.compress, lambda member: gzip.compress(gzip.decompress(member)[:900])),
        (zstd.compress, lambda frame: frame[:900]),
    ],
)
def test_a_damaged_record_is_reported_and_the_rest_are_read(crawls, pack, spoil):
    a, b, c, d = (pack(response(f"{SITE}/{name}", text)) for name, text in PAGES.items())
    job, outcomes = imported(crawls, a + spoil(b) + c + d)
    assert outcomes.pop("b", "damaged") == "damaged" and outcomes == dict.fromkeys("acd", "stored")
    assert len(job.notes) == 1 and job.notes[0].startswith(f"Damaged: in at byte {len(a):,}")


def test_a_wacz_that_is_damaged_or_cut_short_gives_what_it_has(crawls):
    members = [gzip.compress(response(f"{SITE}/{name}", text)) for name, text in PAGES.items()]
    whole = zipped({"archive/data.warc.gz": b"".join(members)})
    job, outcomes = imported(crawls, whole[:-1000])
    assert [outcomes[name] for name in "abc"] == ["stored"] * 3 and "cut short" in job.notes[0]
    job, outcomes = imported(crawls, flipped(whole, 1000))
    assert (outcomes["d"], len(job.notes)) == ("stored", 1)


def test_what_each_kind_of_record_becomes(crawls):
    def packed_as(encoding):
        return HTML | {"Content-Encoding": encoding, "Transfer-Encoding": "chunked"}

    records = [
        revisit(f"{SITE}/early", **{"WARC-Payload-Digest": warcs.sha1(b"Plain")}),
        revisit(f"{SITE}/orphan", **{"WARC-Payload-Digest": warcs.sha1(b"Unknown")}),
        response(f"{SITE}/plain", "Plain", packed_as("gzip")),
        response(f"{SITE}/br", brotli.compress(b"Plain"), packed_as("br")),
        response(f"{SITE}/half", gzip.compress(PAGES["a"].encode())[:500], packed_as("gzip")),
        response(f"{SITE}/short", "Pla", HTML | {"Content-Length": 5}),
        response(f"{SITE}/part", "Pla", {"Content-Range": "bytes 0-2/5"}, "206 Partial Content"),
        response(f"{SITE}/range", "Plain", HTML | {"Content-Range": "bytes 0-4/5"}, "206 Partial Content"),
        response(f"{SITE}/plain", "Posted"),
        request(f"{SITE}/plain", "POST"),
        response(f"{SITE}/plain", "Down", status="503 Unavailable"),
        response(f"{SITE}/moved?PHPSESSID=1", "", {"location": "plain"}, "302 Found"),
        response(f"{SITE}/interim", "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\nPlain", {}, "100 Continue"),
        warcs.record("resource", f"{SITE}/resource", b"Plain", **HTML),
        warcs.record("resource", "file:///etc/hostname", b"Local"),
        warcs.record("metadata", f"{SITE}/metadata", b"via: x"),
    ]
    _, outcomes = imported(crawls, b"".join(records))
    whole = ("early", "plain", "br", "range", "interim", "resource")
    lost = {"orphan": "no_original"} | dict.fromkeys(("half", "short", "part"), "cut_off")
    assert outcomes == dict.fromkeys(whole, "stored") | lost | {"moved": "redirected"}
    assert {crawls.collection.text(f"{SITE}/{name}") for name in (*whole, "moved")} == {"Plain"}
    later = revisit(
        f"{SITE}/later", **{"WARC-Payload-Digest": warcs.sha1(b"Plain"), "WARC-Refers-To-Target-URI": f"{SITE}/br"}
    )
    packed = revisit(f"{SITE}/br", **{"WARC-Payload-Digest": warcs.sha1(brotli.compress(b"Plain"))})
    wrong = revisit(f"{SITE}/range", **{"WARC-Payload-Digest": warcs.sha1(b"Other")})
    assert imported(crawls, later + packed + wrong)[1] == {"later": "stored", "br": "unchanged", "range": "no_original"}


def bare_deflate(content):
    return zlib.compress(content)[2:-4]


PACKINGS = [
    ("br", brotli.compress),
    ("deflate", zlib.compress),
    ("deflate", bare_deflate),
    ("gzip", gzip.compress),
    ("zstd", zstd.compress),
    ("gzip, br", lambda content: brotli.compress(gzip.compress(content))),
    ("deflate\r\nContent-Encoding: gzip", lambda content: gzip.compress(zlib.compress(content))),
]
# Brotli or deflate makes something of the start of each, or of the whole.
BODIES = [
    *(
        ("text/html", start + PAGES["a"].encode())
        for start in (b"<!DOCTYPE html>", b"\n", b"\xef\xbb\xbf", b"\xe9t\xe9 ")
    ),
    *(("text/plain", bytes([first]) + PAGES["b"].encode()) for first in b";3{[/(xH8@s"),
    *(("application/json", text) for text in (b'{"a":1}', b"[]", b"true", b"80")),
    ("image/png", picture()),
    ("application/octet-stream", b"\x07\xff" + bytes(range(256))),
]


@pytest.mark.parametrize(("encoding", "pack"), PACKINGS)
def test_the_bytes_decide_whether_a_body_is_still_packed(crawls, encoding, pack):
    def record(name, content, type, length=None):
        # Nothing but its length shows that a few bytes of no known format were meant to go on.
        declared = {"Content-Length": str(length)} if length and "octet" in type else {}
        return response(f"{SITE}/{name}", content, {"Content-Type": type, "Content-Encoding": encoding} | declared)

    whole, cut, records = {}, [], []
    for number, (type, body) in enumerate(BODIES):
        packed = pack(body)
        records += [record(f"plain{number}", body, type), record(f"packed{number}", packed, type)]
        whole |= {f"plain{number}": body, f"packed{number}": body}
        for length in (12, len(packed) // 2, len(packed) - 1) if len(body) > 100 else ():
            cut.append(f"cut{number}-{length}")
            records.append(record(cut[-1], packed[:length], type, len(packed)))
    _, outcomes = imported(crawls, b"".join(records))
    assert outcomes == dict.fromkeys(whole, "stored") | dict.fromkeys(cut, "cut_off")
    assert {name: crawls.collection.path(f"{SITE}/{name}").read_bytes() for name in whole} == whole


def test_a_decoded_binary_that_starts_like_brotli_is_kept(crawls):
    chance = random.Random(1)
    stream = brotli.compress(chance.randbytes(9000))
    bodies = {f"f{number}": chance.randbytes(3000) for number in range(100)}
    said = {"Content-Type": "application/octet-stream", "Content-Encoding": "br"}
    records = [response(f"{SITE}/{name}", body, said) for name, body in bodies.items()]
    records.append(response(f"{SITE}/cut", stream[:3000], said | {"Content-Length": str(len(stream))}))
    assert imported(crawls, b"".join(records))[1] == dict.fromkeys(bodies, "stored") | {"cut": "cut_off"}
    assert {name: crawls.collection.path(f"{SITE}/{name}").read_bytes() for name in bodies} == bodies


def test_a_body_may_have_lost_only_its_outer_packing(crawls):
    imported(crawls, response(f"{SITE}/", gzip.compress(b"Plain"), HTML | {"Content-Encoding": "gzip, br"}))
    assert crawls.collection.text(f"{SITE}/") == "Plain"


def test_records_find_each_other_by_their_ids(crawls):
    def asking(id, method):
        return warcs.record("request", f"{SITE}/a", f"{method} /a HTTP/1.1\r\n\r\n".encode(), **{"WARC-Record-ID": id})

    answers = [
        response(f"{SITE}/a", words, **{"WARC-Concurrent-To": id}) for words, id in (("Got", "<2>"), ("Posted", "<1>"))
    ]
    imported(crawls, b"".join([asking("<1>", "POST"), asking("<2>", "GET"), request(f"{SITE}/b"), *answers]))
    assert (crawls.collection.text(f"{SITE}/a"), len(crawls.collection.history(f"{SITE}/a"))) == ("Got", 1)


def test_an_error_in_disguise_replaces_no_good_copy(crawls):
    good = {"/": "<img src=a.png>" + anchors("b", "c"), "/a.png": picture(), "/b": "Bittern", "/c": "Curlew"}
    fill(crawls, good)
    junk = {"/a.png": "Buy this domain" + anchors("/"), "/b": "<h1>Page not found</h1>", "/c": ""}
    job = fill(crawls, junk, date="2021-01-01T00:00:00Z")
    assert [row["reason"] for row in crawls.collection.report(job.id)] == ["wrong_type", "soft_404", "empty"]
    assert [crawls.collection.path(SITE + path).read_bytes() for path in junk] == [picture(), b"Bittern", b"Curlew"]


def test_an_old_archive_joins_the_history_and_replaces_no_newer_copy(site, crawls):
    site["/"] = "Today"
    crawls.run("site", site())
    fill(crawls, {"/": response(site(), "Gone", status="404 Not Found") + response(site("/other"), "Other")})
    assert [change.change for change in crawls.collection.diff()] == ["new"]
    versions = {year: response(site(), f"Year{year}", date=f"{year}-01-01T00:00:00Z") for year in (2015, 2005)}
    fill(crawls, versions)
    assert (crawls.collection.text(site()), crawls.collection.text(site(), job=3)) == ("Today", "Year2015")
    assert [row["first_seen"][:4] for row in crawls.collection.history(site())][:2] == ["2005", "2015"]
    assert (crawls.found(site, "today"), crawls.found(site, "year2015")) == (["/"], [])
    assert crawls.collection.text_changes(site())[-2:] == ["-Year2015", "+Today"]
    crawls.run("site", site())
    assert crawls.outcomes(site) == {"/": "unchanged"}


def test_a_picture_is_shown_with_the_newest_page_whichever_was_imported_last(crawls):
    for year in (2015, 2020, 2005):
        page = f"<title>Year{year}</title><img src=a.png alt=Heron>"
        fill(crawls, {"/": response(f"{SITE}/", page, date=f"{year}-01-01T00:00:00Z")})
    with crawls.collection.catalog.reading() as connection:
        pages, sightings = appearances.listed(connection, models.sightings.c.url == f"{SITE}/a.png", 0, 10)
    assert (pages, [each["page_title"] for each in sightings]) == (1, ["Year2020"])


def test_a_page_that_unpacks_past_the_limit_is_refused_and_a_file_is_not(crawls):
    def packed(name, start, type):
        headers = {"Content-Type": type, "Content-Encoding": "gzip"}
        return response(f"{SITE}/{name}", gzip.compress(start + b" " * (PAGE_LIMIT + 2**20)), headers)

    _, outcomes = imported(crawls, packed("a", b"<html>", "text/html") + packed("b", b"%PDF-1.4", "application/pdf"))
    assert outcomes == {"a": "too_large", "b": "stored"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a WARC"),
        (gzip.compress(b"<html>"), "not a WARC"),
        (zipped({"a.txt": "a"}), "a zip with no WARC"),
        (b"filedesc://a.arc", "an ARC file"),
        (None, "No such file"),
    ],
)
def test_another_kind_of_file_is_refused_before_any_is_read(crawls, content, message):
    (good := crawls.folder / "good.warc").write_bytes(response(f"{SITE}/", "A"))
    if content is not None:
        (crawls.folder / "bad").write_bytes(content)
    with pytest.raises(PigcrawlError, match=message):
        crawls.collection.import_files(good, crawls.folder / "bad")
    assert crawls.collection.jobs() == []
