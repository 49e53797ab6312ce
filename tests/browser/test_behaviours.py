"""What a visit does on a page, and what it never does, with a real Chromium."""

import io

import pytest
from PIL import Image
from support.media import picture
from support.pages import PROSE, data, page, seen_in_mirror
from support.server import Answer, word

pytestmark = pytest.mark.usefixtures("chromium", "lean")


def crawl(site, crawls, pages, spider="text", **arguments):
    """Crawl the pages as seeds, and return the items by path."""
    site.update(pages)
    items = crawls.items(spider, " ".join(map(site, pages)), **arguments)
    return {url.removeprefix(site.origin): item for url, item in items.items()}


def lines(item):
    return item["text"].splitlines()[1:]


def shortfalls(site, crawls):
    rows = crawls.collection.report()
    return {row["url"].removeprefix(site.origin): row["shortfalls"] for row in rows if row["shortfalls"]}


def test_scrolling_gathers_a_feed_and_the_rows_that_a_pane_drops(site, crawls):
    site.add_pages(*(f"/boat/{n}" for n in range(60)))
    site.update({f"/feed/{n}": data(word(n) if n < 4 else "") for n in range(5)})
    pane = page(
        "<div id=pane style='height: 300px; overflow: auto'><div id=rows style='height: 3000px; position: relative'>"
        "</div></div>",
        """rows.innerHTML = "<a style='position: absolute'></a>".repeat(8);
        (pane.onscroll = () => [...rows.children].forEach((row, at) => {
            const n = Math.min(52, Math.floor(pane.scrollTop / 50)) + at;
            Object.assign(row, {href: `/boat/${n}`, textContent: `Boat ${n}`}).style.top = `${50 * n}px`;
        }))();""",
    )
    feed = page(
        "<div id=posts></div><hr id=end>",
        """let n = 0;
        new IntersectionObserver(async ([seen]) => {
            const post = seen.isIntersecting && await (await fetch(`/feed/${n++}`)).json();
            if (post) posts.innerHTML += `<p style="height: 1500px">${post}`;
        }).observe(end);""",
    )
    items = crawl(site, crawls, {"/pane": pane, "/feed": feed})
    assert lines(items["/feed"]) == [word(n) for n in range(4)]
    assert items["/pane"]["text"].split()[-120:][1::2] == [str(n) for n in range(60)]
    assert {f"/boat/{n}" for n in range(60)} <= items.keys()


@pytest.mark.parametrize(
    "controls",
    [
        ["<button>Load more</button>", "<a href=#>Mehr anzeigen</a>", "<div>Voir plus d’articles</div>"],
        ["<span>もっと見る</span>", "<input type=button value='Показать ещё'>", "<button>Cargar más (12) ↓</button>"],
    ],
)
def test_load_more_is_pressed_until_the_list_ends(site, crawls, controls):
    source = """let n = 0;
        const control = list.nextSibling;
        control.addEventListener("click", async () => {
            list.innerHTML += `<li>${await (await fetch(`/more/${n}`)).json()}`;
            if (++n == 3) control.remove();
        });"""
    site.update({f"/more/{n}": data(word(n)) for n in range(3)})
    items = crawl(site, crawls, {f"/{n}": page(f"<ul id=list></ul>{each}", source) for n, each in enumerate(controls)})
    assert [lines(items[f"/{n}"]) for n in range(3)] == [[word(n) for n in range(3)]] * 3
    assert shortfalls(site, crawls) == {}


def test_next_keeps_every_page_of_a_table_in_order(site, crawls):
    source = """let n = 0;
        const row = number => `<tr><td>Row<td>${number}`;
        const show = () => { table.innerHTML = row(2 * n) + row(2 * n + 1); on.disabled = n == 3 };
        on.onclick = () => (n++, show());
        show();"""
    items = crawl(site, crawls, {"/": page("<table id=table></table><button id=on>Next ›</button>", source)})
    assert [line for line in lines(items["/"]) if "Row" in line] == [f"Row {n}" for n in range(8)]


