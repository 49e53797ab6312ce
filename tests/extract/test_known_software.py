"""What the links of common software are taken for. Each page has only the markup that matters."""

import pytest

from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.references import Hint

SITE, HASH = "http://site.test", "0123456789abcdef0123456789abcdef01234567"


def generator(name):
    return f'<meta name=generator content="{name}">'


GERMAN_WIKI = generator("MediaWiki 1.39") + "<li id=t-specialpages><a href=/wiki/Spezial:Spezialseiten>x</a></li>"
GITWEB = generator("gitweb/2.39.5 git/2.39.5") + "<a class=rss_logo href='/git?p=log;a=rss'>RSS</a>"
GITWEB_PATHS = generator("gitweb/2.39.5 git/2.39.5") + "<a class=rss_logo href=/git/log/rss>RSS</a>"
TRAC = "<link rel=stylesheet href=/t/chrome/common/css/trac.css><link rel=help href=/t/wiki/TracGuide>"
REDMINE = '<body class="project-diff controller-issues action-show avatars-off">'
GITEA = '<link rel=stylesheet href="/assets/css/theme-forgejo-auto.css?v=15">'

#: The markup that shows the software, the page's path, and its links by what they are.
CASES = {
    "MediaWiki in German": (
        GERMAN_WIKI,
        "/wiki/Wehr",
        {
            "machinery": ["/wiki/Spezial:Logbuch", "/w/index.php?title=Wehr&action=info", "/wiki/Wehr?printable=yes"],
            "revision": ["/w/index.php?title=Wehr&oldid=4", "/w/index.php?title=Wehr&action=history"],
            "red_link": ["/w/index.php?title=Rad&action=edit&redlink=1"],
            "index": ["/w/index.php?title=Kategorie:Bau&pagefrom=M"],
            "content": ["/wiki/Diff", "/wiki/Special:FilePath/a.png", "/forum/index.php?action=recent&offset=20"],
        },
    ),
    "MediaWiki's history, in a skin without tools": (
        generator("MediaWiki") + "<link rel=alternate href='/index.php?title=Talk:Weir&feed=atom&action=history'>",
        "/index.php?title=Talk:Weir&action=history",
        {"content": ["/index.php?title=Talk:Weir"]},
    ),
    "DokuWiki": (
        generator("DokuWiki") + "<link rel=stylesheet href=/w/lib/exe/css.php>",
        "/w/start",
        {"machinery": ["/w/start?do=backlink", "/w/feed.php"], "content": ["/w/start?do=slides", "/blog/feed.php"]},
    ),
    "WordPress": (
        generator("WordPress 6.1"),
        "/",
        {
            "machinery": ["/wp-admin/", "/wp-json/wp/v2/posts/1", "/tag/mill/feed/"],
            "content": ["/feed/", "/wp-admin/admin-ajax.php?action=get&file=1", "/wp-json/files/v1/4"],
        },
    ),
    "WooCommerce": (
        generator("WooCommerce 9.9"),
        "/shop/",
        {"machinery": ["/shop/?rating_filter=4"], "content": ["/shop/page/2/", "/product/filter_paper/"]},
    ),
    "Drupal": (
        generator("Drupal 10"),
        "/node/1",
        {
            "machinery": ["/comment/reply/node/1/comment/4", "/user/register", "/taxonomy/term/3/feed"],
            "revision": ["/node/1/revisions", "/node/1/revisions/7/view"],
            "content": ["/user/4", "/user/register-of-mills", "/taxonomy/term/3"],
        },
    ),
    "Joomla": (
        generator("Joomla! - Open Source Content Management"),
        "/",
        {"machinery": ["/component/mailto/?tmpl=component&link=5c"], "content": ["/component/content/article/4"]},
    ),
    "Blogger": (
        generator("blogger"),
        "/",
        {"machinery": ["/2020/01/a.html?showComment=15"], "content": ["/2020/01/a.html?commentPage=2"]},
    ),
    "phpBB": (
        "<body id=phpbb>",
        "/viewtopic.php?t=1",
        {
            "machinery": ["/viewtopic.php?p=7", "/viewtopic.php?t=1&view=next", "/app.php/post/7/report"],
            "content": ["/viewtopic.php?t=1&start=10", "/download/file.php?id=3", "/memberlist.php?mode=viewprofile"],
        },
    ),
    "MyBB": (
        "<script src=/jscripts/general.js?ver=1820></script>",
        "/showthread.php?tid=1",
        {
            "machinery": ["/printthread.php?tid=1", "/showthread.php?mode=threaded&tid=1&pid=2"],
            "content": ["/showthread.php?tid=1&page=2", "/attachment.php?aid=1"],
        },
    ),
    "XenForo": (
        "<html id=XF>",
        "/threads/weir.1/",
        {
            "machinery": ["/threads/weir.1/reply?quote=2", "/threads/weir.1/post-2", "/posts/2/react?reaction_id=1"],
            "content": ["/threads/weir.1/page-2", "/threads/reply.4/", "/blog/posts/2020/print-shops"],
        },
    ),
    "Simple Machines Forum": (
        "<script src=/Themes/default/scripts/script.js?fin20></script>",
        "/index.php?topic=1.0",
        {
            "machinery": ["/index.php?topic=1.0;prev_next=next", "/index.php?board=1.0;sort=subject"],
            "content": ["/index.php?topic=1.15", "/index.php?action=dlattach;topic=1.0;attach=2"],
        },
    ),
    "Invision Community": (
        '<body class="ipsApp ipsApp_front">',
        "/topic/1-weir/",
        {"machinery": ["/topic/1-weir/?do=findComment&comment=2"], "content": ["/topic/1-weir/page/2/"]},
    ),
    "gitweb": (
        GITWEB,
        "/git?p=log;a=summary",
        {
            "machinery": [f"/git?p=log;a=commitdiff;h={HASH}", f"/git?p=log;a=snapshot;h={HASH};sf=tgz"],
            "revision": [f"/git?p=log;a=commit;h={HASH}"],
            "machinery revision": [f"/git?p=log;a=tree;h={HASH};hb={HASH}"],
            "content": [f"/git?p=log;a=blob;f=log;h={HASH};hb=HEAD", "/git?p=log;a=snapshot;h=refs/tags/v1;sf=tgz"],
        },
    ),
    "gitweb with paths": (
        GITWEB_PATHS,
        "/git/log",
        {
            "machinery": ["/git/log/log", "/git/log/blame/HEAD:/log"],
            "machinery revision": [f"/git/log/blob/{HASH}:/log"],
            "content": ["/git/log", "/git/log/blob/HEAD:/log", "/git/log/tree/refs/heads/patch:/history"],
        },
    ),
    "a commit in gitweb": (
        GITWEB_PATHS + "<table class=diff_tree><td>",
        f"/git/log/commit/{HASH}",
        {"revision": [f"/git/log/blob/{HASH}:/log"], "machinery revision": [f"/git/log/tree/{HASH}"]},
    ),
    "Trac": (
        TRAC,
        "/t/wiki/diff",
        {
            "machinery": ["/t/timeline?from=2020", "/t/ticket/1?format=csv", "/t/wiki/diff?action=diff&version=2"],
            "revision": ["/t/wiki/diff?version=1", "/t/wiki/diff?action=history"],
            "machinery revision": [f"/t/browser/log?rev={HASH}"],
            "index": ["/t/report/6?page=2"],
            "content": ["/t/wiki/search", "/t/browser/log/diff", "/t/raw-attachment/wiki/diff/a.csv", "/search"],
        },
    ),
    "a changeset in Trac": (
        TRAC + "<dl id=overview><dd class=files>",
        f"/t/changeset/{HASH}",
        {"revision": [f"/t/browser/log?rev={HASH}"]},
    ),
    "Redmine": (
        REDMINE,
        "/issues/1",
        {
            "machinery": ["/issues/1.pdf", "/projects/diff/issues?sort=id", "/projects/diff/wiki/Log/3/annotate"],
            "revision": ["/projects/diff/wiki/Log/3", f"/projects/diff/repository/1/revisions/{HASH}"],
            "machinery revision": [f"/projects/diff/repository/1/revisions/{HASH}/show/src"],
            "content": [
                "/attachments/download/1/issues.pdf",
                "/projects/diff/issues?set_filter=1&status_id=c",
                "/projects/diff/repository/1/revisions/main/entry/issues/new",
                "/projects/diff/wiki/2020",
            ],
        },
    ),
    "Gitea": (
        GITEA,
        "/mill/blame/src/branch/main/log",
        {
            "machinery": ["/mill/blame/blame/branch/main/log", "/mill/blame/rss/branch/main/log"],
            "revision": [f"/mill/blame/commit/{HASH}"],
            "machinery revision": [f"/mill/blame/src/commit/{HASH}/log"],
            "content": ["/mill/blame/src/tag/v1/blame/branch/a", "/mill/blame/raw/branch/main/log"],
        },
    ),
    "a commit in Gitea": (
        GITEA,
        f"/mill/blame/commit/{HASH}",
        {"revision": [f"/mill/blame/src/commit/{HASH}/log"], "machinery revision": [f"/mill/blame/src/commit/{HASH}"]},
    ),
}


