"""`make crawl` installs a browser where it can. Fake programs stand in for the system's."""

import shutil
import subprocess
import sys

import pytest
from support.crawls import PROJECT
from support.media import program

INSTALLS = 'case "$*" in *install*) : > "$BIN/chromium"; chmod +x "$BIN/chromium";; esac'
DOWNLOADS = 'mkdir -p "$BIN/chromium-1"; : > "$BIN/chromium-1/INSTALLATION_COMPLETE"'
FAILS = "echo A long; echo complaint >&2; exit 1"
ASKS = 'test "$1" = -n || exit 9; echo "a password is required" >&2; exit 1'


@pytest.fixture
def make_crawl(tmp_path):
    """Runs `make crawl` with only these fake programs. Returns its lines, and the calls of the fakes."""
    (folder := tmp_path / ".venv" / "bin").mkdir(parents=True)
    for name in ("grep", "env", "chmod", "mkdir"):
        (folder / name).symlink_to(shutil.which(name))
    (folder / "python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (folder / "python").chmod(0o755)
    (tmp_path / "scripts").symlink_to(PROJECT / "scripts")
    calls = tmp_path / "calls"
    environment = {"PATH": folder, "BIN": folder, "PLAYWRIGHT_BROWSERS_PATH": folder, "PYTHONPATH": PROJECT}

    def make_crawl(fakes):
        calls.write_text("")
        for name, script in {"pigcrawl": "echo Crawled", **fakes}.items():
            (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >> {calls}\n{script}\n')
            (folder / name).chmod(0o755)
        command = [program("make"), "-f", PROJECT / "Makefile", "-o", "install", "crawl", "URL=http://a.test/"]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
        *lines, crawled, _ = done.stdout.splitlines()
        assert (crawled, done.stderr) == ("Crawled", "")
        return lines, calls.read_text().splitlines()[:-1]

    return make_crawl


@pytest.mark.parametrize(
    ("fakes", "last_call"),
    [
        ({"id": "echo 0", "apt-get": INSTALLS}, "apt-get install"),
        ({"id": "echo 9", "apt-get": INSTALLS, "sudo": 'shift; [ "$1" = true ] || "$@"'}, "apt-get install"),
        ({"id": "echo 9", "apt-get": INSTALLS, "sudo": ASKS}, "playwright install chromium"),
        ({"id": "echo 0", "apt-get": FAILS}, "playwright install chromium"),
        ({"id": "echo 0"}, "playwright install chromium"),
    ],
)
def test_a_browser_is_installed_once(make_crawl, fakes, last_call):
    lines, calls = make_crawl({**fakes, "playwright": DOWNLOADS})
    assert lines == ["Installing chromium, for screenshots and JavaScript"]
    assert calls[-1].startswith(last_call) and all(" -n " in call for call in calls if call.startswith("sudo"))
    assert make_crawl({}) == ([], [])


def test_the_crawl_goes_on_without_one_and_does_not_try_again_at_once(make_crawl, tmp_path):
    [_, line], _ = make_crawl({"id": "echo 9", "apt-get": INSTALLS, "sudo": ASKS, "playwright": FAILS})
    assert line.startswith("Going on without a browser") and "playwright install chromium" in line
    assert "complaint" in (tmp_path / ".venv" / "browser.log").read_text()
    assert make_crawl({}) == ([line], [])
