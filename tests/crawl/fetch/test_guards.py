"""No crawled page leads into a private network. The fake resolver has `public.test` pass for a public host."""

import pytest
from support.media import picture
from support.server import Site, anchors, moved

pytestmark = pytest.mark.usefixtures("lean")


@pytest.fixture
def public():
    with Site("127.8.0.1") as public:
        public.origin = f"http://public.test:{public.port}"
        yield public


def test_a_public_site_reaches_nothing_private_by_link_redirect_or_name(public, site, crawls):
    hosts = ["127.0.0.1", "localhost", "inner.test", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
    pictures = "".join(f'<img src="http://{host}:{site.port}/{n}">' for n, host in enumerate(hosts))
    public.update({"/": pictures + anchors("away", site("/link")), "/away": moved(site("/redirect"))})
    public["/robots.txt"] = moved(site("/robots.txt"))
    crawls.run("site", public(), scope="any", delay=0)
    assert site.visits == []
    assert sorted(crawls.outcomes(public).values()) == ["redirected", *["skipped private_address"] * 8, "stored"]


def test_a_proxy_is_not_sent_to_a_private_name(elsewhere, crawls):
    hosts = ("inner.test", "wiki.corp", "intranet", "127.0.0.1", "app.localhost", "photos.example.org")
    elsewhere.otherwise = picture()
    elsewhere["http://public.test/"] = "".join(f'<img src="http://{host}/a">' for host in hosts)
    crawls.environment |= {"http_proxy": elsewhere.origin, "UNKNOWN_HOSTS": " ".join(hosts[1:3] + hosts[4:])}
    crawls.run("images", "http://public.test/", delay=0)
    assert {visit.headers["Host"] for visit in elsewhere.visits} == {"public.test", "photos.example.org"}
    assert list(crawls.outcomes(elsewhere).values()) == ["stored", *["skipped private_address"] * 5, "stored"]


def test_a_name_that_turns_private_is_refused(site, crawls):
    """Nothing answers at its public address, so it is looked up again."""
    crawls.run("site", f"http://fickle.test:{site.port}/")
    assert (site.visits, set(crawls.outcomes(site).values())) == ([], {"skipped private_address"})


def test_the_right_belongs_to_a_seed_and_not_to_the_job(public, site, crawls):
    public["/"] = f'<img src="{site("/secret")}"><img src="{site("/shared")}">'
    site.update({"/": anchors("later"), "/secret": picture(), "/shared": picture(), "/later": "<img src=shared>"})
    crawls.run("images", f"{public()} {site()}", delay=0.3)
    assert site.asked == ["/", "/later", "/shared"]
    assert crawls.outcomes(site)["/secret"] == "skipped private_address"


def test_retry_gives_a_listed_name_no_new_right(site, crawls, tmp_path):
    site["/"] = "Private"
    (tmp_path / "list.txt").write_text(f"http://listed.test:{site.port}/")
    site.routes["/robots.txt"].status = 500
    crawls.run("text", urls_file=tmp_path / "list.txt", allow_private="true")
    site.routes["/robots.txt"].status, site.visits = 404, []
    crawls.command("retry", 1, "--allow-private", "false")
    assert (site.visits, set(crawls.outcomes(site).values())) == ([], {"skipped private_address"})
