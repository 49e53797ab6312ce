"""A subclass that uses Scrapy's own means: `start_urls`, `start`, `parse` and requests with callbacks."""

import itertools
import threading

import pytest
from support.crawls import PATIENCE, wait_for
from support.media import picture
from support.projects import Project
from support.server import Answer, anchors, moved

TOKEN = "s3ss10n7f3a9c1e5b"
STOCK = """
    async def parse(self, response):
        async for item in super().parse(response):
            yield item
        for link in response.css("[data-url]::attr(data-url)").getall():
            yield response.follow(link, self.stock, errback=self.lost, meta=response.meta, cb_kwargs={"link": link})

    def stock(self, response, link):
        yield {"link": link, "left": response.json()["left"], "ours": [key for key in response.meta if "pig" in key]}

    def lost(self, failure):
        yield {"link": failure.request.cb_kwargs["link"], "error": failure.type.__name__}
"""


def data(*links):
    return "".join(f'<p data-url="{link}">Stock</p>' for link in links)


def left(count):
    return Answer(f'{{"left": {count}}}', "application/json")


def own_items(project):
    return {item.pop("link"): item for item in project.items if "link" in item}


@pytest.mark.parametrize(
    "spider", ["start_urls = [{!r}]", "def __init__(self, **k): super().__init__(**k); self.start_urls = [{!r}]"]
)
def test_start_urls_are_the_seeds_unless_an_argument_gives_some(site, crawls, spider):
    site.add_pages("/a/", "/b/")
    project = Project(crawls, spider=spider.format(site("/a/")))
    project.crawl()
    project.crawl(site("/b/"))
    assert [job.seeds for job in crawls.collection.jobs()] == [[site("/a/")], [site("/b/")]]


def test_a_subclass_with_no_seed_is_told_about_start_urls(crawls):
    assert "or give the spider start_urls" in crawls.finish(Project(crawls).start(), 1)


def test_own_requests_reach_their_callbacks_and_have_rows(site, elsewhere, crawls):
    links = ["/a.json", "/a.json", "/moved", "/gone", "/flaky", "/private/b", "/no/c", "/large", elsewhere("/d")]
    tries = iter([Answer(status=500), left(3)])
    site.update({"/": data(*links), "/a.json": left(7), "/moved": moved("/e.json"), "/e.json": left(1)})
    site.update({"/flaky": lambda _: next(tries), "/large": left("1" * 3000)})
    site["/robots.txt"] = Answer("User-agent: *\nDisallow: /private/", "text/plain")
    (project := Project(crawls, spider=STOCK)).crawl(site(), other_sites=False, exclude="/no/", max_size=2000)
    results = {link: item.get("left") or item["error"] for link, item in own_items(project).items()}
    refused = dict.fromkeys(["/private/b", "/no/c", "/large", elsewhere("/d")], "Refusal")
    assert results == {"/a.json": 7, "/moved": 1, "/gone": "HttpError", "/flaky": 3, **refused}
    assert crawls.outcomes(site) == {
        **{"/": "stored", "/a.json": "listed", "/moved": "redirected", "/e.json": "listed", "/flaky": "listed"},
        **{"/gone": "failed http_404", "/private/b": "skipped robots", "/no/c": "skipped excluded"},
        **{"/large": "skipped too_large", elsewhere("/d"): "skipped other_site"},
    }
    assert site.asked.count("/a.json") == 1 and "/private/b" not in site.asked and not elsewhere.visits
    assert own_items(project)["/a.json"]["ours"] == [] and crawls.status == "finished"
    assert crawls.collection.export("mirror", crawls.folder / "mirror").pages == 1


def test_own_requests_cannot_reach_a_private_address_from_a_listed_name(site, crawls):
    (listed := crawls.folder / "list.txt").write_text(f"http://intranet.test:{site.port}/")
    spider = f"async def start(self): yield scrapy.Request({site('/secret')!r}, lambda response: {{}})"
    Project(crawls, spider=spider).crawl(urls_file=listed)
    assert crawls.outcomes(site)["/secret"] == "skipped private_address" and not site.visits


