"""What an address says: examples, and properties that hold for any."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pigcrawl.extract import urls
from pigcrawl.extract.html import account
from pigcrawl.extract.urls import identity
from pigcrawl.extract.urls.actions import is_action
from pigcrawl.extract.urls.patterns import patterns

BASE = "http://example.test/a/page"
TOKEN, OTHER = "0123456789abcdef" * 2, "fedcba9876543210" * 2
often = settings(max_examples=400, deadline=None, derandomize=True, database=None)

PIECES = [*"/?&;=#%@:.\\ \tü鳥aB1", "..", "//", "%7e", "%2F", "http://", "https://me:sesame@", "[::1]", "utm_x=1"]
PIECES += [f"sid={TOKEN}", f";jsessionid={TOKEN}"]
written = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text()
addresses = written.map(lambda text: urls.resolve(BASE, text)).filter(bool)
names = st.text("bcdfg", min_size=1, max_size=3)
queries = st.dictionaries(names, st.text("xyz019", max_size=4), min_size=1, max_size=5)


def with_query(pairs):
    return f"{BASE}?{'&'.join(map('='.join, pairs))}"


@often
@given(addresses)
def test_a_resolved_address_is_plain_and_final(url):
    assert url.isascii() and url.startswith(("http://", "https://")) and "#" not in url
    assert "@" not in urls.origin(url)
    assert urls.resolve("https://elsewhere.test/", url) == url


@often
@given(addresses)
def test_cleaning_is_final_and_stays_on_the_site(url):
    cleaned = identity.clean(url).url
    assert identity.clean(cleaned) == (cleaned, None)
    assert urls.origin(cleaned) == urls.origin(url)
    assert patterns(cleaned).site == f"{urls.site(url)}/*"


@often
@given(queries, st.randoms())
def test_order_tracking_and_a_session_id_change_no_identity(query, random):
    pairs = [*query.items(), ("utm_source", "mail"), ("PHPSESSID", TOKEN)]
    random.shuffle(pairs)
    assert identity.key(identity.clean(with_query(pairs)).url) == identity.key(with_query(query.items()))


@often
@given(queries, queries)
def test_different_queries_stay_apart(one, other):
    keys = {identity.key(identity.clean(with_query(query.items())).url) for query in (one, other)}
    assert len(keys) == 1 + (one != other)


@often
@given(st.integers(0), st.integers(0))
def test_numbers_change_no_pattern(one, other):
    assert patterns(f"{BASE}/{one}/x?p={one}") == patterns(f"{BASE}/{other}/x?p={other}")


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ([f"/v?t=1&sid={TOKEN}", f"/?sid={TOKEN}"], ["/v?t=1", "/"]),
        ([f"/v?s={TOKEN}&t=1", f"/v?s={OTHER}&t=2"], ["/v?t=1", "/v?t=2"]),
        ([f"/i.php?PHPSESSID={TOKEN};topic=1.0"], ["/i.php?topic=1.0"]),
        ([f"/v;jsessionid={TOKEN}.node1?t=1", f"/(S({TOKEN[:24]}))/a.aspx"], ["/v?t=1", "/a.aspx"]),
        (["/story?sid=1", "/story?sid=2", "/?s=herons"], None),
        ([f"/story?sid={TOKEN}", f"/story?sid={OTHER}"], None),
        ([f"/story?sid={TOKEN}"], None),
        ([f"/talk?day=1&session_id={TOKEN}", "/", "/about"], None),
    ],
)
def test_a_session_id_is_told_from_the_id_of_a_story(links, expected):
    found = ["http://a.test" + link for link in links]
    cleaned = identity.without_sessions(found, BASE)
    assert [(cleaned[url].url if url in cleaned else url)[13:] for url in found] == (expected or links)


@pytest.mark.parametrize(
    ("test", "yes", "no"),
    [
        (
            is_action,
            "/index.php?action=printpage;topic=1.0"
            " /w/index.php?title=A&action=edit /post/?replytocom=9 /viewtopic.php?t=1&view=print /pub/?C=M;O=A"
            " /product/lamp/?add-to-cart=7 /cart/add?id=7 /checkout/cart/add/product/7/ /cart?add=1&id_product=7",
            "/?action=post&id=7 /posts/2021/report/ /cart/address /blog/add-to-cart"
            " /print/7 /quotes?quote=7 /blog/reply-to-my-critics /gallery/2020/print /?tag=print /?action=editorial",
        ),
        (
            lambda url: account.is_sign_out(url, signed_in=True),
            "/logout /a/b/sign_out /ucp.php?mode=logout /?logout=1 /wiki/Special:UserLogout /logout.html /LogOff.aspx",
            "/blog/logout-tips /blog/how-to-logout /catalogout /signoutfitters",
        ),
        (
            lambda url: account.is_sign_out(url, signed_in=False),
            "/logout /users/sign_out /wp-login.php?action=logout /index.php?route=account/logout",
            "/docs/logout /logout.html /search?q=logout",
        ),
        (account.is_sign_in, "/login?next=/a /users/sign_in /wp-login.php /ucp.php?mode=login", "/login-tips /blogin"),
    ],
)
def test_links_by_their_address(test, yes, no):
    assert [path for path in f"{yes} {no}".split() if test(f"http://a.test{path}")] == yes.split()