def test_a_pagers_numbers_a_dialog_and_a_list_that_polls_are_gathered(site, crawls):
    numbers = "".join(f"<li><a href=#>{n}</a>" for n in (1, 2, 3))
    pages = {
        "/pager": page(
            f"<p id=out>Part 1</p><ul class=pagination>{numbers}</ul>",
            "for (const a of document.links) a.onclick = () => out.innerText = `Part ${a.text}`",
        ),
        "/dialog": page(
            "<button id=b aria-haspopup=dialog>Opening hours</button>",
            """b.onclick = () => {
                const box = Object.assign(document.createElement("dialog"), {innerHTML: "<p>Dawn to dusk"});
                document.body.appendChild(box).showModal();
                box.onclose = () => box.remove();
            }""",
        ),
        "/polls": page(
            "<div style='height: 2000px'></div>",
            """let isDone;
            setInterval(() => isDone ||= scrollY > 900 && !document.body.append("Bottom"), 250);
            Map.groupBy = null""",
        ),
    }
    items = crawl(site, crawls, pages)
    assert [line for line in lines(items["/pager"]) if "Part" in line] == ["Part 1", "Part 2", "Part 3"]
    assert (lines(items["/dialog"]), lines(items["/polls"])) == (["Opening hours", "Dawn to dusk"], ["Bottom"])


def test_what_only_speaks_of_cookies_is_no_banner(site, crawls):
    recipe = "<section class=cookie-recipe><p>We use cookies from yesterday for the crumb.<button>OK</button></section>"
    sidebar = "<div style='position: fixed; right: 0'><a href=#a>Cookies and sessions</a><button>Close</button></div>"
    source = "document.querySelectorAll('button').forEach(each => each.onclick = () => fetch('/pressed'))"
    items = crawl(site, crawls, {"/": page(recipe + sidebar, source)}, render="always")
    assert ("crumb" in items["/"]["text"], "sessions" in items["/"]["text"], site.asked) == (True, True, ["/"])


def test_the_copy_shows_each_tab_and_accordion_under_its_own_label(site, crawls):
    tabs = "".join(
        f"<button role=tab aria-selected={str(not n).lower()}>{name}</button>" for n, name in enumerate("ABC")
    )
    select = """const tabs = [...document.querySelectorAll("[role=tab]")];
        for (const tab of tabs) tab.onmousedown = () => {
            tabs.forEach(each => each.ariaSelected = each == tab);
            show(tab.textContent);
        };"""
    site.update({f"/tab/{name}": data(f"About {name}") for name in "ABC"})
    fetched = page(
        f"<div role=tablist>{tabs}</div><div role=tabpanel id=panel>About A</div><p>End",
        f"const show = async name => panel.textContent = await (await fetch(`/tab/${{name}}`)).json(); {select}",
    )
    hidden = page(
        f"<div role=tablist>{tabs}</div><p id=A>About A<p id=B hidden>About B<p id=C hidden>About C<p>End",
        f"const show = name => [A, B, C].forEach(each => each.hidden = each.id != name); {select}",
    )
    folded = page(
        "".join(f"<button aria-expanded=false>{label}</button><p></p>" for label in ("How do I delete it?", "Tides")),
        """const heads = [...document.querySelectorAll("button")];
        for (const head of heads) head.onclick = () => heads.forEach(each => {
            each.ariaExpanded = each == head;
            each.nextSibling.textContent = each == head ? `Answer ${each.textContent.length}` : "";
        });""",
    )
    crawl(site, crawls, {"/fetched": fetched, "/hidden": hidden, "/folded": folded}, "site", screenshots="false")
    whole = ["A", "B", "C", "About A", "B", "About B", "C", "About C", "End"]
    assert [seen_in_mirror(crawls, site(path))[1:] for path in ("/fetched", "/hidden")] == [whole, whole]
    assert seen_in_mirror(crawls, site("/folded"))[1:] == ["How do I delete it?", "Answer 19", "Tides", "Answer 5"]


