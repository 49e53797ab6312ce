"""All that pigcrawl knows about common software. `software.py` explains the fields.

A URL that a rule wrongly calls machinery is lost, so each rule names only what is sure to restate other pages.
"""

from pigcrawl.extract.html.roles.software import CONTENT, Software, Variable
from pigcrawl.extract.references import Hint

MACHINERY, RED_LINK, INDEX, REVISION = Hint.MACHINERY, Hint.RED_LINK, Hint.INDEX, Hint.REVISION
# A wiki has only so many revisions and lists. A forge shows every file at every commit.
WIKI_REVISION, WIKI_INDEX = REVISION | Hint.OWN, INDEX | Hint.OWN

WIKIS = (
    Software(
        "MediaWiki",
        sign=r"generator=mediawiki|body=.*\bmediawiki\b",
        # The namespace of the special pages is named in the wiki's language.
        variables=(
            Variable(
                ("#t-specialpages a", "#t-whatlinkshere a", "#n-recentchanges a", "link[href*='feed=atom']"),
                r"^(?P<articles>[^:]*[/=])(?P<special>[^/=:]+):",
            ),
        ),
        links=(
            (WIKI_INDEX, ".mw-allpages-nav a"),
            (WIKI_REVISION, "body.action-history a.mw-nextlink"),
        ),
        rules=(
            (RED_LINK, r"[?&]redlink=1|[?&]wpDestFile="),
            (CONTENT, r"[/=](?:Special|{special}):(?:FilePath|Redirect|MyLanguage|PermanentLink)/"),
            (MACHINERY, r"^{articles}(?:Special|{special}):|[?&]title=(?:Special|{special}):"),
            (MACHINERY, r"[?&](?:diff|direction|dir|offset|limit|feed|printable|use(?:skin|lang)|mobileaction)="),
            (MACHINERY, r"[?&](?:redirect=no|(?:page|subcat|file)until=)|/(?:api|opensearch_desc)\.php"),
            (WIKI_REVISION, r"[?&]action=history"),
            (MACHINERY, r"[?&](?:ve)?action=(?!view)"),
            (WIKI_REVISION, r"[?&]oldid=\d|/archive/[\da-f]/[\da-f]{2}/\d{14}!"),
        ),
        beacons=r":CentralAutoLogin/",
        index_page="body.ns-14, body.mw-special-Allpages",
        all_pages="{articles}Special:AllPages",
        choices="body.mw-special-Allpages select[name=namespace]",
    ),
    Software(
        "DokuWiki",
        sign=r"generator=dokuwiki",
        links=((RED_LINK, "a.wikilink2"),),
        rules=(
            (WIKI_REVISION, r"[?&]do=revisions"),
            (WIKI_INDEX, r"[?&](?:do=index|idx=)"),
            (MACHINERY, r"[?&]do=(?!show)|/_export/|/feed\.php|/lib/exe/opensearch\.php"),
            (WIKI_REVISION, r"[?&]rev=\d"),
        ),
        beacons=r"/lib/exe/(?:indexer|taskrunner)\.php",
    ),
)

BLOGS = (
    Software(
        "WordPress",
        sign=r"generator=wordpress|asset=.*/wp-(?:content|includes)/",
        rules=(
            (MACHINERY, r"/wp-(?:login|signup|trackback)\.php|/wp-admin/|/wp-json/|[?&]rest_route=|/xmlrpc\.php"),
            (MACHINERY, r"/(?:comments|(?:category|tag|author)/.+)/feed/?$|[?&]feed=comments|[?&]share=\w+"),
            (MACHINERY, r"[?&]feed=\w+&(?:p|page_id|attachment_id|cat|tag|author)="),
        ),
        index_page="body:is(.archive, .blog, .search)",
    ),
    Software(
        "Drupal",
        sign=r"generator=drupal|asset=.*/drupal\.js",
        rules=(
            (MACHINERY, r"/comment/reply/|/user/(?:login|register|password)(?:$|\?)|/node/\d+/(?:edit|delete)"),
            (MACHINERY, r"/taxonomy/term/\d+(?:/0)?/feed$"),
            (REVISION, r"/node/\d+/revisions"),
        ),
    ),
)

FORUMS = (
    Software(
        "phpBB",
        sign=r"body=.*\bid=phpbb\b",
        rules=((MACHINERY, r"/(?:posting|ucp|mcp|report|search|viewonline)\.php|/feed/(?:forum|topic)/\d"),),
        beacons=r"/cron(?:\.php|/)",
        index_page="body:is(.section-index, .section-viewforum)",
    ),
    Software(
        "vBulletin and MyBB",
        sign=r"generator=vbulletin|asset=.*/(?:clientscript/vbulletin|jscripts/general\.js)",
        rules=((MACHINERY, r"/(?:newreply|newthread|printthread|sendthread|sendmessage|editpost|report)\.php"),),
    ),
    Software(
        "XenForo",
        sign=r"html=.*\bid=(?:xf|xenforo)\b",
        rules=((MACHINERY, r"(?:threads|posts)/[^/]*\d/(?:reply|quote|print|edit|report|react|like)\b"),),
    ),
)

FORGES = (
    Software(
        "cgit",
        sign=r"generator=cgit",
        variables=(Variable(("table.tabs a[href*='refs/']",), r"^(?P<repo>.*/)refs/"),),
        rules=(
            (MACHINERY, r"^{repo}(?:diff|rawdiff|patch|stats|atom|blame)(?:$|[/?])|^{repo}(?:log|commit)/[^?]"),
            (MACHINERY, r"^{repo}(?:log|refs)/?\?(?:.*&)?(?:showmsg|follow|qt|id)=|^{repo}snapshot/.*[\da-f]{40}"),
            (REVISION, r"^{repo}(?:log|commit)(?:$|[/?])|^{repo}(?:tree|plain|blob)\b.*[?&]id="),
        ),
    ),
)

KNOWN = (*WIKIS, *BLOGS, *FORUMS, *FORGES)
