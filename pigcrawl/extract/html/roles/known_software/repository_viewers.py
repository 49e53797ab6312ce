"""Programs that show a repository and nothing else.

They show every file at every commit. We keep each commit's page and the versions of the files that it changed, so that
the requests grow with the number of changes. The other files and folders at a commit are kept only beneath a seed.

The files of a branch or a tag are mostly twins of another's. The links down a tree are `OWN`, so that none is cut.
"""

from pigcrawl.extract.html.roles.software import (
    AT_COMMIT,
    CONTENT,
    INDEX,
    MACHINERY,
    OWN,
    OWN_REVISION,
    REVISION,
    Place,
    Software,
    Variable,
)

_CGIT_FILE = r"^{repo}(?:tree|plain)(?=$|[/?])"
_CGIT_AT_COMMIT = _CGIT_FILE + r"[^?]*\?(?:.*&)?id="
_CGIT_DOWN = "div.content a:is(.ls-blob, .ls-dir), div.content > a"

_CGIT = Software(
    "cgit",
    sign=r"generator=cgit",
    variables=(Variable(("table.tabs a[href*='refs/']",), r"^(?P<repo>[^?]*/)refs/(?:$|\?)"),),
    # The second link of a file's heading in a diff is to its new version.
    links=((OWN_REVISION, "table.diff div.head a:last-of-type"), (MACHINERY, "table.list th a[href*='?s=']")),
    # cgit has a URL for each commit under each branch and tag, which is `h`. A commit's parent is fetched without it.
    twins=("table.commit-info a[href*='/commit/']", r"(?<=\?)h=[^&]*&(?=id=)"),
    places=(
        Place(INDEX, on=r"^{repo}(?:refs/[^?]*)?$", to=r"^{repo}log/\?h=[^&]*$"),
        Place(REVISION, on=r"^{repo}(?:log|tag)/\?h=", to=r"^{repo}commit/\?h=[^&]*&id=[^&]*$"),
        Place(OWN, on=r"^{repo}(?:log|tag)/\?h=", to=r"^{repo}tree/\?h=[^&]*$"),
        Place(OWN_REVISION, on=_CGIT_AT_COMMIT, to=_CGIT_FILE, selector=_CGIT_DOWN),
        Place(OWN, on=_CGIT_FILE, to=_CGIT_FILE, selector=_CGIT_DOWN),
        # A folder's plain form is its listing once more.
        Place(AT_COMMIT, on=_CGIT_FILE, to=r"^{repo}plain/", selector="tr:has(a.ls-dir) a.button"),
    ),
    rules=(
        (MACHINERY, r"^{repo}(?:diff|rawdiff|patch|stats|atom|blame)(?:$|[/?])|^{repo}(?:log|commit)/[^?]"),
        (MACHINERY, r"^{repo}log/?\?(?:.*&)?(?:showmsg|follow|qt|id)=|^{repo}(?:refs/[^?]*)?\?(?:h|id)="),
        (MACHINERY, r"^{repo}commit/?(?:$|\?h=[^&]*$)|^{repo}snapshot/.*[\da-f]{40}"),
        (REVISION, r"^{repo}log/?\?(?:.*&)?ofs=|^{repo}(?:commit|blob)/?\?id="),
        (MACHINERY | INDEX, r"^{repo}log/?\?h="),
        (AT_COMMIT, r"^{repo}commit/?\?h=|" + _CGIT_AT_COMMIT),
        (INDEX, r"^{repo}(?:log/?|refs/[^?]*)$"),
    ),
)


def _gitweb_forms(actions: str, query: str = "", path: str = "") -> str:
    """A pattern for some of gitweb's actions, which may be in the query or in the path."""
    return rf"^(?=.*[?;&]a=(?:{actions})(?:$|[;&])).*{query}|^{{repo}}(?:{actions})(?=$|[/?]){path}"


_HASH = r"[\da-f]{40}"
_GITWEB_VIEWS = r"blame\w*|blobdiff\w*|commitdiff\w*|patch(?:es)?|search\w*|history|log|rss|atom"
_GITWEB_AT_COMMIT = _gitweb_forms("tree|blob|blob_plain", f"[;&]hb={_HASH}", f"/{_HASH}")

