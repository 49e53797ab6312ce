"""The `repo` spider, on real repositories."""

import base64
import os
import shutil
import socket
import ssl
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import quote

import pytest
import trustme
from support.crawls import wait_for
from support.media import picture
from support.repositories import Repository, command_lines
from support.server import Answer, Site, moved
from support.stores import free_port, listens

from pigcrawl.extract.urls.repositories import parse

CODE = "import os\n\ndef parseHTTPHeader(raw_line):\n    return walnut\n"


@pytest.fixture
def git(tmp_path):
    git = Repository("git", tmp_path)
    git.commit({"a.txt": "Apple"})
    return git


def tree(crawls):
    [root] = (crawls.home / "data" / "repos").glob("*/*/*")
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if not path.is_dir()}


def paths(crawls, query, type="code"):
    return [result.path for result in crawls.collection.search(query, type=type)]


def outcomes(crawls):
    rows = crawls.collection.report()
    return {row["url"].split("/", 5)[5]: row["reason"] or row["outcome"] for row in rows}


def serve(site, git, prefix="/team/project.git"):
    """git's plain-file protocol."""

    def file(visit):
        path = git.work / ".git" / visit.path.partition("?")[0].removeprefix(f"{prefix}/").lstrip("/")
        return Answer(path.read_bytes(), "text/plain") if path.is_file() else Answer(status=404)

    site.otherwise = file
    return site(prefix)


@pytest.mark.parametrize("kind", ["git", "hg", "svn", "fossil"])
def test_files_are_kept_found_and_followed_through_changes(crawls, tmp_path, kind):
    repository = Repository(kind, tmp_path)
    (tmp_path / "outside").write_text("quince")
    files = {
        "src/netUtils.py": CODE,
        "资料/a b%.html": "<p>Hazel",
        "-x.md": "Pecan",
        "img/heron.png": picture(),
        "empty": "",
    }
    repository.commit({**files, "leak": tmp_path / "outside"})
    items = crawls.items("repo", repository.url)
    assert tree(crawls) == {name: body if isinstance(body, bytes) else body.encode() for name, body in files.items()}
    [code] = (item for item in items.values() if item["path"] == "src/netUtils.py")
    assert (code["type"], code["vcs"], code["repository"], code["text"]) == ("code", kind, repository.url, CODE)
    assert [paths(crawls, query) for query in ('"http header"', "parsehttpheader", "raw line", "utils")] == [
        [code["path"]]
    ] * 4
    assert "parseHTTPHeader" in crawls.collection.search("header")[0].snippet
    assert (paths(crawls, "hazel"), paths(crawls, "heron", "image")) == (["资料/a b%.html"], ["img/heron.png"])
    assert (paths(crawls, "quince"), outcomes(crawls)["leak"]) == ([], "link")

    repository.commit({"src/netUtils.py": "almond", "资料/a b%.html": None})
    again = crawls.items("repo", repository.url)
    assert (len(again), again[code["url"]]["commit"] != code["commit"]) == (4, True)
    assert [outcomes(crawls)[name] for name in ("src/netUtils.py", "-x.md")] == ["stored", "unchanged"]
    assert sorted(change.change for change in crawls.collection.diff()) == ["changed", "gone"]
    assert set(tree(crawls)) == set(files) - {"资料/a b%.html"}
    assert (paths(crawls, "hazel OR walnut"), paths(crawls, "almond")) == ([], ["src/netUtils.py"])
    assert (crawls.collection.text(code["url"], job=1), list(crawls.collection.verify())) == (CODE, [])

    crawls.collection.purge(2)
    assert set(tree(crawls)) == set(files)
    crawls.collection.purge(1)
    assert list((crawls.home / "data").glob("*/*/*/project")) == []


