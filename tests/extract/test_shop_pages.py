"""The kind of a shop's page, and what it says of its product."""

import html
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pigcrawl.extract.shop.shop_page import read_shop_page

URL = "https://shop.test/kettle"
HEADING = "<h1>Copper kettle</h1>"
BUY = "<button>Add to cart</button>"
PROSE = f"<p>{'Water for tea should be drawn fresh and heated no longer than it must be. ' * 4}</p>" * 6
WARES = ["Blue teapot", "Glass jug", "Milk pan", "Egg timer"]


def read(body, head="", url=URL, title="Copper kettle | Pots", root="<html>", classes=""):
    page = f'{root}<head><title>{title}</title>{head}</head><body class="{classes}">{body}'
    return read_shop_page(page.encode(), url, "text/html; charset=utf-8")


def json_ld(*things):
    return f'<script type="application/ld+json">{json.dumps(things)}</script>'


def offer(price, **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "EUR", **more}


def product(offers, name="Copper kettle", **more):
    return {"@type": "Product", "name": name, "offers": offers, **more}


def metas(contents):
    return "".join(f'<meta property="{name}" content="{content}">' for name, content in contents.items())


def tiles(extra="", names=WARES):
    each = '<li><a href="/p{0}"><img src="{0}.jpg"><h3>{1}</h3></a><span class="price">€{0}.50</span>{2}</li>'
    return f"<ul>{''.join(each.format(number, name, extra) for number, name in enumerate(names, 11))}</ul>"


def fields(source, **values):
    return {"page_type": "product", **values, "sources": dict.fromkeys(values, source)}


