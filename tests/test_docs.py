"""The docs say what the code does."""

import re
import shlex
import subprocess
import sys

from support.crawls import PROJECT
from support.media import picture

DOCS = PROJECT / "docs"
PAGES = [PROJECT / "README.md", *DOCS.glob("*.md")]
SOURCE = "".join(path.read_text() for path in (PROJECT / "pigcrawl").rglob("*.py"))


def test_the_reference_is_current():
    made = subprocess.run([sys.executable, PROJECT / "scripts" / "reference.py"], capture_output=True, text=True)
    assert made.stdout == (DOCS / "reference.md").read_text(), "run `make docs`"


def test_every_setting_and_reason_is_documented():
    docs = "".join(page.read_text() for page in PAGES)
    names = re.findall(r'PIGCRAWL_[A-Z_]+|(?<=Outcome\.SKIPPED, ")\w+(?=")|(?<=Outcome\.FAILED, ")\w+(?=")', SOURCE)
    assert {"PIGCRAWL_HOME", "too_large"} <= set(names)
    assert {name for name in names if f"`{name}`" not in docs and not name.startswith("http_")} == set()


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / link for page in PAGES for link in re.findall(r"\]\(([\w/.]+\.(?:md|png))", page.read_text())
    ]
    assert links and [link for link in links if not link.exists()] == []


def test_the_architecture_names_only_files_that_exist():
    files = [path.as_posix() for path in (PROJECT / "pigcrawl").rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", (DOCS / "architecture.md").read_text())
    assert len(named) > 50 and [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []


def test_the_python_examples_run(site, tmp_path, monkeypatch, capsys):
    site.update({"/": "<img src=a alt=Heron>", "/a": picture()})
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.S):
        exec(example.replace("https://example.org/", site()), {})
    assert f"finished 1\n{site('/a')} 24 16" in capsys.readouterr().out


def test_the_tutorial_works_on_the_sample_site(crawls):
    crawls.finish(crawls.spawn([sys.executable, PROJECT / "examples" / "crawl_sample.py"]))
    (crawls.folder / "examples").symlink_to(PROJECT / "examples")
    commands = re.findall(r"^pigcrawl (.*)", (DOCS / "tutorial.md").read_text(), re.M)
    words, linking, like, report, _, archive, table = (crawls.output(*shlex.split(line)) for line in commands)
    assert "/heron.html" in words and "[image]" in words and "/heron-large.png" in like
    assert linking.splitlines()[1].endswith("/curlew.png")
    assert "Job 1 finished" in report and "birds.run: " in archive and "pictures.csv: 6 rows" in table