def test_own_requests_wait_for_the_hosts_delay(site, crawls):
    site.update({"/": data("/1", "/2", "/3") + anchors("page"), "/page": "<p>Borage"})
    site.otherwise = left(1)
    Project(crawls, spider=STOCK).crawl(site(), delay=0.4)
    times = [visit.time for visit in site.visits if visit.path in site.asked]
    assert len(times) == 5 and min(later - earlier for earlier, later in itertools.pairwise(times)) > 0.2


def test_a_url_that_the_spider_asked_for_is_still_crawled(site, crawls):
    site.update({"/": anchors("form"), "/form": "<p>Tansy"})
    spider = f"async def start(self): yield scrapy.Request({site('/form')!r}, lambda response: None)"
    Project(crawls, spider=spider).crawl(site())
    assert crawls.outcomes(site)["/form"] == "stored" and crawls.found(site, "tansy") == ["/form"]


@pytest.fixture
def members(site):
    def for_members(page):
        return lambda visit: page if TOKEN in visit.headers.get("Cookie", "") else Answer("No", status=403)

    form = "<form method=post><input type=hidden name=csrf value=1><input name=user></form>"
    site.update({"/login": form, "POST /login": moved("/welcome", **{"Set-Cookie": f"session={TOKEN}"})})
    site["/welcome"] = for_members("<p>Hello")
    site["/"] = for_members(f"<p>Minutes {TOKEN}</p>{anchors('logout')}")
    return f"""
        async def start(self):
            yield scrapy.Request({site("/login")!r}, self.form)
            async for item in super().start():
                yield item

        async def form(self, response):
            await __import__("asyncio").sleep(0.2)
            body = "user=ann&csrf=" + response.css("[name=csrf]::attr(value)").get()
            return scrapy.Request(response.url, self.inside, "POST", body=body)

        def inside(self, response):
            yield {{"greeting": response.text}}
    """


def test_a_sign_in_goes_first_and_its_pages_are_not_exported_as_public(site, crawls, members):
    log = (project := Project(crawls, spider=members)).crawl(site())
    assert site.asked == ["/login", "POST /login", "/welcome", "/"] and project.items[0] == {"greeting": "<p>Hello"}
    assert crawls.found(site, "minutes") == ["/"] and TOKEN.encode() not in crawls.stored_bytes()
    assert "may have signed in" in log
    assert b"--with-signed-in" in crawls.command("export", "warc", "-o", "site.warc.gz").stderr


def test_a_sign_in_that_fails_is_in_the_summary(site, crawls, members):
    site["POST /login"] = Answer(status=401)
    assert f"Could not read {site('/login')}: the server answered 401." in Project(crawls, spider=members).crawl(site())
    assert crawls.status == "failed"


def test_a_requests_cookies_are_sent_with_the_crawl(site, crawls):
    site.add_pages("/")
    spider = (
        f"async def start(self): yield scrapy.Request({site()!r}, cookies={{'age': 18}}, headers={{'X-Mine': 'a'}})"
    )
    log = Project(crawls, spider=spider).crawl(site())
    [visit] = [visit for visit in site.visits if visit.path == "/"]
    assert (visit.headers["Cookie"], visit.headers["X-Mine"]) == ("age=18", "a") and "signed in" not in log


def test_a_request_with_no_callback_is_a_page_of_the_crawl(site, crawls):
    site.update({"/a/": "<p>Yarrow</p><img src=i.png>", "/a/i.png": picture(), "/b/": f"<p>Woad{anchors('more')}"})
    spider = """
        async def parse(self, response, via=None):
            async for item in super().parse(response):
                yield {**item, "url": item["url"].rstrip("/"), "via": via, "p": response.css("p::text").get()}
            yield response.follow("/b/", cb_kwargs={"via": response.url})
    """
    (project := Project(crawls, spider=spider)).crawl(site("/a/"))
    pages = [(item["url"], item["via"], item["p"]) for item in project.items if item["type"] == "page"]
    assert pages == [(site("/a"), None, "Yarrow"), (site("/b"), site("/a/"), "Woad")]
    assert crawls.found(site, "woad") == ["/b/"] and crawls.outcomes(site)["/b/more"] == "skipped out_of_scope"


