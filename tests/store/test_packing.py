"""What is stored packed, and `compact`."""

import hashlib
from pathlib import Path

from support import released
from support.exports import fill
from support.killing import killed_at
from support.media import picture
from support.server import Answer
from support.stores import BOTH

from pigcrawl.extract.packed import zstd
from pigcrawl.store.catalog.reports import tallies

SVG = f"<svg><title>Wren</title><path d='M0 0{' L1 1' * 30}'/></svg>"
PAGE = f"<link rel=stylesheet href=s.css><img src=a.png>{SVG}<a href=notes.txt>Notes</a><p>{'The weir is high. ' * 90}"


@BOTH
def test_pages_are_packed_media_are_plain_and_a_tiny_inline_image_has_no_file(site, crawls):
    site.update({"/": PAGE, "/a.png": picture(), "/s.css": Answer("p {top: 0}", "text/css")})
    site["/notes.txt"] = Answer("Notes", "text/plain")
    items = {
        item["url"].removeprefix(site.origin)[:9]: item
        for item in crawls.items("site", site(), screenshots="false").values()
    }
    endings = {url: (item["vault_path"] or "").partition(item["sha256"])[2] for url, item in items.items()}
    assert endings == {"/": ".html.zst", "/s.css": ".css.zst", "/a.png": ".png", "/notes.tx": ".txt", "/#inline-": ""}
    collection, vault = crawls.collection, crawls.collection.vault
    assert zstd.decompress(vault.stored(items["/"]["sha256"]).read_bytes()) == PAGE.encode()
    paths = {item["sha256"]: collection.path(item["url"]) for item in items.values()}
    assert all(hashlib.sha256(path.read_bytes()).hexdigest() == digest for digest, path in paths.items())
    assert (len(list(vault)), list(collection.verify())) == (4, [])
    assert collection.backup(crawls.folder / "spare").damaged == []
    assert b"Wren" in crawls.command("show", items["/#inline-"]["url"], "--home", crawls.folder / "spare").stdout
    collection.purge(1)
    assert not any(map(Path.exists, paths.values()))


def test_compact_packs_a_released_collection_even_after_a_kill(crawls):
    released.unpack(crawls.folder)
    collection = crawls.collection

    def everything():
        found = [(each.url, each.snippet) for each in collection.search("heron gannet dusk")]
        return {digest: collection.vault.get(digest) for digest in collection.vault}, found, list(collection.report(2))

    before = everything()
    killed_at(crawls, "Vault.remove", "compact")
    assert list(crawls.home.glob("vault/*/*/*.html")) and list(crawls.home.glob("vault/*/*/*.html.zst"))
    assert everything() == before and list(collection.verify()) == []
    assert crawls.output("compact").startswith("Packed ")
    assert not list(crawls.home.glob("vault/*/*/*.html"))
    assert everything() == before and list(collection.verify()) == []
    assert all(path.exists() for path in collection.home.trees.rglob("*"))
    assert collection.compact().files == 0


def test_a_large_jobs_summary_is_kept_until_the_job_changes(crawls, monkeypatch):
    fill(crawls, {"/": "<a href=/a>A</a><img src=/lost.png>", "/a": "Alder"})
    collection, counted = crawls.collection, crawls.collection.summary()
    monkeypatch.setattr(tallies, "_LARGE", 1)
    assert collection.summary() == counted
    with monkeypatch.context() as patched:
        patched.delattr(tallies, "_counted")
        assert collection.summary() == counted
        assert tallies.of(collection.catalog, collection.jobs()[0]).first_rows[0]["url"] == "http://a.test/"
    collection.vault.delete(collection.capture("http://a.test/a").sha256)
    list(collection.verify(repair=True))
    assert any("damaged 1" in line for line in collection.summary())
