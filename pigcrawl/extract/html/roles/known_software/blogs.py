"""Blogs, content management systems, and the shops that are built on them."""

from pigcrawl.extract.html.roles.software import MACHINERY, REVISION, Software

BLOGS = (
    Software(
        "WordPress",
        sign=r"generator=wordpress|asset=.*/wp-(?:content|includes)/",
        rules=(
            # Plugins serve downloads from `admin-ajax.php`, `admin-post.php` and their own parts of the API.
            (MACHINERY, r"/wp-(?:login|signup|trackback)\.php|/wp-admin/(?!admin-(?:ajax|post)\.php)|/xmlrpc\.php"),
            (MACHINERY, r"(?:/wp-json|[?&]rest_route=)/(?:$|wp/v2/|oembed/)"),
            (MACHINERY, r"/(?:comments|(?:category|tag|author)/.+)/feed/?$|[?&]feed=comments|[?&]share=\w+"),
            (MACHINERY, r"[?&]feed=\w+&(?:p|page_id|attachment_id|cat|tag|author)="),
        ),
        index_page="body:is(.archive, .blog, .search)",
        side_page="body.attachment",
    ),
    Software(
        "WooCommerce",
        sign=r"generator=woocommerce",
        rules=((MACHINERY, r"[?&]rating_filter="),),
        links=((MACHINERY, ".wc-layered-nav-term a[href*='filter_']"),),
    ),
    Software(
        "Drupal",
        sign=r"generator=drupal|asset=.*/drupal\.js",
        rules=(
            (MACHINERY, r"/comment/reply/|/user/(?:login|register|password)(?:$|\?)|/taxonomy/term/\d+/feed$"),
            (REVISION, r"/node/\d+/revisions(?:$|/\d+/view)"),
        ),
    ),
    Software("Joomla", sign=r"generator=joomla", rules=((MACHINERY, r"/component/mailto/"),)),
    Software("Blogger", sign=r"generator=blogger", rules=((MACHINERY, r"\.html\?showComment=\d+$"),)),
)