KETTLE = {
    "name": "Copper kettle",
    "price": "1299.00",
    "currency": "EUR",
    "sku": "K-12",
    "brand": "Acme",
    "availability": "InStock",
    "images": ["https://shop.test/k.jpg"],
}
SOURCES = {
    "json-ld": json_ld(
        product(
            offer(1299, availability="https://schema.org/InStock"),
            sku="K-12",
            brand={"@type": "Brand", "name": "Acme"},
            image={"@type": "ImageObject", "url": "/k.jpg"},
        )
    ),
    "microdata": """<div itemscope itemtype="https://schema.org/Product"><h1 itemprop=name>Copper kettle</h1>
        <img itemprop=image src=k.jpg><i itemprop=sku>K-12</i><a itemprop=brand href=/acme>Acme</a>
        <p itemprop=offers itemscope itemtype="https://schema.org/Offer"><b itemprop=price>1.299<sup>00</sup></b>
        <meta itemprop=priceCurrency content=eur><link itemprop=availability href="http://schema.org/InStock"></div>""",
    "opengraph": metas(
        {
            "og:type": "product",
            "og:title": "Copper kettle",
            "og:image": "/k.jpg",
            "product:price:amount": "1500",
            "product:sale_price:amount": "1.299,00",
            "product:price:currency": "EUR",
            "product:retailer_item_id": "K-12",
            "product:brand": "Acme",
            "product:availability": "in stock",
        }
    ),
    "woocommerce": """<div class="product type-product instock">
        <div class="woocommerce-product-gallery__image"><a href="/k.jpg"><img src="/k-100x100.jpg"></a></div>
        <div class=summary><h1 class=product_title>Copper kettle</h1>
        <p class=price><del><bdi>1.500,00&nbsp;<span>€</span></bdi></del>
        <span class=screen-reader-text>Original price was: 1.500,00 €.</span>
        <ins><bdi>1.299,00&nbsp;<span>€</span></bdi></ins></p>
        <div class=product_meta><span class=sku>K-12</span> <a href="/brand/acme/">Acme</a></div></div></div>""",
    "page": f"""<header><img src=logo.png><a href=/cart>Cart: €7.00</a></header><img src=k.jpg alt="Copper kettle">
        {HEADING}<p>Brand: Acme<p>Item no. K-12<p><b>€1,299</b><p>In stock</p>{BUY}""",
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_gives_every_field(source):
    expected = fields(source, **KETTLE)
    if reduced_in := {"opengraph": "opengraph", "woocommerce": "page"}.get(source):
        expected["former_price"], expected["sources"]["former_price"] = "1500.00", reduced_in
    assert read(SOURCES[source] + tiles()) == expected


def test_each_field_comes_from_the_first_source_that_has_it():
    head = json_ld(product(offer("0.00"))) + metas({"og:image": "/k.jpg", "og:title": "Buy it at Pots"})
    got = read(f"{HEADING}<p class=price>€20</p><p>SKU: K-12</p>", head)
    assert got["price"] == "20.00"
    assert got["sources"] == {
        "name": "json-ld",
        "price": "page",
        "currency": "json-ld",
        "sku": "page",
        "images": "opengraph",
    }


@pytest.mark.parametrize(
    ("written", "currency", "price"),
    [
        (19.9, "EUR", "19.90"),
        (19.989999999999998, "EUR", "19.99"),
        ("19.990000", "EUR", "19.99"),
        ("19,99", "EUR", "19.99"),
        ("1,299.50", "USD", "1299.50"),
        ("1.299,50", "EUR", "1299.50"),
        ("1 299,50 zł", "PLN", "1299.50"),
        ("1,299", "USD", "1299.00"),
        ("12.990", "CLP", "12990.00"),
        ("12.990", "USD", "12.99"),
        ("12.995", "KWD", "12.995"),
        ("0.125", "EUR", "0.125"),
        ("$5", "USD", "5.00"),
        ("0", "EUR", None),
        ("-1", "EUR", None),
        ("on request", "EUR", None),
    ],
)
def test_a_price_in_markup_is_read_however_it_is_written(written, currency, price):
    got = read(HEADING + BUY, json_ld(product(offer(written, priceCurrency=currency))))
    assert (got["page_type"], got.get("price")) == ("product", price)


GONE, THERE = "https://schema.org/OutOfStock", "https://schema.org/InStock"
GROUP = {
    "@type": "ProductGroup",
    "name": "Copper kettle",
    "hasVariant": [
        product(offer(30, url=f"{URL}?size=1", availability=GONE), "One litre", sku="K1"),
        product(offer(40, url=f"{URL}?size=2", availability=THERE), "Two litres", sku="K2"),
        product(offer(50, url=f"{URL}?size=3", availability=THERE), "Three litres", sku="K3"),
    ],
}


@pytest.mark.parametrize(
    ("url", "body", "expected"),
    [
        (URL, "", ("40.00", "K2", "InStock")),
        (URL, "<p class=price>€50</p>", ("50.00", "K3", "InStock")),
        (f"{URL}?size=1", "", ("30.00", "K1", "OutOfStock")),
        ("https://shop.test/pots/kettle?from=mail&size=1", "", ("30.00", "K1", "OutOfStock")),
        (f"{URL}?size=9", "", ("40.00", "K2", "InStock")),
    ],
)
def test_the_variant_is_the_one_asked_for_or_shown_or_in_stock(url, body, expected):
    got = read(HEADING + body, json_ld(GROUP), url)
    assert (got["price"], got["sku"], got["availability"]) == expected
    assert got["name"] == "Copper kettle"


LIST_PRICE = {"price": 60, "priceType": "https://schema.org/StrikethroughPrice"}
MARKED = {
    "a range": ([product({"@type": "AggregateOffer", "lowPrice": 20, "highPrice": 35})], "", "json-ld"),
    "specifications": ([product({"priceSpecification": [LIST_PRICE, {"price": 20}]})], "", "json-ld"),
    "a reference": ([product({"@id": "#o"}), offer(20, **{"@id": "#o"})], "", "json-ld"),
    "an offer that holds it": ([offer(20, itemOffered={"@type": "Product", "name": "Copper kettle"})], "", "json-ld"),
    "others first": ([*(product(offer(9), name) for name in WARES), product(offer(20))], tiles(), "json-ld"),
    "related ones inside": ([product(offer(20), isRelatedTo=[product(offer(9), "Copper kettle lid")])], "", "json-ld"),
    "only others": ([product(offer(9), name) for name in WARES], f"<p class=price>€20</p>{BUY}{tiles()}", "page"),
    "two offers": ([product([offer(25), offer(20)])], "<p class=price><s>€25</s> €20</p>", "json-ld"),
    "the former price": ([product(offer(25))], "<p class=price><s>€25</s> €20</p>", "page"),
    "cents": ([product(offer(2000))], "<p class=price>€20.00</p>", "page"),
    "three places": ([product(offer("20.000"))], "<p class=price>20,00 €</p>", "json-ld"),
    "the price without tax": ([product(offer(16.81))], "<p class=price>€16.81 ex. VAT<p class=price>€20", "page"),
    "another price shown": ([product(offer(20))], "<p class=price>€24</p>", "json-ld"),
}


@pytest.mark.parametrize(("things", "body", "source"), MARKED.values(), ids=MARKED)
def test_the_markup_of_the_current_price_of_the_pages_own_product_is_chosen(things, body, source):
    got = read(HEADING + body, json_ld(*things))
    assert (got["price"], got["sources"]["price"]) == ("20.00", source)


def test_a_variant_that_the_markup_does_not_know_has_the_price_that_is_shown():
    body, head = f"{HEADING}<p class=price>€50</p>{BUY}", metas({"og:price:amount": "30"})
    assert [read(body, head, url)["price"] for url in (URL, f"{URL}?variant=3")] == ["30.00", "50.00"]


def woocommerce(price, rest=BUY, **page):
    body = f"<h1 class=product_title>Copper kettle</h1><p class=price>{price}</p>{rest}"
    return read(body, classes="single-product postid-77", **page)


@pytest.mark.parametrize("head", ["", json_ld(product(offer(30, availability=THERE), sku="K"))], ids=["bare", "marked"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ("30.00", "K", "InStock")),
        ("?attribute_size=9", ("30.00", "K", "InStock")),
        ("?attribute_size=2+l&attribute_lid=red", ("40.00", "K2", "OutOfStock")),
    ],
)
def test_woocommerce_gives_the_variation_that_the_address_asks_for(head, query, expected):
    listed = [
        {
            "attributes": {"attribute_size": size, "attribute_lid": ""},
            "display_price": price,
            "sku": sku,
            "is_in_stock": is_there,
        }
        for size, price, sku, is_there in (("1 l", 30, "K1", True), ("2 l", 40, "K2", False))
    ]
    form = f'<form class=variations_form data-product_variations="{html.escape(json.dumps(listed))}">{BUY}</form>'
    got = woocommerce("€30 – €40", f"{form}<i class=sku>K</i>", head=head, url=URL + query)
    assert (got["price"], got["sku"], got["availability"], got["currency"]) == (*expected, "EUR")