def test_a_carousel_and_a_lightbox_give_all_their_pictures(site, crawls):
    names = [f"/{kind}{n}.png" for kind in ("slide", "small", "full") for n in range(3)]
    site.update({name: picture(n) for n, name in enumerate(names)})
    carousel = page(
        "<figure><img id=slide><figcaption id=caption></figcaption></figure><i></i><div class=swiper-next>&nbsp;</div>",
        """let n = 0;
        const turn = () => { slide.src = `/slide${n % 3}.png`; caption.textContent = `Heron ${"abc"[n++ % 3]}` };
        document.querySelector(".swiper-next").addEventListener("click", turn);
        turn();""",
    )
    lightbox = page(
        "".join(f"<img src=/small{n}.png width=99 height=99 alt={word(n)} style='cursor: zoom-in'>" for n in range(3)),
        """addEventListener("click", ({target}) => document.body.insertAdjacentHTML("beforeend",
            `<div id=box style="position: fixed; inset: 0; background: black; display: grid; place-content: center">
            <img width=400 src="${target.src.replace("small", "full")}"><p>Seen by ${target.alt}s</div>`));
        onkeydown = ({key}) => key == "Escape" && box.remove();""",
    )
    items = crawl(site, crawls, {"/carousel": carousel, "/lightbox": lightbox}, "images")
    assert {path for path, item in items.items() if item["type"] == "image"} == set(names)
    assert sorted(lines(items["/carousel"])) == ["Heron a", "Heron b", "Heron c"]
    assert lines(items["/lightbox"]) == [f"Seen by {word(n)}s" for n in range(3)]
    assert "/full1.png" in crawls.found(site, word(1), type="image")


def test_a_cookie_banner_is_refused_and_is_in_no_text_or_screenshot(site, crawls):
    def banner(buttons):
        style = "position: fixed; inset: 0; background: red"
        return (
            f"<div id=ask style='{style}'>We use cookies to improve our site, and to show you offers. {buttons}</div>"
        )

    def answers(*labels):
        return "".join(
            f"<button onclick=\"fetch('/said/' + this.textContent[0]); ask.remove()\">{x}</button>" for x in labels
        )

    pages = {
        "/sent": page("", "") + banner(answers("Accept all", "Reject all")),
        "/late": page(
            "", f"setTimeout(() => document.body.innerHTML += `{banner(answers('Zustimmen', 'Nur notwendige'))}`, 800)"
        ),
        "/choice": page("", "") + banner(answers("Yes, accept", "Settings")),
        "/reloads": page("", "if (document.cookie) onload = () => ask.remove()")
        + banner("<button onclick=\"document.cookie = 'no=1'; location.reload()\">Decline</button>"),
    }
    items = crawl(site, crawls, pages, "site")
    assert [items[path]["text"] for path in pages] == [PROSE[3:-4]] * 4
    assert sorted(path for path in site.asked if "said" in path) == ["/said/N", "/said/R"]
    shots = (Image.open(io.BytesIO(crawls.collection.path(site(path), "screenshot").read_bytes())) for path in pages)
    assert {shot.convert("RGB").getpixel((600, 600)) for shot in shots} == {(255, 255, 255)}


def test_players_are_started_and_their_streams_are_kept(site, crawls):
    site["/v.m3u8"] = Answer("#EXTM3U\n#EXT-X-VERSION:3\n#EXTINF:4,\n1.ts\n#EXT-X-ENDLIST\n", "application/x-mpegurl")
    site.update(
        {
            "/1.ts": Answer((b"G" + bytes(187)) * 4, "video/mp2t"),
            "/a.mp3": Answer(b"\xff\xfb" + bytes(99), "audio/mpeg"),
        }
    )
    players = page(
        "<video id=film></video><button aria-label='Play episode' id=go></button>",
        """const name = ["v", "m3u8"].join(".");
        film.onplay = () => fetch(name);
        go.onclick = () => new Audio(["a", "mp3"].join(".")).play();""",
    )
    items = crawl(site, crawls, {"/": players}, "media")
    assert [items[path]["type"] for path in ("/v.m3u8", "/1.ts", "/a.mp3")] == ["video", "asset", "audio"]


