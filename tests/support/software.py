"""Real wikis and forges on loopback, filled with made-up content. A `Site` stands before each, and logs requests."""

import http.client
import json
import mimetypes
import os
import re
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from support.crawls import wait_for
from support.media import missing, picture, program
from support.server import Answer, Site, Visit, word

_FIRST_DAY, _DAY = 1_580_000_000, 86_400
_SET_BY_SITE = {"content-length", "content-type", "transfer-encoding", "connection", "date", "server", "status"}
# Some are named like the software's own pages.
_WIKI_PAGES = ("diff", "index", "login", "mills:stats", "mills:river:weir", "mills:log")
_FILES = ("README", "log", "diff/notes.txt", "stats/log/tides.txt", "src/mill.txt", "src/weir.txt")


@dataclass
class Served:
    """A running site, and what there is to keep. A page is a word that only it has, and a pattern for its URL."""

    site: Site
    url: str
    current: list[tuple[str, str]]
    old: list[tuple[str, str]]
    #: The bytes of the uploads, or of the files in a repository.
    files: list[bytes]
    old_files: list[bytes]
    #: Changes one page, and returns its URL.
    edit: object = None
    #: The decoded path and the body of each response, in order. The body is empty unless the status was 200.
    responses: list[tuple[str, bytes]] = field(default_factory=list)

    def answer_with(self, backend):
        def answer(visit):
            found = backend(visit)
            self.responses.append((unquote(visit.path), found.body if found.status == 200 else b""))
            return found

        self.site.otherwise = answer
        return self

    def ask(self, path):
        return self.site.otherwise(Visit(path, {"Host": f"127.0.0.1:{self.site.port}"}, 0)).body

    def paths_of(self, page):
        """The paths whose responses had the page."""
        mark, pattern = page
        return [path for path, body in self.responses if mark.encode() in body and re.search(pattern, path)]

    def arrival(self, page):
        """The number of the first response that had the page; None if none had."""
        paths = self.paths_of(page)
        return [path for path, _ in self.responses].index(paths[0]) + 1 if paths else None


def prose(seed):
    return "".join(" ".join(word((seed, line, each)) for each in range(8)) + ".\n" for line in range(6))


def _installed(path, package):
    return Path(path) if Path(path).exists() else missing(f"{package} is not installed: sudo apt-get install {package}")


def _answer(status, headers, body):
    kept = {name: value for name, value in headers if name.lower() not in _SET_BY_SITE}
    return Answer(body, next((value for name, value in headers if name.lower() == "content-type"), None), status, kept)


@contextmanager
def _server(command, folder, **environment):
    """Run a server that chooses its port and prints it. Yields a function that passes a visit on to it."""
    # One request at a time: `hg serve` breaks off pages if two threads import the same module.
    log, turn = folder / "server.log", threading.Lock()

    def forward(visit):
        with turn, closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", visit.path, headers=dict(visit.headers))
            response = connection.getresponse()
            return _answer(response.status, response.getheaders(), response.read())

    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
    try:
        address = re.compile(r"127\.0\.0\.1:(\d+)\D")
        wait_for(lambda: process.poll() is not None or address.search(log.read_text()))
        assert process.poll() is None, log.read_text()
        port = int(address.search(log.read_text())[1])
        yield forward
    finally:
        process.terminate()
        process.wait()


def _cgi(command, visit, *, script, static=None, **environment):
    """Answer with a CGI program that is mounted at `script`, or with a file of the `static` folder."""
    path, _, query = visit.path.partition("?")
    if static and path.startswith("/static/") and (file := static / Path(path).name).is_file():
        return Answer(file.read_bytes(), mimetypes.guess_type(file)[0])
    if not f"{path}/".startswith(f"{script}/"):
        return Answer(b"Nothing here", status=404)
    environment |= {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in visit.headers.items()}
    environment.pop("HTTP_ACCEPT_ENCODING", None)
    environment |= {"GATEWAY_INTERFACE": "CGI/1.1", "REQUEST_METHOD": "GET", "REQUEST_URI": visit.path}
    environment |= {"SCRIPT_NAME": script, "PATH_INFO": unquote(path.removeprefix(script)), "QUERY_STRING": query}
    environment |= {"REMOTE_ADDR": "192.0.2.1", "PATH": os.environ["PATH"]}
    output = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout
    head, body = re.split(rb"\r?\n\r?\n", output, maxsplit=1)
    headers = [line.split(": ", 1) for line in head.decode().splitlines()]
    return _answer(int(dict(headers).get("Status", "200")[:3]), headers, body)