@pytest.mark.parametrize(
    ("kind", "command", "address"),
    [
        ("hg", "hg serve -a 127.0.0.1 -p {port}", "http://127.0.0.1:{port}/"),
        (
            "svn",
            "svnserve -d --foreground --listen-host 127.0.0.1 --listen-port {port} -r {store}",
            "svn://127.0.0.1:{port}/",
        ),
        ("fossil", "fossil server --nojail --port 127.0.0.1:{port} {store}", "http://127.0.0.1:{port}/"),
    ],
)
def test_a_repository_on_its_own_server_is_cloned_and_pulled(crawls, tmp_path, kind, command, address):
    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    repository = Repository(kind, tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    crawls.spawn(command.format(port=port, store=repository.store).split(), repository.work)
    wait_for(is_up)
    for name in ("a", "b"):
        repository.commit({name: name})
        crawls.run("repo", address.format(port=port))
    assert outcomes(crawls) == {"": "listed", "a": "unchanged", "b": "stored"}


PASSWORD = "ph0enix $HOME/#@"
SERVERS = {
    "git": None,
    "hg": "hg serve -a 127.0.0.1 -p {port}",
    "svn": "svnserve -d --foreground --listen-host 127.0.0.1 --listen-port {port} -r {store}",
    "fossil": "fossil server --nojail --port 127.0.0.1:{port} {store}",
}


def behind_a_password(crawls, site, repository):
    """The address of a server that gives the repository only to `me`, with PASSWORD."""
    kind, port, login = repository.kind, free_port(), f"Basic {base64.b64encode(f'me:{PASSWORD}'.encode()).decode()}"
    if kind == "svn":
        (repository.store / "conf/svnserve.conf").write_text("[general]\nanon-access = none\npassword-db = passwd\n")
        (repository.store / "conf/passwd").write_text(f"[users]\nme = {PASSWORD}\n")
    elif kind == "fossil":
        repository.run("fossil", "user", "new", "me", "", PASSWORD)
        for user, rights in (("me", "go"), ("nobody", ""), ("anonymous", "")):
            repository.run("fossil", "user", "capabilities", user, rights)
    if SERVERS[kind]:
        crawls.spawn(SERVERS[kind].format(port=port, store=repository.store).split(), repository.work)
        wait_for(lambda: listens(port))
    if kind in ("svn", "fossil"):
        return f"{'svn' if kind == 'svn' else 'fossil+http'}://127.0.0.1:{port}/"

    def from_hg(visit):
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", visit.path, headers=dict(visit.headers))
            response = connection.getresponse()
            return Answer(response.read(), response.headers["Content-Type"], response.status)

    url, files = (serve(site, repository), site.otherwise) if kind == "git" else (f"hg+{site()}", from_hg)
    refusal = Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="code"'})
    site.otherwise = lambda visit: files(visit) if visit.headers["Authorization"] == login else refusal
    return url


# It looks at every process, and setting up its fossil server puts the password on a command line.
@pytest.mark.xdist_group("passwords")
@pytest.mark.parametrize("kind", SERVERS)
def test_a_password_is_in_no_command_line_and_in_no_clone(crawls, site, tmp_path, kind):
    (repository := Repository(kind, tmp_path)).commit({"a": "a"})
    url = behind_a_password(crawls, site, repository)
    # This stands before the tool on the PATH, and writes down how it was called.
    (spy := tmp_path / "bin" / kind).parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >>{tmp_path}/calls\nexec {shutil.which(kind)} "$@"\n')
    spy.chmod(0o755)
    crawls.environment["PATH"] = f"{spy.parent}{os.pathsep}{os.environ['PATH']}"
    assert crawls.command("crawl", url.replace("//", "//me:wrong@")).returncode
    seen, clones = set(), set()
    for name in ("b", "c"):
        repository.commit({name: name})
        (seeds := tmp_path / "seeds.txt").write_text(url.replace("//", f"//me:{quote(PASSWORD, safe='')}@"))
        crawl = crawls.start_command("crawl", "--mode", "repo", "--urls-file", seeds, "--allow-private")
        wait_for(lambda: seen.update(command_lines()) or crawl.poll() is not None)  # noqa: B023
        seen.add(crawls.finish(crawl).encode())
        clones |= {folder.stat().st_ino for folder in crawls.home.glob(f"data/clones/*/*/*/{kind}")}
    assert len(clones) == 1, "the second run did not pull"
    assert outcomes(crawls) == {"": "listed", "a": "unchanged", "b": "unchanged", "c": "stored"}
    calls = (tmp_path / "calls").read_bytes()
    # Fossil would keep it in disguise, under this name.
    assert b"last-sync-pw" not in crawls.stored_bytes()
    assert b"ph0enix" not in calls + b"".join(seen) + crawls.stored_bytes()


def test_git_over_https_with_a_password_that_is_kept_nowhere(crawls, git, tmp_path):
    context, authority = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), trustme.CA()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site(tls=context) as site:
        url, files = serve(site, git), site.otherwise
        login = f"Basic {base64.b64encode(b'me:sesame').decode()}"
        site.otherwise = lambda visit: files(visit) if visit.headers["Authorization"] == login else Answer(status=401)
        assert b"certificate" in crawls.command("crawl", url).stderr
        excused = crawls.command("crawl", url, "--insecure-hosts", f"127.0.0.1:{site.port}")
        assert b"prompts disabled" in excused.stderr
        crawls.environment["GIT_SSL_CAINFO"] = str(tmp_path / "ca.pem")
        assert b"prompts disabled" in crawls.command("crawl", url).stderr
        said = crawls.output("crawl", url.replace("//", "//me:sesame@"))
    assert (crawls.collection.jobs()[-1].mode, tree(crawls)) == ("repo", {"a.txt": b"Apple"})
    assert b"sesame" not in crawls.stored_bytes() + said.encode()