def test_an_own_item_with_a_body_is_stored(site, crawls):
    site.update({"/": data("/notes.txt"), "/notes.txt": Answer("Comfrey", "text/plain")})
    spider = STOCK + '\n    def stock(self, response, link): yield {"url": response.url, "body": response.text}'
    Project(crawls, spider=spider).crawl(site())
    assert crawls.found(site, "comfrey") == ["/notes.txt"] and crawls.outcomes(site)["/notes.txt"] == "stored"
    assert crawls.collection.export("mirror", crawls.folder / "mirror").files == 1


def test_a_parse_that_leaves_out_the_base_spider_says_so_and_follows_links(site, crawls):
    site.update({"/": f"<title>Rue</title>{anchors('next')}", "/next": "<title>Sage</title>"})
    project = Project(crawls, spider='def parse(self, response): return {"title": response.css("title::text").get()}')
    assert "does not call super().parse()" in project.crawl(site())
    assert project.items == [{"title": "Rue"}, {"title": "Sage"}] and set(crawls.outcomes(site).values()) == {
        "skipped dropped"
    }


def test_a_parse_that_raises_costs_no_page(site, crawls):
    site.add_pages("/")
    log = (
        Project(crawls, spider="def parse(self, response): raise KeyError('price')")
        .start(site())
        .communicate(PATIENCE)[0]
    )
    assert "The spider's parse() failed, first on" in log and crawls.outcomes(site) == {"/": "stored"}


def test_a_start_or_a_callback_that_raises_is_in_the_summary(site, crawls):
    site.add_pages("/", "/login")
    spider = f"""
        async def start(self):
            yield scrapy.Request({site("/login")!r}, self.form)
            raise ValueError("no password")

        def form(self, response):
            raise KeyError("csrf")
    """
    Project(crawls, spider=spider).start(site()).wait()
    notes = "\n".join(crawls.collection.jobs()[0].notes)
    assert "start() failed (no password)" in notes and f"form() failed, first on {site('/login')}" in notes


def test_a_host_that_asks_for_a_long_wait_gets_no_more_own_requests(site, crawls):
    site.update({"/": data(*range(6))})
    site.otherwise = Answer(status=429, headers={"Retry-After": 7200})
    (project := Project(crawls, spider=STOCK)).crawl(site(), connections=1)
    assert site.asked == ["/", "/0"] and crawls.status == "stopped"
    site.otherwise = left(1)
    project.crawl(site())
    assert len(own_items(project)) == 6 and crawls.status == "finished"


def test_an_own_request_that_a_middleware_replaces_does_not_hang_the_crawl(site, crawls):
    site.update({"/": data("/a", "/b"), "/b": left(1), "/new": "<p>Feverfew"})
    parts = """
        import scrapy

        class Swap:
            def process_request(self, request):
                return scrapy.Request(request.url[:-1] + "new") if request.url.endswith("/a") else None
    """
    Project(crawls, 'DOWNLOADER_MIDDLEWARES = {"host.parts.Swap": 50}', STOCK, parts).crawl(site(), connections=1)
    assert crawls.outcomes(site) == {"/": "stored", "/a": "skipped dropped", "/b": "listed", "/new": "stored"}


