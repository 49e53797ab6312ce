"""The hybrid ranker, with real models. They are downloaded on the first run."""

import shutil
import sqlite3
from contextlib import closing

import huggingface_hub
import pytest
from support.exports import fill
from support.media import picture, saved, scene
from support.models import downloaded, without
from support.read_only import ReadOnly

from pigcrawl import Collection, PigcrawlError
from pigcrawl.search.semantic import cells, defaults, encoder

FILLER = "The committee approved the minutes and the budget for the coming year. " * 60
PAGES = {
    "/car": "<title>Garage</title>The mechanic repaired the engine and brakes of the automobile.",
    "/bread": "<title>Bakery</title>Knead the dough, let it rise and bake the loaf. <img src=/icon.png alt=Vehicle>",
    "/long": f"<title>Minutes</title><p>{FILLER}<p>{'Astronomers watched distant galaxies through a telescope. ' * 25}",
    "/photos": "<img src=/a.png alt='A puppy playing with a ball'>",
}


@pytest.fixture(scope="module")
def model():
    return downloaded(encoder, defaults.ENGLISH)


@pytest.fixture(scope="module")
def crawled(shared, model):
    crawls, site = shared
    site.update({**PAGES, "/a.png": saved(scene("a")), "/icon.png": picture()})
    crawls.run("images", " ".join(map(site, PAGES)))
    assert b"run `pigcrawl reindex --semantic`" in crawls.command("search", "car", "--ranker", "hybrid").stderr
    assert crawls.output("reindex", "--semantic") == "Embedded 5 pages and files.\n"
    return shared


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("fixing a car", ["/car"]),
        ("stars and astronomy", ["/long"]),
        ("young dog", ["/a.png"]),
        ("vehicle repair", ["/car", "/icon.png"]),
        ("fixing a car NOT brakes", []),
        ('car "bake the loaf" type:page', ["/bread"]),
        ("young dog type:page", []),
        ("type:image", ["/a.png", "/icon.png"]),
    ],
)
def test_meaning_finds_what_has_none_of_the_words_within_the_conditions(crawled, query, expected):
    assert crawled[0].found(crawled[1], query, ranker="hybrid") == expected


def test_the_score_is_fused_from_both_ranks(crawled):
    row, *others = crawled[0].rows("search", "engine", "--ranker", "hybrid", "--explain")
    assert [(part["ranker"], part["rank"]) for part in row["explanation"]] == [("bm25", 1), ("semantic", 1)]
    assert row["score"] == sum(part["contribution"] for part in row["explanation"]) == pytest.approx(2 / 61)
    assert len(crawled[0].collection.search("engine", ranker="hybrid", threshold=0)) > 1 + len(others)


def test_the_embeddings_serve_in_a_backup_and_on_a_read_only_disk(crawled, tmp_path):
    crawls, site = crawled
    crawls.collection.backup(tmp_path)
    with Collection(tmp_path, database_url="", vault_url="") as spare:
        assert [result.url for result in spare.search("young dog", ranker="hybrid")] == [site("/a.png")]
    # With no index of its own, one in the cache is joined to the embeddings.
    crawls.collection.home.index.unlink()
    crawls.environment["HF_HOME"] = huggingface_hub.constants.HF_HOME
    assert site("/a.png") in ReadOnly(crawls).output("search", "young dog", "--ranker", "hybrid")


def test_only_what_is_new_is_embedded_and_a_purge_forgets_it(site, crawls, lean, model, tmp_path):
    shutil.copytree(model, tmp_path / "model")
    site.update(PAGES)
    collection, told = crawls.collection, []
    crawls.run("text", site("/car"))
    assert collection.embed(tmp_path / "model") == 1
    crawls.run("text", site("/bread"))
    results = collection.search("dough", ranker="hybrid")
    assert (results.not_embedded, results[0].score) == (1, pytest.approx(2 / 61))
    collection.reindex()
    assert collection.embed(progress=lambda *counts: told.append(counts)) == 1
    assert (told, collection.embed()) == ([(1, 1)], 0)
    for wrong, message in ((tmp_path / "missing", "there is no folder"), (tmp_path, "is no model of this kind")):
        with pytest.raises(PigcrawlError, match=message):
            collection.embed(wrong)
    assert crawls.found(site, "baking bread", ranker="hybrid") == ["/bread"]
    collection.purge(1)
    with closing(sqlite3.connect(collection.home.vectors)) as vectors:
        assert vectors.execute("SELECT count(*) FROM embeddings").fetchone() == (1,)


