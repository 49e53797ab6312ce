"""The schema.org things of a page."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.html import structured


def things(html):
    return structured.things(LexborHTMLParser(html), "https://shop.test/a/")


def script(source):
    return f'<script type="application/ld+json">{source}</script>'


def without_syntax(value):
    if isinstance(value, dict):
        return {name: without_syntax(inner) for name, inner in value.items() if name != "@syntax"}
    return list(map(without_syntax, value)) if isinstance(value, list) else value


def test_both_syntaxes_give_the_same_shape():
    json_ld, microdata = things(
        script("""{"@context": "https://schema.org", "@type": "schema:Product", "schema:name": " Tea &amp; milk",
            "image": ["https://shop.test/a/1.png"], "sku": null, "offers": {"@type": "Offer", "price": 4.50}}""")
        + """<div itemscope itemtype="https://schema.org/Product"><h1 itemprop=name>Tea &amp;<br>milk</h1>
            <img itemprop=image src=1.png><meta itemprop=sku content="">
            <p itemprop=offers itemscope itemtype="http://schema.org/Offer"><b itemprop=price content=4.50>4½</b>"""
    )
    assert (json_ld["@syntax"], microdata["@syntax"]) == ("json-ld", "microdata")
    expected = {
        "@type": ["Product"],
        "name": ["Tea & milk"],
        "image": ["https://shop.test/a/1.png"],
        "offers": [{"@type": ["Offer"], "price": ["4.50"]}],
    }
    assert without_syntax(json_ld) == without_syntax(microdata) == expected


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('[{"name": "a"}, {"name": "b"}]', ["a", "b"]),
        ('{"@graph": [{"name": "a"}, {"name": {"@value": "b", "@language": "en"}}]}', ["a", "b"]),
        ('{"name": "a"}, {"name": "b"};', ["a", "b"]),
        ('//<![CDATA[\n{"name": "a"}\n//]]>', ["a"]),
        ('<!-- {"name": "a"} -->', ["a"]),
        ('{"url": "http://x.test/", // why\n /* not */ "name": "a", "list": [1,],}', ["a"]),
        ('{"name": "two\nlines"}', ["two lines"]),
        ('{"name": "a &amp;amp; b&amp;#33; c&amp;copy=1"}', ["a & b! c&copy=1"]),
        ('{"name": "24" screen, "flat"", "sku": "1"}', ['24" screen, "flat"']),
        ('{"sku": "1"\n "name": "a"}', ["a"]),
        ('{"price": , "name": "it\\\'s"}', ["it's"]),
        ("{&quot;name&quot;: &quot;a&quot;}", ["a"]),
        ('{"name": "a\\ud800"}', ["a"]),
        ('{"name": "cut', []),
        ("[" * 5000, []),
        ("7", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_block_is_mended_or_costs_only_itself(source, names):
    found = things(script(source) + script('{"name": "last"}'))
    assert [structured.text(thing, "name") for thing in found] == [*names, "last"]


def test_references_are_followed_across_blocks_and_a_cycle_is_walked_once():
    found = things(
        script('{"@type": "Store", "@id": "#shop", "name": "Shop", "address": {"@id": "#at"}}')
        + script('{"@type": "PostalAddress", "@id": "#at", "postalCode": 1234, "subjectOf": {"@id": "#shop"}}')
    )
    [address] = structured.parts(found[0], "address")
    assert structured.text(address, "postalCode") == "1234"
    assert structured.text(address, "subjectOf") == "Shop"
    assert [thing["@type"] for thing in structured.walk(found)] == [["Store"], ["PostalAddress"]]


def test_a_property_belongs_to_the_nearest_scope_or_to_the_one_that_refers_to_it():
    product, review = things(
        """<div itemscope itemtype=https://schema.org/Product itemref=far><a itemprop=name href=/x>Pot</a>
        <b itemprop=brand itemscope>Acme<script>x()</script></b>
        <div itemscope itemtype=https://schema.org/Review><i itemprop=name>Good</i></div></div>
        <div id=far><i itemprop=sku>P1</i></div><i itemprop=name>Nobody's</i>"""
    )
    assert [product["name"], product["sku"], structured.text(product, "brand")] == [["Pot"], ["P1"], "Acme"]
    assert structured.is_a(review, "review")
    assert review["name"] == ["Good"]
