"""A WACZ in ReplayWeb.page's engine: every URL that a stored page uses is found, however the page spells it."""

import gzip
import subprocess
import zipfile

import pytest
from support.exports import SITE, contents, fill
from support.media import peer, picture
from support.replaying import pywb, wabac
from support.server import anchors
from support.warcs import HTML, response
from support.web import chromium

from pigcrawl import Collection
from pigcrawl.export.wacz import index
from pigcrawl.extract.urls import identity

SESSION = "0f3c9a7be41d52860f3c9a7be41d5286"
TEXT = {"Content-Type": "text/plain"}
#: Each stored URL, with other spellings that the front page links to.
PAGES = {
    f"{SITE}/dir/": ["http://www.a.test/dir/", "https://a.test/dir/", f"{SITE}/dir", f"{SITE}/dir/?"],
    f"{SITE}/Dir/": ["HTTP://A.TEST:80/Dir/"],
    f"{SITE}/dir//twice": [],
    f"{SITE}/~tern/caf%C3%A9": [f"{SITE}/%7Etern/caf%c3%a9", f"{SITE}/%7etern/café"],
    f"{SITE}/list?b=2&a-b=3&a=%2F": [f"{SITE}/list?a=%2f&b=2&a-b=3", f"{SITE}/list?a-b=3&a=%2F&b=2&utm_source=mail"],
    f"{SITE}/list?b=2&a-b=4&a=%2F": [f"{SITE}/list?fbclid=1&a=%2F&b=2&a-b=4"],
    f"{SITE}/list?": [],
    f"{SITE}/a|b%20c%25": [],
    "https://www.a.test:8443/port": ["https://a.test:8443/port"],
    "http://www2.a.test/two": [],
    "http://xn--mwe-sna.test/": ["http://möwe.test/?utm_medium=x"],
    "http://[::1]:8000/six": [],
}
REDIRECTS = {f"{SITE}/slash": f"{SITE}/slash/", f"{SITE}/CASE": f"{SITE}/case", f"{SITE}/up": "https://a.test/up"}
FILLERS = [f"{SITE}/{letter}/{number}.txt" for letter in "aem" for number in range(700)]
EMBEDDED = "<img src='/b.png?h=2&w=1'><img src=/%61.png><img src='copy|.png'><link rel=stylesheet href=/s.css?utm_id=1>"


def redirect(url, target, **fields):
    return response(url, "", {"Location": target}, "301 Moved Permanently", **fields)


@pytest.fixture(scope="module")
def exported(shared):
    crawls, _ = shared
    links = anchors(*PAGES, *(each for others in PAGES.values() for each in others), *REDIRECTS, "/absent", "/DIR/")
    links += anchors(f"/dir/?PHPSESSID={SESSION}", f"/Dir/;jsessionid={SESSION}", "http://me:pa55word@www.a.test/Dir/")
    records = [response(url, f"Page {url}") for url in (*PAGES, *REDIRECTS.values())]
    records += [redirect(*each) for each in REDIRECTS.items()]
    records += [response(url, url, TEXT) for url in FILLERS]
    images = ("/b.png?w=1&h=2", "/a.png", "/copy|.png", "/back%2Dground.png")
    records += [
        response(SITE + path, picture(), {"Content-Disposition": 'inline; filename="鷺.png"'}) for path in images
    ]
    records += [response(f"{SITE}/s.css", "html{background:url(back-ground.png)}", {"Content-Type": "text/css"})]
    # The first bytes of `/news` are at another URL too, and its first copy has a spelling that no other page has.
    for year, text in ((2010, anchors("dir/?utm_campaign=2010")), (2011, "Later")):
        records += [response(f"{SITE}/news", text, date=f"{year}-01-01T00:00:00.5Z")]
    records += [response(f"{SITE}/same", anchors("dir/?utm_campaign=2010"))]
    # The site drops `www.`, and takes it up again.
    for year, (old, new) in {2010: ("www.", ""), 2011: ("", "www.")}.items():
        records += [response(f"http://{new}a.test/flip", "Flip", HTML, date=f"{year}-01-01T00:00:00Z")]
        records += [redirect(f"http://{old}a.test/flip", f"http://{new}a.test/flip", date=f"{year}-01-02T00:00:00Z")]
    # An import keeps the spelling that it meets first.
    records += [response(f"{SITE}/", f"<meta charset=utf-8><title>Front</title>{EMBEDDED}{links}")]
    assert fill(crawls, dict(enumerate(records))).status == "finished"
    return crawls.collection.export("wacz", crawls.folder / "a.wacz").path


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def replay(browser, exported):
    with wabac(browser, exported) as replay:
        yield replay