def test_damaged_embeddings_are_named_and_made_again(crawled):
    collection = crawled[0].collection
    with collection.home.vectors.open("r+b") as file:
        file.seek(8192)
        file.write(b"\xff" * 8192)
    with pytest.raises(PigcrawlError, match=r"vectors\.db is damaged: run `pigcrawl reindex --semantic`"):
        collection.search("car", ranker="hybrid")
    assert [(finding.problem, finding.name) for finding in collection.verify()] == [
        ("corrupt", str(collection.home.vectors))
    ]
    assert (collection.embed(), list(collection.verify())) == (5, [])


def test_without_the_extra_one_line_says_what_to_install(crawled):
    assert 'pip install ".[semantic]"' in without(crawled[0], "onnxruntime", "reindex", "--semantic")


@pytest.mark.parametrize(
    "text", ["Der Mechaniker hat den Motor und die Bremsen von dem Auto repariert.", "机械师修理了汽车的发动机和刹车。"]
)
def test_other_languages_get_the_multilingual_model(site, crawls, lean, text):
    downloaded(encoder, defaults.MULTILINGUAL)
    site.update({"/car": f"<meta charset=utf-8>{text}", "/bread": PAGES["/bread"]})
    crawls.run("text", f"{site('/car')} {site('/bread')}")
    assert crawls.collection.embed() == 2
    assert crawls.collection.embedding_models() == {"semantic": defaults.MULTILINGUAL}
    assert crawls.found(site, "réparer une voiture", ranker="hybrid") == ["/car"]
    assert crawls.found(site, "печь хлеб", ranker="hybrid") == ["/bread"]


def test_a_collection_keeps_its_model_and_e5_gets_its_prefixes_and_its_range(site, crawls, lean, model):
    e5 = "intfloat/e5-small-v2"
    downloaded(encoder, e5)
    site.update({**PAGES, "/de": "Das Wetter ist heute in der Stadt und auf dem Land schlecht."})
    collection = crawls.collection
    crawls.run("text", f"{site('/car')} {site('/bread')}")
    collection.embed()
    crawls.run("text", site("/de"))
    assert "1 is ranked by its words alone until" in crawls.command("reindex").stderr.decode()
    assert (collection.embed(), collection.embedding_models()) == (1, {"semantic": defaults.ENGLISH})
    assert collection.embed(e5) == 3
    assert encoder.find(e5, may_download=False).prefixes == ("query: ", "passage: ")
    # e5 gives even unrelated texts a cosine of 0.7.
    assert crawls.found(site, "fixing a car", ranker="hybrid") == ["/car"]
    assert crawls.found(site, "stars and astronomy", ranker="hybrid") == []


def test_a_large_collection_is_searched_in_the_nearest_cells(model, crawls, monkeypatch):
    monkeypatch.setattr(cells, "_LEAST", 1)
    monkeypatch.setattr(cells, "_PROBED", 1)
    subjects = "cars bread stars dogs rivers music taxes chess roses ships winter bees".split()  # noqa: SIM905
    fill(crawls, {f"/{subject}": f"A page about {subject}." for subject in subjects})
    crawls.collection.embed()

    def by_meaning(query):
        found = crawls.collection.search(query, ranker="hybrid", threshold=0)
        return [result.url.rpartition("/")[2] for result in found]

    assert by_meaning("automobiles")[0] == "cars" and len(by_meaning("automobiles")) < len(subjects) / 2
    assert len(by_meaning("automobiles site:a.test")) > len(subjects) / 2
    by_words = crawls.collection.search("page", ranker="hybrid", threshold=0, limit=99, explain=True)
    with monkeypatch.context() as patched:
        patched.setattr(cells, "_PROBED", len(subjects))
        assert by_words == crawls.collection.search("page", ranker="hybrid", threshold=0, limit=99, explain=True)
    fill(crawls, {"/cats": "A page about kittens."})
    assert crawls.collection.search("felines", ranker="hybrid").not_embedded == 1
    crawls.collection.embed()
    first, *_ = crawls.collection.search("A page about kittens.", ranker="hybrid", explain=True)
    assert first.url.endswith("/cats") and "semantic" in [part.ranker for part in first.explanation]
