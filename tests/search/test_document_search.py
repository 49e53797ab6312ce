"""Documents, from a crawl or an import to search, `show`, tables and archives."""

import json
import sqlite3
from contextlib import closing

from support.documents import docx, encrypted, pdf
from support.exports import SITE, fill, table
from support.server import Answer, anchors

REPORT = pdf("Contents", "Tides", "The breakwater needs dredging.", title="Harbour report", author="Harbour board")


def test_a_crawl_reads_documents_and_says_which_it_could_not(crawls, site):
    files = {"/a.pdf": REPORT, "/locked.pdf": encrypted(REPORT, "a"), "/scan.pdf": pdf(None)}
    files["/b.docx"] = docx("Mooring fees", "", "", site("/appendix"))
    site.update({path: Answer(body, "application/octet-stream") for path, body in files.items()})
    site.update({"/": anchors(*files), "/appendix": "Buoys"})
    items = crawls.items("site", site(), screenshots="false")
    assert (items[site("/a.pdf")]["author"], items[site("/scan.pdf")]["text_problem"]) == ("Harbour board", "needs_ocr")
    [found] = crawls.rows("search", "dredge", "--type", "file")
    assert (found["title"], found["page"], found["snippet"]) == ("Harbour report", 3, "The breakwater needs dredging.")
    assert [crawls.found(site, word) for word in ("board", "mooring", "buoys")] == [
        ["/a.pdf"],
        ["/b.docx"],
        ["/appendix"],
    ]
    assert "The text of 2 documents could not be read whole (encrypted 1, needs_ocr 1)" in crawls.output("report")

    assert crawls.output("show", site("/a.pdf"), "--as", "text").startswith("Contents\nTides\n")
    assert crawls.command("show", site("/a.pdf")).stdout == REPORT
    assert b"has no text: it is encrypted" in crawls.command("show", site("/locked.pdf"), "--as", "text").stderr
    rows = {row["url"]: (row["title"], row["text_problem"]) for row in table(crawls, "documents")}
    assert (len(rows), rows[site("/a.pdf")], rows[site("/locked.pdf")]) == (
        4,
        ("Harbour report", None),
        (None, "encrypted"),
    )


def test_a_topic_keeps_the_documents_that_match(crawls, site):
    site.update({"/": "Dredging" + anchors("a.pdf", "b.pdf", "c.zip")})
    site.update({"/a.pdf": Answer(REPORT, "application/pdf"), "/b.pdf": Answer(pdf("Fees"), "application/pdf")})
    crawls.run("topic", site(), query="dredging", other_sites="false")
    outcomes = crawls.outcomes(site)
    assert [outcomes[path] for path in ("/a.pdf", "/b.pdf", "/c.zip")] == [
        "stored",
        "skipped not_relevant",
        "skipped type_not_kept",
    ]
    assert [(row["url"], row["matched"]) for row in table(crawls, "documents")] == [(site("/a.pdf"), ["dredging"])]


def test_imports_archives_and_documents_that_were_stored_unread(crawls, serve):
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300"><text>Lighthouse</text></svg>'
    fill(crawls, {"/": "<h2>Papers</h2><img src=a.svg>" + anchors("a.pdf"), "/a.pdf": REPORT, "/a.svg": drawing})
    with closing(sqlite3.connect(crawls.collection.home.catalog)) as catalog, catalog:
        catalog.execute("DELETE FROM texts WHERE outline IS NULL")
        catalog.execute("UPDATE texts SET outline = NULL")
    crawls.output("reindex")
    search = crawls.collection.search
    assert [each.url for each in search("lighthouse", type="image")] == [f"{SITE}/a.svg"]
    assert "summary" in {part.field for part in search("papers", type="page", explain=True)[0].explanation}

    archive = crawls.collection.export("archive", crawls.folder / "a.tar.gz").path
    [row] = json.loads(serve(archive).get("/api/search", q="dredging").body)["results"]
    assert (row["file"], row["page"]) == ("media/a.test/a.pdf", 3)
