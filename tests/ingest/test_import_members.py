"""Which of an archive's captures were a member's, and so stay out of exports."""

import pytest
from support import warcs
from support.exports import SITE, contents, fill
from support.media import picture
from support.warcs import HTML, request, response, revisit

pytestmark = pytest.mark.usefixtures("lean")

PRIVATE = {"Cache-Control": "max-age=0, Private"}
CDN = "http://cdn.test"


def got(url, body=None, cookie=None, headers=(), status="200 OK", **sent):
    """A request and its response. A `url` without a host is on the site."""
    url = SITE + url if url.startswith("/") else url
    said = ({} if isinstance(body, bytes) else HTML) | dict(headers)
    asking = request(url, **sent, **({"Cookie": cookie} if cookie else {}))
    return asking + response(url, body or f"The page {url}", said, status)


def posted(path, form, cookie, headers=(), status="200 OK"):
    message = f"POST {path} HTTP/1.1\r\nCookie: {cookie}\r\n\r\n{form}".encode()
    return warcs.record("request", SITE + path, message) + response(SITE + path, "", dict(headers), status)


def revisited(path, original, body, cookie=None, has_request=True):
    fields = {"WARC-Payload-Digest": warcs.sha1(body), "WARC-Refers-To-Target-URI": SITE + original}
    asking = request(SITE + path, **({"Cookie": cookie} if cookie else {}))
    return asking * has_request + revisit(SITE + path, **fields)


def withheld(crawls, *records):
    job = fill(crawls, dict(enumerate(records)))
    kept = [row["url"] for row in crawls.collection.report(job.id) if row["outcome"] not in ("skipped", "failed")]
    return {url.removeprefix(SITE) for url in kept if crawls.collection.history(url)[-1]["signed_in"]}


def test_a_password_or_an_offer_to_sign_out_marks_all_that_shares_the_cookie(crawls):
    records = [
        got("/password", "A", Authorization="Basic eDp5"),
        got("/member", "<a href=out>Log out</a>", "a=b; _ga=1"),
        got("/guest", cookie="c=d; _ga=1"),
        got("/scan", picture(), "e=f; a=b"),
        response(f"{SITE}/ours", "D", **{"Pigcrawl-Signed-In": "true"}),
    ]
    assert withheld(crawls, *records) == {"/password", "/member", "/scan", "/ours"}
    # A request with cookies is no proof that the page is public.
    assert withheld(crawls, got("/password", "A", "c=d")) == {"/password"}


@pytest.mark.parametrize(
    ("cookie", "headers", "is_withheld"),
    [
        ("id=7", PRIVATE, True),
        ("id=7", {"cache-control": "no-cache\r\nCache-Control: no-store"}, True),
        ("_ga=1\r\nCookie: id=7", {"Vary": "Accept-Encoding, Cookie"}, True),
        ("id=7", {"Cache-Control": 'no-cache, private="Set-Cookie"'}, False),
        ("_ga=GA1.2; _pk_id.1.ab=2; CookieConsent=yes", PRIVATE, False),
        (None, PRIVATE, False),
    ],
)
def test_a_private_response_to_a_cookie_marks_all_that_shares_the_cookie(crawls, cookie, headers, is_withheld):
    records = got("/note", cookie=cookie), got("/inbox", cookie=cookie, headers=headers), got("/about")
    assert withheld(crawls, *records) == ({"/note", "/inbox"} if is_withheld else set())


GIVING = {"Set-Cookie": "id=7; Path=/"}
ONWARD = {"Location": "/inbox"}


@pytest.mark.parametrize(
    ("before", "is_withheld"),
    [
        ([got("/", headers=GIVING)], False),
        ([got("/robots.txt", headers=GIVING, status="404 Not Found")], False),
        ([got("/", headers={"Set-Cookie": "a=1; Expires=Wed, 21 Oct 2026 07:28:00 GMT, id=7"})], False),
        ([got("/", headers={"Set-Cookie": "a=1"}), got("/login", cookie="a=1", headers=GIVING)], False),
        ([got("/", headers=GIVING), posted("/statistics", "page=1", "id=7")], False),
        ([response(f"{SITE}/", "Its request is not known", HTML | GIVING)], True),
        ([got("/", cookie="id=7", headers=GIVING)], True),
        ([got("/", cookie="remember=8", headers=GIVING)], True),
        ([got("/", headers=GIVING, Authorization="Basic eDp5")], True),
        ([got("/welcome?token=5ecret", headers=GIVING)], True),
        ([got("/magic/5ecret", headers=GIVING | ONWARD, status="302 Found")], True),
        ([posted("/enter", "u=me&p=x", "", GIVING | ONWARD, "303 See Other")], True),
        ([got("/", headers=GIVING), posted("/api", '{"password": "x"}', "id=7")], True),
    ],
)
def test_a_cookie_is_anonymous_if_it_was_given_to_a_visitor_who_never_signed_in(crawls, before, is_withheld):
    assert ("/inbox" in withheld(crawls, *before, got("/inbox", cookie="id=7", headers=PRIVATE))) == is_withheld


