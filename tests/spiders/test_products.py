"""Reading a shop."""

import json

import pytest
from support.exports import SITE, fill, table
from support.server import Answer

pytestmark = pytest.mark.usefixtures("lean")
OFFER = {"@type": "Offer", "price": "1299.00", "priceCurrency": "EUR", "availability": "https://schema.org/InStock"}
LAMP = {"@context": "https://schema.org", "@type": "Product", "name": "Lamp", "sku": "007", "offers": OFFER}
PRODUCT = (
    '<title>Lamp</title><link rel=canonical href=/lamp><meta property="og:image" content="/lamp.jpg">'
    f'<script type="application/ld+json">{json.dumps(LAMP)}</script><h1>Lamp</h1><p>Made of brass.'
)
FIELDS = {"name": "Lamp", "price": "1299.00", "currency": "EUR", "sku": "007", "availability": "InStock"}


def test_a_shop_from_its_sitemap(site, crawls):
    entries = "".join(f"<url><loc>{site(path)}</loc></url>" for path in ("/p/lamp", "/terms"))
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    site.update({"/maps/sitemap-1.xml": Answer(sitemap, "application/xml"), "/p/lamp": PRODUCT})
    site["/terms"] = "<p>All that is made of brass may be returned."
    items = crawls.items("products", site("/maps/sitemap-1.xml"))
    lamp = items[site("/p/lamp")]
    assert lamp | FIELDS | {"type": "product", "images": [site("/lamp.jpg")]} == lamp
    assert (items[site("/terms")]["type"], items[site("/terms")]["page_type"]) == ("page", "other")
    [row] = table(crawls, "products")
    assert row | FIELDS | {"price_source": "json-ld", "images_source": "opengraph", "brand": None} == row
    assert [row["page_type"] for row in table(crawls, "pages")] == ["product", "other"]
    assert crawls.found(site, "brass", type="product") == crawls.found(site, "brass type:product") == ["/p/lamp"]
    assert len(crawls.found(site, "brass", type="page")) == 2


def test_products_are_read_from_pages_that_another_job_stored(crawls):
    fill(crawls, {"/all/lamp": PRODUCT, "/lamp": PRODUCT, "/lamp?ref=1": PRODUCT, "/": "<p>Welcome"})
    assert [(row["url"], row["price"]) for row in table(crawls, "products")] == [(f"{SITE}/lamp", "1299.00")]


def smocks(small, large):
    def variant(sku, price, stock, **more):
        return {
            "@type": "Product",
            "name": f"Smock {sku}",
            "sku": sku,
            "offers": OFFER | {"price": price, "availability": stock},
            **more,
        }

    variants = [variant("S", small, "OutOfStock", gtin13="4006381333931"), variant("L", large, "InStock")]
    group = {"@type": "ProductGroup", "name": "Smock", "hasVariant": variants}
    trail = "<div class=breadcrumbs><a href=/>Shop</a><a href=/work>Work</a><a href=/work/tops>Tops</a></div>"
    shown = f"<h1>Smock</h1><p class=price><del>29,90 €</del> {small} €</p><button>Add to cart</button>"
    return f'<script type="application/ld+json">{json.dumps(group)}</script>{trail}{shown}'


def test_a_rows_fields_are_of_one_variant_and_prices_are_compared_between_runs(site, crawls):
    for prices in (("19.90", "21.90"), ("17.50", "21.90")):
        site["/"] = Answer(status=404)
        site["/smock"] = smocks(*prices)
        crawls.run("products", site("/smock"), depth=0)
    names = ("sku", "price", "availability", "gtin", "former_price", "category", "previous_price", "price_change")
    small = ["S", "17.50", "OutOfStock", "4006381333931", "29.90", "Work > Tops", "19.90", -2.4]
    assert [[row[name] for name in names] for row in table(crawls, "products")] == [small]
    assert [[row[name] for name in names] for row in table(crawls, "products", variants=True)] == [
        small,
        ["L", "21.90", "InStock", None, None, "Work > Tops", "21.90", 0],
    ]
