"""What every export shares: what goes in, and how it appears."""

import gzip
import os
import pty
import shutil
import signal
import subprocess

import pytest
from support import warcs
from support.crawls import BIN, wait_for, watched
from support.exports import SITE, contents, fill, manifest
from support.media import picture
from support.server import Answer, anchors

from pigcrawl import PigcrawlError

pytestmark = pytest.mark.usefixtures("lean")

OTHER = "http://b.test"


def mirrored(crawls, **options):
    return set(manifest(crawls.collection.export("mirror", crawls.folder / "copy", force=True, **options).path))


def test_a_site_a_job_or_a_query_brings_what_its_pages_show_and_nothing_else(crawls):
    home = f"Grey heron <img src={OTHER}/shown><iframe src={OTHER}/frame></iframe>" + anchors(
        "egret", OTHER, f"{OTHER}/b.pdf"
    )
    fill(
        crawls, {"/": home + anchors("a.pdf"), "/egret": "Grey egret <img src=e>", "/e": picture(), "/a.pdf": b"%PDF-a"}
    )
    others = {
        "/": "Grey seal <img src=own>",
        "/own": picture(1),
        "/shown": picture(2),
        "/frame": "Map",
        "/b.pdf": b"%PDF-b",
    }
    fill(crawls, others, OTHER)
    front = {"/", "/a.pdf", f"{OTHER}/shown", f"{OTHER}/frame"}
    assert mirrored(crawls, site="https://www.A.test/x") == front | {"/egret", "/e"}
    assert mirrored(crawls, job=1) == {"/", "/a.pdf", "/egret", "/e"}
    assert mirrored(crawls, query="the grey herons type:page") == front
    assert mirrored(crawls, query="grey NOT heron", site="a.test") == {"/egret", "/e"}
    assert len(mirrored(crawls)) == 9
    for kind, options, message in [
        ("epub", {}, "several sites: give --site, --job or --query. They are a.test, b.test"),
        ("archive", {}, "several sites"),
        ("warc", {"site": "c.test"}, "has no site c.test: it has a.test, b.test"),
        ("warc", {"query": "walrus"}, "no stored page matches"),
        ("warc", {"job": 9}, "there is no job 9"),
    ]:
        with pytest.raises(PigcrawlError, match=message):
            crawls.collection.export(kind, crawls.folder / "none", **options)
    assert not list(crawls.folder.glob("*none*"))


@pytest.mark.usefixtures("no_screenshots")
def test_a_job_is_exported_as_it_saw_the_site(site, crawls):
    for words in ("Spring", "Autumn"):
        site["/"] = words
        crawls.run("site", site())
    for job, words in ((1, b"Spring"), (None, b"Autumn")):
        folder = crawls.collection.export("mirror", crawls.folder / str(job), job=job).path
        assert words in contents(folder)[manifest(folder, site.origin)["/"]["localHtmlPath"]]


@pytest.fixture
def member(site, crawls):
    def page(visit):
        cookie = visit.headers["Cookie"]
        return (
            f"Secret hoard, {cookie} <input type=hidden value=c00kie><img src=map>{anchors('inner')}"
            if cookie
            else "Welcome"
        )

    site.update({"/": page, "/inner": Answer("Secret den", headers={"Set-Cookie": "more=c00kie"}), "/map": picture()})
    (jar := crawls.folder / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tc00kie-c00kie-c00kie\n")
    crawls.run("site", site())
    crawls.run("site", site(), cookies=jar)


def test_what_was_captured_while_signed_in_needs_confirmation(crawls, member):
    done = crawls.command("export", "archive", "-o", "a.tar.gz", typed=b"y\n")
    assert done.returncode == 0 and b"signed in, at 3 addresses; --with-signed-in" in done.stderr
    crawls.collection.export("warc", crawls.folder / "a.warc")
    for written in (
        gzip.decompress((crawls.folder / "a.tar.gz").read_bytes()),
        (crawls.folder / "a.warc").read_bytes(),
    ):
        assert (
            b"Welcome" in written and b"hoard" not in written and b"/inner" not in written and picture() not in written
        )
    with pytest.raises(PigcrawlError, match="every page was captured while signed in"):
        crawls.collection.export("epub", crawls.folder / "a.epub", job=2)

    crawls.output("export", "archive", "-o", "b.tar.gz", "--with-signed-in")
    written = gzip.decompress((crawls.folder / "b.tar.gz").read_bytes())
    assert b"Secret den" in written and b"c00kie" not in written and bytes(crawls.folder) not in written
    assert b"add --with-signed-in" in crawls.command("serve", "b.tar.gz", "--public", "--port", 0).stderr


def test_a_terminal_asks_and_shows_progress(crawls, member):
    ours, theirs = pty.openpty()
    command, environment = [BIN / "pigcrawl", "export", "warc", "-o", "a.warc"], crawls.environment | {"TERM": "xterm"}
    os.write(ours, b"y\n")
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, cwd=crawls.folder, env=environment, **streams):
        screen = watched(ours, theirs)
    assert b"Include that? [y/N]" in screen and b"writing 3 of 3" in screen
    written = (crawls.folder / "a.warc").read_bytes()
    assert b"Secret den" in written and written.count(b"Pigcrawl-Signed-In") == 3


