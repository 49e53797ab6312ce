"""Which of a script's requests act for the user or report on them."""

import pytest
from support.crawls import wait_for

from pigcrawl.browser import intents, scripts


@pytest.mark.parametrize(
    ("path", "body", "acts"),
    [
        ("/api/cart/items", "", True),
        ("/api/vote/up", "", True),
        ("/api/posts/7/likes", "", True),
        ("/api/orders", '{"item": 1, "size": "L"}', True),
        ("/api/orders", '{"pageNumber": 2}', False),
        ("/addToCart.php", "", True),
        ("/ajax.php", "action=shop_add_item", True),
        ("/graphql", '{"query": "mutation { x }"}', True),
        ("/graphql", '{"query": "{ mutations }"}', False),
        ("/ajax.php", "action=load_more_posts", False),
        ("/api/posts", "", False),
        ("/api/addresses/search", "", False),
        ("/museo-del-prado/obras", "", False),
    ],
)
def test_a_post_that_acts(path, body, acts):
    assert intents.acts("POST", f"http://a.test{path}", body.encode(), intents.Cause.REVEALING) == acts


@pytest.mark.parametrize(
    ("cause", "path", "body", "acts"),
    [
        ("loading", "/api/orders", '{"year": 1901}', False),
        ("loading", "/api/rates", "", False),
        ("loading", "/unsubscribe", "page=1", True),
        ("going on", "/api/boats", "offset=20", False),
        ("going on", "/api/boats?p=2", "", False),
        ("going on", "/ajax.php", "action=load_boats&n=2", False),
        ("going on", "/graphql", '{"query": "{ boats }"}', False),
        ("going on", "/api/boats", '--x\r\nContent-Disposition: form-data; name="page"\r\n\r\n2', False),
        ("going on", "/api/quiz", "", True),
        ("going on", "/api/quiz", '{"page": 2, "answers": []}', True),
    ],
)
def test_a_post_is_judged_by_what_caused_it(cause, path, body, acts):
    assert intents.acts("POST", f"http://a.test{path}", body.encode(), intents.Cause(cause)) == acts


@pytest.mark.parametrize(
    ("path", "body", "is_beacon"),
    [
        ("/g/collect?v=2", None, True),
        ("/track?page=/about", None, True),
        ("/api/event", b"{}", True),
        ("/s", b'{"type": "pageview"}', True),
        ("/api/track?id=7", None, False),
        ("/api/log?page=2", None, False),
        ("/api/events", b"{}", False),
        ("/api/view-count", b"{}", True),
        ("/x", b'{"referrer": "", "screenWidth": 1280}', True),
        ("/x", b'{"referrer": "", "screenWidth": 1280, "page": 2}', False),
    ],
)
def test_a_beacon(path, body, is_beacon):
    assert intents.is_beacon(f"http://a.test{path}", body) == is_beacon


def test_a_control_is_not_pressed_until_the_crawl_has_heard_the_cause(browser):
    tab, asked = browser.new_page(), []
    tab.add_init_script(scripts.helpers())
    tab.route("**/*", lambda route: route.fulfill(content_type="text/html", body="<button onclick=this.remove()>On"))
    tab.route(f"{scripts.MARKER}*", lambda route: asked.append(route))
    tab.goto("http://127.0.0.1:8000/")
    tab.evaluate(f"void {scripts.NAME}.press(document.querySelector('button'), 'going on')")
    # Playwright calls a route's handler only during another call.
    wait_for(lambda: tab.evaluate("true") and asked)
    assert tab.locator("button").count() == 1
    asked[0].fulfill(status=204)
    tab.locator("button").wait_for(state="detached")
