"""Three repositories for each site."""

import hmac
import subprocess

import pytest
from support.exports import fill, target, values
from support.media import picture, program
from support.server import Answer, anchors

from pigcrawl import PigcrawlError
from pigcrawl.store.catalog.writing import screenshots

pytestmark = pytest.mark.usefixtures("lean")


def git(repository, *words):
    return subprocess.run([program("git"), "-C", repository, *words], check=True, capture_output=True).stdout


def test_the_log_tells_how_the_site_changed(site, crawls):
    program("git-lfs")
    page = "<img src=/pictures/a.png>\r\n" + anchors("/a", "/b")
    site.update({"/": page, "/a": "Apple", "/b": "Beech", "/pictures/a.png": picture()})
    crawls.run("site", site())
    owed = screenshots.PendingScreenshot(crawls.collection.capture(site()).id, "1280x1024", site())
    screenshots.owe(crawls.collection.catalog, 1, owed.viewport)
    screenshots.save(crawls.collection.catalog, crawls.collection.vault, owed, picture("shot"), False)
    folder = crawls.collection.export("git", crawls.folder / "sites").path
    pages, media = folder / "pages", folder / "media"
    assert git(pages, "show", "HEAD:index.original.html") == page.encode()
    assert target(pages / "index.html", *values(pages / "index.html", "img", "src")).read_bytes() == picture()
    assert git(media, "show", "HEAD:pictures/a.png").startswith(b"version https://git-lfs")
    assert (folder / "screenshots" / "index.png").read_bytes() == picture("shot")

    site.update({"/a": "Apricot", "/b": Answer(status=404)})
    crawls.run("site", site())
    (pages / "a.html").write_text("mine")
    with pytest.raises(PigcrawlError, match="has changes that are not committed"):
        crawls.collection.export("git", crawls.folder / "sites")
    (lock := media / ".git" / "index.lock").touch()
    with pytest.raises(PigcrawlError, match="git is at work"):
        crawls.collection.export("git", crawls.folder / "sites", force=True)
    lock.rename(pages / "stray")
    crawls.output("export", "git", "-o", "sites", "--force")
    assert git(pages, "log", "--format=%s") == b"2 changed, 1 gone\n3 new\n"
    assert git(media, "log", "--format=%s") == b"No change\n1 new\n"
    assert b"-Apple" in git(pages, "show", "--", "a.original.html") and git(pages, "status", "--short") == b""
    assert [path.name for path in folder.parent.iterdir()] == [folder.name]


def test_with_a_salt_no_lfs_and_paths_that_git_would_obey(crawls):
    paths = {"/.git/config": b"[core]", "/.gitignore": b"*", "/a.png": picture()}
    fill(crawls, {"/": anchors(*paths), **paths})
    fill(crawls, {"/": "Other"}, "http://b.test")
    crawls.hide_programs("git")
    crawls.environment |= {"PIGCRAWL_VAULT_SALT": "pepper", "GIT_DIR": "/nowhere"}
    crawls.output("export", "git", "-o", "sites")
    folders = [
        crawls.folder / "sites" / hmac.digest(b"pepper", site, "sha256").hex()[:32] for site in (b"a.test", b"b.test")
    ]
    assert sorted((crawls.folder / "sites").iterdir()) == sorted(folders)
    assert git(folders[0] / "media", "ls-files").split() == [
        b".gitattributes",
        b"_git/config.txt",
        b"_gitignore.txt",
        b"a.png",
    ]
    assert git(folders[0] / "media", "show", "HEAD:a.png") == picture()