def kinds(markup, path, links):
    page = read_page((markup + "".join(f'<a href="{link}">x</a>' for link in links)).encode(), SITE + path)
    shown = (Hint.MACHINERY, Hint.RED_LINK, Hint.REVISION, Hint.INDEX)
    assert {SITE + link for link in links} <= {url for url, _ in page.references}
    return {
        link: " ".join(hint.name.lower() for hint in shown if page.hints.get(SITE + link, 0) & hint) or "content"
        for link in links
    }


@pytest.mark.parametrize(("markup", "path", "links"), CASES.values(), ids=CASES)
def test_links_are_told_apart_on_the_pages_of_their_software(markup, path, links):
    expected = {link: kind for kind, some in links.items() for link in some}
    assert kinds(markup, path, expected) == expected


def test_the_same_links_are_content_on_another_site():
    links = [link for *_, by_kind in CASES.values() for some in by_kind.values() for link in some]
    assert set(kinds("", "/wiki/forum/git/", links).values()) == {"content"}


@pytest.mark.parametrize(
    ("markup", "link", "kind"),
    [
        (generator("WooCommerce") + "<li class=wc-layered-nav-term>", "/shop/?filter_color=black", "machinery"),
        (generator("cgit v1.2.3") + "<table class=list><th>", "/git/?s=idle", "machinery"),
        (GERMAN_WIKI + "<div class=mw-allpages-nav>", "/w/index.php?title=Spezial:Alle_Seiten&from=M", "index"),
    ],
)
def test_some_links_are_told_apart_by_where_they_stand(markup, link, kind):
    assert kinds(markup, "/", [link]) == {link: kind}


@pytest.mark.parametrize("where", ["<body class=action-history>", "<div id=mw-imagepage-section-filehistory><div><p>"])
def test_the_next_page_of_a_history_in_mediawiki_is_history(where):
    link = "/w/index.php?title=Datei:A.png&offset=2020&limit=10"
    page = read_page(f"{where}<a class=mw-nextlink href='{link}'>x</a>{GERMAN_WIKI}".encode(), SITE + "/wiki/A")
    assert page.hints[SITE + link] == Hint.REVISION | Hint.OWN
