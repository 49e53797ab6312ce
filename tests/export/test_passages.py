"""Passages, as a table and over the Model Context Protocol; and main text in the table of pages."""

import asyncio
import io
import json
import sys

import pytest
from mcp import Client, StdioServerParameters
from pypdf import PdfWriter
from support import documents, warcs
from support.exports import SITE, fill
from support.server import Answer, anchors, word

from pigcrawl import Archive, PigcrawlError

TIDES = """<title>Tides</title><nav>Menu</nav><h1>Tides</h1><p>Twice a day.
    <section id=springs><h2>Spring tides</h2><p>At the full moon.<h3>Height</h3><p>Five metres.</section>
    <h2 id=neaps>Neap tides</h2><p>At the quarters."""


def passages(crawls, **options):
    path = crawls.collection.export("passages", crawls.folder / "a.jsonl", force=True, **options).path
    return [json.loads(line) for line in path.read_text().splitlines()]


def bookmarked():
    writer = PdfWriter(
        clone_from=io.BytesIO(documents.pdf("Preface\n1 Waders\nCurlew", "Godwit\n1.1 Plovers\nLapwing"))
    )
    writer.add_outline_item(
        title="Plovers", page_number=1, parent=writer.add_outline_item(title="Waders", page_number=0)
    )
    writer.write(made := io.BytesIO())
    return warcs.response(f"{SITE}/a.pdf", made.getvalue(), {"Content-Type": "application/pdf"})


def test_pages_and_documents_are_cut_at_their_headings(crawls):
    notes = warcs.response(
        f"{SITE}/a.md", b"# Notes\nOne\n```\n# code\n```\n## More\nTwo", {"Content-Type": "text/markdown"}
    )
    rtf = rb"{\rtf1\ansi{\pard\outlinelevel0 Gulls\par}{\pard Kittiwake\par}"
    rtf += rb"{\pard\outlinelevel1 Terns\par}{\pard Noddy\par}}"
    office = warcs.response(f"{SITE}/a.rtf", rtf, {"Content-Type": "application/rtf"})
    fill(crawls, {"/": TIDES, "/a.pdf": bookmarked(), "/a.md": notes, "/a.rtf": office})
    assert [(row["url"].removeprefix(SITE), row["headings"], row["text"]) for row in passages(crawls)] == [
        ("/#:~:text=Tides", ["Tides"], "Tides\nTwice a day."),
        ("/#springs", ["Tides", "Spring tides"], "Spring tides\nAt the full moon."),
        ("/#:~:text=Height", ["Tides", "Spring tides", "Height"], "Height\nFive metres."),
        ("/#neaps", ["Tides", "Neap tides"], "Neap tides\nAt the quarters."),
        ("/a.md", ["Notes"], "# Notes\nOne\n```\n# code\n```"),
        ("/a.md", ["Notes", "More"], "## More\nTwo"),
        ("/a.pdf#page=1", [], "Preface"),
        ("/a.pdf#page=1", ["Waders"], "1 Waders\nCurlew\nGodwit"),
        ("/a.pdf#page=2", ["Waders", "Plovers"], "1.1 Plovers\nLapwing"),
        ("/a.rtf", ["Gulls"], "Gulls\nKittiwake"),
        ("/a.rtf", ["Gulls", "Terns"], "Terns\nNoddy"),
    ]


def test_no_passage_is_longer_than_the_size_and_no_word_is_lost(crawls):
    long = " ".join(f"The {word(n)} is here." for n in range(40))
    rows = "".join(f"<tr><td>{word(n)}<td>{n}" for n in range(30))
    fill(crawls, {"/": f"<h1>All</h1><p>{long}<p>{'x' * 450}<h2>Counts</h2><table><tr><th>Bird<th>Seen{rows}</table>"})
    found = passages(crawls, size=200)
    texts, cut = [row["text"] for row in found], [row["text"] for row in found if row["headings"][-1] == "Counts"]
    assert max(map(len, texts)) <= 200 and len({row["id"] for row in found}) == len(found)
    assert texts[0].startswith("All\nThe") and texts[1].startswith("The") and texts[1].endswith("here.")
    assert len(cut) > 1 and all("Bird\tSeen\n" in text for text in cut)
    whole = crawls.collection.text(SITE, "main")
    assert "".join("".join(texts).replace("Bird\tSeen", "").split()) == "".join(whole.replace("Bird\tSeen", "").split())
    with pytest.raises(PigcrawlError, match="wrong size"):
        passages(crawls, size=0)