_DOKUWIKI_ROUTER = """<?php
define('DOKU_CONF', __DIR__ . '/conf/');
$path = urldecode(parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH));
$script = $path;
if (!is_file($_SERVER['DOCUMENT_ROOT'] . $path)) {
    if (preg_match('#^/_(media|detail)/(.*)#', $path, $found)) {
        $script = $found[1] == 'media' ? '/lib/exe/fetch.php' : '/lib/exe/detail.php';
        $given = ['media' => $found[2]];
    } elseif (preg_match('#^/_export/([^/]+)/(.*)#', $path, $found)) {
        [$script, $given] = ['/doku.php', ['do' => "export_$found[1]", 'id' => $found[2]]];
    } else {
        [$script, $given] = ['/doku.php', $path == '/' ? [] : ['id' => substr($path, 1)]];
    }
    $_GET += $given;
    $_REQUEST += $given;
}
if (!str_ends_with($script, '.php')) return false;
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = $script;
require $_SERVER['SCRIPT_FILENAME'] = $_SERVER['DOCUMENT_ROOT'] . $script;
"""


class _DokuData:
    """DokuWiki's data folder, written as the wiki itself writes it."""

    def __init__(self, folder):
        self.folder, self._time = folder, _FIRST_DAY
        for name in "attic cache index locks log media media_attic media_meta meta pages tmp".split():  # noqa: SIM905
            (folder / name).mkdir(parents=True)

    def save(self, name, text, when=None):
        self._save(name, text.encode(), "pages", "attic", "meta", ".txt", when)

    def upload(self, name, body):
        self._save(name, body, "media", "media_attic", "media_meta", "", None)

    def _save(self, name, body, current, attic, meta, extension, when):
        self._time = when or self._time + _DAY
        path = Path(name.replace(":", "/") + extension)
        log = self.folder / meta / (name.replace(":", "/") + ".changes")
        for file in (self.folder / current / path, self.folder / attic / path.with_stem(f"{path.stem}.{self._time}")):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(body)
            os.utime(file, (self._time, self._time))
        log.parent.mkdir(parents=True, exist_ok=True)
        line = f"{self._time}\t192.0.2.1\t{'E' if log.exists() else 'C'}\t{name}\t\tSaved\t\t{len(body)}\n"
        for file in (log, self.folder / "meta" / ("_dokuwiki.changes" if extension else "_media.changes")):
            with file.open("a") as lines:
                lines.write(line)


@contextmanager
def dokuwiki(folder, *, rewrites=False):
    """Seven linked pages with three revisions or more, an orphan, a replaced picture, and two other uploads."""
    code, data = _installed("/usr/share/dokuwiki", "dokuwiki"), _DokuData(folder / "data")
    old_plate, plate, unused = (picture(name, (240, 160)) for name in ("old plate", "plate", "unused"))
    ledger = b"%PDF-1.4\n% " + prose("ledger").encode() + b"%%EOF\n"
    uploads = (("plate.png", old_plate), ("plate.png", plate), ("mills:ledger.pdf", ledger), ("lost:a.png", unused))
    for name, body in uploads:
        data.upload(name, body)
    links = " ".join(f"[[:{name}]]" for name in (*_WIKI_PAGES, "unwritten"))
    more = {"start": links, "diff": "{{:plate.png?60|A plate}}", "mills:log": "{{:mills:ledger.pdf}} [[:login]]"}

    def save(name, revision, when=None):
        data.save(name, f"====== On {name} ======\n{word((name, revision))} {prose(name)}\n{more.get(name, '')}", when)

    def url_of(name):
        return f"^/{name.replace(':', '/')}" if rewrites else rf"^/doku\.php\?id={name}"

    def edit():
        save("mills:stats", "edited", int(time.time()) + 1)
        return site("/mills/stats" if rewrites else "/doku.php?id=mills:stats")

    names = ("start", *_WIKI_PAGES, "attic:box:orphan")
    # A history has 20 revisions to a page, and a button leads to the next.
    revisions = [("index", each) for each in range(-22, 0)] + [(name, each) for each in range(3) for name in names]
    for name, revision in revisions:
        save(name, revision)
    settings = {"savedir": str(data.folder), "userewrite": int(rewrites), "useslash": int(rewrites), "useacl": 1}
    settings |= {"title": "Mill wiki", "compression": "0", "updatecheck": 0, "dnslookups": 0, "license": ""}
    (folder / "conf").mkdir()
    (folder / "conf/local.php").write_text(f"<?php $conf = json_decode('{json.dumps(settings)}', true) + $conf;")
    (folder / "conf/acl.auth.php").write_text("* @ALL 1\n")
    (folder / "conf/users.auth.php").touch()
    (folder / "router.php").write_text(_DOKUWIKI_ROUTER)
    options = ["-d", "opcache.enable_cli=1", "-d", f"session.save_path={data.folder / 'tmp'}"]
    command = [program("php"), *options, "-S", "127.0.0.1:0", "-t", code, folder / "router.php"]
    with _server(command, folder) as forward, Site() as site:
        current = [(word((name, 2)), url_of(name) + "$") for name in names]
        # DokuWiki 2022 lists revision -18 on neither page of the history.
        old = [(word((name, each)), url_of(name) + r".rev=\d+$") for name, each in revisions if each not in (2, -18)]
        yield Served(site, site(), current, old, [plate, ledger, unused], [old_plate], edit).answer_with(forward)