_GITWEB = Software(
    "gitweb",
    sign=r"generator=gitweb",
    # Where the actions are in the query, `repo` ends with the question mark, and no rule for paths matches.
    variables=(Variable(("a.rss_logo",), r"^(?P<repo>[^?]*/(?=rss(?:$|[/?]))|[^?]*\?)"),),
    places=(
        Place(OWN_REVISION, on=_gitweb_forms("commit"), to=_gitweb_forms("blob"), selector="table.diff_tree a"),
        # A file's page links to its plain form twice, once with the file's hash and once without.
        Place(AT_COMMIT, on=r"[;&]a=blob[;&]", to=r"[;&]a=blob_plain[;&]f=.*[;&]h=.*[;&]hb=", selector=".page_nav a"),
        Place(OWN_REVISION, on=_GITWEB_AT_COMMIT, to=_gitweb_forms("blob_plain")),
        Place(OWN_REVISION, on=_GITWEB_AT_COMMIT, to=_GITWEB_AT_COMMIT, selector="table.tree td.list a"),
        Place(OWN, on=_gitweb_forms("tree"), to=_gitweb_forms("tree|blob|blob_plain"), selector="table.tree td.link a"),
        # These lead up, or to the same name in the newest commit, where it may be gone.
        Place(
            AT_COMMIT,
            on=_gitweb_forms("tree|blob"),
            to=_gitweb_forms("tree|blob"),
            selector=".page_nav a, .page_path a",
        ),
    ),
    rules=(
        (MACHINERY, r"[?;&](?:a=(?:opml|project_index)|o=(?:project|descr|owner|age))(?:$|[;&])"),
        (CONTENT, _gitweb_forms("snapshot", "[;&]h=refs/tags/", "/refs/tags/")),
        (MACHINERY, _gitweb_forms(_GITWEB_VIEWS + "|snapshot")),
        (MACHINERY, _gitweb_forms("shortlog", f"[;&]h=(?:HEAD|{_HASH})(?:$|[;&])", f"/(?:HEAD|{_HASH})(?:$|[?])")),
        (REVISION, _gitweb_forms("shortlog", "[;&]pg=", ".*[?;&]pg=")),
        (INDEX, _gitweb_forms("shortlog|heads|tags")),
        (MACHINERY, _gitweb_forms("commit", "[;&]h=(?:HEAD|refs/)", "/(?:HEAD|refs/)")),
        (REVISION, _gitweb_forms("commit")),
        (AT_COMMIT, _GITWEB_AT_COMMIT),
    ),
)

_NODE = r"[\da-f]{12}(?:[\da-f]{28})?(?=$|[/?.])"
_HG_AT_COMMIT = "^{repo}(?:raw-)?file/" + _NODE

_MERCURIAL = Software(
    "Mercurial",
    sign=r"asset=.*/mercurial\.js",
    variables=(Variable(("a[href$='/bookmarks']", "a[href$='/branches']"), r"^(?P<repo>.*/)(?:bookmarks|branches)$"),),
    # Nearly every changeset begins some page of the log. The pages of changesets link to each other and leave no gap.
    places=(
        Place(OWN_REVISION, on=r"^{repo}rev/", to="^{repo}(?:rev/" + _NODE + "|file/" + _NODE + "/.)"),
        Place(OWN_REVISION, on=_HG_AT_COMMIT, to="^{repo}raw-file/"),
        Place(OWN_REVISION, on=_HG_AT_COMMIT, to=_HG_AT_COMMIT, selector="tr.fileline a"),
        Place(OWN, on=r"^{repo}file/", to=r"^{repo}file/.*[^/]$", selector="tr.fileline a"),
        Place(OWN, on=r"^{repo}file/", to=r"^{repo}raw-file/"),
        Place(REVISION, on=r"^{repo}(?:shortlog)?$", to="^{repo}shortlog/" + _NODE + "$"),
        # This is the same name in the newest changeset, where it may be gone.
        Place(AT_COMMIT, on=r"^{repo}file/(?!tip/)", to=r"^{repo}file/tip/."),
    ),
    rules=(
        (MACHINERY, r"^{repo}(?:graph|diff|comparison|annotate|log|help|raw-(?:rev|diff|annotate))(?:$|[/?])"),
        (MACHINERY, r"^{repo}(?:atom|rss)-(?:log|tags|branches|bookmarks)|^{repo}.*[?&](?:revcount|style)="),
        (MACHINERY, "^{repo}archive/" + _NODE),
        (AT_COMMIT, "^{repo}shortlog/" + _NODE + "|" + _HG_AT_COMMIT),
        (REVISION, "^{repo}rev/" + _NODE),
        (INDEX, r"^{repo}(?:shortlog|tags|branches|bookmarks)(?:$|/)"),
    ),
)

REPOSITORY_VIEWERS = (_CGIT, _GITWEB, _MERCURIAL)
