"""Which of a script's requests act for the user or report on them."""

import pytest

from pigcrawl.browser import intents


@pytest.mark.parametrize(
    ("path", "body", "acts"),
    [
        ("/api/cart/items", "", True),
        ("/api/vote/up", "", True),
        ("/api/posts/7/likes", "", True),
        ("/api/orders", "", True),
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
    assert intents.acts("POST", f"http://a.test{path}", body.encode()) == acts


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
    ],
)
def test_a_beacon(path, body, is_beacon):
    assert intents.is_beacon(f"http://a.test{path}", body) == is_beacon