def test_against_gives_what_was_added_changed_or_removed(site, crawls):
    site.update({"/": anchors("tides", "gone", "down"), "/tides": TIDES, "/gone": "Ferry", "/down": "Pier"})
    crawls.run("text", site())
    before = {row["text"]: row["id"] for row in passages(crawls)}
    site["/tides"] = TIDES.replace("Five", "Six").replace("<section", "<h2>Bores</h2>In rivers.<section")
    site["/gone"] = Answer(status=404)
    crawls.run("text", site(), exclude="down")
    fill(crawls, {"/": "Unrelated"})
    for options in ({}, {"job": 2}):
        assert [
            (row["change"], row["text"], row["id"] in before.values()) for row in passages(crawls, against=1, **options)
        ] == [
            ("added", "Bores\nIn rivers.", False),
            ("changed", "Height\nSix metres.", True),
            ("removed", "Ferry", True),
        ]
    assert passages(crawls, against=2) == []
    assert [row["text"] for row in passages(crawls) if row["gone"]] == ["Ferry"]


def test_a_table_of_pages_can_have_main_text_and_markdown(crawls):
    fill(crawls, {"/": "<nav>Menu</nav><p>High <b>water</b>"})
    crawls.output("export", "pages", "--columns", "main_text,markdown", "-o", "a.jsonl")
    row = json.loads((crawls.folder / "a.jsonl").read_text())
    assert (row["text"], row["main_text"], row["markdown"]) == ("Menu\nHigh water", "High water", "High **water**")
    with pytest.raises(PigcrawlError, match="wrong column 'html'"):
        crawls.collection.export("pages", crawls.folder / "b.csv", columns=["html"])


def calls(crawls, arguments, *wanted):
    """Start `pigcrawl mcp`, and return its tools and the result of each call."""

    async def talk():
        command = ["-m", "pigcrawl", "mcp", "--home", str(crawls.home), *map(str, arguments)]
        async with Client(StdioServerParameters(command=sys.executable, args=command)) as client:
            return (await client.list_tools()).tools, *[await client.call_tool(*call) for call in wanted]

    return asyncio.run(talk())


@pytest.mark.parametrize("source", ["collection", "archive"])
def test_an_assistant_searches_and_reads_cited_passages(crawls, source):
    fill(crawls, {"/": TIDES + anchors("a.pdf"), "/a.pdf": bookmarked()})
    arguments = [crawls.collection.export("archive", crawls.folder / "a.tar.gz").path] if source == "archive" else []
    tools, moon, bird, read, absent = calls(
        crawls,
        arguments,
        ("search", {"query": "full moons"}),
        ("search", {"query": "lapwing"}),
        ("read", {"url": f"{SITE}/#springs", "limit": 2}),
        ("read", {"url": f"{SITE}/absent"}),
    )
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {"search": True, "read": True}
    [found], [page] = moon.structured_content["passages"], bird.structured_content["passages"]
    assert (found["url"], found["headings"]) == (f"{SITE}/#springs", ["Tides", "Spring tides"])
    assert (page["url"], found["id"]) == (f"{SITE}/a.pdf#page=2", passages(crawls)[1]["id"])
    some = read.structured_content
    assert (some["passages"][0], len(some["passages"]), some["total"], some["next"]) == (found, 2, 4, 3)
    assert absent.is_error and "has no copy" in absent.content[0].text


def test_what_was_captured_while_signed_in_reaches_an_assistant_only_if_that_is_asked_for(site, crawls):
    site["/"] = "<p>The members' moon"
    (cookies := crawls.folder / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\ts3cr3t-cookie-value\n")
    crawls.run("text", site(), cookies=cookies)
    fill(crawls, {"/": TIDES})
    wanted = ("search", {"query": "moon"}), ("read", {"url": site()})
    _, found, read = calls(crawls, [], *wanted)
    assert [each["source"] for each in found.structured_content["passages"]] == [f"{SITE}/"] and read.is_error
    _, found, read = calls(crawls, ["--with-signed-in"], *wanted)
    assert len(found.structured_content["passages"]) == 2 and "members" in read.content[0].text
    assert {row["source"] for row in passages(crawls)} == {f"{SITE}/"}
    path = crawls.collection.export("archive", crawls.folder / "a.tar.gz", job=1, with_signed_in=True).path
    assert b"--with-signed-in" in crawls.command("mcp", path).stderr
    with Archive(path) as archive:
        assert [each.text for each in archive.passages(site())] == ["The members' moon"]
