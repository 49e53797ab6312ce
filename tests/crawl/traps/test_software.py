"""Real wikis and forges are kept whole, with their history, and their machinery is not asked for."""

import re
import subprocess
from contextlib import ExitStack
from itertools import count
from urllib.parse import unquote

import pytest
from support.software import SITES

pytestmark = pytest.mark.usefixtures("lean", "no_screenshots")

#: For each site, the most requests that it may take, and a pattern for machinery that it links to.
LIMITS = {
    "DokuWiki": (240, r"do=(login|register|edit|diff|recent|backlink|export)|taskrunner|id=unwritten|feed\.php"),
    "DokuWiki, rewritten URLs": (240, r"do=(login|register|edit|diff|recent|backlink)|_export|taskrunner|/unwritten"),
    "cgit": (190, r"^/git/log/stats/(diff|patch|stats|blame|atom)/|/tree/(src)?\?(h=\w+&)?id=|showmsg"),
    "gitweb, path URLs": (165, r"^/gitweb/log/(blame|blobdiff|commitdiff|history|patch|search|rss|tree/[\da-f]{40})"),
    "Mercurial": (200, r"^/log/(diff|annotate|comparison|graph|log|help|raw-rev|rss-log)\b|/file/[\da-f]{12}/?$"),
    "Fossil": (185, r"^/log/(annotate|blame|hexdump|finfo|vpatch|login|tarball|zip|help)\b|[?&]ci=[\da-f]{10}"),
}


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        (tmp_path / "software").mkdir()
        yield lambda name: stack.enter_context(SITES[name](tmp_path / "software"))


def crawl(crawls, served, **arguments):
    """Crawl, and return the report's rows for what was kept, by their decoded path.

    A browser makes a crawl of these sites several times as long, so only a test that asks for `render=auto` has one.
    """
    crawls.run("site", served.url, other_sites="false", **{"render": "never"} | arguments)
    rows = list(crawls.collection.report())
    assert [row for row in rows if row["outcome"] == "failed" or row["reason"] == "trap"] == []
    kept = (row for row in rows if row["outcome"] in ("stored", "unchanged"))
    return {unquote(row["url"].removeprefix(served.site.origin)): row for row in kept}


def roles(served, kept, page):
    """The roles of the kept URLs that show a page."""
    return {kept[path]["role"] for path in served.paths_of(page) if path in kept}


def lost(served, kept, files):
    return set(files) - {body for path, body in served.responses if path in kept}


@pytest.mark.parametrize("name", LIMITS)
def test_every_page_file_and_old_revision_is_kept_without_the_machinery(crawls, start, name):
    served, (most_requests, machinery) = start(name), LIMITS[name]
    kept = crawl(crawls, served, render="auto" if name in ("DokuWiki", "cgit") else "never")
    assert [page for page in served.current if not roles(served, kept, page) & {"content", "duplicate"}] == []
    assert [page for page in served.old if "revision" not in roles(served, kept, page)] == []
    assert lost(served, kept, served.files + served.old_files) == set()
    assert [path for path in served.site.asked if re.search(machinery, path)] == []
    assert len(served.site.visits) <= most_requests


@pytest.mark.parametrize(("name", "history"), [("DokuWiki", r"[?&]rev=|do=revisions"), ("cgit", r"[?&]id=|ofs=")])
def test_without_history_no_revision_is_asked_for_and_the_rest_is_kept(crawls, start, name, history):
    served = start(name)
    kept = crawl(crawls, served, history="false")
    assert [page for page in served.current if not roles(served, kept, page)] == []
    assert lost(served, kept, served.files) == set()
    assert [path for path in served.site.asked if re.search(history, path)] == []


def test_a_folder_at_a_commit_is_kept_if_it_is_the_seed(crawls, start):
    served = start("cgit")
    commit = served.ask("/git/log/stats/tag/?h=v1").partition(b"&amp;id=")[2][:40].decode()
    served.url += f"tree/?id={commit}"
    kept = crawl(crawls, served)
    assert {f"/git/log/stats/{view}/stats/log/tides.txt?id={commit}" for view in ("tree", "plain")} <= kept.keys()


def test_the_commits_that_only_a_tag_reaches_are_kept(crawls, start, tmp_path):
    served = start("cgit")
    git = ["git", "-C", tmp_path / "software" / "work", "-c", "user.name=miller", "-c", "user.email=miller@mill.test"]
    subprocess.run([*git, "switch", "--quiet", "--detach"], check=True)
    for message in ("Quince", "Sloe", "Medlar"):
        subprocess.run([*git, "commit", "--quiet", "--allow-empty", "-m", message], check=True)
    subprocess.run([*git, "tag", "-m", "Aside", "aside"], check=True)
    subprocess.run([*git, "switch", "--quiet", "main"], check=True)
    crawl(crawls, served)
    assert any("/commit/" in path for path in crawls.found(served.site, "title:Quince"))


def set_clock(served, clock):
    """DokuWiki's beacon has the time in seconds. Whether that moves between two requests must not be left to chance."""

    def answer(visit):
        found = wiki(visit)
        found.body = re.sub(rb"(taskrunner\.php\?id=[^&]*&amp;)\d+", rb"\g<1>%d" % (10**9 + clock()), found.body)
        return found

    wiki, served.site.otherwise = served.site.otherwise, answer


def test_the_time_in_a_beacon_is_no_change_even_if_a_crawl_takes_under_a_second(crawls, start):
    served = start("DokuWiki")
    for second in range(2):
        set_clock(served, lambda second=second: second)
        crawl(crawls, served, history="false")
    assert crawls.rows("diff") == []


def test_a_recrawl_of_a_wiki_reports_an_edit_and_nothing_else(crawls, start):
    served = start("DokuWiki")
    set_clock(served, count().__next__)
    first = crawl(crawls, served, history="false")
    assert crawl(crawls, served, history="false").keys() == first.keys()
    assert crawls.rows("diff") == []
    edited = served.edit()
    crawl(crawls, served, history="false")
    assert [(row["change"], row["url"]) for row in crawls.rows("diff")] == [("changed", edited)]
