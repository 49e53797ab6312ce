"""Copies of a picture, search by picture, and icons."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from support.catalogs import as_of_revision
from support.media import picture, saved, scene
from support.server import Answer

from pigcrawl import PigcrawlError
from pigcrawl.extract.images.fingerprints import Fingerprint, fingerprint
from pigcrawl.search.images.likeness import copy_distance

HARBOUR = scene("harbour", (1200, 900))


def dialog(words, font_size=10):
    image = Image.new("RGB", (400, 300), "#eee")
    ImageDraw.Draw(image).rectangle((20, 20, 380, 60), "navy")
    ImageDraw.Draw(image).text((30, 100), words, "black", font_size=font_size)
    return image


def shape(draw, colour):
    image = Image.new("RGBA", (200, 200))
    getattr(ImageDraw.Draw(image), draw)((40, 40, 160, 160), colour)
    return image


def turned(image):
    """As a camera saves it: on its side, with a note."""
    exif = Image.Exif()
    exif[274] = 6
    return saved(image.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)


FILES = {
    "/thumb.jpg": saved(HARBOUR, "JPEG", 0.125, quality=70),
    "/medium.webp": saved(HARBOUR, "WEBP", 0.5),
    "/large.jpg": saved(HARBOUR, "JPEG", quality=90),
    "/other.jpg": saved(scene("other"), "JPEG"),
    "/icon.png": picture("icon", (32, 32)),
    "/rule.png": picture("rule", (600, 2)),
    "/blank.png": saved(Image.new("RGBA", (300, 300))),
    "/logo.svg": Answer('<svg xmlns="http://www.w3.org/2000/svg" width="200" height="99"/>', "image/svg+xml"),
}


@pytest.fixture(scope="module")
def crawled(shared):
    crawls, site = shared
    site.update(FILES)
    small = "".join(f"<p><img src={path} alt='Boats boats'>" for path in ("/icon.png", "/rule.png", "/blank.png"))
    site["/"] = f"<a href=/two>Next</a><p><img src=/thumb.jpg alt=Harbour><p><img src=/other.jpg alt=Boats>{small}"
    site["/two"] = "<img src=/medium.webp alt=Dusk><img src=/large.jpg><img src=/logo.svg>"
    crawls.run("images", site())
    return shared


def test_copies_are_one_result_led_by_the_largest_and_all_stay_stored(crawled):
    crawls, site = crawled
    for query in ("harbour", "dusk", "harbour AND dusk"):
        [result] = crawls.collection.search(query, type="image")
        assert (result.url, result.width, result.height) == (site("/large.jpg"), 1200, 900)
    assert [copy["url"] for copy in result.copies] == [site("/medium.webp"), site("/thumb.jpg")]
    assert crawls.collection.vault.get(result.copies[1]["sha256"]) == FILES["/thumb.jpg"]
    assert crawls.found(site, "harbour", type="image", unfolded=True) == ["/thumb.jpg"]


def test_like_finds_every_page_with_a_copy(crawled):
    crawls, site = crawled
    (crawls.folder / "mine.jpg").write_bytes(saved(HARBOUR, "JPEG", 0.2, quality=40))
    [row] = crawls.rows("search", "--like", "mine.jpg")
    assert (row["url"], row["pages"]) == (site("/large.jpg"), [site(), site("/two")])
    assert f"on {site('/two')}" in crawls.output("search", "--like", "mine.jpg")
    assert crawls.found(site, "", like=saved(scene("never stored"))) == []
    assert crawls.found(site, "", like=saved(HARBOUR), min_width=2000) == []
    assert crawls.found(site, "", like=crawls.collection.path(site("/logo.svg"))) == ["/logo.svg"]


@pytest.mark.parametrize(
    "changed",
    [
        HARBOUR.convert("L"),
        HARBOUR.point(lambda level: level * 1.05),
        HARBOUR.resize((240, 180), Image.Resampling.NEAREST),
    ],
    ids=["grey", "brighter", "crudely resized"],
)
def test_like_forgives_small_edits(crawled, changed):
    assert crawled[0].found(crawled[1], "", like=saved(changed, "JPEG")) == ["/large.jpg"]


def test_like_reads_a_pipe(crawled):
    assert "/other.jpg" in crawled[0].output("search", "--like", "/dev/stdin", typed=FILES["/other.jpg"])


@pytest.mark.parametrize(
    ("query", "like", "message"),
    [("", "missing.png", "cannot read"), ("", b"words", "damaged"), ("", b"", "damaged"), ("boats", b"x", "not both")],
)
def test_like_says_what_is_wrong(crawled, query, like, message):
    with pytest.raises(PigcrawlError, match=message):
        crawled[0].collection.search(query, like=like)


@pytest.mark.parametrize("ranker", ["bm25", "tfidf", "binary", "cosine"])
def test_icons_and_spacers_rank_last(crawled, ranker):
    found = crawled[0].found(crawled[1], "boats", ranker=ranker)
    assert "/other.jpg" in found
    assert set(found[-3:]) == {"/icon.png", "/rule.png", "/blank.png"}


def test_least_sizes(crawled):
    crawls, site = crawled
    assert crawls.found(site, "boats", min_width=400, min_height=100) == ["/other.jpg"]
    assert crawls.found(site, "", min_size=f"{len(FILES['/large.jpg']) // 1000}kB") == ["/large.jpg"]


def are_copies(one, other):
    return copy_distance(*(Fingerprint.unpack(fingerprint(each)) for each in (one, other))) is not None


GREY = scene("a").convert("L")
SAME = {
    "turned by a camera": (saved(HARBOUR, scale=0.3), turned(HARBOUR)),
    "CMYK": (saved(scene("a")), saved(scene("a").convert("CMYK"), "JPEG", 0.5)),
    "16 bits": (saved(GREY, scale=0.5), saved(GREY.convert("I").point(lambda v: v * 257).convert("I;16"))),
    "flattened": (
        saved(shape("ellipse", "red")),
        saved(
            Image.alpha_composite(Image.new("RGBA", (200, 200), "white"), shape("ellipse", "red")).convert("RGB"),
            "JPEG",
        ),
    ),
    "AVIF": (saved(scene("a")), saved(scene("a"), "AVIF", 0.5)),
    "packed tighter": (saved(dialog("a"), compress_level=1), saved(dialog("a"), compress_level=9)),
}
DIFFERENT = {
    "one digit": (saved(dialog("Width: 100")), saved(dialog("Width: 108"))),
    "other words, resized": (saved(dialog("Width")), saved(dialog("Height of the page"), scale=0.75)),
    "one digit, as WebP": tuple(saved(dialog(words), "WEBP") for words in ("Width: 100", "Width: 108")),
    "one digit, resized": (saved(dialog("Width: 100", 14), "JPEG"), saved(dialog("Width: 170", 14), "JPEG", 0.75)),
    "blurred": (saved(scene("a")), saved(scene("a").filter(ImageFilter.GaussianBlur(2)), "JPEG")),
    "without colour": (saved(scene("a")), saved(GREY, scale=0.5)),
    "mirrored": (saved(scene("a")), saved(ImageOps.mirror(scene("a")), scale=0.5)),
    "cropped": (saved(scene("a")), saved(scene("a").crop((20, 15, 460, 345)))),
    "white on nothing": (saved(shape("ellipse", "white")), saved(shape("rectangle", "white"), scale=0.5)),
}


@pytest.mark.parametrize("case", [*SAME, *DIFFERENT])
def test_what_counts_as_a_copy(case):
    assert are_copies(*(SAME | DIFFERENT)[case]) == (case in SAME)


def test_an_animation_is_no_copy_of_its_first_frame():
    moving = io.BytesIO()
    scene("a").save(moving, "PNG", save_all=True, append_images=[scene("b")])
    assert not are_copies(moving.getvalue(), saved(scene("a"), scale=0.5))


@pytest.mark.parametrize(
    "content",
    [saved(scene("a"))[:2000], saved(Image.new("1", (9000, 9000))), b"%!PS-Adobe-3.0"],
    ids=["cut", "huge", "PostScript"],
)
def test_what_cannot_be_decoded_safely_has_no_fingerprint(content):
    assert fingerprint(content) == b""


def test_filters_and_a_purge_choose_another_lead(site, elsewhere, crawls, lean):
    site.update({"/": "<img src=/thumb.jpg alt=Harbour><img src=/medium.webp>", **FILES})
    elsewhere.update({"/": "<img src=/large.jpg>", **FILES})
    crawls.run("images", elsewhere())
    crawls.run("images", site())

    def lead(query="harbour", **filters):
        [result] = crawls.collection.search(query, type="image", **filters)
        return result.url, len(result.copies)

    assert lead() == (elsewhere("/large.jpg"), 2)
    assert lead(job=2) == lead(site=site()) == lead(f"harbour site:{site()}") == (site("/medium.webp"), 2)
    crawls.collection.purge(1)
    assert lead() == (site("/medium.webp"), 1)


def test_of_two_near_twins_the_closer_folds_with_a_copy_whichever_came_first(site, crawls, lean):
    true, twin = scene("a"), scene("a").point(lambda level: min(255, level + 1))
    site.update({"/large.png": saved(true, scale=1.5), "/true.png": saved(true), "/twin.png": saved(twin)})
    site.update({"/first": "<img src=/large.png><img src=/twin.png>", "/then": "<img src=/true.png>"})
    crawls.run("images", site("/first"))
    crawls.run("images", site("/then"))
    groups = {row.url: [copy["url"] for copy in row.copies] for row in crawls.collection.search(type="image")}
    assert groups == {site("/large.png"): [site("/true.png")], site("/twin.png"): []}


def test_a_collection_of_the_first_schema_opens_and_gets_its_fingerprints(site, crawls, lean):
    site.update({"/": "<img src=/thumb.jpg alt=Harbour><img src=/large.jpg>", **FILES})
    crawls.run("images", site(), settings={"PIGCRAWL_INDEX_ENABLED": False})
    as_of_revision(crawls.collection.home.catalog, "0001")
    assert crawls.found(site, "harbour") == ["/thumb.jpg"]
    assert crawls.found(site, "", like=saved(HARBOUR, scale=0.3)) == crawls.found(site, "harbour") == ["/large.jpg"]
    assert list(crawls.collection.verify()) == []