@pytest.mark.parametrize(
    "shown",
    [
        "€16.81 ex. VAT (€20.00 inc. VAT)",
        "€20.00 inc. VAT (€16.81 ex. VAT)",
        "ex. VAT €16.81 inc. VAT €20.00",
        "inc. VAT €20.00 ex. VAT €16.81",
        "16,81 € HT 20,00 € TTC",
    ],
)
def test_the_price_with_tax_is_taken_wherever_the_labels_are(shown):
    assert woocommerce(shown)["price"] == read(f"{HEADING}<p class=price>{shown}</p>{BUY}")["price"] == "20.00"


@pytest.mark.parametrize(("marked", "shown", "sku"), [(77, "N/A", None), (77, "77", "77"), (78, "N/A", "78")])
def test_the_number_of_a_post_is_no_sku(marked, shown, sku):
    meta = f"<p class=product_meta><i class=sku>{shown}</i>"
    assert woocommerce("€20", meta, head=json_ld(product(offer(20), sku=marked))).get("sku") == sku


@pytest.mark.parametrize(("button", "price"), [(BUY, "0.00"), ("<p>SKU: K-12<p>Brand: Acme<p>In stock soon", None)])
def test_a_product_is_free_if_it_can_be_bought_for_nothing(button, price):
    assert woocommerce("€0.00", button).get("price") == price
    assert (
        read(f"{HEADING}<p class=price>€0.00</p>{button}<p>Postage €3", metas({"og:type": "product"})).get("price")
        == price
    )


