"""The package works when it is installed, from any folder."""

import shutil
import subprocess
import sys

import pytest
from support.crawls import PROJECT
from support.media import program

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    shutil.copytree(PROJECT / "pigcrawl", folder / "pigcrawl", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, folder)
    return folder


def crawl_and_search(site, crawls, path, *command):
    """Run pigcrawl as installed in `path`, with the current folder as the collection."""
    site["/"] = "Quince"
    environment = crawls.environment | {"PYTHONPATH": str(path), "PIGCRAWL_HOME": ""}
    crawls.home.mkdir()

    def output(*words):
        return subprocess.run(
            words, cwd=crawls.home, env=environment, check=True, capture_output=True, text=True
        ).stdout

    assert output(sys.executable, "-c", "import pigcrawl; print(pigcrawl.__file__)").startswith(str(path))
    output(*command, "crawl", site())
    assert site() in output(*command, "search", "quince")
    assert crawls.collection.home.catalog.exists()
    # These exports read data files from the package.
    for kind, name in (("archive", "a.run"), ("epub", "a.epub")):
        output(*command, "export", kind, "-o", name)
    assert "--unpack" in output(sys.executable, "-I", "-S", "a.run", "--help")


def test_a_wheel_works_even_while_zipped(site, crawls, source, tmp_path):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    crawl_and_search(site, crawls, wheel, sys.executable, "-m", "pigcrawl")


def test_an_install_from_a_git_url_works(site, crawls, source, tmp_path):
    git = [program("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *words], check=True)
    subprocess.run([*PIP, "install", *OFFLINE, "--target", tmp_path / "lib", f"git+{source.as_uri()}"], check=True)
    crawl_and_search(site, crawls, tmp_path / "lib", tmp_path / "lib" / "bin" / "pigcrawl")
    for folder in ("pigcrawl/web/static", "pigcrawl/web/templates"):
        assert {path.name for path in (tmp_path / "lib" / folder).iterdir()} == {
            path.name for path in (source / folder).iterdir()
        }
