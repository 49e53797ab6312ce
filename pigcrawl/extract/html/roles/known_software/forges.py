"""Forges, which have tickets and a wiki too. A repository is kept as `repository_viewers.py` describes."""

from pigcrawl.extract.html.roles.software import (
    AT_COMMIT,
    CONTENT,
    INDEX,
    MACHINERY,
    OWN,
    OWN_INDEX,
    OWN_REVISION,
    RED_LINK,
    REVISION,
    Place,
    Software,
    Variable,
)

_FOSSIL_VIEWS = (
    r"annotate|blame|praise|hexdump|fileage|finfo|[fvw]diff|vpatch|ci_tags|tagtimeline|tkttimeline|leaves|reports|stat"
    r"|bloblist|hash-collisions|sitemap-\w+|test-[\w-]+|help|wiki_rules|md_rules|pikchrshow|skins|cookies|honeypot"
    r"|login|register|setup\w*|wikiedit|wikinew|tktnew|tktedit|attachadd"
)
_FOSSIL_AT_COMMIT = r"^{repo}(?:dir|tree|file)\?(?:.*&)?ci=[\da-f]{10}"

_FOSSIL = Software(
    "Fossil",
    sign=r"body=.*\brpage-\S+ cpage-",
    variables=(Variable(("link[href$='/timeline.rss']",), r"^(?P<repo>.*/)timeline\.rss$"),),
    links=((MACHINERY, ".submenu a[href*='type='], #sitemap a[href*='type=']"),),
    places=(
        # A check-in's manifest, and a current file under its hash or as a document.
        Place(AT_COMMIT, on=r"^{repo}(?:v?info|ci)\b", to=r"^{repo}artifact/", selector="table.label-value a"),
        Place(AT_COMMIT, on=r"^{repo}file\?", to=r"^{repo}(?:artifact|doc)/", selector=".submenu a"),
        Place(OWN_REVISION, on=r"^{repo}(?:v?info|ci)\b", to=r"^{repo}(?:artifact|info)/[\da-f]+$"),
        Place(OWN_INDEX, on=r"^{repo}timeline", to=r"^{repo}timeline\?(?:.*&)?b=", selector="a.button"),
        Place(OWN, on=r"^{repo}(?:artifact/|file\?)", to=r"^{repo}raw/"),
        Place(OWN_REVISION, on=_FOSSIL_AT_COMMIT, to=_FOSSIL_AT_COMMIT, selector="ul.browser a, .filetree a"),
        Place(OWN, on=r"^{repo}(?:dir|tree)\?", to=r"^{repo}(?:dir|tree|file)\?.*ci=", selector="ul.browser a"),
    ),
    rules=(
        (MACHINERY, "^{repo}(?:" + _FOSSIL_VIEWS + r")(?:$|[/?])|^{repo}(?:tarball|zip|sqlar)/[\da-f]{10}"),
        # These list every name that a file ever had.
        (MACHINERY, r"^{repo}(?:dir|tree)(?:$|\?(?!(?:.*&)?ci=))"),
        (MACHINERY, r"^{repo}(?:v?info|ci)/[^?]*\?(?:diff=|w$|plaintext)|^{repo}info(?:/|\?name=)(?:tip|trunk)$"),
        (MACHINERY, r"^{repo}(?:rpt|tkt)view\b.*[?&](?:tablist|plaintext)"),
        # `b` leads to older events. The other parameters filter the timeline, or begin it somewhere else.
        (MACHINERY, r"^{repo}timeline\?(?:.*&)?(?:[acdfpu]|dp|uf|chng|advm|unhide)(?:$|[=&])"),
        (INDEX, r"^{repo}(?:timeline|brlist|taglist|wcontent|rptview|reportlist|sitemap)(?:$|[/?])"),
        (AT_COMMIT, _FOSSIL_AT_COMMIT),
        (REVISION, r"^{repo}(?:(?:v?info|ci)/[\da-f]{10}|whistory\?|tkthistory/)"),
    ),
)

_TRAC_AT_COMMIT = r"^{trac}browser\b[^?]*\?(?:.*&)?rev="

_TRAC = Software(
    "Trac",
    sign=r"asset=.*/css/trac\.css",
    variables=(Variable(("link[rel=help]",), r"^(?P<trac>.*/)wiki/TracGuide$"),),
    places=(
        # A changeset has a URL for each folder and file in it. These links lead to whole ones, and on to all others.
        Place(REVISION, on=r"^{trac}(?:log|browser)\b", to=r"^{trac}changeset/", selector="a.chgset"),
        Place(OWN_REVISION, on=r"^{trac}changeset/", to=r"^{trac}changeset/", selector="#ctxtnav a, #overview a"),
        Place(OWN_REVISION, on=r"^{trac}changeset/", to=_TRAC_AT_COMMIT, selector="dd.files a"),
        Place(OWN_REVISION, on=_TRAC_AT_COMMIT, to=r"^{trac}export/"),
        Place(OWN_REVISION, on=_TRAC_AT_COMMIT, to=_TRAC_AT_COMMIT, selector="#dirlist td.name a:is(.dir, .file)"),
    ),
    rules=(
        (MACHINERY, r"^{trac}(?:(?:timeline|query|changeset)\?|(?:search|prefs|login|newticket|zip-attachment)\b)"),
        (MACHINERY, r"^{trac}(?:log/.|log\?|(?:browser|report)\b[^?]*\?(?:.*&)?(?:order|desc|annotate|sort)=)"),
        (
            MACHINERY,
            r"^{trac}(?:wiki|ticket|report|roadmap|milestone|browser|changeset|attachment)\b.*"
            r"[?&](?:format=(?:rss|csv|tab|txt|diff|zip|ics|sql)|action=(?:diff|edit|new|delete))(?:$|&)",
        ),
        (OWN_REVISION, r"^{trac}(?:wiki|ticket)\b.*[?&](?:action=history|c?version=\d)"),
        (AT_COMMIT, _TRAC_AT_COMMIT + r"|^{trac}changeset/"),
        (REVISION, r"^{trac}log/?$"),
        (INDEX, r"^{trac}(?:report|query|timeline|roadmap)(?:$|[/?])"),
    ),
)