class _History:
    """A repository's content: 6 text files and a picture in 14 commits, with a tag, a branch and a deleted file.

    `commit` takes a message and a date. `tag` tags the last commit. `branch` begins a branch, and `back` leaves it.
    """

    def __init__(self, work, commit, tag, branch, back):
        self._work, self._commit, self._day, self._texts = work, commit, 0, {}
        self._pictures = [picture(name, (40, 30)) for name in ("old plate", "plate")]
        self._change("gone.txt", "old", self._pictures[0])
        for name in _FILES:
            self._change(name, "old")
        tag("v1")
        (work / "gone.txt").unlink()
        for name in _FILES:
            self._change(name, "current", self._pictures[1])
        branch("draft")
        self._change("src/plan.txt", "current")
        back()

    def _change(self, name, age, plate=None):
        self._texts[name, age] = f"{word((name, age))}\n{prose(name)}".encode()
        (self._work / name).parent.mkdir(parents=True, exist_ok=True)
        (self._work / name).write_bytes(self._texts[name, age])
        if plate:
            (self._work / "plate.png").write_bytes(plate)
        self._day += 1
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(_FIRST_DAY + self._day * _DAY))
        self._commit(f"Write {name} {word(('message', self._day))}", when)

    def served(self, site, start, file_page, commit_page):
        """`file_page` is a pattern for the URL of a page that shows a file. `{}` stands for the file's name."""

        def pages(wanted):
            return [(word((name, age)), file_page.format(name)) for name, age in self._texts if age == wanted]

        def files(wanted):
            return [text for (_, age), text in self._texts.items() if age == wanted]

        commits = [(word(("message", day + 1)), commit_page) for day in range(self._day)]
        current_files, old_files = [*files("current"), self._pictures[1]], [*files("old"), self._pictures[0]]
        return Served(site, site(start), pages("current"), pages("old") + commits, current_files, old_files)