def test_what_only_a_private_page_uses_is_withheld_with_it_and_the_summary_says_so(crawls):
    inbox = f"""Biopsy <img src={CDN}/logo.png><img src=/scan><iframe src={CDN}/frame></iframe>
        <a href={CDN}/letter.pdf>Letter</a><a href=/about>About</a>"""
    records = [
        got(f"{CDN}/scan.png", picture("scan")),
        got("/inbox", inbox, "id=7", PRIVATE),
        got("/scan", cookie="id=7", headers={"Location": f"{CDN}/scan.png"}, status="302 Found"),
        got("/home", cookie="id=7", headers={"Location": "/about"}, status="302 Found"),
        got(f"{CDN}/frame", "Biopsy <img src=chart.png>"),
        *(got(f"{CDN}/{name}.png", picture(name)) for name in ("chart", "logo")),
        got(f"{CDN}/letter.pdf", b"%PDF-1.4 Biopsy"),
        got("/about", f"<img src={CDN}/logo.png>"),
    ]
    (crawls.folder / "mail.warc").write_bytes(b"".join(records))
    said = " ".join(crawls.output("import", "mail.warc").split())
    assert "7 URLs were captured while signed in" in said and "--with-signed-in" in said
    assert "7 URLs were captured while signed in" in " ".join(crawls.output("import", "mail.warc").split())
    mirror = crawls.collection.export("mirror", crawls.folder / "public").path
    assert {name for name in contents(mirror) if "/" in name} == {"a.test/about.html", "cdn.test/logo.png"}
    whole = crawls.collection.export("mirror", crawls.folder / "whole", with_signed_in=True)
    assert (whole.pages, whole.files) == (2, 5)


def test_a_revisit_is_as_private_as_its_original_unless_a_visitor_got_the_same_bytes(crawls):
    inbox = f"<p>Biopsy <img src={CDN}/scan.png>".encode()
    records = [
        *(got("/inbox", inbox.decode(), "id=7", PRIVATE), got("/news", "Tides", "guest=1")),
        revisited("/unknown", "/inbox", inbox, has_request=False),
        revisited("/other-session", "/inbox", inbox, "id=8"),
        got(f"{CDN}/scan.png", picture()),
        revisited("/news-again", "/news", b"Tides", has_request=False),
    ]
    assert withheld(crawls, *records) == {"/inbox", "/unknown", "/other-session", f"{CDN}/scan.png"}
    later = [revisited(path, "/inbox", inbox, has_request=False) for path in ("/inbox", "/later")]
    assert withheld(crawls, *later, revisited("/visitor", "/inbox", inbox)) == {"/inbox", "/later"}


def unasked(url, body, headers=()):
    """A response whose request is not in the archive."""
    return response(SITE + url if url.startswith("/") else url, body, HTML | dict(headers))


@pytest.mark.parametrize(
    ("records", "is_withheld"),
    [
        ([unasked("/inbox", "Biopsy <a href=/bye>Log out</a>")], True),
        ([unasked("/inbox", "Biopsy", PRIVATE)], True),
        ([unasked("/inbox", "Biopsy", PRIVATE), unasked("/login", "<a href=/login>Log in</a>")], True),
        ([unasked("/news", "Tides <a href=/login>Log in</a>", PRIVATE)], False),
        ([unasked("/a.css", "p {}", PRIVATE | {"Content-Type": "text/css"})], False),
        ([unasked(f"{CDN}/inbox", "Biopsy", PRIVATE)], False),
        ([warcs.record("warcinfo", "", b"software: pigcrawl/0.1.0\r\n"), unasked("/news", "Tides", PRIVATE)], False),
    ],
)
def test_without_its_requests_a_site_is_judged_by_its_responses(crawls, records, is_withheld):
    assert ("/note" in withheld(crawls, *records, unasked("/note", "Results"))) == is_withheld