@pytest.mark.parametrize("form", ["git@forge.test:{}", "ssh://git@forge.test{}"])
def test_git_over_ssh(crawls, git, form):
    """A stand-in for ssh runs the far end's command here."""
    crawls.environment |= {"GIT_SSH_COMMAND": "sh -c 'eval \"$2\"' ssh", "GIT_SSH_VARIANT": "simple"}
    crawls.output("crawl", form.format(git.work))
    assert tree(crawls) == {"a.txt": b"Apple"}


def test_a_moved_git_repository_is_followed_but_not_into_a_private_network(crawls, git, site):
    refs = "/info/refs?service=git-upload-pack"
    site[f"/old.git{refs}"] = moved(serve(site, git) + refs, 301)
    with Site("127.8.0.1") as public:
        public[f"/old.git{refs}"] = site.routes[f"/old.git{refs}"]
        crawls.run("repo", public("/old.git"))
    assert (site.visits, outcomes(crawls)) == ([], {"": "clone_failed"})
    crawls.run("repo", site("/old.git"))
    assert outcomes(crawls)["a.txt"] == "stored"


def test_a_hostile_git_tree_escapes_nowhere(crawls, git):
    def make_tree(*entries):
        content = b"".join(b"%s %s\0%s" % (mode, name, bytes.fromhex(id)) for mode, name, id in entries)
        return git.run("git", "hash-object", "-t", "tree", "-w", "--literally", "--stdin", input=content)

    blob = git.run("git", "rev-parse", "HEAD:a.txt")
    inner = make_tree((b"100644", b"config", blob))
    root = make_tree(
        (b"40000", b"..", inner),
        (b"40000", b".git", inner),
        (b"100644", b"caf\xe9", blob),
        (b"160000", b"lib", "1" * 40),
    )
    git.run("git", "update-ref", "HEAD", git.run("git", "commit-tree", root, "-m", "Odd"))
    crawls.run("repo", git.url)
    assert sorted(outcomes(crawls).values()) == ["listed", "stored", "submodule", "unsafe_path", "unsafe_path"]
    assert tree(crawls) == {os.fsdecode(b"caf\xe9"): b"Apple"}


def test_no_hook_or_external_runs(crawls, tmp_path):
    hg, svn = Repository("hg", tmp_path / "hg"), Repository("svn", tmp_path / "svn")
    hg.commit({"a": "A"})
    (hg.work / ".hg" / "hgrc").write_text(f"[hooks]\npreoutgoing = touch {tmp_path / 'ran'}\n")
    svn.commit({"inner/b": "B"})
    svn.run("svn", "propset", "svn:externals", f"{svn.url}/inner other", ".")
    svn.run("svn", "commit", "-m", "External")
    crawls.run("repo", f"{hg.url} {svn.url}")
    assert (set(outcomes(crawls)), (tmp_path / "ran").exists()) == ({"", "a", "inner/b"}, False)


def test_the_commit_is_the_one_that_a_plain_clone_would_show(crawls, git, tmp_path):
    hg, empty = Repository("hg", tmp_path / "hg"), Repository("git", tmp_path / "empty")
    hg.commit({"released": "A"})
    hg.run("hg", "bookmark", "--inactive", "@")
    hg.commit({"draft": "B"})
    git.run("git", "symbolic-ref", "HEAD", "refs/heads/unborn")
    assert f"{empty.url} is empty." in crawls.run("repo", f"{hg.url} {git.url}/.git {empty.url}")
    assert outcomes(crawls) == {"": "listed", "released": "stored", "a.txt": "stored"}