_REDMINE_REVISION = r"/projects/[^/]+/repository/(?:[^/]+/)?revisions/"
_REDMINE_COMMIT = _REDMINE_REVISION + r"(?:\d+|[\da-f]{40})"
_REDMINE_AT_COMMIT = _REDMINE_COMMIT + r"/(?:show|entry|raw)\b"
_REDMINE_LISTS = (
    r"(?:^|/projects/[^/]+)/(?:issues|time_entries|activity|news|files|documents|boards(?:/\d+)?|issues/changes)"
)

_REDMINE = Software(
    "Redmine",
    sign=r"body=.*\bcontroller-\w+ action-\w+ avatars-o",
    links=((RED_LINK, "a.wiki-page.new"),),
    places=(
        Place(OWN_REVISION, on=_REDMINE_COMMIT + "$", to=_REDMINE_COMMIT + "/entry/"),
        Place(OWN_REVISION, on=_REDMINE_AT_COMMIT, to=_REDMINE_COMMIT + "/raw/"),
        Place(OWN_REVISION, on=_REDMINE_AT_COMMIT, to=_REDMINE_AT_COMMIT, selector="#browser td.filename_no_report a"),
    ),
    rules=(
        (MACHINERY, _REDMINE_REVISION + r"[^/]+/(?:diff|annotate)(?:$|[/?])|" + _REDMINE_REVISION[:-1] + r"\.atom"),
        (AT_COMMIT, _REDMINE_AT_COMMIT),
        (REVISION, _REDMINE_COMMIT + r"$|" + _REDMINE_REVISION[:-1] + r"(?:$|\?page=)"),
        # The rest of these paths is the name of somebody's file.
        (CONTENT, r"/attachments/|" + _REDMINE_REVISION),
        (MACHINERY, r"/projects/[^/]+/repository/(?:[^/]+/)?(?:changes|statistics)(?:$|[/?])|/journals/\d+/diff"),
        (MACHINERY, r"/issues/(?:gantt|calendar|report|new)(?:$|[/?])|/time_entries/report|/activity\?"),
        (MACHINERY, r"/projects\?jump=|/issues/\d+(?:\?tab=|\.(?:atom|pdf)$)|/wiki/[^/]+/\d+/(?:annotate|diff)"),
        (
            MACHINERY,
            _REDMINE_LISTS + r"(?:\.(?:atom|csv|pdf)|\?(?:.*&)?(?:sort(?:_by)?|per_page|query_id)=)",
        ),
        (MACHINERY, r"/account/(?:register|lost_password)$"),
        (OWN_REVISION, r"/projects/[^/]+/wiki/[^/]+/(?:history|\d+$)"),
    ),
    index_page="body.action-index",
)

# The owner and the repository, with a folder before them or without.
_REPOSITORY = r"^(?:/[^/?]+){2,3}/"
_GITEA_AT_COMMIT = _REPOSITORY + r"(?:src|raw)/commit/[\da-f]{40}"

_GITEA = Software(
    "Gitea and Forgejo",
    sign=r"asset=.*/assets/css/theme-(?:gitea|forgejo)-",
    places=(
        Place(OWN_REVISION, on=_REPOSITORY + r"commit/[\da-f]{40}$", to=_GITEA_AT_COMMIT + r"[\da-f]*/."),
        Place(OWN_REVISION, on=_GITEA_AT_COMMIT, to=_REPOSITORY + "raw/commit/"),
        Place(OWN_REVISION, on=_GITEA_AT_COMMIT, to=_GITEA_AT_COMMIT, selector="#repo-files-table a"),
    ),
    rules=(
        (MACHINERY, _REPOSITORY + r"(?:(?:blame|rss)/(?:branch|tag|commit)/|commits/commit/[\da-f]{40})"),
        (REVISION, r"^(?:/[^/?]+){2}/commit/[\da-f]{40}"),
        # An issue may link to a file at any commit. The version that it means is kept with the commit that made it.
        (AT_COMMIT, _REPOSITORY + r"src/commit/[\da-f]{40}"),
    ),
)

FORGES = (_FOSSIL, _TRAC, _REDMINE, _GITEA)