def test_a_gallery_that_waits_for_its_script_and_a_makers_logo_are_read():
    pictures = "".join(
        f"<img class=gallery-placeholder__image src={name}>" for name in ("blanket.jpg", "placeholder/1.jpg")
    )
    logo = '<p class=product-manufacturer><a href=/m/1><img src=m.jpg alt="Acme logo"></a>'
    got = read(f"{HEADING}<p class=price>€20</p>{BUY}<div>{pictures}</div>{logo}")
    assert (got["images"], got["brand"]) == (["https://shop.test/blanket.jpg"], "Acme")


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("/pots/kettle#top", "https://shop.test/pots/kettle"),
        ("http://www.shop.test/k", "http://www.shop.test/k"),
        ("https://other.test/k", None),
        ("mailto:a@shop.test", None),
        ("", None),
    ],
)
def test_a_product_has_its_canonical_address_if_that_is_on_its_site(written, canonical):
    got = read(SOURCES["page"], f'<link rel=canonical href="{written}">')
    assert got.get("canonical") == canonical
    assert "canonical" not in got["sources"]


@pytest.mark.parametrize(
    "body",
    [
        "<p>Your order, your way<p>€4</p>" + PROSE + "<div>Copper kettle</div><div>€20</div>",
        f"{HEADING}<div>€20</div>{PROSE}{tiles()}",
        f"<h3>Kettle</h3>{PROSE}<div>€20</div>{BUY}<p>SKU: K-12",
        f"<div>€20</div>{BUY}{PROSE * 2}{HEADING}",
        f"{HEADING}<p><b>€20</b> {'with free returns and a spare lid, ' * 4}</p>{BUY}",
    ],
    ids=["no heading", "no button", "a section like the title", "the heading far away", "small print"],
)
def test_a_product_needs_neither_markup_nor_class_names(body):
    assert read(body).get("price") == "20.00"


def test_woocommerce_variations_give_the_price_where_none_is_shown():
    listed = [{"display_price": 8, "is_in_stock": False}, {"display_price": 9.5, "is_in_stock": True}]
    form = f'<form class=variations_form data-product_variations="{html.escape(json.dumps(listed))}"></form>'
    got = read(f"<h1 class=product_title>Copper kettle</h1>{form}<i class=sku>N/A</i>", classes="single-product")
    assert got == fields("woocommerce", name="Copper kettle", price="9.50", availability="InStock")


@pytest.mark.parametrize(
    ("shown", "price", "currency"),
    [
        ("£19<sup>99</sup>", "19.99", "GBP"),
        ("<sup>£</sup><b>19</b><b>.</b><b>99</b>", "19.99", "GBP"),
        ("19<sup>€99</sup>", "19.99", "EUR"),
        ("19<sup>,99</sup> €", "19.99", "EUR"),
        ("<div>1 299</div><div class=cents>95</div><div>zł</div>", "1299.95", "PLN"),
        ("1&nbsp;299,- Kč", "1299.00", "CZK"),
        ("CHF 1'299.–", "1299.00", "CHF"),
        ("R$ 1.299,90", "1299.90", "BRL"),
        ("US $5.25", "5.25", "USD"),
        ("$5.25 CAD", "5.25", "CAD"),
        ("₹1,23,456", "123456.00", "INR"),
        ("12 990 ₽", "12990.00", "RUB"),
        ("税込1,980円", "1980.00", "JPY"),
        ("2,900원", "2900.00", "KRW"),
        ("KWD 4.750", "4.75", "KWD"),
        ("2 for €5", "5.00", "EUR"),
        ("10,00 – 14,00 €", "10.00", "EUR"),
        ("19.99", "19.99", None),
    ],
)
def test_a_shown_price_is_read_in_any_notation(shown, price, currency):
    got = read(f"{HEADING}<div class=price>{shown}</div>{BUY}")
    assert (got["price"], got.get("currency")) == (price, currency)