def _runner(name, folder, **environment):
    """Makes the `work` folder, and returns a function that runs the program there without the user's settings."""
    (folder / "work").mkdir()
    common = {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": "miller", "TZ": "UTC", **environment}

    def run(*words, **more):
        subprocess.run([program(name), *words], cwd=folder / "work", env=common | more, check=True, capture_output=True)

    return run


def _git_history(folder):
    run = _runner("git", folder)
    (folder / ".gitconfig").write_text("[user]\nname = miller\nemail = miller@mill.test\n")

    def commit(message, when):
        run("add", "--all")
        run("commit", "-m", message, GIT_AUTHOR_DATE=when, GIT_COMMITTER_DATE=when)

    run("init", "-b", "main")
    tag, branch = partial(run, "tag", "-m", "The first release"), partial(run, "switch", "-c")
    return _History(folder / "work", commit, tag, branch, partial(run, "switch", "main"))


@contextmanager
def cgit(folder):
    command, history = [_installed("/usr/lib/cgit/cgit.cgi", "cgit")], _git_history(folder)
    settings = ["css=/static/cgit.css", "js=/static/cgit.js", "logo=/static/cgit.png", "favicon=/static/favicon.ico"]
    settings += ["enable-blame=1", "max-stats=year", "snapshots=tar.gz", "max-commit-count=5", "mimetype.png=image/png"]
    settings += ["repo.url=log/stats", f"repo.path={folder}/work/.git"]
    (folder / "cgitrc").write_text("\n".join(settings) + "\n")
    mount = {"script": "/git", "static": Path("/usr/share/cgit"), "CGIT_CONFIG": str(folder / "cgitrc")}
    with Site() as site:
        served = history.served(site, "/git/log/stats/", r"/tree/{}($|\?)", r"/commit/\?")
        yield served.answer_with(partial(_cgi, command, **mount))


@contextmanager
def gitweb(folder, *, rewrites=False):
    _installed("/usr/share/perl5/CGI.pm", "libcgi-pm-perl")
    script, history = _installed("/usr/share/gitweb/gitweb.cgi", "git"), _git_history(folder)
    (folder / "repositories").mkdir()
    (folder / "work/.git").rename(folder / "repositories/log")
    (folder / "gitweb.conf").write_text(
        f"$projectroot = '{folder}/repositories'; $feature{{pathinfo}}{{default}} = [{int(rewrites)}];"
        "$feature{blame}{default} = [1]; @stylesheets = ('/static/gitweb.css'); $javascript = '/static/gitweb.js';"
        "$logo = '/static/git-logo.png'; $favicon = '/static/git-favicon.png'; $maxload = undef; 1;"
    )
    mount = {"script": "/gitweb", "static": script.with_name("static"), "GITWEB_CONFIG": str(folder / "gitweb.conf")}
    patterns = (r"/blob/.*:/{}$", r"/commit/\w") if rewrites else (r"a=blob[;&]f={}[;&]", r"a=commit[;&]")
    with Site() as site:
        served = history.served(site, "/gitweb", *patterns)
        yield served.answer_with(partial(_cgi, [program("perl"), script], **mount))


@contextmanager
def mercurial(folder):
    run = _runner("hg", folder, HGUSER="miller", HGRCPATH="")
    run("init")

    def commit(message, when):
        run("commit", "--addremove", "-m", message, "-d", when)

    tag = partial(run, "tag", "-d", "2020-02-02 12:00")
    history = _History(folder / "work", commit, tag, partial(run, "branch"), partial(run, "update", "default"))
    command = [program("hg"), "serve", "-R", folder / "work", "-a", "127.0.0.1", "-p", "0", "--prefix", "log"]
    with _server(command, folder, HGRCPATH="") as forward, Site() as site:
        yield history.served(site, "/log/", r"/file/\w+/{}$", r"/rev/\w").answer_with(forward)


@contextmanager
def fossil(folder):
    """The repository also has a wiki page with two revisions, and a ticket."""
    run, repository = _runner("fossil", folder), folder / "mill.fossil"
    run("init", repository, "--date-override", "2020-01-01 12:00:00")
    run("open", repository)
    branches = []

    def commit(message, when):
        run("addremove")
        run("commit", "--no-warnings", "--hash", "-m", message, "--date-override", when, *branches)

    def tag(name):
        run("tag", "add", name, "current")

    history = _History(folder / "work", commit, tag, lambda name: branches.extend(["--branch", name]), lambda: None)
    for command, age in (("create", "old"), ("commit", "current")):
        (folder / "page").write_text(f"{word(('wiki', age))} {prose('wiki')}")
        run("wiki", command, "diff", folder / "page")
    run("ticket", "add", "title", "The wheel creaks", "status", "Open", "icomment", word("ticket"))
    # By default, only a browser that runs scripts is shown any links.
    run("user", "capabilities", "nobody", "ghjorz")
    (folder / "script").write_text(f"repository: {repository}\n")
    with Site() as site:
        served = history.served(site, "/log/", r"/(file\?.*name={}|artifact/)", r"/info/\w")
        served.current += [(word(("wiki", "current")), r"/wiki\?name=diff"), (word("ticket"), r"/tktview/")]
        served.old += [(word(("wiki", "old")), r"/(info/|wiki\?id=)")]
        command = [program("fossil"), "cgi", folder / "script"]
        yield served.answer_with(partial(_cgi, command, script="/log", HOME=str(folder)))


SITES = {
    "DokuWiki": dokuwiki,
    "DokuWiki, rewritten URLs": partial(dokuwiki, rewrites=True),
    "cgit": cgit,
    "gitweb": gitweb,
    "gitweb, path URLs": partial(gitweb, rewrites=True),
    "Mercurial": mercurial,
    "Fossil": fossil,
}