def test_buttons_that_are_links_and_menus_are_followed_and_leave_the_page_as_it_was(site, crawls):
    site.add_pages("/second", "/from-menu")
    source = """const draw = () => view.innerHTML = location.pathname == "/" ? "First of all. ".repeat(20) : "Other";
        (onpopstate = draw)();
        on.onclick = () => { history.pushState(0, "", "/sec" + "ond"); draw() };
        const link = (href, text) => Object.assign(document.createElement("a"), {href: "/" + href, text});
        menu.onclick = () => menu.after(link("from-menu", "More"), link("bye", "Sign out"));"""
    body = "<nav><button id=menu aria-expanded=false>Menu</button></nav><p id=view></p><button id=on>Next</button>"
    items = crawl(site, crawls, {"/": page(body, source)})
    assert (sorted(items), lines(items["/"])) == (
        ["/", "/from-menu", "/second"],
        ["Menu", ("First of all. " * 20)[:-1], "Next"],
    )


@pytest.mark.parametrize("render", ["auto", "always"])
def test_nothing_acts_for_the_user_and_no_beacon_is_sent(site, crawls, render):
    site["/thumb.png"], site["POST /search"] = picture(), data("Found")
    controls = (
        "<button aria-expanded=false>Subscribe</button><button role=tab>Sign out</button><button>Buy more</button>"
        "<button class=btn-upvote>More</button><img src=/thumb.png width=99 height=99 alt='Add to cart'>"
        "<button class=next>Löschen</button><form method=post action=/form><button>Load more</button></form>"
        "<a href=/item/3 data-method=delete>Forget</a><form><input name=answer><button type=button>Next</button></form>"
    )
    source = """document.querySelectorAll("button, img").forEach(each => each.onclick = () => fetch("/pressed"));
        const post = (url, body, more) => fetch(url, {method: "POST", body, ...more}), read = answer => answer.text();
        navigator.sendBeacon("/b1", "x"); post("/b2", "x"); post("/b3", "x", {keepalive: true}).then(read);
        post("/g/collect", "x").then(read); new Image().src = "/pixel.gif?page=1";
        const request = new XMLHttpRequest(); request.open("POST", "/b4"); request.send("x");
        post("/cart/add", "id=1").then(read); post("/graphql", '{"query": "mutation { x }"}').then(read);
        post("/ajax.php", "action=post_like").then(read); fetch("/item", {method: "DELETE"}).then(read);
        (async () => {
            document.body.append(await (await post("/search", "q=1")).json());
            document.forms[0].submit();
        })();"""
    items = crawl(site, crawls, {"/": page(controls, source)}, "site", render=render)
    assert (sorted(site.asked), lines(items["/"])[-1]) == (["/", "/thumb.png", "POST /search"], "Found")


def test_a_post_for_a_list_is_sent_through_redirects_and_one_that_may_act_is_counted(site, elsewhere, crawls):
    def asking(path, body="null"):
        return f"fetch('{path}', {{method: 'POST', body: {body}}}).then(r => r.json()).then(x => out.innerText = x)"

    site["POST /orders"] = lambda _: data(word(len(site.visits_to("POST /orders")) % 2))
    site.update({"POST /found": data("Found"), "/seen": data("Seen")})
    for path, status, target in ("/a", 307, "/found"), ("/b", 303, "/seen"), ("/c", 307, elsewhere("/found")):
        site[f"POST {path}"] = Answer(status=status, headers={"Location": target})
    out, pager = "<p id=out></p>", "<p id=out></p><button id=on>Next</button>"
    pages = {f"/{name}.html": page(out, asking(f"/{name}")) for name in "abc"} | {
        "/list": page(pager, f"(on.onclick = () => {asking('/orders', 'Math.random()')})()"),
        "/quiz": page(pager, f"on.onclick = () => {asking('/quiz')}"),
    }
    items = crawl(site, crawls, pages)
    assert (lines(items["/a.html"]), lines(items["/b.html"])) == (["Found"], ["Seen"])
    assert {word(0), word(1)} <= set(lines(items["/list"]))
    assert shortfalls(site, crawls) == {"/c.html": ["data_failed"], "/quiz": ["post_refused"]}
    assert (site.visits_to("POST /quiz"), elsewhere.visits_to("POST /found")) == ([], [])