@pytest.mark.parametrize(
    "body",
    [
        "<p><del>€30</del> €20</p>",
        '<p><b style="text-decoration: line-through">€30</b><p>€20</p>',
        "<p class=old-price>€30</p><p class=price>€20</p>",
        "<p class=regular-price>€20</p><p>You save €3</p>",
        "<p class=price><b class=a>€30</b> <b class=b>€20</b></p>",
        "<table><tr><td>RRP:<td class=price>€30<tr><td>Price:<td class=price>€20</table>",
        "<p>UVP 30,00 €</p><p>20,00 €</p><p>zzgl. 4,90 € Versand</p>",
        "<p>Free shipping over €50</p><p>€20</p>",
        "<p class=price>€2/month</p><p class=price>€20</p>",
        "<p class=price>ou 4x de €5</p><p class=price>€20</p>",
        "<p class=price>40,00 € / kg</p><p class=price>20,00 €</p>",
        "<p class=price>€16.81 excl. VAT</p><p class=price>€20.00 incl. VAT</p>",
        "<p class=price hidden>€30</p><p class=price>€20</p>",
        "<div class=minicart><p class=price>€7</p></div><p>€20</p>",
        '<div class="relative"><b class="font-bold">€20</b></div>',
        "<p><b class=price>€20</b> with free returns for thirty days, and delivery to your door by our own drivers",
        f"{tiles()}<p>€20</p>",
    ],
)
def test_the_shown_price_is_told_from_the_sums_around_it(body):
    assert read(HEADING + body + BUY)["price"] == "20.00"


def test_a_product_that_is_gone_does_not_take_anothers_price():
    got = read(
        f"{HEADING}<p>SKU: K-12<p class=stock>Currently unavailable<div class=product-details></div>{tiles(BUY)}"
    )
    assert got == fields("page", name="Copper kettle", sku="K-12", availability="OutOfStock")


@pytest.mark.parametrize(
    ("shown", "page", "currency"),
    [
        ("$20", {}, None),
        ("$20", {"root": "<html lang=en>"}, None),
        ("$20", {"root": "<html lang=en-NZ>"}, "NZD"),
        ("$20", {"root": "<html lang=en-US>", "url": "https://shop.example.com.au/k"}, "AUD"),
        ("$20", {"head": '<script>shop = {"currency": "CAD"}</script>'}, "CAD"),
        ("$20<footer>All prices in SGD</footer>", {}, "SGD"),
        ("$20<footer>USD | CAD</footer>", {}, None),
        ("20 kr", {}, None),
        ("20 kr", {"root": "<html lang=sv>"}, "SEK"),
        ("20 kr", {"url": "https://shop.example.dk/k"}, "DKK"),
    ],
)
def test_an_ambiguous_symbol_is_settled_by_the_page_or_left_out(shown, page, currency):
    got = read(f"{HEADING}{BUY}<div class=price>{shown}</div>", **page)
    assert (got["price"], got.get("currency")) == ("20.00", currency)


@pytest.mark.parametrize(
    ("body", "availability"),
    [
        ("<p>Artikelnummer: K-12<p>Nicht lieferbar", "OutOfStock"),
        ("<p>Référence : K-12</p><button>Ajouter au panier</button>", "InStock"),
        ("<p>Артикул: K-12<p>Нет в наличии", "OutOfStock"),
        ("<p>商品番号：K-12<p>在庫あり", "InStock"),
        ("<p>SKU K-12</p><button>Pre-order</button>", "PreOrder"),
        (f"<p>SKU K-12<ul><li>Small: sold out<li>Large</ul>{BUY}", "InStock"),
        (f"<p>SKU K-12</p><b class='badge badge--sold-out'>Sold out</b>{BUY}", "InStock"),
        (f"<p>SKU K-12<p class=stock>Sold out</p>{BUY}", "OutOfStock"),
        ("<p>SKU K-12</p><button class=add-to-cart disabled>Sold out</button>", "OutOfStock"),
    ],
)
def test_labels_are_read_in_several_languages(body, availability):
    got = read(f"{HEADING}<p class=price>20 €</p>{body}")
    assert (got["sku"], got["availability"]) == ("K-12", availability)


