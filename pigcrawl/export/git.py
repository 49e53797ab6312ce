"""The `git` format: three repositories for each site, which mirror its paths. An export is one commit in each."""

import hmac
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from pigcrawl.errors import PigcrawlError
from pigcrawl.export import offline, output
from pigcrawl.export.output import put
from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import IS_WHOLE, PlanRow
from pigcrawl.export.work import CollectionSnapshot, ExportRun
from pigcrawl.extract import packed, urls
from pigcrawl.items import Type

REPOSITORIES = ("pages", "media", "screenshots")

_AUTHOR = {"NAME": "pigcrawl", "EMAIL": "pigcrawl@localhost"}
# These override the user's git settings, so that no hook runs and no file is converted.
_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "commit.gpgSign=false", "gc.auto=0")
_VERBATIM = "* -text -ident -filter -working-tree-encoding\n"
_THROUGH_LFS = "* filter=lfs diff=lfs merge=lfs\n.gitattributes -filter !diff !merge\n"


def folder_name(site: str) -> str:
    salt = os.environb.get(b"PIGCRAWL_VAULT_SALT")
    return hmac.digest(salt, site.encode(), "sha256")[:16].hex() if salt else names.legal(site)


def check(folder: Path, *, force: bool) -> None:
    """Raise PigcrawlError unless a site's `folder` does not exist, or holds repositories that nobody has changed."""
    if not shutil.which("git"):
        raise PigcrawlError("this export needs git: sudo apt-get install git, or brew install git")
    for repository in (folder / name for name in REPOSITORIES if folder.exists()):
        if not (repository / ".git").is_dir():
            raise PigcrawlError(f"{folder} exists, and {repository.name} in it is no repository: give another folder")
        if not _git(repository, "branch", "--show-current"):
            raise PigcrawlError(f"{repository} is on no branch: run `git switch main` there")
        if (lock := repository / ".git" / "index.lock").exists():
            raise PigcrawlError(f"git is at work in {repository}: if it is not, delete {lock}")
        if not force and _git(repository, "status", "--porcelain", "--untracked-files=all"):
            raise PigcrawlError(f"{repository} has changes that are not committed: move them away, or give --force")


class SiteCommits:
    """One site's export, prepared as commits. `folder` does not change until `publish`."""

    def __init__(self, work: ExportRun, source: CollectionSnapshot, site: str, folder: Path) -> None:
        self._folder, self._new, trees = folder, work.scratch / "new", work.scratch / "trees"
        _lay_out(work, source, site, trees)
        self._commits: dict[Path, str] = {}
        for name in work.counted("committing", REPOSITORIES, len(REPOSITORIES)):
            repository = (folder if folder.exists() else self._new) / name
            if not repository.exists():
                repository.mkdir(parents=True)
                _git(repository, "init", "--quiet", "--initial-branch=main", "--template=")
            self._commits[repository] = _commit(repository, trees / name, uses_lfs=name != "pages")
            shutil.rmtree(trees / name)

    def publish(self) -> None:
        with ExitStack() as undoing:
            for repository, commit in self._commits.items():
                if before := _head(repository):
                    undoing.callback(_git, repository, "reset", "--quiet", "--hard", before)
                _git(repository, "reset", "--quiet", "--hard", commit)
                _git(repository, "clean", "--quiet", "--force", "-d")
            undoing.pop_all()
        if self._new.exists():
            output.publish(self._new, self._folder, force=False)


def _lay_out(work: ExportRun, source: CollectionSnapshot, site: str, trees: Path) -> None:
    def folders(item: PlanRow) -> list[str]:
        top = "media" if offline.is_media(item) else "pages"
        return [top] if urls.site(item.url) == site else [top, "_sites", urls.site(item.url)]

    names.assign(work.plan, folders)
    for item, content in offline.files(work):
        put(trees, item.name, content)
    for item in work.plan.each(IS_WHOLE, offline.IS_REWRITTEN):
        stem, dot, extension = item.name.rpartition(".")
        if item.type == Type.PAGE or packed.read(Path(item.path or "")) != (trees / item.name).read_bytes():
            put(trees, stem + names.ORIGINAL + dot + extension, item.content())
    for page, path in work.screenshots(source):
        put(trees, names.beside(page, "screenshots", path.suffix), path)


def _commit(repository: Path, tree: Path, *, uses_lfs: bool) -> str:
    """Commit everything in `tree` on top of HEAD, and return the commit's id. No branch moves yet."""
    attributes = repository / ".gitattributes"
    has_lfs = bool(shutil.which("git-lfs"))
    if not has_lfs and attributes.exists() and "filter=lfs" in attributes.read_text():
        raise PigcrawlError(f"{repository} uses git-lfs, which is not installed")
    if uses_lfs := uses_lfs and has_lfs:
        _git(repository, "lfs", "install", "--local", settings=())
    put(tree, ".gitattributes", (_VERBATIM + _THROUGH_LFS * uses_lfs).encode())
    _git(repository, "add", "--all", "--force", tree=tree)
    made = _git(repository, "write-tree", tree=tree)
    parent = _head(repository)
    before = parent or _git(repository, "mktree")
    listed = _git(repository, "diff-tree", "-r", "--name-status", "--no-renames", before, made).splitlines()
    changes = [line[0] for line in listed if names.ORIGINAL + "." not in line and not line.endswith("\t.gitattributes")]
    counts = [f"{changes.count(mark):,} {word}" for mark, word in zip("AMD", ("new", "changed", "gone"), strict=True)]
    subject = ", ".join(count for count in counts if not count.startswith("0")) or "No change"
    return _git(repository, "commit-tree", made, *(("-p", parent) if parent else ()), "-m", subject)


def _head(repository: Path) -> str:
    """The id of HEAD, or "" before the first commit."""
    return _git(repository, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--")


def _git(repository: Path, *words: str, settings: tuple[str, ...] = _SETTINGS, tree: Path | None = None) -> str:
    """Run git and return its output. A `tree` is used in place of the repository's working tree and index."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in _AUTHOR.items()}
    if tree:
        environment |= {"GIT_DIR": f"{repository}/.git", "GIT_WORK_TREE": str(tree), "GIT_INDEX_FILE": f"{tree}.index"}
    command = ["git", *(part for setting in settings for part in ("-c", setting)), *words]
    done = subprocess.run(command, cwd=tree or repository, env=environment, input=b"", capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or [f"code {done.returncode}"]
        raise PigcrawlError(f"git {words[0]} failed in {repository.name}: {lines[0]}")
    return done.stdout.decode(errors="replace").strip()