def test_a_listed_address_reads_nothing_local(crawls, git, tmp_path):
    (tmp_path / "list.txt").write_text(f"{git.url}\ngit@forge.test:team/project.git\n")
    crawls.run("repo", urls_file=tmp_path / "list.txt")
    assert [row["reason"] for row in crawls.collection.report()] == ["private_address"] * 2


def test_a_missing_tool_gives_its_install_command(crawls):
    crawls.hide_programs("sh")
    done = crawls.command("crawl", "hg+https://forge.test/project")
    assert done.returncode == 1 and done.stderr.endswith(b"install mercurial.\n")
    assert "hg        version control  missing: sudo apt-get install mercurial" in crawls.output("doctor")


def test_a_server_that_hangs_is_given_up_and_a_killed_clone_is_made_again(crawls, git, site):
    gate, url = threading.Event(), serve(site, git)
    files, site.otherwise = site.otherwise, lambda visit: gate.wait() and files(visit)
    assert "git got no answer in time" in crawls.run("repo", url, timeout=0.5)
    site.visits = []
    process = crawls.start("repo", url, timeout=1000)
    wait_for(lambda: site.visits)
    crawls.kill(process)
    wait_for(lambda: not any(url.encode() in command for command in command_lines()))
    gate.set()
    crawls.run("repo", url)
    assert ([job.status for job in crawls.collection.jobs()], tree(crawls)) == (
        ["failed", "finished"],
        {"a.txt": b"Apple"},
    )


def test_a_resumed_job_keeps_to_its_commit(crawls, git):
    git.commit({f"{n}.txt": f"First {n}" for n in range(3000)})
    process = crawls.start("repo", git.url)
    wait_for(lambda: crawls.collection.exists and any(job.counts.get("stored") for job in crawls.collection.jobs()))
    crawls.kill(process)
    git.commit({"999.txt": "Second"})
    items = crawls.items("repo", git.url)
    assert (len(crawls.collection.jobs()), len(items), len({item["commit"] for item in items.values()})) == (1, 3001, 1)
    assert tree(crawls)["999.txt"] == b"First 999"


@pytest.mark.parametrize(
    ("written", "kind", "place"),
    [
        ("https://github.com/team/tool", "git", "github.com/team/tool"),
        ("www.github.com/team/tool.git/", "git", "github.com/team/tool"),
        ("git@github.com:team/tool.git", "git", "github.com/team/tool"),
        ("https://gitlab.com/group/team/tool", "git", "gitlab.com/group,team/tool"),
        ("https://me@bitbucket.org/team/tool.git", "git", "bitbucket.org/team/tool"),
        ("https://codeberg.org/team/tool", "git", "codeberg.org/team/tool"),
        ("https://git.sr.ht/~team/tool", "git", "git.sr.ht/~team/tool"),
        ("https://hg.sr.ht/~team/tool", "hg", "hg.sr.ht/~team/tool"),
        ("https://example.org:8443/tool.git", "git", "example.org_8443/_/tool"),
        ("svn+ssh://example.org/tool", "svn", "example.org/_/tool"),
        ("https://svn.example.org/tool/trunk", "svn", "svn.example.org/tool/trunk"),
        ("fossil+https://example.org/tool", "fossil", "example.org/_/tool"),
    ],
)
def test_the_addresses_of_repositories(written, kind, place):
    repository = parse(written)
    assert (repository.is_certain, repository.kind, repository.place) == (True, kind, place)
    assert parse(repository.seed).address == repository.address


def test_what_is_a_site_and_what_is_no_address():
    sites = "example.org github.com/team github.com/team/tool/issues github.com/topics/birds gitlab.com/a/b/-/wikis"
    assert [written for written in sites.split() if parse(written) and parse(written).is_certain] == []
    wrong = (
        "--upload-pack=x ssh://-oProxyCommand=x/a ssh://-o@a.test/b git@a.test:-x ext::sh%20-c%20x git://a.test/../b"
    )
    assert list(filter(parse, wrong.split())) == []