EACH_MARKED = [product(offer(9), name, url=f"/p{number}") for number, name in enumerate(WARES, 11)]
ITEM_LIST = {"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": each} for each in EACH_MARKED]}
POSE = product({"@type": "AggregateOffer", "lowPrice": 11.5}, "Teapots")
POST = {"@type": "BlogPosting", "headline": "Teapots"}
ROWS = "".join(f"<tr><td><a href=/{name[0]}>{name}</a><td class=price>€9<td>{BUY}" for name in WARES)
TEASERS = "".join(
    f"<article><h2><a href=/{name[0]}>{name}</a></h2><time>1 May</time>{PROSE[:300]}</article>" for name in WARES * 2
)
ADVERT = f"<time>1 May</time>{PROSE[:300]}<p><b class=price>€20</b>{BUY}"
STANDING = metas({"og:type": "article", "article:modified_time": "2020-01-01"})
KINDS = {
    "tiles": ("category", tiles(BUY), {}),
    "tiles without links to pictures": ("category", f"<table>{ROWS}</table>", {}),
    "tiles under a filter": ("category", f"<p class=price>€10 – €90</p><p>In stock</p>{tiles(BUY)}", {}),
    "each product marked up": ("category", tiles(), {"head": json_ld(*EACH_MARKED)}),
    "only the first marked up": ("category", tiles(), {"head": json_ld(EACH_MARKED[0])}),
    "a name like the heading": (
        "category",
        tiles(names=["Teapots set", *WARES[1:]]),
        {"head": json_ld(product(offer(9), "Teapots set"), *(product(offer(9), name) for name in WARES[1:]))},
    ),
    "a list and no tiles": ("category", "", {"head": json_ld(ITEM_LIST)}),
    "posing as a product": ("category", tiles(), {"head": json_ld(POSE)}),
    "og:type on every page": ("category", tiles(), {"head": metas({"og:type": "product"})}),
    "one product": ("category", tiles(BUY, WARES[:1]), {"classes": "archive tax-product_cat"}),
    "one product by the address": ("category", tiles(BUY, WARES[:1]), {"url": "https://shop.test/category/pots"}),
    "tiles and an essay": ("category", tiles() + PROSE, {"head": metas({"og:type": "article"})}),
    "a post": ("article", PROSE, {"head": json_ld(POST)}),
    "a post with tiles": ("article", PROSE + tiles(BUY), {"head": json_ld(POST)}),
    "a review": ("article", PROSE, {"head": json_ld(POST, product(offer(9), "Teapots"))}),
    "a post without markup": ("article", f"<time>1 May</time><p>Ours cost €20.</p>{PROSE}", {}),
    "a short post with a button": ("article", ADVERT, {"classes": "single single-post"}),
    "a marked post with a button": ("article", ADVERT, {"head": json_ld(POST)}),
    "a blog's index": ("other", TEASERS, {"head": metas({"og:type": "article"})}),
    "a blog's category": ("other", TEASERS, {"url": "https://shop.test/category/news/"}),
    "terms that a plugin calls an article": ("other", PROSE, {"head": STANDING}),
    "one hit by the class": ("category", tiles(BUY, WARES[:1]), {"classes": "search search-results"}),
    "one hit by the address": ("category", tiles(BUY, WARES[:1]), {"url": "https://shop.test/search?q=blue"}),
    "no hit": ("other", "<p>Nothing found.", {"url": "https://shop.test/search?q=blue"}),
    "two unlike tiles": ("category", tiles(BUY, ["Jug", "Blue teapot with a bamboo handle and four cups"]), {}),
    "a sum in a sentence": ("other", "<p>Wrapping costs €3.", {}),
    "the shop's rating": ("other", "<p>Write to us.", {"head": json_ld({"@type": "Product", "name": "Pots Ltd"})}),
    "terms": ("other", f"<p>Delivery costs €4.90.</p>{PROSE}", {}),
    "rates": ("other", "<table><tr><td>Letter<td>€2<tr><td>Parcel<td>€6</table>", {}),
    "no markup": ("product", f"<p>€20</p>{BUY}{tiles(BUY)}", {}),
    "a long description": ("product", f"<p class=price>€20{BUY}{PROSE}", {"head": metas({"og:type": "article"})}),
}


@pytest.mark.parametrize(("kind", "body", "page"), KINDS.values(), ids=KINDS)
def test_pages_are_classified(kind, body, page):
    got = read(f"<h1>Teapots</h1>{body}", title="Teapots | Pots", **page)
    assert got["page_type"] == kind
    assert ("sources" in got) == (kind == "product")


