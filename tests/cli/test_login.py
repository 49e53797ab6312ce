"""`pigcrawl login`, with a real browser window on a display of the test's own."""

import os
import signal
import subprocess
import sys
from http.cookiejar import MozillaCookieJar

import pytest
from support.crawls import PATIENCE, PROJECT, wait_for
from support.media import program
from support.server import Answer, moved

SESSION = "session=a1b2c3d4e5f6"
FORM = "<title>Gate</title><form action=/enter><input name=password autofocus onkeyup=fetch('/key')></form>"


@pytest.fixture(scope="module")
def display():
    ours, theirs = os.pipe()
    command = [program("Xvfb"), "-displayfd", str(theirs), "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[theirs], stderr=subprocess.DEVNULL) as server, os.fdopen(ours) as number:
        os.close(theirs)
        yield f":{number.readline().strip()}"
        server.terminate()


@pytest.fixture
def desktop(crawls, display, tmp_path):
    """Gives `login` a display, and a Chromium that finds no host but ours. Returns a way to run xdotool."""
    browser = tmp_path / "chromium"
    rules = "--host-resolver-rules='MAP idp.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
    browser.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/flags\nexec {program("chromium")} {rules} "$@"\n')
    browser.chmod(0o755)
    crawls.environment |= {"DISPLAY": display, "PIGCRAWL_BROWSER": str(browser)}
    return lambda *words: subprocess.run(
        [program("xdotool"), *words], env=crawls.environment, check=True, capture_output=True, timeout=PATIENCE
    )


@pytest.fixture
def jar(tmp_path):
    (path := tmp_path / "cookies.txt").write_text("earlier")
    return path


@pytest.fixture
def start(crawls, jar):
    """Starts `login`, and waits for its window."""
    started = []

    def start(url):
        command = [sys.executable, "-m", "pigcrawl", "login", url, "-o", jar]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = subprocess.Popen(
            command, cwd=PROJECT, env=crawls.environment, start_new_session=True, text=True, **pipes
        )
        started.append(process)
        assert process.stdout.readline().startswith("Sign in")
        return process

    yield start
    for process in started:
        if process.poll() is None:
            crawls.kill(process)


@pytest.mark.parametrize("ending", ["ctrl+w", "Enter"])
def test_a_crawl_is_signed_in_with_the_file(site, crawls, desktop, start, jar, tmp_path, ending, no_screenshots):
    site["/"] = lambda visit: "<title>Inside</title>Quince" if SESSION in visit.headers.get("Cookie", "") else FORM
    provider = site("/provider").replace("127.0.0.1", "idp.test")
    site["/enter?password=sesame"] = moved(provider, **{"Set-Cookie": f"{SESSION}; HttpOnly"})
    site["/provider"] = moved(site("/back"), **{"Set-Cookie": "everything=1"})
    site["/back"] = moved("/", **{"Set-Cookie": "theme=dark; Max-Age=9999"})
    process = start(site())
    desktop("search", "--sync", "--onlyvisible", "--name", "Gate", "windowfocus", "--sync")
    # Chromium drops the keys that come before the page is drawn.
    wait_for(lambda: desktop("key", "Left") and "/key" in site.asked, every=0.2)
    desktop("type", "sesame\n")
    desktop("search", "--sync", "--name", "Inside")
    if ending != "Enter":
        desktop("key", ending)
    output = process.communicate("\n" * (ending == "Enter"), timeout=PATIENCE)[0]
    assert (process.returncode, output) == (0, f"{jar}: 2 cookies. Keep it as you would a password.\n")
    assert jar.stat().st_mode & 0o777 == 0o600
    assert "--disable-background-networking" in (tmp_path / "flags").read_text()
    (other_reader := MozillaCookieJar()).load(jar, ignore_discard=True, ignore_expires=True)
    assert {each.name: (bool(each.expires), each.has_nonstandard_attr("HTTPOnly")) for each in other_reader} == {
        "session": (False, True),
        "theme": (True, False),
    }
    crawls.run("site", site(), cookies=jar)
    assert crawls.found(site, "quince") == ["/"]


def test_no_cookie_or_an_interruption_leaves_the_old_file(site, desktop, start, jar):
    site["/"] = FORM
    process = start(site())
    assert "set no cookie" in process.communicate("\n", timeout=PATIENCE)[0] and process.returncode == 1
    site["/"] = Answer(FORM, headers={"Set-Cookie": SESSION})
    process = start(site())
    os.killpg(process.pid, signal.SIGINT)
    wait_for(lambda: process.poll() is not None)
    assert (process.returncode, process.communicate()[0]) == (130, "")
    assert jar.read_text() == "earlier" and not list(jar.parent.glob(".cookies-*"))


def test_each_problem_has_one_line(site, crawls, desktop, jar):
    def problem(url=None, path=jar):
        done = crawls.command("login", url or site(), "-o", path)
        assert done.returncode and jar.read_text() == "earlier"
        [line] = done.stderr.decode().splitlines()
        return line

    assert "wrong URL" in problem("file:///a")
    assert "cannot write" in problem(path=jar.parent / "missing" / "a")
    assert "not a file" in problem(path=jar.parent)
    assert "ERR_NAME_NOT_RESOLVED" in problem("http://nowhere.test/")
    crawls.environment |= {"DISPLAY": "none", "WAYLAND_DISPLAY": ""}
    assert "cannot open the display" in problem()
    del crawls.environment["DISPLAY"]
    assert "no display" in problem()
    del crawls.environment["PIGCRAWL_BROWSER"]
    crawls.hide_programs()
    assert "chromium is not installed" in problem()


def test_other_commands_do_not_load_playwright():
    probe = "import sys, pigcrawl.cli; pigcrawl.cli.build_parser(); sys.exit('playwright' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe], cwd=PROJECT).returncode == 0