def test_a_cookies_value_in_an_own_request_or_item_is_not_stored(site, crawls):
    (cookies := crawls.folder / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tauth\t{TOKEN}")
    site["/"], site.otherwise = data(f"/notes?k={TOKEN}"), Answer(f"Hyssop {TOKEN}", "text/plain")
    spider = STOCK + '\n    def stock(self, response, link): yield {"url": response.url, "body": response.text}'
    Project(crawls, spider=spider).crawl(site(), cookies=cookies)
    assert f"/notes?k={TOKEN}" in site.asked and crawls.found(site, "hyssop")
    assert TOKEN.encode() not in crawls.stored_bytes()


@pytest.mark.parametrize(
    ("headers", "pages"),
    [
        ({"Authorization": "Bearer a"}, 0),
        ({"X-Api-Key": "a"}, 0),
        ({"Cookie": f"id={TOKEN}"}, 0),
        ({"Cookie": "ok=yes"}, 2),
    ],
)
def test_a_credential_in_a_header_keeps_pages_out_of_exports(site, crawls, headers, pages):
    site.update({"/": anchors("a"), "/a": "<p>Agrimony"})
    Project(crawls, f"DEFAULT_REQUEST_HEADERS = {headers}").crawl(site())
    assert crawls.collection.export("pages", crawls.folder / "pages.csv").rows == pages


def test_a_field_named_body_is_not_stored_as_a_page_of_its_own(site, crawls):
    site.update({"/": anchors("a"), "/a": "<p>Angelica"})
    project = Project(crawls, spider='def fields(self, response): return {"body": "Mine"}')
    project.crawl(site(), max_pages=1)
    project.crawl(site())
    assert crawls.outcomes(site) == {"/": "stored", "/a": "stored"}


def test_a_spider_with_only_start_takes_its_scope_from_that_and_resumes(site, crawls):
    site.update({"/a/": anchors("1", "/b/"), "/a/1": "<p>Betony"})
    project = Project(crawls, spider=f"async def start(self): yield scrapy.Request({site('/a/')!r})")
    project.crawl(max_pages=1)
    project.crawl()
    assert crawls.outcomes(site) == {"/a/": "stored", "/a/1": "stored", "/b/": "skipped out_of_scope"}
    assert [job.seeds for job in crawls.collection.jobs()] == [[site("/a/")]] and site.asked == ["/a/", "/a/1"]


def test_a_start_that_yields_nothing_gives_a_job_that_can_be_listed(crawls):
    Project(crawls, spider="async def start(self): return; yield").crawl()
    assert "failed" in crawls.output("jobs") and "failed" in crawls.output("report")


def test_the_depth_limit_ends_a_chain_of_own_requests(site, crawls):
    site.otherwise = left(1)
    spider = f"""
        async def start(self):
            yield scrapy.Request({site("/0")!r}, self.page)

        def page(self, response):
            yield response.follow(f"/{{response.meta['depth'] + 1}}", self.page)
    """
    Project(crawls, "DEPTH_LIMIT = 2", spider).crawl()
    assert site.asked == ["/0", "/1", "/2"] and crawls.status == "finished"


def test_a_later_callback_may_yield_the_pages_item(site, crawls):
    site.update({"/": anchors("a"), "/a": "<p>Costmary"})
    site.otherwise = left(4)
    spider = """
        async def parse(self, response):
            async for item in super().parse(response):
                yield scrapy.Request(response.url + "?stock", self.stock, cb_kwargs={"item": item})

        def stock(self, response, item):
            yield item | response.json()
    """
    (project := Project(crawls, spider=spider)).crawl(site())
    assert [item["left"] for item in project.items] == [4, 4] and crawls.found(site, "costmary") == ["/a"]


def test_a_parse_that_filters_is_not_said_to_leave_out_the_base_spider(site, crawls):
    site.update({"/": anchors("a"), "/a": "<p>Dittany"})
    spider = """
        async def parse(self, response):
            if response.meta["depth"]:
                async for item in super().parse(response):
                    yield item
    """
    assert "does not call" not in Project(crawls, spider=spider).crawl(site())
    assert crawls.outcomes(site) == {"/": "skipped dropped", "/a": "stored"}


def test_allowed_domains_narrow_links_and_own_requests(site, crawls):
    other = f"http://localhost:{site.port}"
    site["/"] = anchors(f"{other}/page") + data(f"{other}/data")
    Project(crawls, spider=STOCK + '\n    allowed_domains = ["127.0.0.1"]').crawl(site(), scope="any")
    assert site.asked == ["/"] and crawls.outcomes(site)[f"{other}/page"] == "skipped not_included"


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_a_resumed_job_makes_the_own_requests_again(site, crawls, how):
    gate = threading.Event()
    site.update({"/": data("/quick", "/slow") + anchors("plain"), "/plain": "<p>Vervain", "/quick": left(1)})
    site["/slow"] = lambda _: gate.wait() and left(2)
    crawl = (project := Project(crawls, spider=STOCK)).start(site())
    wait_for(lambda: "/slow" in site.asked and crawls.collection.jobs()[0].counts.get("page") == 2)
    crawls.kill(crawl) if how == "kill" else crawls.collection.stop(1)
    crawl.wait()
    gate.set()
    assert crawls.status == "stopped"
    project.crawl(site())
    assert {link: item["left"] for link, item in own_items(project).items()} == {"/quick": 1, "/slow": 2}
    assert len(project.items) == 4 and site.asked.count("/plain") == 1
    assert [job.status for job in crawls.collection.jobs()] == ["finished"]
