"""Users' own analysers."""

import re

import pytest
from PIL import Image, ImageDraw
from support.crawls import PROJECT
from support.media import program, saved, scene

from pigcrawl import Analyser, Analysis, PigcrawlError

SIGN = Image.new("RGB", (600, 160), "white")
ImageDraw.Draw(SIGN).text((30, 40), "Danger quicksand", "black", font_size=60)
FILES = {"/sign.png": saved(SIGN), "/scene.jpg": saved(scene("a"), "JPEG")}


class Scripted(Analyser):
    """Gives an answer for each extension."""

    def __init__(self, name, version=1, **answers):
        self.name, self.version, self.answers, self.given = name, version, answers, []

    def analyse(self, path):
        self.given.append(path.suffix[1:])
        if isinstance(answer := self.answers.get(self.given[-1]), BaseException):
            raise answer
        return answer


@pytest.fixture(scope="module")
def crawled(shared):
    crawls, site = shared
    site.update({"/": "".join(f"<img src={path} alt=Beach>" for path in FILES), **FILES})
    crawls.run("images", site())
    return shared


def test_the_ocr_example_makes_writing_searchable_once(crawled):
    program("tesseract")
    crawls, site = crawled
    assert crawls.output("analyse", PROJECT / "examples" / "ocr.py") == "ocr handled 2 files.\n"
    [row] = crawls.rows("search", "quicksand AND beach", "--min-score", "ocr=0.8")
    assert (row["url"], row["snippet"]) == (site("/sign.png"), "Danger quicksand")
    assert 0.8 <= row["scores"]["ocr"] <= 1
    assert crawls.output("analyse", PROJECT / "examples" / "ocr.py") == "ocr handled 0 files.\n"
    assert {"analyser": "ocr", "version": "1", "handled": 2, "failed": 0} in crawls.rows("analyse")


def test_the_manuals_example_runs(crawled, tmp_path):
    crawls, site = crawled
    [example] = re.findall(r"```python\n(.*?)```", (PROJECT / "docs" / "pictures.md").read_text(), re.S)
    (tmp_path / "tone.py").write_text(example)
    crawls.output("analyse", tmp_path / "tone.py")
    assert crawls.found(site, "bright", min_score={"tone": 0.8}) == ["/sign.png"]


def test_a_failure_costs_one_file_and_is_tried_again(crawled):
    crawls, site = crawled
    analyser = Scripted("flaky", png=OSError("no\nmemory"), jpg=Analysis("balloons\0\udcff", 3))
    done = crawls.collection.analyse(analyser)
    assert (done.handled, done.failed, done.first_problem.split(": ", 1)[1]) == (1, 1, "OSError: no memory")
    [result] = crawls.collection.search("balloon")
    assert crawls.collection.file(result.sha256).analyses["flaky"]["score"] == result.scores["flaky"] == 3
    analyser.answers["png"] = "not an Analysis"
    assert "not None or an Analysis" in crawls.collection.analyse(analyser).first_problem
    assert sorted(analyser.given) == ["jpg", "png", "png"]
    assert crawls.found(site, "balloon", min_score="flaky=4") == []


def test_a_new_version_replaces_the_old_words_which_outlive_the_index_until_forgotten(crawled):
    crawls, site = crawled
    crawls.collection.analyse(Scripted("words", png=Analysis("walrus")))
    assert crawls.collection.analyse(Scripted("words", 2, png=SystemExit(0))).failed == 1
    assert crawls.found(site, "walrus") == ["/sign.png"]
    crawls.collection.analyse(Scripted("words", 2, png=Analysis("narwhal")))
    assert crawls.found(site, "walrus OR narwhal") == ["/sign.png"]
    crawls.collection.reindex()
    assert (crawls.found(site, "walrus"), crawls.found(site, "narwhal")) == ([], ["/sign.png"])
    assert crawls.collection.forget_analyser("words") == 2
    assert crawls.found(site, "narwhal") == []
    with pytest.raises(PigcrawlError, match="no analyser named words"):
        crawls.collection.search("beach", min_score="words=1")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("x = 1", "has no subclass"),
        ("import pigcrawl\nclass A(pigcrawl.Analyser):\n def analyse(self, path): pass", "A needs a `name`"),
    ],
)
def test_a_wrong_file_gets_one_line(crawled, tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    done = crawled[0].command("analyse", tmp_path / "mine.py")
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert message in done.stderr.decode()


def test_an_interrupt_keeps_the_work_and_a_purge_deletes_it(site, crawls, lean):
    site.update({"/": "".join(f"<img src={path}>" for path in FILES), **FILES})
    crawls.run("images", site())
    analyser = Scripted("slow", png=Analysis("walrus"), jpg=Analysis("walrus"))

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        crawls.collection.analyse(analyser, progress=interrupt)
    assert len(crawls.found(site, "walrus")) == crawls.collection.analyse(analyser).handled == 1
    crawls.collection.purge(1)
    assert (crawls.collection.analysers(), crawls.found(site, "walrus")) == ([], [])