def expected():
    spellings = {each: url for url, others in PAGES.items() for each in (url, *others)}
    return {each: f"Page {url}" for each, url in (spellings | REDIRECTS).items() if not each.startswith("HTTP")}


def test_it_is_valid_and_its_index_has_several_blocks(exported):
    subprocess.run([peer("wacz"), "validate", "-f", exported], check=True, capture_output=True)
    assert len(contents(exported)["indexes/index.idx"].splitlines()) == 1 + 3


def test_a_page_is_shown_with_all_that_it_embeds(replay):
    assert replay.visit(f"{SITE}/") == []
    assert replay.frame.evaluate("[...document.images].map(image => image.naturalWidth)") == [24] * 3
    replay.frame.click("a[href*='utm_source']")
    replay.frame.get_by_text(f"Page {SITE}/list?b=2&a-b=3&a=%2F").wait_for()


def test_every_spelling_leads_to_its_own_page(replay):
    assert {url: replay.text(url) for url in expected()} == expected()
    assert [replay.text(url) for url in FILLERS[::350]] == FILLERS[::350]
    assert (replay.text(f"{SITE}/absent"), replay.text(f"{SITE}/DIR/")) == (404, 404)


def test_each_time_has_its_own_copy_and_redirects_do_not_loop(replay):
    first = anchors("dir/?utm_campaign=2010")
    assert [replay.text(f"{SITE}/news", time) for time in ("2009", "")] == [first, "Later"]
    assert (replay.text(f"{SITE}/same"), replay.text(f"{SITE}/dir/?utm_campaign=2010")) == (first, f"Page {SITE}/dir/")
    times = ("2009", "20100101120000", "20110101120000", "")
    assert {replay.text(f"http://{www}a.test/flip", time) for www in ("", "www.") for time in times} == {"Flip"}


def test_only_the_page_itself_holds_its_session_id_and_its_password(exported):
    files = {name: gzip.decompress(each) if name.endswith(".gz") else each for name, each in contents(exported).items()}
    everything = b"".join(files.values())
    assert (everything.count(SESSION.encode()), everything.count(b"pa55word")) == (2, 1)


def test_pywb_finds_every_spelling_through_the_index_that_it_brings(shared, exported):
    replayed = pywb(shared[0], "--unpack-wacz", exported)
    # pywb has one key for `/dir/` and `/Dir/`, and takes neither an IPv6 address nor an unescaped letter.
    wanted = {url: text for url, text in expected().items() if url.isascii() and "[" not in url}
    found = {url: replayed(url).decode().replace("/Dir/", "/dir/") for url in wanted}
    assert found == {url: text.replace("/Dir/", "/dir/") for url, text in wanted.items()}


def test_an_import_takes_the_captures_and_none_of_the_spellings(shared, exported, tmp_path):
    def held(collection):
        return sorted((identity.key(row["url"]), row["outcome"], row["reason"]) for row in collection.report())

    with Collection(tmp_path) as second:
        assert second.import_files(exported).notes == []
        assert held(second) == held(shared[0].collection)


@pytest.mark.usefixtures("lean")
def test_in_a_zip64_with_tiny_blocks_each_of_many_images_at_one_path_is_found(browser, crawls, monkeypatch):
    paths = [f"/photo?id={number}" for number in range(60)]
    fill(crawls, {"/": f"<img src={paths[-1]}>", **{path: picture(path, (10 + n, 9)) for n, path in enumerate(paths)}})
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    monkeypatch.setattr(index, "_LINES_IN_A_BLOCK", 2)
    exported = crawls.collection.export("wacz", crawls.folder / "a.wacz").path
    with wabac(browser, exported) as replay:
        assert replay.text(f"{SITE}/photo?id=9") != 404
        assert replay.visit(f"{SITE}/") == [] and replay.frame.evaluate("document.images[0].naturalWidth") == 69