@pytest.mark.parametrize(
    ("page", "kind"),
    [
        ({"title": "Pots", "classes": "home"}, "category"),
        ({"title": "Pots", "head": "<link rel=canonical href=/>"}, "category"),
        ({"title": "Pots and pans"}, "category"),
        ({"title": "Pots"}, "product"),
        ({"title": "Copper kettle", "classes": "home"}, "product"),
        ({"title": "Pots", "classes": "home", "head": "<link rel=canonical href=/kettle>"}, "product"),
    ],
)
def test_a_home_page_is_not_the_product_that_it_features(page, kind):
    featured = f"<h2>Copper kettle</h2><p class=price>€20</p>{BUY}{json_ld(product(offer(20), url='/'))}"
    got = read(f"<h1><a href=/>Pots and pans</a></h1>{featured}{tiles()}", url="https://shop.test/", **page)
    assert got["page_type"] == kind


def test_the_cart_is_no_category_and_a_basket_may_be_a_product():
    assert read(f"<h1>Basket</h1><p class=price>€50</p>{BUY}", title="Basket")["price"] == "50.00"
    assert read(f"<h1>Your cart</h1>{tiles()}<p class=price>€50", title="Cart") == {"page_type": "other"}


@pytest.mark.parametrize("url", [URL, "", "not an address"])
@pytest.mark.parametrize("body", [b"", b"\xff\xfe\x00", b"<frameset>", b"<div>" * 3000 + b"$5", b"9" * 9000], ids=len)
def test_what_is_no_page_is_other(body, url):
    assert read_shop_page(body, url) == {"page_type": "other"}


NAMES = "@type @id @graph name offers price priceSpecification hasVariant image url brand itemOffered mainEntity"
VALUES = st.sampled_from(["Product", "Offer", "Copper kettle", "#a", "1.299", "9" * 40, "//[", "", "٣", None, 1e300])
JUNK = st.recursive(VALUES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(NAMES.split()), inner))
SCRAPS = [HEADING, BUY, *SOURCES.values(), "<p class=price>", "<sup>", "</p>", "<a href=/x>", *"€$1209.,- ²٣\x1e\x1f"]


@settings(deadline=None, derandomize=True)
@given(JUNK, st.lists(st.sampled_from(SCRAPS)))
def test_any_markup_gives_a_result_that_json_can_hold(junk, scraps):
    got = read("".join(scraps), json_ld(junk, product(junk)))
    assert json.loads(json.dumps(got)) == got
    assert got.get("sources", {}).keys() == got.keys() - {"page_type", "sources", "variants"}


@pytest.mark.parametrize(
    ("url", "more", "sku"),
    [
        ("https://shop.test/p/B00K377135", "", "B00K377135"),
        (
            "https://shop.test/kettle-2024001-in-55555555",
            "<input type=hidden name=product_id value=2024001>",
            "2024001",
        ),
        ("https://shop.test/kettle2000", "", None),
        ("https://shop.test/p/B00K377135", "<p>SKU: K-12", "K-12"),
    ],
)
def test_the_shops_own_id_stands_in_for_a_missing_sku(url, more, sku):
    assert read(f"{HEADING}<p class=price>€20.00</p>{BUY}{more}", url=url).get("sku") == sku


@pytest.mark.parametrize(
    ("more", "brand"),
    [
        ('<script>track({"brand": "Other"}, {"brand": "Copper"})</script>', "Copper"),
        ('<script>track({"brand": "Other"})</script>', None),
        (json_ld(product(offer("20"), brand="More from the brand: Tinker")), "Tinker"),
    ],
)
def test_a_brand_in_a_script_needs_the_heading_and_one_in_markup_loses_its_label(more, brand):
    assert read(f"{HEADING}<p class=price>€20.00</p>{BUY}{more}").get("brand") == brand


def test_a_gtin_is_checked():
    found = (read(f"{HEADING}<p class=price>€20.00</p>{BUY}<p>EAN: 400638133393{digit}") for digit in "12")
    assert [each.get("gtin") for each in found] == ["4006381333931", None]