def test_a_pages_own_security_policy_hides_neither_a_press_nor_a_redirect(site, crawls):
    policy = """<meta http-equiv=Content-Security-Policy content="connect-src 'self'"><title>"""
    sources = {
        "/quiz": "on.onclick = () => fetch('/quiz', {method: 'POST'}).then(r => r.text())",
        "/old": "location = ['/ne', 'w'].join('')",
    }
    site["/new"] = "Moved here"
    pages = {
        path: page("<button id=on>Next</button>", each).replace("<title>", policy) for path, each in sources.items()
    }
    items = crawl(site, crawls, pages)
    assert (site.visits_to("POST /quiz"), shortfalls(site, crawls)) == ([], {"/quiz": ["post_refused"]})
    assert "/new" in items


def test_signed_in_a_post_is_sent_only_under_always(site, crawls, tmp_path):
    (cookies := tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\t1")
    site["POST /query"] = data("Posted")
    pages = {"/": page("", "fetch('/query', {method: 'POST'}).then(r => r.json()).then(x => document.body.append(x))")}
    assert lines(crawl(site, crawls, pages, cookies=cookies)["/"]) == []
    assert (site.visits_to("POST /query"), shortfalls(site, crawls)) == ([], {"/": ["post_not_sent"]})
    assert lines(crawl(site, crawls, pages, cookies=cookies, render="always")["/"]) == ["Posted"]


def test_a_post_has_the_sites_token_against_csrf_and_one_that_fails_is_reported(site, crawls):
    source = """fetch(location, {method: "POST", headers: {"X-Token": document.cookie}})
        .then(answer => answer.json()).then(words => document.body.append(words))"""
    site["POST /good"] = lambda visit: data(visit.headers["X-Token"])
    site["POST /bad"] = Answer(status=403)
    pages = {
        "/good": Answer(page("", source), headers={"Set-Cookie": "csrftoken=abc"}),
        "/bad": Answer(page("", source), headers={"Set-Cookie": "session=secret"}),
    }
    items = crawl(site, crawls, pages)
    assert (lines(items["/good"]), shortfalls(site, crawls)) == (["csrftoken=abc"], {"/bad": ["data_failed"]})


def test_a_users_behaviours_run_and_one_that_meets_its_limit_or_fails_is_reported(site, crawls, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from pigcrawl.browser.behaviours.base import Behaviour, Pressing\n"
        "class Dig(Pressing):\n name, selector, repeats, most_steps = 'dig', '#spade', True, 3\n"
        "class Broken(Behaviour):\n name = 'broken'\n async def step(self, tab): await tab.run('() => nothing')\n"
    )
    crawls.environment["PYTHONPATH"] += f":{tmp_path}"
    crawls.forks = False
    mine = {"mine.Dig": 450, "mine.Broken": 460, "pigcrawl.browser.behaviours.more.More": None}
    source = """let n = 0;
        for (const each of [spade, other]) each.onclick = () => hole.innerHTML += `<p>${each.id} ${++n}`;"""
    site["/"] = page("<div id=hole></div><b id=spade></b><button id=other>Load more</button>", source)
    log = crawls.run("text", site(), settings={"PIGCRAWL_BEHAVIOURS": mine})
    assert crawls.collection.text(site()).splitlines()[1:] == ["spade 1", "spade 2", "spade 3", "Load more"]
    assert (shortfalls(site, crawls), "The behaviour broken failed" in log) == ({"/": ["dig", "broken"]}, True)
    wrong = crawls.start("text", site(), settings={"PIGCRAWL_BEHAVIOURS": {"mine.Absent": 1}})
    assert "wrong PIGCRAWL_BEHAVIOURS" in crawls.finish(wrong, 1)
