"""Make a small collection with an earlier release, and pack it for `tests/store/test_released.py`.

    python scripts/release_fixture.py CHECKOUT tests/fixtures/released-COMMIT.tar.xz

CHECKOUT has that release installed in its own `.venv`. The screenshots need Chromium.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import warcs
from support.media import saved, scene
from support.released import PORT
from support.server import Answer, Site, anchors, moved

FEED = """<rss version="2.0"><channel><title>News</title><item><title>Swifts are back</title>
<link>{}</link><pubDate>Tue, 06 May 2025 08:00:00 GMT</pubDate></item></channel></rss>"""


def page(title, text, *more):
    return f"<!doctype html><html lang=en><title>{title}</title><p>{text}</p>{''.join(more)}"


def bird_of_the_month(name):
    return {
        "/birds/month": page("Bird of the month", "Chosen by our members.", f'<img src=month.png alt="A {name}">'),
        "/birds/month.png": saved(scene(name, (96, 72)).quantize(16)),
    }


def write(site, pigcrawl):
    """Run the jobs. `pigcrawl` runs a command of the release."""
    birds = ["crawl", site("/birds/"), "--no-other-sites", "--viewport", "320x240", "--keywords", "wetland"]
    links = anchors("heron", "dodo", "crane", "month", "busy", "notes.txt")
    site.update(bird_of_the_month("puffin"))
    site["/birds/"] = page("Birds", "A guide to the estuary.", "<link rel=stylesheet href=site.css>", links)
    site["/birds/site.css"] = Answer("p { color: teal }", "text/css", headers={"ETag": '"1"'})
    site["/birds/notes.txt"] = Answer("Bring binoculars.", "text/plain")
    site["/birds/heron"] = page("Heron", "The heron fishes at dawn.")
    site["/birds/dodo"] = page("Dodo", "The dodo cannot fly.")
    site["/birds/crane"] = page("Crane", "The crane dances in spring.")
    site["/birds/busy"] = Answer("Busy", status=503)
    pigcrawl(*birds, "-s", "PIGCRAWL_RETRY_DELAYS=0")

    site.update(bird_of_the_month("gannet"))
    site["/birds/heron"] = page("Heron", "The heron fishes at dusk.")
    site["/birds/dodo"] = Answer("Nothing here", status=404)
    site["/birds/crane"] = moved("/birds/grus", 301)
    site["/birds/grus"] = page("Grus", "Cranes trumpet over the marsh.")
    pigcrawl(*birds, "-s", "PIGCRAWL_RETRY_DELAYS=0")

    site["/trees/"] = page("Trees", "Alders line the bank.", anchors("oak"))
    site["/trees/oak"] = lambda _: pigcrawl("stop", "3") and page("Oak", "Too late.")
    pigcrawl("crawl", site("/trees/"), "--mode", "text", "--no-other-sites", may_stop=True)

    site["/firm/"] = page("Bakker", "Rye bread from Dorpsstraat 1, 1011 AB Amsterdam.", anchors("contact"))
    site["/firm/contact"] = page("Contact", "Ring the bakery.")
    Path("firms.csv").write_text(f"id,url\nbakker,{site('/firm/')}\nnobody,not a URL\n")
    pigcrawl("crawl", "--mode", "sweep", "--urls-file", "firms.csv", "--allow-private", "--no-other-sites")

    site["/news.rss"] = Answer(FEED.format(site("/news/swifts")), "application/rss+xml")
    site["/news/swifts"] = page("Swifts", "Swifts scream over the roofs.")
    pigcrawl("crawl", site("/news.rss"), "--mode", "feed", "--no-other-sites")

    old = warcs.response("http://old.test/ferry", page("Ferry", "The ferry left at noon."))
    Path("old.warc.gz").write_bytes(warcs.packed([old]))
    pigcrawl("import", "old.warc.gz")

    site["/moths/"] = page("Moths", "Hawkmoths visit the honeysuckle.")
    pigcrawl("project", "create", "moths", site("/moths/"), "--mode", "text", "--no-other-sites", "--owner", "ann")
    pigcrawl("project", "start", "moths")
    pigcrawl("export", "archive", "--job", "2", "-o", "birds.run")


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main(checkout, target):
    with tempfile.TemporaryDirectory() as folder, Site(port=PORT) as site:
        os.chdir(folder)
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment["PIGCRAWL_HOME"] = "home"

        def pigcrawl(*words, may_stop=False):
            code = subprocess.run([checkout / ".venv/bin/pigcrawl", *words], env=environment).returncode
            if code and not (may_stop and code == 130):
                sys.exit(f"pigcrawl {words[0]} ended with {code}")

        write(site, pigcrawl)
        with tarfile.open(target, "w:xz") as packed:
            for name in ("home", "birds.run"):
                packed.add(name, filter=anonymous)


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
