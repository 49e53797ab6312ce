"""Wikis."""

from pigcrawl.extract.html.roles.software import (
    CONTENT,
    MACHINERY,
    OWN_INDEX,
    OWN_REVISION,
    RED_LINK,
    Place,
    Software,
    Variable,
)

_VIEWS = r"[?&](?:(?:diff|direction|dir|offset|limit|feed|printable|use(?:skin|lang)|mobileaction)=|redirect=no)"
_VIEWS += r"|[?&](?:(?:page|subcat|file)until=|(?:ve)?action=(?!view|history))"
# A forum on the same host has `action=` and `offset=` too, so a link must name a page of the wiki.
_NAMES_A_PAGE = r"^(?=.*[?&](?:title|curid|oldid|diff)=)"

_MEDIAWIKI = Software(
    "MediaWiki",
    sign=r"generator=mediawiki|body=.*\bmediawiki\b",
    # The namespace of the special pages is named in the wiki's language.
    variables=(
        Variable(
            (
                "#t-specialpages a",
                "#t-whatlinkshere a",
                "#n-recentchanges a",
                "a.menu__item--random",
                "link[href*='feed=atom']:not([href*='action=history'])",
            ),
            r"^(?P<articles>[^:]*[/=])(?P<special>[^/=:]+):",
        ),
    ),
    links=(
        (OWN_INDEX, ".mw-allpages-nav a"),
        (OWN_REVISION, "body.action-history a.mw-nextlink, #mw-imagepage-section-filehistory a.mw-nextlink"),
    ),
    rules=(
        (RED_LINK, r"[?&]redlink=1|[?&]wpDestFile="),
        (CONTENT, r"[/=](?:Special|{special}):(?:FilePath|Redirect|MyLanguage|PermanentLink)/"),
        (MACHINERY, r"^{articles}(?:Special|{special}):|[?&]title=(?:Special|{special}):"),
        (MACHINERY, _NAMES_A_PAGE + f".*(?:{_VIEWS})"),
        (MACHINERY, f"^{{articles}}.*(?:{_VIEWS})"),
        (MACHINERY, r"/opensearch_desc\.php|/api\.php\?(?:.*&)?action=(?:rsd|feed)"),
        # A category's old revision lists its present members.
        (MACHINERY, r"[?&]oldid=\d+&(?:page|subcat|file)from="),
        (OWN_REVISION, r"[?&]action=history|[?&]oldid=\d|/archive/[\da-f]/[\da-f]{2}/\d{14}!"),
        (OWN_INDEX, r"[?&](?:page|subcat|file)from="),
    ),
    beacons=r":CentralAutoLogin/",
    index_page="body.ns-14, body.mw-special-Allpages",
    # Files, interface messages, templates and modules.
    side_page="body:is(.ns-6, .ns-8, .ns-10, .ns-828)",
    lists=("{articles}Special:AllPages",),
    choices="body.mw-special-Allpages select[name=namespace]",
)

# The media manager is the only way to unused uploads, and to old versions. Its links carry the state of all three of
# its panels, so each step takes only the links that lead on: from a folder to a file, its history, and a version.
_MANAGER = r"^(?=.*[?&]do=media\b)"
_MANAGER_STEPS = (
    Place(OWN_INDEX, on=_MANAGER + r"(?!.*[?&]image=)", to=_MANAGER, selector="a.idx_dir, .filelist .name a"),
    Place(OWN_REVISION, on=_MANAGER + r"(?!.*[?&]rev=).*tab_details=view", to=r"tab_details=history"),
    Place(OWN_REVISION, on=_MANAGER + r".*tab_details=history", to=r"^(?!.*mediado=).*[?&]rev=\d"),
)

_DOKUWIKI = Software(
    "DokuWiki",
    side_page="#dokuwiki__detail",
    sign=r"generator=dokuwiki",
    variables=(Variable(("link[href*='lib/exe/']",), r"^(?P<wiki>.*/)lib/exe/"),),
    links=((RED_LINK, "a.wikilink2"),),
    places=_MANAGER_STEPS,
    rules=(
        (OWN_REVISION, r"[?&]do=revisions"),
        (OWN_INDEX, r"[?&]idx=|/doku\.php\?do=index$"),
        # Every page has a copy of the index and of the media manager under its own name. `lists` gives one of each.
        (MACHINERY, r"[?&]do=(?:$|&|index|media|recent|backlink|diff|edit|search|export_|admin|revert|subscribe)"),
        (MACHINERY, r"[?&]do=(?:login|logout|register|resendpwd|profile)"),
        (MACHINERY, r"^{wiki}(?:_export/|feed\.php|lib/exe/opensearch\.php)"),
        (OWN_REVISION, r"[?&]rev=\d"),
    ),
    beacons=r"/lib/exe/(?:indexer|taskrunner)\.php",
    lists=("{wiki}doku.php?do=index", "{wiki}doku.php?do=media&tab_files=files&ns="),
    next_button="#page__revisions ~ .pagenav .pagenav-next form",
)

WIKIS = (_MEDIAWIKI, _DOKUWIKI)