def test_nothing_is_replaced_without_force_and_no_other_folder_with_it(crawls):
    fill(crawls, {"/": "Heron"})
    (file := crawls.folder / "a.warc").write_text("mine")
    (mine := crawls.folder / "mine").mkdir()
    crawls.collection.export("mirror", mine)
    (mine / "note").write_text("mine")
    (hosted := shutil.copytree(mine, crawls.folder / "hosted") / ".git").mkdir()
    shutil.copy(mine / "mirror-manifest.json", crawls.folder)
    for kind, path, force, message in [
        ("warc", file, False, "exists: give another name, or --force"),
        ("mirror", mine, False, "exists"),
        ("mirror", crawls.home, True, "is a folder that this export did not make"),
        ("mirror", hosted.parent, True, "is a git repository"),
        ("mirror", crawls.folder, True, "holds the collection"),
        ("warc", mine, True, "is a folder"),
        ("epub", crawls.folder / "a.pdf", True, "give one that ends in .epub"),
        ("warc", file / "a.warc", True, "cannot write"),
    ]:
        with pytest.raises(PigcrawlError, match=message):
            crawls.collection.export(kind, path, force=force)
    assert file.read_text() == (mine / "note").read_text() == "mine"
    crawls.collection.export("warc", file, force=True)
    crawls.collection.export("mirror", mine, force=True)
    assert file.read_bytes().startswith(b"WARC/1.1") and not (mine / "note").exists()


@pytest.mark.parametrize("store", ["folder"])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_an_export_that_is_ended_leaves_what_was_there(crawls, ending):
    """A stored file is a pipe, so that the export waits in the middle."""
    fill(crawls, {"/": "<img src=a>", "/a": picture()})
    (old := crawls.folder / "out" / "a.wacz").parent.mkdir()
    old.write_text("old")
    (stored := crawls.stored_file(f"{SITE}/a")).unlink()
    os.mkfifo(stored)
    process = crawls.spawn([BIN / "pigcrawl", "export", "wacz", "-o", old, "--force"])
    with stored.open("wb"):
        with pytest.raises(PigcrawlError, match="another export is writing"):
            crawls.collection.export("wacz", old, force=True)
        process.send_signal(ending)
        wait_for(lambda: process.poll() is not None)
    assert old.read_text() == "old" and len(list(old.parent.iterdir())) == 1 + (ending == signal.SIGKILL)
    stored.unlink()
    assert crawls.collection.export("wacz", old, force=True).failed == {f"{SITE}/a": "damaged"}
    assert list(old.parent.iterdir()) == [old]


def test_a_write_that_fails_leaves_nothing(crawls):
    fill(crawls, {"/": "<img src=a>", "/a": picture(size=(900, 900))})
    limited = f'ulimit -f 2000; exec "{BIN}/pigcrawl" export archive -o "$0"'
    said = crawls.finish(crawls.spawn(["sh", "-c", limited, crawls.folder / "out" / "a.run"]), 1)
    assert said.endswith("a.run: File too large\n") and not (crawls.folder / "out").exists()


@pytest.mark.parametrize("name", ["a.wacz", "a.epub", None])
def test_one_command_crawls_and_exports_only_that_site(site, crawls, name):
    fill(crawls, {"/": warcs.response(f"{OTHER}/", "Walrus")})
    site["/"] = "Heron"
    said = crawls.output("archive", site(), *(["-o", name] if name else ["--no-screenshots"]))
    [path] = crawls.folder.glob(name or f"127.0.0.1_{site.port}-????-??-??.tar.gz")
    written = b"".join(gzip.decompress(body) if name.endswith("gz") else body for name, body in contents(path).items())
    assert f"Wrote {path}: 1 page" in said and b"Heron" in written and b"Walrus" not in written


def test_one_command_checks_the_name_before_it_crawls(site, crawls):
    (crawls.folder / "a.run").touch()
    assert b"--force" in crawls.command("archive", site(), "-o", "a.run").stderr
    assert b"give one that ends in" in crawls.command("archive", site(), "-o", "a.zip").stderr
    assert b"--with-signed-in" in crawls.command("archive", site().replace("//", "//me:pw@")).stderr
    assert site.visits == []
