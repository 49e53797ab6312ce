"""Parses the URLs of repositories, and builds the URLs of the files in them."""

import hashlib
import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

#: A file's URL is `repo://host/owner/name/path`, however its repository was cloned.
SCHEME = "repo://"

_KIND = re.compile(r"(git|hg|svn|fossil)\+(?=(?:https?|ssh|file)://)", re.I)
_SCP = re.compile(r"(\w[\w.-]*)@([A-Za-z\d][\w.-]*):(?!//)([^-].*)")
_HOST = re.compile(r"[a-z\d][\w.-]*|[\da-f:]+")
_USER = re.compile(r"(?<=://)[^/]*@")
_KIND_OF_SCHEME = {"git": "git", "svn": "svn", "svn+ssh": "svn"}
_FORGES = {
    **dict.fromkeys(("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht"), "git"),
    "hg.sr.ht": "hg",
}
# First path segments of the forges' own pages, which would otherwise pass for an owner and a name.
_NOT_OWNERS = re.compile(
    r"-|about|apps|blog|collections|customer-stories|dashboard|enterprise|explore|features|groups|help|marketplace|org"
    r"|orgs|product|resources|search|security|settings|site|solutions|sponsors|topics|trending|user|users"
)
_LONGEST_NAME = 255


@dataclass(frozen=True)
class Repository:
    """A version-control repository, as `parse` reads it from a URL."""

    #: The URL to clone from, with no password.
    address: str
    #: `git`, `hg`, `svn` or `fossil`; None if its URL does not tell.
    kind: str | None
    host: str
    #: `host/owner/name`, as folders.
    place: str
    #: Whether the URL could only be a repository's.
    is_certain: bool
    login: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def url(self) -> str:
        return f"{SCHEME}{self.place}/"

    @property
    def seed(self) -> str:
        """The text from which `parse` gives this repository again."""
        return f"{self.kind}+{self.address}" if self.kind and self.kind != _kind_of(self.address) else self.address

    def url_of(self, path: bytes) -> str:
        return self.url + quote(path, safe="/!$&'()*+,;=:@")


def parse(written: str) -> Repository | None:
    """Parse a repository's URL. None if it is not one, or has a part that a tool could take for an option."""
    named = None if written.startswith("svn+ssh:") else _KIND.match(written)
    address = written[named.end() :] if named else written
    scp = _SCP.fullmatch(address)
    address = address if scp or "://" in address else f"https://{address}"
    try:
        parts = urlsplit(f"ssh://{scp[1]}@{scp[2]}/{scp[3]}" if scp else address)
        host, port = parts.hostname or "localhost" * (parts.scheme == "file"), parts.port
    except ValueError:
        return None
    is_web, segments = parts.scheme in ("http", "https"), [unquote(part) for part in parts.path.split("/") if part]
    is_known = is_web or parts.scheme in ("ssh", "file", *_KIND_OF_SCHEME)
    is_option = unquote(parts.username or "").startswith("-") or (segments and segments[0].startswith("-"))
    if not (is_known and _HOST.fullmatch(host) and address.isprintable()) or is_option or {".", ".."} & set(segments):
        return None
    forge, is_whole = host.removeprefix("www."), True
    if is_web and forge in _FORGES:
        end = (segments.index("-") if "-" in segments else len(segments)) if forge == "gitlab.com" else 2
        if len(segments[:end]) < 2 or _NOT_OWNERS.fullmatch(segments[0]):
            return None
        is_whole, segments = len(segments) == end and not parts.query, segments[:end]
        address = f"{parts.scheme}://{forge}/{quote('/'.join(segments))}"
    elif is_web or parts.password:
        address = _USER.sub("" if is_web else f"{parts.username}@", address.partition("#")[0], count=1)
    kind = named[1].lower() if named else _kind_of(address)
    segments = segments[:-1] if segments[-1:] == [".git"] else segments
    name = segments[-1].removesuffix(".git") if segments else host
    folders = (f"{forge}_{port}" if port else forge, ",".join(segments[:-1]) or "_", name)
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    is_certain = is_whole and bool(kind or not is_web)
    return Repository(
        address, kind, host, "/".join(map(_folder, folders)), is_certain, login if is_web or parts.password else None
    )


def root_of(url: str) -> str:
    """The `repo://host/owner/name` of the file at `url`."""
    return "/".join(url.split("/", 5)[:5])


def path_of(url: str) -> bytes:
    """The path, within its repository, of the file at `url`."""
    return unquote_to_bytes(url.split("/", 5)[5])


def is_safe(path: bytes) -> bool:
    """Whether a path stays inside its tree, and has no folder such as `.git` from which a tool would read settings."""
    parts = path.lower().split(b"/")
    return all(0 < len(part) <= _LONGEST_NAME and part not in (b".", b"..", b".git", b".hg", b".svn") for part in parts)


def _kind_of(address: str) -> str | None:
    scheme, _, rest = address.partition("://") if "://" in address else ("ssh", "", address.replace(":", "/", 1))
    authority, _, path = rest.rstrip("/").partition("/")
    user, _, host = authority.rpartition("@")
    if kind := _KIND_OF_SCHEME.get(scheme) or _FORGES.get(host):
        return kind
    if user in ("git", "hg"):
        return user
    ending = path.rpartition(".")[2] if "." in path else ""
    is_svn = path.endswith("/trunk") and (host.startswith("svn.") or "/svn/" in f"/{path}")
    return ending if ending in ("git", "fossil") else "svn" if is_svn else None


def _folder(name: str) -> str:
    quoted = quote(name.encode(errors="replace"), safe="~@+,")
    is_fit = len(quoted) < 200 and is_safe(quoted.encode())
    return quoted if is_fit else f"_{hashlib.sha256(quoted.encode()).hexdigest()[:16]}"
